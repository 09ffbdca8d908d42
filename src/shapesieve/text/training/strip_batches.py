"""Batches of strips at jittered poses, and what the character model should say along them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.edges.strengths import TYPES
from shapesieve.text.network.convolutions import Weights, backward, forward
from shapesieve.text.recognise import strips
from shapesieve.text.recognise.strips import (
    CHARACTER_ROWS,
    CLASSES,
    Strip,
    strip_edges,
    strip_wiring,
)
from shapesieve.text.training.losses import class_gradient, odds_gradient, pose_gradient
from shapesieve.text.training.renderers.samples import text_height
from shapesieve.text.training.renderers.typesetting import MARK, Sample

BATCH_COLUMNS = 2560

_NEAR, _FAR = 2.6, 4.6  # pixels from a character's centre; a place between may pass it over
_POSE_WEIGHT, _OFF_CENTRE_WEIGHT, _SMOOTHING = 0.25, 0.4, 0.002
_LEGIBLE = 6.5
_ROUGH, _LOOSE = 0.1, 0.4  # the shares of strips placed as for a bare crop, or as by the locator
_RARE_WEIGHT = 2.5  # of a character beyond ASCII, which few places in a batch show


class Example(NamedTuple):
    """One line of text, or none, in a small picture."""

    grey: np.ndarray
    marks: np.ndarray
    ends: np.ndarray
    """The centre and upward side of the first and last character, as 2x4."""
    aspect: float

    @classmethod
    def of(cls, grey: np.ndarray, marks: np.ndarray) -> "Example":
        if not len(marks):
            height, width = grey.shape
            ends = np.array([[x * width, height / 2, 0, -0.36 * height] for x in (0.25, 0.75)])
            return cls(grey, marks, ends, 0.55)
        centres, tops, rights = marks["points"].transpose(1, 0, 2).astype(float)
        ends = np.hstack([centres - 0.5, 2 * (tops - centres)])[[0, -1]]
        ends[:, :2] += (rights - centres)[[0, -1]] * [[-1], [1]]
        return cls(
            grey, marks, ends, 2 * np.hypot(*(rights - centres).mean(axis=0)) / text_height(marks)
        )


def examples_in(sample: Sample, rng: np.random.Generator) -> list[Example]:
    """Its lines that belong, and now and then one that does not."""
    grey = np.array(sample.picture)
    if not sample.lines:
        return [Example.of(grey, np.empty(0, MARK))]
    lines = [marks for marks in sample.lines if text_height(marks) > _LEGIBLE]
    keep = 0.15 if any(marks["belongs"][0] for marks in lines) else 0.6
    return [
        Example.of(grey, marks) for marks in lines if marks["belongs"][0] or rng.random() < keep
    ]


def _jittered(example: Example, rng: np.random.Generator) -> tuple[Strip, bool, bool]:
    """A strip as the locator or a refit would give it; is it upside down; of the wrong polarity?"""
    loose, flaw, margin = rng.random(3).tolist()
    size, rise, tilt, slant, stretch, shift = rng.standard_normal(6).clip(-2.2, 2.2).tolist()
    ends, spread = example.ends.copy(), 1.4 if loose < _ROUGH else 1.0 if loose < _LOOSE else 0.4
    along = ends[1, :2] - ends[0, :2]
    if loose < _LOOSE:
        ends[:, 2:] = ends[:, 2:].mean(axis=0)
    heights = np.hypot(*along) / np.hypot(*ends[0, 2:])
    along, tilt = along / heights, tilt * min(1, heights / 3)
    if loose < _ROUGH:  # with no knowledge of the slant
        ends[:, 2:] -= along * (ends[0, 2:] @ along / (along @ along))
    ends[:, :2] += ends[:, 2:] * [
        [0.085 * spread * (rise - tilt)],
        [0.085 * spread * (rise + tilt)],
    ]
    ends[:, :2] += along * (0.2 * shift)
    ends[:, 2:] = (ends[:, 2:] + along * (0.08 * spread * slant)) * np.exp(0.13 * spread * size)
    stretch = np.exp(0.07 * stretch) * (
        strips.UNKNOWN_STRETCH if loose < _LOOSE else strips.stretch_for(example.aspect)
    )
    upside_down, reversed_polarity = flaw < 0.03, flaw > 0.97
    if upside_down:
        ends = ends[::-1] * (1, 1, -1, -1)
    inverted = bool(example.marks["inverted"].any()) ^ reversed_polarity
    return (
        Strip.between(ends[0], ends[1], stretch, 0.3 + 1.2 * margin, inverted),
        upside_down,
        reversed_polarity,
    )


class StripBatch(NamedTuple):
    planes: np.ndarray
    marks: np.ndarray
    columns: np.ndarray
    """Where each mark's centre lies along the batch."""
    poses: np.ndarray
    """For each mark, the outputs RISE to WIDTH."""


