"""A recognition task under the mixed data model (Definition 2)."""

import math
from dataclasses import dataclass, replace
from typing import Any

from shapesieve.bounds import checks
from shapesieve.bounds.cover import TRANSFORMS, Transform
from shapesieve.core.errors import OptionError


def boundary_density(saliency: float, coverage: float) -> float:
    """The density of points within bands, relative to a uniform one."""
    return 1 / (coverage + (1 - coverage) / saliency)


@dataclass(frozen=True, kw_only=True)
class Task:
    """One object to be found among scattered edge points. Lengths are in pixels.

    An outline's *band* is everything within `error` of it. A pose is accepted when its band holds
    at least a threshold number of the points.

    Parameters
    ----------
    image_size
        The side of the square image.
    points
        How many edge points the image holds.
    error
        How far an edge point may lie from its outline.
    perimeter
        The longest outline that any allowed pose gives the object.
    delta
        The accepted chance of failure.
    transform
        The poses allowed: `"translation"`, `"euclidean"`, `"similarity"` or `"affine"`.
    saliency
        How many times denser points are in the scene's bands than elsewhere. May be infinite.
    similarity
        The largest share of the object's band that a wrong object or pose can overlap.
    band_area
        The area of the object's band. By default its upper bound, `2 * perimeter * error`.
    coverage
        The share of the image in the bands of the scene's objects. By default one object's.
    objects
        How many objects with these figures the library holds.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> task = bounds.Task(image_size=512, points=10_000, error=2, perimeter=400, delta=0.001)
    >>> bounds.necessary_size(task), bounds.sufficient_size(task)
    (87, 174)
    """

    image_size: float
    points: int
    error: float
    perimeter: float
    delta: float = 0.01
    transform: Transform = "affine"
    saliency: float = 1.0
    similarity: float = 0.0
    band_area: float | None = None
    coverage: float | None = None
    objects: int = 1

    def __post_init__(self) -> None:
        for name in ("image_size", "error", "perimeter"):
            object.__setattr__(self, name, checks.number(name, getattr(self, name)))
        for name in ("points", "objects"):
            object.__setattr__(self, name, checks.whole(name, getattr(self, name)))
        checks.number("delta", self.delta, 0, 1)
        checks.choice("transform", self.transform, TRANSFORMS)
        checks.number("saliency", self.saliency, 1, math.inf, "[]")
        checks.number("similarity", self.similarity, 0, 1, "[]")
        if self.coverage is not None:
            checks.number("coverage", self.coverage, 0, 1, "(]")
        if self.band_area is not None:
            checks.number("band_area", self.band_area, 0, self.image_size**2)
        elif self.band_share >= 1:
            raise OptionError(
                f"perimeter {self.perimeter:g} and error {self.error:g} give a band that fills "
                f"an image of image_size {self.image_size:g}"
            )

    @property
    def band_share(self) -> float:
        """The share of the image that the object's band takes."""
        return (self.band_area or 2 * self.perimeter * self.error) / self.image_size**2

    @property
    def scene_share(self) -> float:
        """`coverage`, or its default."""
        return self.coverage or self.band_share

    @property
    def density(self) -> float:
        """The density of points within bands, relative to a uniform one."""
        return boundary_density(self.saliency, self.scene_share)

    @property
    def effective_similarity(self) -> float:
        """The most that the chance can be of a point falling in a wrong pose's band."""
        excess = self.density * (1 - 1 / self.saliency) * (1 - self.scene_share)
        return min(1.0, self.band_share * (1 + self.similarity * excess))

    @property
    def hit_chance(self) -> float:
        """The chance that a point falls in the true pose's band."""
        # A scene that holds the object is covered at least by the object's own band.
        covered = max(self.scene_share, self.band_share)
        return min(1.0, self.band_share * boundary_density(self.saliency, covered))


def library_of(tasks: tuple[Task, ...], parameters: dict[str, Any]) -> list[Task]:
    """The tasks with `parameters` changed, or with no tasks the one that `parameters` describe."""
    if not all(isinstance(task, Task) for task in tasks):
        raise OptionError("positional arguments must each be a Task; give parameters by keyword")
    library = [replace(task, **parameters) for task in tasks] or [Task(**parameters)]
    for name in ("image_size", "points", "delta", "transform"):
        if len({getattr(task, name) for task in library}) > 1:
            raise OptionError(f"{name} must be the same for every task of a library")
    return library
