"""The layout of plates: a serial of one or two rows among slogans, signs and clutter."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.text.decode.confidence import Proposal
from shapesieve.text.decode.formats import format_prior
from shapesieve.text.decode.interpretation import TextPrior, interpret, log_odds, stem_share
from shapesieve.text.decode.rules import Rules
from shapesieve.text.decode.sequences import Allows
from shapesieve.text.locate.candidates import Candidate
from shapesieve.text.locate.row_boxes import Placed, RowBox, RowBoxes, SearchArea
from shapesieve.text.readings import Reading
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import Row
from shapesieve.text.survey import LineSurvey

_FIRST_PLATE, _MORE_PLATES = 0.08, 0.4  # the least promise that is tried
_WEAK_TRIES = 10  # for a first plate
_NO_PLATE, _SURELY_A_PLATE = 0.05, 0.92
_WORTH_CONFIRMING = 2.8
_SHORT_ROW = 6.6  # the most evidence in one row of two

# In log odds of being a plate. Weights fitted to renderings trust the networks too much.
_FOR_EACH_NETWORK, _FOR_STEMS, _FOR_A_WORD, _FOR_SCORES = 0.7, -12, -2, 6
_LEAST_PLATE_ODDS, _BEYOND_DOUBT = 1.5, 7.0
_PICKED_OUT, _ASKED_FOR, _BURNT_IN = 3.5, 1.5, -6.0
_USUAL_LENGTHS, _ODD_LENGTH = (6, 11), 1.5  # for each character outside them
_RIVALRY = 2.5  # smaller text beside a serial is a slogan, unless it is this much more like one


class PlateSurvey(LineSurvey):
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

    def _is_worth_confirming(self, row: Row) -> bool:
        return row.is_doubtful and row.evidence * row.belongs > _WORTH_CONFIRMING

    def _is_weak(self, line: Candidate) -> bool:
        return line.promise < _MORE_PLATES

    def _attempt(self, line: Candidate, least: float | None = None) -> Placed | None:
        solid = super()._attempt(line, least)
        if solid and solid[0].evidence < _SHORT_ROW - 1:
            for side in (1, -1) if solid[0].evidence < _SHORT_ROW - 2 else (1,):
                super()._attempt(_beside(*solid, side), LineSurvey.least_evidence)
        return solid

    def _explained(self, line: Candidate) -> bool:
        """A plate's slogans need no reading either."""
        if super()._explained(line):
            return True
        is_a_crop = any(2 * box.length > self._view.width for box in self._solid)
        doubtful = line.plate < _SURELY_A_PLATE or is_a_crop
        return doubtful and bool(RowBoxes(self._solid).adorned_by(line.box).any())


def _beside(row: Row, box: RowBox, side: int) -> Candidate:
    """Where a row above (1) or below (-1) would be. The locator misses short ones."""
    up, half = -1j * box.along * box.height, box.along * box.length / 4
    middle = box.centre + 1.3 * side * up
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


def _in_a_column(upper: Placed, lower: Placed) -> bool:
    (top, above), (bottom, below) = upper, lower
    offset, height = (below.centre - above.centre) / below.along, (above.height + below.height) / 2
    return (
        0.72 < above.height / below.height < 1.3
        and 1.0 < offset.imag / height < 1.9
        and abs(offset.real) < 0.3 * max(above.length, below.length)
        and top.strip.inverted == bottom.strip.inverted
    )


def _stacked(upper: Placed, lower: Placed) -> bool:
    (top, _), (bottom, _) = upper, lower
    return (
        _in_a_column(upper, lower)
        and min(top.evidence, bottom.evidence) > 0.9
        and min(top.belongs, bottom.belongs) > 0.3
        and max(top.evidence, bottom.evidence) < _SHORT_ROW
    )


