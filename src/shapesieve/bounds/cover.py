"""How many widened bands enclose every instance of an object (Lemma 2 and Table 1).

A cover whose members each add at most `eta` to the chance of catching a point has
`gamma * (density / eta) ** kappa` members, where `density` is the highest density of points
relative to a uniform one.
"""

import math
from typing import Literal, NamedTuple

from shapesieve.bounds import checks

Transform = Literal["translation", "euclidean", "similarity", "affine"]


class TransformClass(NamedTuple):
    freedom: int
    """The number of pose parameters, kappa."""
    factor: float
    """The leading constant of gamma."""


TRANSFORMS = {
    "translation": TransformClass(2, 2 * 6**3),
    "euclidean": TransformClass(3, math.sqrt(2) * math.pi * 6**3),
    "similarity": TransformClass(4, math.pi * 6**4),
    "affine": TransformClass(6, 6**6 / 2),
}


def outer_perimeter(perimeter: float, error: float) -> float:
    """The length of a band's outer side."""
    return perimeter + math.tau * error


def cover_constant(
    *, image_size: float, error: float, perimeter: float, transform: Transform = "affine"
) -> float:
    """Gamma, the part of a cover's size that depends on the object and the image alone.

    Each pose parameter beyond the two of position brings a factor `perimeter / image_size`. The
    paper's table leaves out its numerator, which makes gamma depend on the unit of length.

    Parameters
    ----------
    image_size, error, perimeter, transform
        As in `Task`.

    Returns
    -------
    float
        Gamma, which has no unit.
    """
    checks.choice("transform", transform, TRANSFORMS)
    image_size = checks.number("image_size", image_size)
    length = checks.number("perimeter", perimeter) / image_size
    outer = outer_perimeter(length, checks.number("error", error) / image_size)
    freedom, factor = TRANSFORMS[transform]
    return factor * (1 + outer / 2) ** 2 * outer**freedom * length ** (freedom - 2)
