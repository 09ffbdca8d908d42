"""Find a label's characters in its photograph, with no help but the text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from shapesieve.text.decode.edits import aligned
from shapesieve.text.locate.row_boxes import Placed
from shapesieve.text.pipeline import Pipeline
from shapesieve.text.recognise import strips
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import Row
from shapesieve.text.recognise.strips import CLASSES, PRESENT
from shapesieve.text.training.renderers.typesetting import MARK
from shapesieve.text.training.strip_batches import Example

_WORST_CLASS = 5.0  # the most that one misread character costs, so that its neighbours place it
_UNKNOWN_CLASS, _UNDETECTED, _CLEAR_EXTRA = 2.0, 9.0, 6.0
_CLASH, _SURE = 4.0, -0.04  # the cost of the label's class, and the log chance of the other
_KEPT_HEIGHT = 30  # pixels; larger text is reduced, as a strip would reduce it


class Alignment(NamedTuple):
    cost: float
    """For each character. Near 0 if the reader already reads the label."""
    rows: list[Row]
    marks: list[np.ndarray] | None
    """For each row, unless some character could not be placed."""
    clashes: frozenset[str] = frozenset()
    """Pairs of a known character of the label and another that is surely seen in its place."""


def align(
    text: str, spaced: Sequence[bool], rows: Sequence[Placed], pipeline: Pipeline
) -> Alignment | None:
    """The plate or line that best explains the text."""
    groups = [[placed] for placed in rows]
    groups += [group for group in pipeline.profile.groups(rows) if len(group) > 1]
    options = [_align(text, spaced, [row for row, _ in group], pipeline.model) for group in groups]
    return min(options, key=lambda option: option.cost, default=None)


def _align(text: str, spaced: Sequence[bool], rows: list[Row], model: CharacterModel) -> Alignment:
    found = np.vstack([row.found for row in rows])
    costs = np.full((len(text), len(found)), _UNKNOWN_CLASS)
    for number, character in enumerate(text):
        if character in model.alphabet:
            either = [
                CLASSES + model.alphabet.index(c)
                for c in (character, model.spelling.twins.get(character, character))
            ]
            costs[number] = np.minimum(-found[:, either].max(axis=1), _WORST_CLASS)
    absent, extra = np.logaddexp(0, -found[:, PRESENT]), np.logaddexp(0, found[:, PRESENT])
    cost, pairs = aligned(
        costs + absent, np.full(len(text), _UNDETECTED), np.minimum(extra, _CLEAR_EXTRA)
    )
    slots = [slot for own, slot in pairs if own is not None and slot is not None]
    if len(slots) < len(text):
        return Alignment(cost / len(text), rows, None)
    centres, tops, rights = np.hstack([row.frames() for row in rows])[:, slots]
    widths, marks = np.maximum(1 + found[slots, strips.WIDTH], 0.15), np.zeros(len(text), MARK)
    marks["code"], marks["width"], marks["belongs"], marks["spaced"] = (
        list(map(ord, text)),
        widths,
        True,
        spaced,
    )
    marks["inverted"], owners = rows[0].strip.inverted, np.array(slots) >= len(rows[0].found)
    for own in owners, ~owners:
        if own.any():  # one line has one size and slant
            tops[own], rights[own] = tops[own].mean(), (rights / widths)[own].mean()
    points = np.column_stack([centres, centres + tops, centres + rights]) + (0.5 + 0.5j)
    marks["points"] = points.view(float).reshape(-1, 3, 2)
    seen = found[slots, CLASSES:]
    clashes = frozenset(
        character + model.alphabet[scores.argmax()]
        for character, scores, own in zip(
            text, seen, costs[np.arange(len(text)), slots], strict=True
        )
        if own > _CLASH and scores.max() > _SURE
    )
    return Alignment(
        cost / len(text), rows, [marks[own] for own in (~owners, owners) if own.any()], clashes
    )


def cut_out(grey: np.ndarray, marks: np.ndarray) -> Example:
    """The part of a photograph that a jittered strip along these marks can reach."""
    height = 2 * float(np.hypot(*(marks["points"][0, 1] - marks["points"][0, 0])))
    points, reach = marks["points"].reshape(-1, 2), np.array([3.2, 1.3]) * height
    low = np.clip(points.min(axis=0) - reach, 0, np.array(grey.shape[::-1]) - 1).astype(int)
    high = np.maximum(points.max(axis=0) + reach, low + 1).astype(int)
    part, marks = Image.fromarray(grey[low[1] : high[1], low[0] : high[0]]), marks.copy()
    size = [max(1, round(side * min(1, _KEPT_HEIGHT / height))) for side in part.size]
    marks["points"] = (marks["points"] - low) * np.divide(size, part.size)
    return Example.of(np.array(part.resize(size, Image.Resampling.BILINEAR)), marks)
