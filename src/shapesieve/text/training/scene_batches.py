"""What the locator should say at each place of a rendered scene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.edges.strengths import cell_strengths
from shapesieve.text.locate import locator
from shapesieve.text.locate.locator import DROP, SLANT, TEXT, places_in, reading_pyramid
from shapesieve.text.network.convolutions import Weights, backward, forward
from shapesieve.text.training.losses import odds_gradient, pose_gradient
from shapesieve.text.training.renderers.typesetting import Sample

_SCENES_PER_BATCH = 8
_OWN_HEIGHTS, _NEIGHBOURS_HEIGHTS = (7, 21.5), (5, 30)


class SceneExample(NamedTuple):
    grey: np.ndarray
    lines: np.ndarray
    """For each line: its ends and upward side as x + iy, and its plate and inverted flags."""

    @classmethod
    def of(cls, scene: Sample) -> "SceneExample":
        lines = np.empty((len(scene.lines), 5), complex)
        for line, marks in zip(lines, scene.lines, strict=True):
            centres, tops, rights = (marks["points"] @ [1, 1j]).T
            half = (rights - centres) * marks["width"]
            line[:2] = np.array([centres[0] - half[0], centres[-1] + half[-1]]) - (0.5 + 0.5j)
            line[2:] = 2 * (tops - centres).mean(), marks["belongs"][0], marks["inverted"][0]
        return cls(np.array(scene.picture), lines)


def _varied(example: SceneExample, rng: np.random.Generator) -> SceneExample:
    """Shift it against the grid of places, so that a scene serves many times."""
    x, y = rng.integers(0, min(locator.SPACING, *example.grey.shape), 2)
    return SceneExample(
        example.grey[y:, x:], example.lines - np.array([1, 1, 0, 0, 0]) * (x + 1j * y)
    )


def scene_gradient(
    examples: Sequence[SceneExample], weights: Weights, rng: np.random.Generator
) -> Weights:
    gradients = []
    for number in rng.integers(len(examples), size=_SCENES_PER_BATCH):
        grey, lines = _varied(examples[number], rng)
        planes = cell_strengths(reading_pyramid(grey), 0, 0, len(grey))
        wiring, x, y = places_in(planes)
        maps = forward(weights, wiring, planes)
        said = maps[-1].reshape(-1, locator.LAYERS[-1].channels)
        gradients.append(backward(weights, wiring, maps, _output_gradient(said, x + 1j * y, lines)))
    return [np.sum(parts, axis=0) for parts in zip(*gradients, strict=True)]


def _output_gradient(said: np.ndarray, places: np.ndarray, lines: np.ndarray) -> np.ndarray:
    gradient = np.zeros_like(said)
    gradient[:, TEXT] = odds_gradient(said[:, TEXT], 0)
    chosen = []
    for start, end, up, plate, inverted in lines.tolist():
        length, direction = abs(end - start), (end - start) / abs(end - start)
        height, local = -(up / direction).imag, (places - start) / direction
        if not _NEIGHBOURS_HEIGHTS[0] < height < _NEIGHBOURS_HEIGHTS[1]:
            continue
        beyond, off = np.abs(local.real - length / 2) - length / 2, np.abs(local.imag)
        gradient[(beyond < 0.5 * height) & (off < 0.3 * height + 3.5), TEXT] = 0
        if _OWN_HEIGHTS[0] < height < _OWN_HEIGHTS[1]:
            on = np.flatnonzero((beyond < 0) & (off < max(4.3, 0.28 * height)))
            pose = (
                np.log(height / locator.USUAL_HEIGHT),
                np.angle(direction),
                (up / direction).real / height,
            )
            truth = np.full((len(on), SLANT + 1), [1, plate.real, inverted.real, 0, *pose])
            truth[:, DROP] = -local.imag[on] / direction.real
            chosen.append((on, truth))
    for on, truth in chosen:
        gradient[on, :DROP] = odds_gradient(said[on, :DROP], truth[:, :DROP]) * (2, 0.5, 0.5)
        poses = truth[:, DROP:] / locator.POSE_UNITS
        gradient[on, DROP : SLANT + 1] = 0.3 * pose_gradient(said[on, DROP : SLANT + 1], poses)
    return gradient / 100
