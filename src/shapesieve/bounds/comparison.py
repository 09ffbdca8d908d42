"""Similarity and self-similarity of real outlines (eq 13 and 15).

The similarity of a model to a scene object is the largest share of the model's band that lies in
the object's band, over the allowed poses. The paper divides by the object's band instead, but
Theorem 1 multiplies by the model's, so only this form is safe when the two differ.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.bounds import checks
from shapesieve.bounds.bands import as_complex, turn, wrapped_degrees
from shapesieve.bounds.outline import TILT, PreparedOutline
from shapesieve.bounds.overlap import DIRECTIONS, Limits
from shapesieve.bounds.pose_search import best_overlap
from shapesieve.core.errors import OptionError

_LEAST_ERROR = 0.5  # discs about points 1 px apart no longer join into a band below this
_MOST_ERRORS_PER_RADIUS = 1000
_PAIR_EFFORT = 8


class Similarity(NamedTuple):
    """An overlap and its pose. `matrix` carries the model's points onto the other outline.

    Attributes
    ----------
    value
        The share of the model's band that lies in the other's, from 0 to 1.
    x, y
        Where the model's (0, 0) lands.
    angle
        Degrees, counter-clockwise on screen, in (-180, 180].
    scale
        The factor by which the model is enlarged.
    """

    value: float
    x: float
    y: float
    angle: float
    scale: float

    @property
    def matrix(self) -> np.ndarray:
        """The 2x3 map, `[scale * [[cos, sin], [-sin, cos]] | (x, y)]`."""
        factor = self.scale * turn(math.radians(self.angle))
        return np.array([[factor.real, -factor.imag, self.x], [factor.imag, factor.real, self.y]])


class SimilarityMatrix(NamedTuple):
    """Square arrays. Row i is outline i as the model, column j is outline j in the scene.

    Attributes
    ----------
    values, x, y, angle, scale
        The fields of each pair's `Similarity`.
    """

    values: np.ndarray
    x: np.ndarray
    y: np.ndarray
    angle: np.ndarray
    scale: np.ndarray

    def pair(self, model: int, scene: int) -> Similarity:
        """Take one entry of each array.

        Parameters
        ----------
        model, scene
            The row and the column.

        Returns
        -------
        Similarity
            That pair's overlap and pose.
        """
        return Similarity(*(float(field[model, scene]) for field in self))

    @property
    def total(self) -> np.ndarray:
        """Each model's worst case over itself and the others: the `similarity` of its `Task`."""
        return self.values.max(axis=1)


class SearchOptions(TypedDict, total=False):
    """`similarity` describes them."""

    angle: tuple[float, float]
    scale: tuple[float, float]
    tolerance: float
    signed: bool
    effort: int


def similarity(
    model: ArrayLike,
    other: ArrayLike,
    *,
    error: float,
    normals: tuple[ArrayLike, ArrayLike] | None = None,
    **options: Unpack[SearchOptions],
) -> Similarity:
    """How much of `model`'s band can lie on `other`'s, and at which pose.

    The search is not exhaustive, so the value can fall a little short of the true maximum.

    Parameters
    ----------
    model, other
        (n, 2) arrays of points about 1 px apart, in any order.
    error
        The half width of a band, in pixels, from 0.5 up.
    normals
        One (n, 2) array for each outline. With them, only edges of like direction overlap.
    **options
        `angle` and `scale` are the ranges allowed *between* the outlines: by default all turns, and
        (1, 1). `tolerance` is the most degrees between like normals, 30 by default, and
        `signed=False` makes opposite normals alike. Raising `effort` from 8 finds narrower peaks,
        in proportionally more time.

    Returns
    -------
    Similarity
        The largest overlap found, and its pose.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> box = [(x, y) for x in range(61) for y in range(31) if x in (0, 60) or y in (0, 30)]
    >>> best = bounds.similarity(box, [(y, x) for x, y in box], error=2)
    >>> round(best.value, 1), round(abs(best.angle))
    (1.0, 90)
    """
    options.setdefault("effort", _PAIR_EFFORT)
    search = _Search(error, **options)
    first, second = search.prepare({"model": model, "other": other}, normals)
    return search.compare(first, second)


