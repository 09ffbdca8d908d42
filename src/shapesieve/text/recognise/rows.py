"""Follow one candidate line: index its characters, refine their common pose, and look again."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shapesieve.edges.pyramid import Pyramid
from shapesieve.edges.strengths import TYPES
from shapesieve.text.network.convolutions import forward
from shapesieve.text.recognise import strips
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.class_tree import ClassTree
from shapesieve.text.recognise.strips import (
    CHARACTER_ROWS,
    CLASSES,
    POSE_UNITS,
    PRESENT,
    RISE,
    SHIFT,
    SIZE,
    SLANT,
    TYPICAL,
    TYPICAL_WIDTH,
    WIDTH,
    Strip,
    strip_edges,
    strip_wiring,
)

MAX_COLUMNS = 8192
FOREIGN = 0.4
"""Text that belongs less than this is of another kind, or upside down."""

_MARGIN, _ROOM = 2.0, 1.3  # heights looked at beyond the last character, and the least that will do
_WIDEST_GAP = 2.6
_LOOKS = 3
_SETTLED = np.array([1.0, 0.06, 0.16, 0.07])  # in the outputs RISE to SLANT
_STRAY = np.array([2.5, 0.15])  # how far a character's RISE and SIZE may be from its line's
_LENIENCE = 0.7  # the share added to _SETTLED where every character is clear
_LONG = 10  # characters from which a line may bend, and its kind is beyond doubt


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * odds)


@dataclass(eq=False)
class Row:
    """The detections along one strip, left to right."""

    strip: Strip
    found: np.ndarray
    """For each, the outputs of `strips`: poses in their own units, and classes as log chances."""
    plate: float
    """The locator's belief that this is a plate's serial."""
    switched_off: bool
    """Whether it is a display that shows nothing. As a row, it keeps others off its place."""

    def __post_init__(self) -> None:
        self.weights = sigmoid(self.found[:, PRESENT]) * np.exp(self.found[:, CLASSES:].max(axis=1))
        """The chance that each detection is there, and is its best class."""
        self.evidence = float(self.weights.sum())
        self.belongs = float(self.weights @ sigmoid(self.found[:, strips.BELONGS])) / (
            self.evidence + 1e-6
        )

    def only(self, kept: np.ndarray | slice) -> "Row":
        return replace(self, found=self.found[kept])

    def frames(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each detection's centre, top less centre, and right side less centre, as x + iy."""
        found, places = self.found, self.strip.at(self.found[:, SHIFT].astype(float)).view(complex)
        along, up = complex(*self.strip.course[1, :2]), places[:, 1] / CHARACTER_ROWS
        top = (up + along * found[:, SLANT]) * np.exp(found[:, SIZE]) * (CHARACTER_ROWS / 2)
        return places[:, 0] + up * found[:, RISE], top, along * self.widths() / 2

    def widths(self) -> np.ndarray:
        return _widths(self.found)


def _widths(found: np.ndarray) -> np.ndarray:
    """In pixels of the strip."""
    return TYPICAL_WIDTH * np.exp(found[:, TYPICAL]) * np.maximum(1 + found[:, WIDTH], 0.15)


InkCheck = Callable[[np.ndarray, np.ndarray, np.ndarray, str], bool]
"""Given detections, their widths, the strip's grey and the alphabet, it may lower the odds of
those with too little ink. It says whether the whole row is a display that is switched off."""


class RowRecogniser(NamedTuple):
    """The second stage: `look` scores the characters along a line, and `follow` refines it."""

    model: CharacterModel
    hierarchy: ClassTree
    pyramid: Pyramid
    tallies: np.ndarray
    check_ink: InkCheck

    def look(self, strip: Strip, plate: float) -> Row:
        """Index a strip once."""
        octave = int(math.log2(max(1, strip.height / (0.75 * CHARACTER_ROWS))))
        octave = min(octave, len(self.pyramid.octaves) - 1)
        planes, classes = (
            np.empty((TYPES, strips.ROWS, strip.width), np.float32),
            len(self.model.alphabet),
        )
        grey = strip_edges(
            self.pyramid.pixels, self.pyramid.octaves.item(octave)[:4], octave, strip, planes
        )
        descriptors = forward(self.model.weights, strip_wiring(strip.width, classes)[:-1], planes)[
            -1
        ]
        found = self.hierarchy.detect(descriptors, classes, self.tallies)
        found[:, RISE:CLASSES] = np.clip(found[:, RISE:CLASSES], -6, 6) * POSE_UNITS[1:]
        scores = found[:, CLASSES:]
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        switched_off = self.check_ink(found, _widths(found), grey, self.model.alphabet)
        return Row(strip, found, plate, switched_off)

    def follow(self, row: Row, least: float, is_known: Callable[[Row], bool]) -> Row | None:
        """Refine a first look. None if it never shows `least` evidence, or was read before."""
        looks = 1.0
        while (row := _best_run(row)).evidence >= least * min(1, 0.6 * looks):
            if is_known(row):
                break
            line, columns = (
                _common_line(row, self.model),
                row.found[row.weights > 0.3 * row.weights.max(), SHIFT],
            )
            room = min(columns[0], row.strip.width - columns[-1]) / row.strip.columns_per_height
            sure = row.evidence > 0.97 * np.count_nonzero(row.weights > 0.05)
            settled = (np.abs(line.at(columns[[0, -1]])) < _SETTLED * (1 + _LENIENCE * sure)).all()
            foreign = row.evidence > _LONG and row.belongs < FOREIGN
            if (settled and room > _ROOM) or foreign or looks >= _LOOKS:
                return _kept_to_line(row, line)
            # A long line that runs off its strip gets room in proportion, to end in few looks.
            margin = row.evidence / 5 if room < _ROOM and looks > 1 and row.evidence > _LONG else 0
            strip = _refitted(row.strip, line, columns[0], columns[-1], max(margin, _MARGIN))
            if strip.width > MAX_COLUMNS:
                return _kept_to_line(row, line)
            again = self.look(strip, row.plate)
            # A line that is still growing gets more looks.
            looks += (
                0.1 if room < _ROOM and again.evidence > row.evidence + 1.2 and looks > 1 else 1
            )
            row = again
        return None