class StripBatches:
    """Draws examples from several pools, each with its share."""

    def __init__(self, alphabet: str, pools: Sequence[tuple[Sequence[Example], float]]) -> None:
        self._pools = [pool for pool, _ in pools if pool]
        shares = np.cumsum([share for pool, share in pools if pool])
        self._shares, self._count = shares / shares[-1], len(alphabet)
        self.alphabet = alphabet
        self._numbers = {ord(character): number for number, character in enumerate(alphabet)}

    def batch(self, rng: np.random.Generator) -> StripBatch:
        planes, start = np.empty((TYPES, strips.ROWS, BATCH_COLUMNS), np.float32), 0
        marks, owners = [np.empty(0, MARK)], [np.empty((0, 11))]
        while start < BATCH_COLUMNS:
            pool = self._pools[np.searchsorted(self._shares, rng.random())]
            example = pool[int(rng.integers(len(pool)))]
            strip, upside_down, reversed_polarity = _jittered(example, rng)
            strip = strip._replace(width=min(strip.width, BATCH_COLUMNS - start))
            height, width = example.grey.shape
            strip_edges(example.grey.ravel(), (0, width, width, height), 0, strip, planes, start)
            if not reversed_polarity:
                marks.append(example.marks)
                owner = [*strip.course[:2].ravel().tolist(), start, strip.width, upside_down]
                owners.append(np.full((len(example.marks), 11), owner))
            start += strip.width
        return _placed(
            planes, np.concatenate(marks, dtype=MARK, casting="no"), np.concatenate(owners)
        )

    def gradient(self, weights: Weights, rng: np.random.Generator) -> Weights:
        batch, wiring = self.batch(rng), strip_wiring(BATCH_COLUMNS, self._count)
        maps = forward(weights, wiring, batch.planes)
        said = maps[-1].reshape(BATCH_COLUMNS // strips.STEP, -1)
        return backward(weights, wiring, maps, self._output_gradient(batch, said))

    def descriptors(
        self, weights: Weights, batches: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The descriptor at each character of some batches, and its class or -1."""
        descriptors, classes = [], []
        for _ in range(batches):
            batch, wiring = self.batch(rng), strip_wiring(BATCH_COLUMNS, self._count)
            places = forward(weights, wiring[:-1], batch.planes)[-1].reshape(-1, strips.DESCRIPTOR)
            nearest = np.rint((batch.columns - strips.FIRST_PLACE) / strips.STEP).astype(int)
            descriptors.append(places[nearest.clip(0, len(places) - 1)])
            classes.append(self._classes(batch.marks))
        return np.concatenate(descriptors), np.concatenate(classes)

    def _classes(self, marks: np.ndarray) -> np.ndarray:
        return np.array([self._numbers.get(code, -1) for code in marks["code"].tolist()], int)

    def _output_gradient(self, batch: StripBatch, said: np.ndarray) -> np.ndarray:
        gradient, places = (
            np.zeros_like(said),
            np.arange(len(said)) * strips.STEP + strips.FIRST_PLACE,
        )
        order = np.argsort(batch.columns)
        columns = np.concatenate([[-99], batch.columns[order], [1e6]])
        after = np.searchsorted(columns, places)
        nearest = after - (places - columns[after - 1] < columns[after] - places)
        shift = columns[nearest] - places
        chosen = np.flatnonzero(np.abs(shift) < _FAR)
        owners = order[nearest[chosen] - 1]
        marks, own = batch.marks[owners], said[chosen]
        gradient[:, strips.PRESENT] = odds_gradient(said[:, strips.PRESENT], 0) * (
            np.abs(shift) > _FAR
        )
        flags = np.column_stack(
            [np.ones(len(marks)), *(marks[name] for name in ("belongs", "spaced", "damaged"))]
        )
        gradient[chosen, : strips.SHIFT] = odds_gradient(own[:, : strips.SHIFT], flags) * (
            1,
            0.5,
            1,
            1.5,
        )
        gradient[chosen[np.abs(shift[chosen]) > _NEAR], strips.PRESENT] = 0
        # The gap that a cut leaves is no space, but must not make real ones less sure.
        beside_damage = marks["damaged"] | batch.marks["damaged"][owners - 1]
        gradient[chosen[beside_damage], strips.SPACED] = 0
        poses = np.column_stack([shift[chosen], batch.poses[owners]]) / strips.POSE_UNITS
        gradient[chosen, strips.SHIFT : CLASSES] = _POSE_WEIGHT * pose_gradient(
            own[:, strips.SHIFT : CLASSES], poses
        )
        classes = self._classes(marks)
        known, scores = classes >= 0, np.s_[CLASSES : CLASSES + self._count]
        class_gradients = class_gradient(own[known, scores], classes[known], _SMOOTHING)
        gradient[chosen[known], scores] = (
            class_gradients
            * np.where(marks["damaged"], 0.3, np.where(marks["code"] > 127, _RARE_WEIGHT, 1))[
                known, None
            ]
        )
        gradient[chosen[np.abs(shift[chosen]) > _NEAR]] *= _OFF_CENTRE_WEIGHT
        return gradient / 100


def _placed(planes: np.ndarray, marks: np.ndarray, owners: np.ndarray) -> StripBatch:
    """Express each mark in the coordinates of its strip."""
    origin, up, along, growth = (owners[:, n] + 1j * owners[:, n + 1] for n in (0, 2, 4, 6))
    centres, tops, rights = (marks["points"][..., 0] + 1j * marks["points"][..., 1]).T

    def in_strip(vector: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        area = (along.conj() * up).imag
        return (vector.conj() * up).imag / area, (
            along.conj() * vector
        ).imag / area * CHARACTER_ROWS

    offsets = centres - (0.5 + 0.5j) - origin
    up = up + growth * in_strip(offsets, up)[0]
    columns, rise = in_strip(offsets, up)
    lean, size = in_strip(2 * (tops - centres), up)
    typical = np.abs(in_strip(2 * (rights - centres), up)[0])
    sizes = np.log(np.abs(size) / CHARACTER_ROWS), np.log(typical / strips.TYPICAL_WIDTH)
    poses = np.column_stack([rise, *sizes, lean / size, marks["width"] - 1])
    upside_down = owners[:, 10] > 0
    marks["code"][upside_down] = marks["belongs"][upside_down] = 0
    inside = (columns > 0) & (columns < owners[:, 9])
    return StripBatch(planes, marks[inside], (columns + owners[:, 8])[inside], poses[inside])
