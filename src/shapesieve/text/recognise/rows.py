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
from shapesieve.text.recognise.line_fit import STRAY, CommonLine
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
CLUTTER = 0.6
"""A row of less clarity is not worth reading."""
FOREIGN = 0.4
"""Text that belongs less than this is of another kind, or upside down."""

_MARGIN, _ROOM = 2.0, 1.3  # heights looked at beyond the last character, and the least that will do
_WIDEST_GAP = 2.6  # in heights, or in pitches where characters are stretched
_PHANTOM = -4.2  # the log chance of a best class; blank paper gives about this, for any class alike
_SPACE, _OTHER_SIZE = 1.1, 0.2  # heights between centres, and the log of a ratio of heights
_LOOKS = 3
_NUDGES = (0, 1), (0.8, 0.93), (-0.8, 1.07)  # rows up, and times the height
_SETTLED = np.array([1.0, 0.06, 0.16, 0.07])  # in the outputs RISE to SLANT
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
        self.clarity = float(self.weights @ self.weights) / (self.evidence + 1e-6)
        """The usual weight of its characters. Clutter gives many detections, none of them clear."""
        self.belongs = float(self.weights @ sigmoid(self.found[:, strips.BELONGS])) / (
            self.evidence + 1e-6
        )

    @property
    def is_doubtful(self) -> bool:
        """Whether some detection is neither clearly one character nor clearly nothing."""
        return bool(((self.weights > 0.1) & (self.weights < 0.9)).any())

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
    one_size: bool
    """Whether characters of another size, beyond a space, are other text."""
    widest: float
    """Wider characters are squeezed to this many pixels of a strip."""

    def look(self, strip: Strip, plate: float) -> Row:
        """Index a strip once."""
        return self._indexed(strip, plate, *self._described(strip))

    def look_again(self, row: Row) -> Row:
        """Average the descriptors of strips that are placed a little differently."""
        line, columns = (
            _common_line(row, self.model),
            row.found[row.weights > 0.3 * row.weights.max(), SHIFT],
        )
        strip = _refitted(row.strip, line, columns[0], columns[-1], _ROOM, self.widest)
        if strip.width > MAX_COLUMNS:
            return row
        views = [self._described(_nudged(strip, *nudge)) for nudge in _NUDGES]
        descriptors = np.mean([own for own, _ in views], axis=0)
        again = _best_run(self._indexed(strip, row.plate, descriptors, views[0][1]), self.one_size)
        return (
            _kept_to_line(again, _common_line(again, self.model)) if again.evidence > 0.5 else row
        )

    def _described(self, strip: Strip) -> tuple[np.ndarray, np.ndarray]:
        """The descriptor at each place, and the strip's grey."""
        octave = int(math.log2(max(1, strip.height / (0.75 * CHARACTER_ROWS))))
        octave = min(octave, len(self.pyramid.octaves) - 1)
        planes = np.empty((TYPES, strips.ROWS, strip.width), np.float32)
        frame = self.pyramid.octaves.item(octave)[:4]
        grey = strip_edges(self.pyramid.pixels, frame, octave, strip, planes)
        wiring = strip_wiring(strip.width, len(self.model.alphabet))[:-1]
        return forward(self.model.weights, wiring, planes)[-1], grey

    def _indexed(
        self, strip: Strip, plate: float, descriptors: np.ndarray, grey: np.ndarray
    ) -> Row:
        classes = len(self.model.alphabet)
        found = self.hierarchy.detect(descriptors, classes, self.tallies)
        found[:, RISE:CLASSES] = np.clip(found[:, RISE:CLASSES], -6, 6) * POSE_UNITS[1:]
        scores = found[:, CLASSES:]
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        found = found[np.minimum(found[:, PRESENT], 0) + scores.max(axis=1) > _PHANTOM]
        switched_off = self.check_ink(found, _widths(found), grey, self.model.alphabet)
        return Row(strip, found, plate, switched_off)

    def follow(self, row: Row, least: float, is_known: Callable[[Row], bool]) -> Row | None:
        """Refine a first look. None if it never shows `least` evidence, or was read before."""
        looks = 1.0
        while (row := _best_run(row, self.one_size)).evidence >= least * min(1, 0.6 * looks):
            if row.clarity < CLUTTER * min(1, 0.5 * looks) or is_known(row):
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
            strip = _refitted(
                row.strip, line, columns[0], columns[-1], max(margin, _MARGIN), self.widest
            )
            if strip.width > MAX_COLUMNS:
                return _kept_to_line(row, line)
            again = self.look(strip, row.plate)
            # A line that is still growing gets more looks.
            looks += (
                0.1 if room < _ROOM and again.evidence > row.evidence + 1.2 and looks > 1 else 1
            )
            row = again
        return None