def _looks(rows: Sequence[Row], reading: Reading) -> float:
    """The log odds of a plate by its letterforms, its surroundings and its text."""
    belongs = sum(row.belongs * row.evidence for row in rows) / sum(row.evidence for row in rows)
    score = sum(character.score for character in reading.characters) / len(reading.characters)
    return (
        _FOR_EACH_NETWORK * (log_odds(belongs) + log_odds(max(row.plate for row in rows)))
        + _FOR_STEMS * max(0, stem_share(reading) - 0.5)
        + _FOR_A_WORD * reading.text.replace("0", "O").isalpha()
        + _FOR_SCORES * (score - 0.62)
    )


def _formats(rules: Rules) -> tuple[TextPrior, Allows | None]:
    formats = format_prior(rules.countries)
    return formats.log_odds, formats.allows if rules.countries else None


class PossiblePlate(NamedTuple):
    proposal: Proposal
    box: RowBox
    """Of its longest row."""
    looks: float
    length: float
    format: float
    """The log odds of a plate by its looks, by its length and by its format."""


def _possible_plates(
    rows: Sequence[Placed], model: CharacterModel, rules: Rules
) -> Iterator[PossiblePlate]:
    prior, favoured = _formats(rules)
    for group in plate_rows(rows):
        own, boxes = zip(*group, strict=True)
        evidence = sum(row.evidence for row in own)
        if evidence < PlateSurvey.least_evidence or max(row.belongs for row in own) < _NO_PLATE:
            continue
        others = [placed for placed in rows if placed[0] not in own]
        length = -_ODD_LENGTH * max(_USUAL_LENGTHS[0] - evidence, evidence - _USUAL_LENGTHS[1], 0)
        for reading, intact, _ in interpret(own, model, rules, prior, favoured):
            if len(reading.characters) > 1:
                yield PossiblePlate(
                    Proposal(reading, intact, _chance_of_no_other_row(group, others)),
                    max(boxes, key=lambda box: box.length),
                    _looks(own, reading),
                    length,
                    max(0, prior(model.spelling.readable(reading.text))),
                )


def _chance_of_no_other_row(group: Sequence[Placed], others: Sequence[Placed]) -> float:
    """Characters of the same size just above or below may be a row that was not joined."""
    return math.prod(
        1 - other[0].belongs * min(1, other[0].evidence / 2)
        for other in others
        if any(_in_a_column(other, own) or _in_a_column(own, other) for own in group)
    )


def _is_burnt_in(box: RowBox, view: SearchArea) -> bool:
    """A camera writes its name and clock dead level, along the top or bottom, in a corner."""
    x, y = box.centre.real - view.left, box.centre.imag - view.top
    return (
        abs(box.along.imag) < 0.015
        and view.height > 15 * box.height
        and min(y, view.height - y) < 2 * box.height
        and min(x, view.width - x) < box.length / 2 + 3 * box.height
    )


def read_plates(
    rows: Sequence[Placed], model: CharacterModel, rules: Rules, view: SearchArea
) -> list[Proposal]:
    """Best first. Text across most of the view was picked out by the user."""
    found, ranked = list(_possible_plates(rows, model, rules)), []
    serials = RowBoxes([plate.box for plate in found])
    rivals = np.array([plate.looks + plate.length + plate.format for plate in found])
    for (proposal, box, _, length, formed), odds in zip(found, rivals.tolist(), strict=True):
        if len(found) > 1 and (serials.adorned_by(box) & (rivals > odds - _RIVALRY)).any():
            continue
        odds += _PICKED_OUT * (box.length + 2 * box.height > 0.5 * view.width)
        odds += _ASKED_FOR * rules.binding + _BURNT_IN * _is_burnt_in(box, view)
        if odds > _LEAST_PLATE_ODDS:
            wanted = proposal.wanted / (1 + math.exp(-odds))
            clear = math.log(proposal.reading.confidence * proposal.intact + 0.05)
            rank = (
                min(odds - formed, _BEYOND_DOUBT) + length + 0.5 * clear + 2 * math.log(box.height)
            )
            ranked.append((rank, proposal._replace(wanted=wanted)))
    return [proposal for _, proposal in sorted(ranked, key=lambda pair: -pair[0])]
