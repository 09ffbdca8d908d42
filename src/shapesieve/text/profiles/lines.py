"""The layout of codes and displays: every line, in reading order."""

import math
from collections.abc import Sequence

import numpy as np

from shapesieve.text.decode.confidence import Proposal
from shapesieve.text.decode.interpretation import TextPrior, interpret, log_odds, stem_share
from shapesieve.text.decode.rules import Rules
from shapesieve.text.locate.row_boxes import Placed, RowBox, SearchArea
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import FOREIGN

# The least mean score of a line: one that fills its image, a usual one, and a few strokes.
_PICKED_OUT, _LEGIBLE, _MEAGRE = 0.4, 0.72, 0.97
_ASKED_FOR = 3.0  # log odds


def single_rows(rows: Sequence[Placed]) -> list[list[Placed]]:
    return [[placed] for placed in rows]


def read_lines(
    rows: Sequence[Placed],
    model: CharacterModel,
    rules: Rules,
    view: SearchArea,
    prior: TextPrior | None = None,
) -> list[Proposal]:
    kept = []
    for row, box in rows:
        if row.belongs < FOREIGN or row.switched_off:
            continue
        fills = view.is_filled_by(box)  # then the user has said that this is the text
        odds = log_odds(row.belongs) + 2 * (row.evidence - 1.5) + _ASKED_FOR * fills
        wanted = 1 / (1 + math.exp(-odds))
        for proposal in interpret([row], model, rules, prior):
            meagre = row.evidence < 1.5 or stem_share(proposal.reading) > 0.6
            least = _MEAGRE if meagre and row.belongs < 0.93 else _LEGIBLE
            score = np.mean([character.score for character in proposal.reading.characters])
            if score > (_PICKED_OUT if fills and row.belongs > 0.6 else least):
                kept.append((proposal._replace(wanted=wanted), box))
    return _in_reading_order(kept)


def _in_reading_order(lines: Sequence[tuple[Proposal, RowBox]]) -> list[Proposal]:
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
