"""Random scenes from the mixed data model (Definition 2)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.bounds import checks
from shapesieve.bounds.bands import OutlineBand, as_complex, as_pairs
from shapesieve.bounds.task import boundary_density
from shapesieve.core.errors import OptionError


class MixedModel:
    """Independent points, `saliency` times denser within `error` of an outline than elsewhere.

    Parameters
    ----------
    outlines
        (n, 2) arrays, already placed in the square from 0 to `image_size`. With none the scene is
        pure clutter.
    image_size, error, saliency
        As in `Task`.

    Attributes
    ----------
    coverage
        The share of the image that the outlines' bands take.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> line = [(x, 50) for x in range(20, 80)]
    >>> bounds.MixedModel([line], image_size=100, error=2, saliency=10).draw(500, rng=0).shape
    (500, 2)
    """

    def __init__(
        self, outlines: Sequence[ArrayLike], *, image_size: float, error: float, saliency: float
    ) -> None:
        self.image_size = checks.number("image_size", image_size)
        error = checks.number("error", error)
        saliency = checks.number("saliency", saliency, 1, math.inf, "[]")
        placed = [checks.point_array("outlines", outline) for outline in outlines]
        self.coverage, self._uniform_share = 0.0, 1.0
        if not placed:
            return
        points = np.concatenate(placed)
        if points.min() < error or points.max() > image_size - error:
            raise OptionError(f"outlines must lie at least error={error:g} inside the image")
        self._band = OutlineBand(as_complex(points), error)
        self.coverage = self._band.area() / self.image_size**2
        # The model is a uniform density over the whole image plus an excess over the bands.
        self._uniform_share = boundary_density(saliency, self.coverage) / saliency

    def draw(self, points: int, rng: np.random.Generator | int | None = None) -> np.ndarray:
        """Draw one scene.

        Parameters
        ----------
        points
            How many points it has.
        rng
            A generator or a seed.

        Returns
        -------
        ndarray
            The (points, 2) places `(x, y)`, in random order.
        """
        points, rng = checks.whole("points", points, 0), np.random.default_rng(rng)
        scene = rng.uniform(0, self.image_size, (points, 2))
        waiting = np.flatnonzero(rng.random(points) >= self._uniform_share)
        while len(waiting):
            owners, offsets = self._band.sample(rng.random((4 * len(waiting) + 32, 3)))
            places = (self._band.points[owners] + offsets)[: len(waiting)]
            scene[waiting[: len(places)]] = as_pairs(places)
            waiting = waiting[len(places) :]
        return scene
