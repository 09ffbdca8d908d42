"""What makes rows into results: a plate of one or two rows, or lines in reading order."""

import math
from collections.abc import Sequence

import numpy as np

from shapesieve.reading.bands import Band, Bands, Placed
from shapesieve.reading.interpretation import interpret
from shapesieve.reading.patterns import Pattern
from shapesieve.reading.readings import Alternative, Reading
from shapesieve.reading.rows import Row
from shapesieve.reading.script import Script

_STEMS = set("I1l|!.,:;'`-_/\\\"")  # what a fence, a frame or a speck is read as
_LONGEST_ROW_OF_TWO = 6.5

# In log odds of being a plate.
_LEAST_PLATE_ODDS = 1.5
_PICKED_OUT, _ASKED_FOR, _WORD = 3.5, 1.5, 2.0
_RIVALRY = 2.5  # smaller text beside a serial is a slogan, unless it is this much more like one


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


def _odds(chance: float) -> float:
    chance = min(max(chance, 0.01), 0.99)
    return math.log(chance / (1 - chance))


def plate_odds(rows: Sequence[Row]) -> float:
    """The log odds that rows are a plate: by their surroundings, their letterforms and length."""
    evidence = sum(row.evidence for row in rows)
    belongs = sum(row.belongs * row.evidence for row in rows) / evidence
    length = 1.5 * (min(evidence, 6) - 4) - 2 * max(0, evidence - 8.5)
    return 0.7 * _odds(belongs) + 0.7 * _odds(max(row.plate for row in rows)) + length - 1


def read_plates(
    rows: Sequence[Placed], script: Script, pattern: Pattern | None, width: int
) -> list[Reading]:
    """`width` is that of what was searched. Text across most of it was picked out by the user."""
    ranked, serials = [], Bands([band for _, band in rows])
    rivals = np.array([plate_odds([row]) for row, _ in rows])
    for group in plate_rows(rows):
        own, band = (
            [row for row, _ in group],
            max((band for _, band in group), key=lambda band: band.length),
        )
        odds = plate_odds(own)
        if len(rows) > 1 and (serials.adorned_by(band) & (rivals > odds - _RIVALRY)).any():
            continue
        odds += _PICKED_OUT * (band.length + 2 * band.height > 0.5 * width) + _ASKED_FOR * bool(
            pattern
        )
        reading = interpret(own, script, pattern) if odds > _LEAST_PLATE_ODDS else None
        if reading is None or len(reading.characters) < 2:
            continue
        odds -= (
            12 * max(0, _stem_share(reading) - 0.5)
            + _WORD * reading.text.replace("0", "O").isalpha()
        )
        odds += 6 * (np.mean([character.score for character in reading.characters]) - 0.95)
        if odds > _LEAST_PLATE_ODDS:
            ranked.append((odds + 1.5 * math.log(band.height), _discounted(reading, odds)))
    return [reading for _, reading in sorted(ranked, key=lambda pair: -pair[0])]


def _discounted(reading: Reading, odds: float) -> Reading:
    """Allow for the chance that it is not the wanted kind of text at all."""
    real = 1 / (1 + math.exp(-odds))
    reading.confidence *= real
    reading.alternatives = [Alternative(text, share * real) for text, share in reading.alternatives]
    return reading


def _stem_share(reading: Reading) -> float:
    return sum(character.text in _STEMS for character in reading.characters) / len(
        reading.characters
    )


def read_lines(rows: Sequence[Placed], script: Script, pattern: Pattern | None) -> list[Reading]:
    kept = []
    for row, band in rows:
        odds = _odds(row.belongs) + 2 * (row.evidence - 1.5)
        reading = None if row.belongs < 0.4 else interpret([row], script, pattern)
        if reading is None:
            continue
        mean_score = np.mean([character.score for character in reading.characters])
        meagre = row.evidence < 1.5 or _stem_share(reading) > 0.6
        if mean_score > (0.97 if meagre and row.belongs < 0.93 else 0.72):
            kept.append((_discounted(reading, odds), band))
    return _in_reading_order(kept)


def _in_reading_order(lines: Sequence[tuple[Reading, Band]]) -> list[Reading]:
    """Down the page as the longest line lies, and along it among lines that are level."""
    if not lines:
        return []
    along = max((band for _, band in lines), key=lambda band: band.length).along
    keys, level = [], -math.inf
    for reading, band in sorted(lines, key=lambda line: (line[1].centre / along).imag):
        centre = band.centre / along
        level = level if centre.imag - level < band.height / 2 else centre.imag
        keys.append((level, centre.real, reading))
    return [reading for *_, reading in sorted(keys, key=lambda key: key[:2])]
