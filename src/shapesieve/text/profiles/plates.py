"""The layout of plates: a serial of one or two rows among slogans, signs and clutter."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from shapesieve.text.decode.interpretation import discounted, interpret, log_odds, stem_share
from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.locate.candidates import Candidate
from shapesieve.text.locate.row_boxes import Placed, RowBox, RowBoxes
from shapesieve.text.readings import Reading
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import Row
from shapesieve.text.survey import Survey

_FIRST_PLATE, _MORE_PLATES = 0.08, 0.4  # the least promise that is tried
_WEAK_TRIES = 10  # for a first plate
_SURELY_A_PLATE = 0.92
_SHORT_ROW = 5.6
_LONGEST_ROW_OF_TWO = 6.5

# In log odds of being a plate.
_LEAST_PLATE_ODDS = 1.5
_PICKED_OUT, _ASKED_FOR, _WORD = 3.5, 1.5, 2.0
_RIVALRY = 2.5  # smaller text beside a serial is a slogan, unless it is this much more like one


class PlateSurvey(Survey):
    least_evidence, solid_evidence = 1.5, 4.0
    located_upside_down = False  # the locator would still see text, but less of a plate

    def _worth_trying(self, lines: list[Candidate]) -> Iterator[Candidate]:
        weighed = [line._replace(promise=line.promise * (0.03 + line.plate)) for line in lines]
        weak_tries = 0
        for line in sorted(weighed, key=lambda line: -line.promise):
            if self._is_weak(line):
                weak_tries += 1
                if self._solid or weak_tries > _WEAK_TRIES or line.promise < _FIRST_PLATE:
                    return
            yield line

    def _is_weak(self, line: Candidate) -> bool:
        return line.promise < _MORE_PLATES

    def _attempt(self, line: Candidate, least: float | None = None) -> Placed | None:
        solid = super()._attempt(line, least)
        if solid and solid[0].evidence < _SHORT_ROW:
            super()._attempt(_above(*solid), Survey.least_evidence)
        return solid

    def _explained(self, line: Candidate) -> bool:
        """A plate's slogans need no reading either."""
        if super()._explained(line):
            return True
        is_a_crop = any(2 * box.length > self._width for box in self._solid)
        doubtful = line.plate < _SURELY_A_PLATE or is_a_crop
        return doubtful and bool(RowBoxes(self._solid).adorned_by(line.box).any())


def _above(row: Row, box: RowBox) -> Candidate:
    """Where a top row would be. The locator misses one of a single character."""
    up, half = -1j * box.along * box.height, box.along * box.length / 4
    middle = box.centre + 1.3 * up
    return Candidate(0, middle - half, middle + half, up, float(row.strip.inverted), row.plate)


def plate_rows(rows: Sequence[Placed]) -> list[list[Placed]]:
    """Each plate's rows, from the top."""
    groups, left = [], list(rows)
    while left:
        group = [left.pop(0)]
        for other in left:
            if _stacked(other, group[0]) or _stacked(group[0], other):
                left.remove(other)
                group.insert(int(_stacked(group[0], other)), other)
                break
        groups.append(group)
    return groups


def _stacked(upper: Placed, lower: Placed) -> bool:
    (top, above), (bottom, below) = upper, lower
    offset, height = (below.centre - above.centre) / below.along, (above.height + below.height) / 2
    return (
        0.72 < above.height / below.height < 1.3
        and 1.0 < offset.imag / height < 1.75
        and abs(offset.real) < 0.3 * max(above.length, below.length)
        and top.strip.inverted == bottom.strip.inverted
        and min(top.evidence, bottom.evidence) > 0.9
        and min(top.belongs, bottom.belongs) > 0.5
        and max(top.evidence, bottom.evidence) < _LONGEST_ROW_OF_TWO
    )


def _plate_odds(rows: Sequence[Row]) -> float:
    """The log odds that rows are a plate: by their surroundings, their letterforms and length."""
    evidence = sum(row.evidence for row in rows)
    belongs = sum(row.belongs * row.evidence for row in rows) / evidence
    length = 1.5 * (min(evidence, 6) - 4) - 2 * max(0, evidence - 8.5)
    return 0.7 * log_odds(belongs) + 0.7 * log_odds(max(row.plate for row in rows)) + length - 1


def read_plates(
    rows: Sequence[Placed], model: CharacterModel, pattern: Pattern | None, width: int
) -> list[Reading]:
    """`width` is that of what was searched. Text across most of it was picked out by the user."""
    ranked, serials = [], RowBoxes([box for _, box in rows])
    rivals = np.array([_plate_odds([row]) for row, _ in rows])
    for group in plate_rows(rows):
        own, box = (
            [row for row, _ in group],
            max((box for _, box in group), key=lambda box: box.length),
        )
        odds = _plate_odds(own)
        if len(rows) > 1 and (serials.adorned_by(box) & (rivals > odds - _RIVALRY)).any():
            continue
        odds += _PICKED_OUT * (box.length + 2 * box.height > 0.5 * width) + _ASKED_FOR * bool(
            pattern
        )
        reading = interpret(own, model, pattern) if odds > _LEAST_PLATE_ODDS else None
        if reading is None or len(reading.characters) < 2:
            continue
        odds -= (
            12 * max(0, stem_share(reading) - 0.5)
            + _WORD * reading.text.replace("0", "O").isalpha()
        )
        odds += 6 * (np.mean([character.score for character in reading.characters]) - 0.95)
        if odds > _LEAST_PLATE_ODDS:
            ranked.append((odds + 1.5 * math.log(box.height), discounted(reading, odds)))
    return [reading for _, reading in sorted(ranked, key=lambda pair: -pair[0])]
