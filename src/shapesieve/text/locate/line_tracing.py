"""Join the locator's votes into straight lines."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, kernel

_POSE = [
    (name, "f8") for name in ("x", "y", "height", "turn", "slant", "text", "plate", "inverted")
]

VOTE = np.dtype(_POSE + [("taken", "?")], align=True)
"""A point on a line's middle. `turn` is clockwise in radians, and the last three are chances."""

LINE = np.dtype(_POSE + [("left", "f8"), ("right", "f8"), ("support", "f8")])
"""`left` and `right` are the x of its ends. `support` sums the chances of its votes."""

_SEED = 0.2
_GAP, _OFFSET, _SIZE_RATIO = 2.2, 0.4, 1.45  # how far a vote may be from its line, in heights
_LONGEST = 120
_MAX_TURN = 0.5


def trace_lines(votes: np.ndarray) -> np.ndarray:
    votes = votes.take(np.argsort(votes["y"], kind="stable"))
    lines, room = np.empty(len(votes), LINE), np.empty(len(votes), np.int64)
    seeds = np.argsort(-votes["text"], kind="stable")
    return lines[: _trace(votes, seeds, room, lines)]


@kernel
def _trace(votes: np.ndarray, seeds: np.ndarray, room: np.ndarray, lines: np.ndarray) -> int:
    """Grow a line from each seed that is still free, and return how many there are.

    `votes` holds VOTE records in the order of y, and `seeds` their indices, best first. `room` has
    space for an index of each vote. `lines` gets LINE records.
    """
    count = 0
    for index in seeds:
        seed = votes[index]
        if seed.text < _SEED:
            break
        if seed.taken:
            continue
        near, slope = 0, math.tan(seed.turn)
        reach = _LONGEST * seed.height * (abs(seed.turn) + 0.05)
        for direction in -1, 1:
            other = index + (direction > 0)
            while 0 <= other < len(votes) and abs(votes[other].y - seed.y) < reach:
                vote = votes[other]
                run = vote.x - seed.x
                close = abs(vote.y - seed.y - run * slope) < seed.height + 0.08 * abs(run)
                room[near] = other
                near += close & (not vote.taken)
                other += direction
        _grow(votes, room[:near], seed, lines[count])
        count += 1
    return count


@helper
def _grow(votes: np.ndarray, near: np.ndarray, seed: Record, line: Record) -> None:
    """Take the votes that continue the line and fit it again, until none is left."""
    line.x = line.left = line.right = seed.x
    line.y, line.height, line.turn, line.text = seed.y, seed.height, seed.turn, seed.text
    line.support, line.inverted = 0, seed.inverted
    weight = sum_x = sum_y = sum_xx = sum_xy = size = turn = slant = plate = inverted = 0.0
    while True:
        before, slope, height = weight, math.tan(line.turn), line.height
        left, right = line.left - _GAP * height, line.right + _GAP * height
        for index in near:
            vote = votes[index]
            fits = left < vote.x < right and 1 / _SIZE_RATIO < vote.height / height < _SIZE_RATIO
            if vote.taken or not fits or abs(vote.inverted - line.inverted) > 0.8:
                continue
            if abs(vote.y - line.y - (vote.x - line.x) * slope) < _OFFSET * height:
                vote.taken = True
                own, x, y = vote.text**2, vote.x - seed.x, vote.y - seed.y
                weight, sum_x, sum_y = weight + own, sum_x + own * x, sum_y + own * y
                sum_xx, sum_xy = sum_xx + own * x * x, sum_xy + own * x * y
                size, turn = size + own * math.log(vote.height), turn + own * vote.turn
                slant, plate = slant + own * vote.slant, plate + own * vote.plate
                inverted, line.support = inverted + own * vote.inverted, line.support + vote.text
                if vote.text > _SEED * seed.text:
                    line.left, line.right = min(line.left, vote.x), max(line.right, vote.x)
        if weight == before:
            return
        x, y, line.height = sum_x / weight, sum_y / weight, math.exp(size / weight)
        # A short line's own points say little about its direction, so the votes' turns count too.
        trust = line.height**2
        slope = (sum_xy / weight - x * y + trust * math.tan(turn / weight)) / (
            sum_xx / weight - x * x + trust
        )
        line.x, line.y, line.turn = (
            seed.x + x,
            seed.y + y,
            min(max(math.atan(slope), -_MAX_TURN), _MAX_TURN),
        )
        line.slant, line.plate, line.inverted = slant / weight, plate / weight, inverted / weight
