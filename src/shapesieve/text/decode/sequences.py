"""The competition between classes at one pose, and between sequences (Amit §IX-A, IX-C).

Every hypothesis explains the same strip, so its cost is a sum over the detections: the log chance
of the class that it gives each one, or of there being nothing.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.text.decode.patterns import Pattern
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


class Slot(NamedTuple):
    """A detection's choices with their costs. The empty text leaves it out."""

    choices: list[tuple[str, float]]
    overlaps: int
    """How many of the slots just before it overlap it."""
    spaced: float
    """The log odds of a space before it."""


class Decoding(NamedTuple):
    cost: float
    text: str
    taken: tuple[int, ...]
    """The slot of each character that is not a space."""


def slots_of(rows: Sequence[Row], model: CharacterModel) -> list[Slot]:
    slots = []
    for row in rows:
        columns, widths = row.found[:, SHIFT].tolist(), row.widths().tolist()
        ranked = np.argsort(-row.found[:, CLASSES:], axis=1)[:, :_RIVALS].tolist()
        for number, rivals in enumerate(ranked):
            if (
                model.alphabet[rivals[0]] == "."
                and [r[0] for r in ranked[max(0, number - 1) : number + 2]].count(rivals[0]) > 1
            ):
                widths[number] = _POINT_WIDTH
        overlaps = [
            sum(
                x - columns[m] < _OVERLAP * (widths[n] + widths[m]) / 2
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
            for character in costs.keys() & model.spelling.twins.keys():
                costs.setdefault(model.spelling.twins[character], costs[character] + CLEAR)
            if odds < CLEAR or any(overlaps[number : number + 2]):
                costs[""] = present + odds
            slots.append(Slot(list(costs.items()), overlaps[number], spaced[number]))
    return slots


def _cost(odds: float) -> float:
    return math.log1p(math.exp(-abs(odds))) + max(-odds, 0)


def compete(slots: Sequence[Slot], pattern: Pattern | None, spaces: bool) -> list[Decoding]:
    """The best sequences that the pattern allows, cheapest first."""
    beam: list[tuple[float, str, tuple[int, ...]]] = [(0.0, "", ())]
    for number, slot in enumerate(slots):
        grown = []
        for cost, text, taken in beam:
            blocked = taken and number - taken[-1] <= slot.overlaps
            gaps = () if blocked else _gaps(slot.spaced, text, pattern, spaces)
            for character, own in slot.choices:
                if not character:
                    grown.append((cost + own, text, taken))
                    continue
                for gap, more in gaps:
                    grown.append((cost + own + more, text + gap + character, (*taken, number)))
        beam, worst = [], math.inf
        for entry in sorted(grown):
            if entry[0] > worst or len(beam) == (_BEAM if pattern else _BEAM // 3):
                break
            if pattern is None or pattern.allows(entry[1], whole=False):
                beam.append(entry)
                worst = beam[0][0] + (_HOPELESS if pattern else CLEAR)
    whole = [Decoding(*entry) for entry in beam if entry[1]]
    return [entry for entry in whole if pattern is None or pattern.allows(entry.text, whole=True)]


def _gaps(
    odds: float, text: str, pattern: Pattern | None, spaces: bool
) -> tuple[tuple[str, float], ...]:
    """What may come before a character. Spacing is never clear, so a pattern may overrule it."""
    if not text:
        return (("", 0.0),)
    if not spaces:  # a plate's dashes and gaps are not read, but a pattern may spell them
        spelled = [gap for gap in " -" if pattern and pattern.allows(text + gap, whole=False)]
        return ("", 0.0), *((gap, _cost(odds) / 100 + 1e-3) for gap in spelled)
    if pattern is None and abs(odds) > CLEAR:
        return ((" " if odds > 0 else "", 0.0),)
    return (" ", min(_cost(odds), CLEAR / 2)), ("", min(_cost(-odds), CLEAR / 2))