def self_similarity(
    outline: ArrayLike,
    *,
    error: float,
    precision: float,
    normals: ArrayLike | None = None,
    symmetry: int = 1,
    **options: Unpack[SearchOptions],
) -> Similarity:
    """The similarity of an outline to itself, over poses that count as wrongly localised.

    Parameters
    ----------
    outline
        An (n, 2) array of points about 1 px apart, in any order.
    error
        The half width of a band, in pixels, from 0.5 up.
    precision
        A pose is wrong if it puts some point more than this many pixels from its true place.
    normals
        An (n, 2) array. With it, only edges of like direction overlap.
    symmetry
        With n-fold symmetry about the centroid all n turns are true; 0 stands for a round shape.
    **options
        Those of `similarity`.

    Returns
    -------
    Similarity
        The largest overlap found at a wrong pose, and that pose.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> box = [(x, y) for x in range(61) for y in range(31) if x in (0, 60) or y in (0, 30)]
    >>> round(bounds.self_similarity(box, error=2, precision=8, symmetry=2).value, 1)
    0.6
    """
    options.setdefault("effort", _PAIR_EFFORT)
    search = _Search(error, **options)
    (prepared,) = search.prepare({"outline": outline}, None if normals is None else [normals])
    return search.compare(prepared, prepared, checks.number("precision", precision), symmetry)


def similarity_matrix(
    outlines: Sequence[ArrayLike],
    *,
    error: float,
    precision: float,
    normals: Sequence[ArrayLike] | None = None,
    symmetries: Sequence[int] | None = None,
    **options: Unpack[SearchOptions],
) -> SimilarityMatrix:
    """`similarity` for every ordered pair, with `self_similarity` on the diagonal.

    Parameters
    ----------
    outlines
        (n, 2) arrays of points about 1 px apart, in any order.
    error, precision
        As in `self_similarity`.
    normals, symmetries
        Its `normals` and `symmetry`, for each outline.
    **options
        Those of `similarity`, but `effort` is 2 by default.

    Returns
    -------
    SimilarityMatrix
        Each pair's overlap and pose. Its `total` gives each outline's `similarity` for a `Task`.
    """
    search, count = _Search(error, **options), len(outlines)
    precision = checks.number("precision", precision)
    symmetries = [1] * count if symmetries is None else symmetries
    if not count:
        raise OptionError("outlines must hold at least one outline")
    if len(symmetries) != count:
        raise OptionError(f"symmetries must hold one number for each of the {count} outlines")
    prepared = search.prepare({f"outlines[{i}]": each for i, each in enumerate(outlines)}, normals)
    fields = np.empty((len(Similarity._fields), count, count))
    for column, scene in enumerate(prepared):
        for row, model in enumerate(prepared):
            near = precision if row == column else 0.0
            fields[:, row, column] = search.compare(model, scene, near, symmetries[row])
        scene.raster.cache_clear()  # those of large shapes take megabytes each
    return SimilarityMatrix(*fields)


class _Search:
    """Checked options, and the conversions to and from the search's own frame."""

    def __init__(
        self,
        error: float,
        angle: tuple[float, float] = (-180, 180),
        scale: tuple[float, float] = (1, 1),
        tolerance: float = 30,
        signed: bool = True,
        effort: int = 2,
    ) -> None:
        self.error = checks.number("error", error, _LEAST_ERROR, ends="[)")
        low, high = map(math.radians, checks.interval("angle", angle))
        self.angles = (low, high) if high - low < math.tau else (-math.inf, math.inf)
        low, high = map(math.log, checks.interval("scale", scale, above=0))
        self.scales = low, high
        tolerance = checks.number("tolerance", tolerance, 360 / DIRECTIONS, 180, "[]")
        self.tolerance, self.signed = math.radians(tolerance), signed
        self.effort = checks.whole("effort", effort)

    def prepare(
        self, outlines: dict[str, ArrayLike], normals: Sequence[ArrayLike] | None
    ) -> list[PreparedOutline]:
        if normals is not None and len(normals) != len(outlines):
            raise OptionError(f"normals must hold an array for each of {len(outlines)} outlines")
        prepared = []
        for index, (name, outline) in enumerate(outlines.items()):
            points = as_complex(checks.point_array(name, outline))
            directions, tolerance = np.ones_like(points), math.pi
            if normals is not None:
                directions = as_complex(checks.point_array("normals", normals[index]))
                tolerance = self.tolerance
                if len(directions) != len(points) or not directions.all():
                    raise OptionError(f"normals must give a direction for each point of {name}")
            prepared.append(PreparedOutline(points, directions, tolerance, self.signed))
            if prepared[-1].radius > _MOST_ERRORS_PER_RADIUS * self.error:
                raise OptionError(f"error {self.error:g} is too small for the size of {name}")
        return prepared

    def compare(
        self,
        model: PreparedOutline,
        scene: PreparedOutline,
        precision: float = 0.0,
        symmetry: int = 1,
    ) -> Similarity:
        period = math.tau / symmetry if checks.whole("symmetry", symmetry, 0) else 0.0
        limits = Limits(*self.angles, *self.scales, precision, period)
        value, pose = best_overlap(model, scene, self.error, limits, self.effort)
        x, y, angle, log_scale = pose.tolist()
        scale = math.exp(log_scale)
        shift = scene.centre + complex(x, y) / TILT - scale * turn(angle) * model.centre
        return Similarity(value, shift.real, shift.imag, wrapped_degrees(angle), scale)