def _nudged(strip: Strip, rise: float, zoom: float) -> Strip:
    course = strip.course.copy()
    course[:, :2] += course[:, 2:] * (rise / CHARACTER_ROWS)
    course[:, 2:] *= zoom
    return strip._replace(course=course)


def _best_run(row: Row, one_size: bool) -> Row:
    """Keep the weightiest stretch without a wide gap; the rest is other text."""
    columns, own = row.found[:, SHIFT], row.found[row.weights > 0.25]
    if len(own) < 2:
        return row
    clear, height = own[:, SHIFT], row.strip.columns_per_height
    pitches = clear[1:] - clear[:-1]
    apart = pitches > _WIDEST_GAP * max(height, 1.5 * TYPICAL_WIDTH * math.exp(own[0, TYPICAL]))
    if one_size:
        apart |= (pitches > _SPACE * height) & (
            np.abs(own[1:, SIZE] - own[:-1, SIZE]) > _OTHER_SIZE
        )
    breaks = np.flatnonzero(apart)
    if not len(breaks):
        return row
    runs = np.searchsorted((clear[breaks] + clear[breaks + 1]) / 2, columns)
    return row.only(runs == np.bincount(runs, row.weights).argmax())


def _common_line(row: Row, model: CharacterModel) -> CommonLine:
    columns, poses, weights = row.found[:, SHIFT], row.found[:, RISE : SLANT + 1], row.weights**2
    weights = weights * model.size_trust[row.found[:, CLASSES:].argmax(axis=1)]
    weights *= row.weights.max() ** 2 / weights.max()
    return CommonLine.through(columns, poses, weights, 0.3 if row.evidence > _LONG else 1e6)


def _kept_to_line(row: Row, line: CommonLine) -> Row:
    """LabelDoubt the detections that are off the line."""
    found = row.found.copy()
    strays = (found[:, RISE : SIZE + 1] - line.at(found[:, SHIFT])[:, :2]) / STRAY
    found[:, PRESENT] -= 2 * np.maximum((strays * strays).sum(axis=1) - 1, 0)
    return replace(row, found=found)


def _refitted(
    strip: Strip, line: CommonLine, first: float, last: float, margin: float, widest: float
) -> Strip:
    columns = np.array([first - TYPICAL_WIDTH / 2, (first + last) / 2, last + TYPICAL_WIDTH / 2])
    centres, ups = strip.at(columns).view(complex).T
    rise, size, typical, slant = line.at(columns).T
    along = complex(*strip.course[1, :2])
    centres = centres + ups * (rise / CHARACTER_ROWS)
    ups = (ups + along * CHARACTER_ROWS * slant) * np.exp(size)
    stretch = strips.stretch_for(
        TYPICAL_WIDTH * math.exp(typical[1]) * abs(along) / abs(ups[1]), widest
    )
    start, _, end = np.column_stack([centres, ups]).view(float)
    new = Strip.between(start, end, stretch, margin, strip.inverted)
    sag, half = centres[1] - (centres[0] + centres[2]) / 2, abs(centres[2] - centres[0]) / 2
    bend, middle = math.hypot(*new.course[1, :2]) ** 2 / half**2, new.width / 2
    new.course[:, :2] += np.outer(
        [1 - bend * middle**2, 2 * bend * middle, -bend], [sag.real, sag.imag]
    )
    return new
