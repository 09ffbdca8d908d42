"""The competition between classes at one pose, and between sequences (Amit §IX-A, IX-C).

Every hypothesis explains the same strip, so its cost is a sum over the detections: the log chance
of the class that it gives each one, or of there being nothing.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.text.decode.spacing import space_odds
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import Row
from shapesieve.text.recognise.strips import CLASSES, PRESENT, SHIFT

CLEAR = 5.5
"""A class, or a character's presence, that leads by these log odds is never overruled."""

_BEAM, _RIVALS = 24, 6
_HOPELESS = 12.0
_OVERLAP = 0.5  # of their mean width, centres closer than this exclude each other
_POINT_WIDTH = 9.0  # pixels of a strip; one point may be detected twice
_POINTS = ".,"

Allows = Callable[[str, bool], bool]
"""Whether a text obeys some rule or, if it is not whole, could go on to obey it."""


class CharacterSlot(NamedTuple):
    """A detection's choices with their costs. The empty text leaves it out."""

    choices: list[tuple[str, float]]
    overlaps: int
    """How many of the slots just before it overlap it."""
    spaced: float
    """The log odds of a space before it."""

    @property
    def best(self) -> str:
        return min(self.choices, key=lambda choice: choice[1])[0]


class Transcript(NamedTuple):
    cost: float
    text: str
    taken: tuple[int, ...]
    """The slot of each character that is not a space."""


def slots_of(
    rows: Sequence[Row], model: CharacterModel, twins: Mapping[str, str]
) -> list[CharacterSlot]:
    """Each of `twins` is a choice wherever the other one is."""
    slots = []
    for row in rows:
        columns, widths = row.found[:, SHIFT].tolist(), row.widths().tolist()
        ranked = np.argsort(-row.found[:, CLASSES:], axis=1)[:, :_RIVALS].tolist()
        points = [model.alphabet[rivals[0]] in _POINTS for rivals in ranked]
        widths = [_POINT_WIDTH if point else own for point, own in zip(points, widths, strict=True)]
        # A point may stand as close to a character as it likes.
        overlaps = [
            sum(
                points[n] == points[m] and x - columns[m] < _OVERLAP * (widths[n] + widths[m]) / 2
                for m in range(max(0, n - 2), n)
            )
            for n, x in enumerate(columns)
        ]
        spaced = space_odds(row, model).tolist()
        for number, (own, rivals) in enumerate(zip(row.found.tolist(), ranked, strict=True)):
            odds, scores = own[PRESENT], own[CLASSES:]
            present = _cost(odds)
            costs = {
                model.alphabet[c]: present - scores[c]
                for c in rivals
                if scores[c] > scores[rivals[0]] - CLEAR
            }
            for character in costs.keys() & twins.keys():
                costs.setdefault(twins[character], costs[character] + CLEAR)
            if odds < CLEAR or any(overlaps[number : number + 2]):
                costs[""] = present + odds
            slots.append(CharacterSlot(list(costs.items()), overlaps[number], spaced[number]))
    return slots


def _cost(odds: float) -> float:
    return math.log1p(math.exp(-abs(odds))) + max(-odds, 0)


def total_chance(slots: Sequence[CharacterSlot]) -> float:
    """Of all the sequences in which no two characters overlap."""
    last, second, earlier = 0.0, 0.0, 1.0  # by how far back the latest character is
    for slot in slots:
        absent = math.exp(-dict(slot.choices).get("", math.inf))
        free = earlier + second * (slot.overlaps < 2) + last * (slot.overlaps < 1)
        last, second, earlier = free * (1 - absent), last * absent, (second + earlier) * absent
    return last + second + earlier


def beams(
    slots: Sequence[CharacterSlot], allows: Allows | None, spaces: bool
) -> Iterator[list[Transcript]]:
    """After each slot, the best sequences so far that could be allowed, cheapest first."""
    beam = [Transcript(0.0, "", ())]
    for number, slot in enumerate(slots):
        grown = []
        for cost, text, taken in beam:
            blocked = taken and number - taken[-1] <= slot.overlaps
            gaps = () if blocked else _gaps(slot.spaced, text, allows, spaces)
            for character, own in slot.choices:
                if not character:
                    grown.append((cost + own, text, taken))
                    continue
                for gap, more in gaps:
                    grown.append((cost + own + more, text + gap + character, (*taken, number)))
        beam, worst = [], math.inf
        for entry in sorted(grown):
            if entry[0] > worst or len(beam) == (_BEAM if allows else _BEAM // 2):
                break
            if allows is None or allows(entry[1], False):
                beam.append(Transcript(*entry))
                worst = beam[0].cost + (_HOPELESS if allows else CLEAR)
        yield beam
        if not beam:
            return


def finished(beam: Sequence[Transcript], allows: Allows | None) -> list[Transcript]:
    return [own for own in beam if own.text and (allows is None or allows(own.text, True))]


def compete(
    slots: Sequence[CharacterSlot], allows: Allows | None, spaces: bool
) -> list[Transcript]:
    """The best sequences that are allowed, cheapest first."""
    *_, last = [], *beams(slots, allows, spaces)
    return finished(last, allows)


def _gaps(
    odds: float, text: str, allows: Allows | None, spaces: bool
) -> tuple[tuple[str, float], ...]:
    """What may come before a character. Spacing is never clear, so a pattern may overrule it."""
    if not text:
        return (("", 0.0),)
    if not spaces:  # a plate's dashes and gaps are not read, but a pattern may spell them
        spelled = [gap for gap in " -" if allows and allows(text + gap, False)]
        return ("", 0.0), *((gap, _cost(odds) / 100 + 1e-3) for gap in spelled)
    if allows is None:
        return ((" " if odds > 0 else "", 0.0),)
    return (" ", min(_cost(odds), CLEAR / 2)), ("", min(_cost(-odds), CLEAR / 2))
