"""The layout of codes and displays: every line, in reading order."""

import math
from collections.abc import Sequence

import numpy as np

from shapesieve.text.decode.interpretation import discounted, interpret, log_odds, stem_share
from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.locate.row_boxes import Placed, RowBox
from shapesieve.text.readings import Reading
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import FOREIGN


def single_rows(rows: Sequence[Placed]) -> list[list[Placed]]:
    return [[placed] for placed in rows]


def read_lines(
    rows: Sequence[Placed], model: CharacterModel, pattern: Pattern | None, _width: int
) -> list[Reading]:
    kept = []
    for row, box in rows:
        odds = log_odds(row.belongs) + 2 * (row.evidence - 1.5)
        reading = (
            None if row.belongs < FOREIGN or row.switched_off else interpret([row], model, pattern)
        )
        if reading is None:
            continue
        mean_score = np.mean([character.score for character in reading.characters])
        meagre = row.evidence < 1.5 or stem_share(reading) > 0.6
        if mean_score > (0.97 if meagre and row.belongs < 0.93 else 0.72):
            kept.append((discounted(reading, odds), box))
    return _in_reading_order(kept)


def _in_reading_order(lines: Sequence[tuple[Reading, RowBox]]) -> list[Reading]:
    """Down the page as the longest line lies, and along it among lines that are level."""
    if not lines:
        return []
    along = max((box for _, box in lines), key=lambda box: box.length).along
    keys, level = [], -math.inf
    for reading, box in sorted(lines, key=lambda line: (line[1].centre / along).imag):
        centre = box.centre / along
        level = level if centre.imag - level < box.height / 2 else centre.imag
        keys.append((level, centre.real, reading))
    return [reading for *_, reading in sorted(keys, key=lambda key: key[:2])]