def _best_run(row: Row) -> Row:
    """Keep the weightiest stretch without a wide gap; the rest is other text."""
    gap, columns = _WIDEST_GAP * row.strip.columns_per_height, row.found[:, SHIFT]
    clear = columns[row.weights > 0.25]
    breaks = np.flatnonzero(np.diff(clear) > gap)
    if not len(breaks):
        return row
    runs = np.searchsorted((clear[breaks] + clear[breaks + 1]) / 2, columns)
    return row.only(runs == np.bincount(runs, row.weights).argmax())


class _Line(NamedTuple):
    """The outputs RISE to SLANT as quadratics in the column."""

    middle: float
    terms: np.ndarray

    def at(self, columns: np.ndarray) -> np.ndarray:
        offsets = (columns[:, None] - self.middle) / 100
        return self.terms[0] + offsets * (self.terms[1] + offsets * self.terms[2])


def _common_line(row: Row, model: CharacterModel) -> _Line:
    columns, poses, weights = row.found[:, SHIFT], row.found[:, RISE : SLANT + 1], row.weights**2
    weights = weights * model.size_trust[row.found[:, CLASSES:].argmax(axis=1)]
    weights *= row.weights.max() ** 2 / weights.max()
    middle = float(weights @ columns / weights.sum())
    powers = ((columns[:, None] - middle) / 100.0) ** np.arange(3)
    stiffness = np.diag([1e-9, 0.03, 0.3 if row.evidence > _LONG else 1e6])
    for _ in range(2):
        weighted = powers.T * weights
        terms = np.linalg.solve(weighted @ powers + stiffness, weighted @ poses)
        strays = (poses - powers @ terms)[:, :2] / _STRAY
        weights = weights / (1 + 4 * (strays * strays).sum(axis=1))
    terms[1:, 2:] = terms[2, 1] = 0
    return _Line(middle, terms)


def _kept_to_line(row: Row, line: _Line) -> Row:
    """LabelDoubt the detections that are off the line."""
    found = row.found.copy()
    strays = (found[:, RISE : SIZE + 1] - line.at(found[:, SHIFT])[:, :2]) / _STRAY
    found[:, PRESENT] -= 2 * np.maximum((strays * strays).sum(axis=1) - 1, 0)
    return replace(row, found=found)


def _refitted(strip: Strip, line: _Line, first: float, last: float, margin: float) -> Strip:
    columns = np.array([first - TYPICAL_WIDTH / 2, (first + last) / 2, last + TYPICAL_WIDTH / 2])
    centres, ups = strip.at(columns).view(complex).T
    rise, size, typical, slant = line.at(columns).T
    along = complex(*strip.course[1, :2])
    centres = centres + ups * (rise / CHARACTER_ROWS)
    ups = (ups + along * CHARACTER_ROWS * slant) * np.exp(size)
    stretch = strips.stretch_for(TYPICAL_WIDTH * math.exp(typical[1]) * abs(along) / abs(ups[1]))
    start, _, end = np.column_stack([centres, ups]).view(float)
    new = Strip.between(start, end, stretch, margin, strip.inverted)
    sag, half = centres[1] - (centres[0] + centres[2]) / 2, abs(centres[2] - centres[0]) / 2
    bend, middle = math.hypot(*new.course[1, :2]) ** 2 / half**2, new.width / 2
    new.course[:, :2] += np.outer(
        [1 - bend * middle**2, 2 * bend * middle, -bend], [sag.real, sag.imag]
    )
    return new
