"""Lindenbaum's section 7: how many points the best false pose really holds."""

from typing import Literal, NamedTuple

import numpy as np

from shapesieve import bounds
from testbed.papers.shapes import MODEL, trace

IMAGE_SIZE, POINTS, ERROR = 512, 500, 5
PLACE = (216, 216)
SLACK = 2
"""How far the actual size may fall below the necessary one, by rounding and sampling noise."""


class Trial(NamedTuple):
    task: bounds.Task
    supports: np.ndarray
    """The best false pose's count in each scene."""

    def sizes(self, delta: float) -> tuple[int, int, int]:
        """The necessary, actual and sufficient thresholds."""
        actual = next(k for k in range(POINTS + 2) if np.mean(self.supports >= k) < delta)
        predicted = bounds.assess(self.task, delta=delta)
        return predicted.necessary, actual, predicted.sufficient


def simulate(
    ring: np.ndarray,
    saliency: float,
    scenes: int,
    rng: np.random.Generator,
    transform: Literal["translation", "euclidean"] = "translation",
) -> Trial:
    """Search for the model in scenes that hold only another object."""
    model, other = trace(MODEL)[0], trace(ring)[0]
    turning = transform == "euclidean"
    source = bounds.MixedModel(
        [other + PLACE], image_size=IMAGE_SIZE, error=ERROR, saliency=saliency
    )
    likeness = bounds.similarity(
        model, other, error=ERROR, angle=(-180, 180) if turning else (0, 0)
    )
    task = bounds.Task(
        image_size=IMAGE_SIZE,
        points=POINTS,
        error=ERROR,
        perimeter=len(model),
        transform=transform,
        saliency=saliency,
        similarity=likeness.value,
        band_area=bounds.band_area(model, ERROR),
        coverage=source.coverage,
    )
    recogniser = bounds.Recogniser(model, error=ERROR, transform=transform)
    supports = [recogniser.best(source.draw(POINTS, rng)).support for _ in range(scenes)]
    return Trial(task, np.array(supports))
