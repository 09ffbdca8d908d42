"""Amit §VI-F: does an edge stay put over a bin of poses better when spread or when downsampled?"""

from typing import NamedTuple

import numpy as np

from testbed.papers.edge_maps import edge_planes
from testbed.papers.shapes import letter_a
from testbed.rendering import paint, photograph, turned

HEIGHT, STABLE, NOISE = 24, 0.7, 4
_WINDOW = 48

METHODS = {
    "full size": (0, 1),
    "full size, spread 3": (0, 3),
    "half size": (1, 1),
    "half size, spread 2": (1, 2),
}
"""The octave and the strip. A strip of 3 is what the paper calls a spread of 1."""


class Population(NamedTuple):
    name: str
    stroke: float
    contrast: float


POPULATIONS = [
    Population("bold", 4, 120),
    Population("thin", 1.5, 120),
    Population("thin and faint", 1.5, 25),
]


def samples(population: Population, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The paper's bin: shifts of 2 px, turns of 10 degrees, and 20% of scale on each axis."""
    figure, images = letter_a(HEIGHT, population.stroke), []
    for _ in range(count):
        canvas = np.full((_WINDOW, _WINDOW), 70.0)
        linear = turned(rng.uniform(-10, 10)) * rng.uniform(0.8, 1.2, 2)
        x, y = _WINDOW / 2 + rng.uniform(-2, 2, 2)
        paint(canvas, figure, x, y, grey=70 + population.contrast, linear=linear)
        images.append(photograph(canvas, rng, noise=NOISE, blur=0.6))
    return images


def chance_maps(images: list[np.ndarray], method: str) -> np.ndarray:
    """How often each edge type occurs at each place, magnified to full size."""
    octave, spread = METHODS[method]
    chance = np.mean([edge_planes(image, octave, spread) for image in images], axis=0)
    return chance.repeat(1 << octave, axis=1).repeat(1 << octave, axis=2)
