"""The lines worth reading in an image, at the angles that were asked for."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.edges.pyramid import Pyramid, octave_view
from shapesieve.text.locate.locator import locate, reading_pyramid
from shapesieve.text.locate.row_boxes import RowBox, SearchArea
from shapesieve.text.locate.turning import middle_of, turned
from shapesieve.text.network.convolutions import Weights
from shapesieve.text.recognise.rows import MAX_COLUMNS
from shapesieve.text.recognise.strips import CHARACTER_ROWS, UNKNOWN_STRETCH, Strip

_TURN_STEP = 24  # degrees; the locator allows 15 either way
_MARGIN = 1.6


class Candidate(NamedTuple):
    """Points and vectors are x + iy."""

    promise: float
    start: complex
    end: complex
    up: complex
    inverted: float
    plate: float

    @property
    def box(self) -> RowBox:
        run = self.end - self.start
        return RowBox(self.start + run / 2, run / abs(run), abs(run), 1.15 * abs(self.up))

    def upside_down(self) -> "Candidate":
        return self._replace(start=self.end, end=self.start, up=-self.up)

    def strip(self, inverted: bool) -> Strip:
        start, end = np.array([[self.start, self.up], [self.end, self.up]]).view(float)
        strip = Strip.between(start, end, UNKNOWN_STRETCH, _MARGIN, inverted)
        return strip._replace(width=min(strip.width, MAX_COLUMNS))


def turns_for(angle: tuple[float, float] | None) -> list[float]:
    """The directions, in degrees counter-clockwise, at which to run the locator."""
    low, high = angle or (0, 0)
    span = min(360, high - low if high >= low else (high - low) % 360)
    if span == 360:
        return list(range(0, 360, 30))
    count = max(1, math.ceil(span / _TURN_STEP))
    return [low + span * (n + 0.5) / count for n in range(count)]


class LineLocator(NamedTuple):
    """The first stage: from an image to candidate lines."""

    weights: Weights

    def lines(
        self, pyramid: Pyramid, turns: list[float], workers: Workers, paired: bool
    ) -> list[Candidate]:
        """With `paired`, opposite turns share a search, whose lines are given either way up."""
        opposed = [turn for turn in turns if paired and turn + 180 in turns]
        searched = [turn for turn in turns if turn - 180 not in opposed]
        each = workers.part(len(searched))

        def at_turn(turn: float) -> list[Candidate]:
            if each.out_of_time():
                return []
            found = _located(self.weights, pyramid, turn, each)
            return found + [line.upside_down() for line in found if turn in opposed]

        return [line for found in workers.map(at_turn, searched) for line in found]


def _located(locator: Weights, pyramid: Pyramid, turn: float, workers: Workers) -> list[Candidate]:
    spin, shift, found = cmath.rect(1, -math.radians(turn)), 0j, []
    if turn:
        level = turned(pyramid, spin)
        shift = middle_of(octave_view(pyramid, 0)) - middle_of(level) * spin
        pyramid = reading_pyramid(level)
    for x, y, height, tilt, slant, text, plate, inverted, left, right, support in locate(
        locator, pyramid, workers
    ).tolist():
        along = cmath.rect(1, tilt)
        start, end = (
            (complex(x, y) + along * (reach - x) / along.real) * spin + shift
            for reach in (left - 0.3 * height, right + 0.3 * height)
        )
        up = along * complex(slant, -1) * height * spin
        found.append(Candidate(text * support / (support + 3), start, end, up, inverted, plate))
    return found


def whole_crop(view: SearchArea) -> Iterator[Candidate]:
    """A crop may be one line that fills it, which leaves the locator no surroundings to go by."""
    for share in 0.8, 0.55:
        size, middle = share * view.height, complex(view.left, view.top + (view.height - 1) / 2)
        if size >= 0.3 * CHARACTER_ROWS:
            inset = min(0.4 * view.width, size)
            yield Candidate(0, middle + inset, middle + view.width - inset, -1j * size, 0.5, 0.5)
