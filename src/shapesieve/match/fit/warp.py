"""The warp: the one map from a template to an image, with its inverse and its Jacobian.

Template points are offsets from the shape's anchor. The warp bends them by a quadratic field,
stretches them a little, and then applies the pose of `core.geometry`. A rigid one only poses.
"""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.geometry import (
    POSE_SIZE,
    Linear,
    X,
    Y,
    apply,
    apply_to_normals,
    inverse,
    linear_part,
)
from shapesieve.core.vectors import Lanes, load, maximum, minimum, store
from shapesieve.edges.probe import LANES

GROWTH, STRETCH, SKEW, CURVES = range(4)
FLEX_SIZE = CURVES + 6
"""How a copy departs from its pose. Each number is a movement at the rim, over the radius."""

WARP = (
    [("pose", "f8", POSE_SIZE), ("mirrored", "i8"), ("flex", "f8", FLEX_SIZE), ("span", "f8")]
    # These follow from the others.
    + [("linear", "f8", 4), ("zoom", "f8"), ("radius", "f8"), ("curved", "i8")]
)
"""The fields of a warp. `span` is the shape's radius in the template, and `radius` in the image."""

_MEAN_SQUARE = 0.25  # taken off the curves, so that they leave the shape's middle in place
_CURVES_REACH = 1.5  # radii; nothing was fitted beyond, so there the field stays as it is


@helper
def follow(warp: Record) -> None:
    """Bring the derived fields up to date."""
    a, b, c, d = linear_part(warp.pose, warp.mirrored != 0)
    size, stretch, skew = 1 + warp.flex[GROWTH], warp.flex[STRETCH], warp.flex[SKEW]
    a, b = a * (size + stretch) + b * skew, a * skew + b * (size - stretch)
    c, d = c * (size + stretch) + d * skew, c * skew + d * (size - stretch)
    warp.linear[0], warp.linear[1], warp.linear[2], warp.linear[3] = a, b, c, d
    warp.zoom = math.sqrt(abs(a * d - b * c))
    warp.radius = warp.span * math.sqrt(max(a * a + c * c, b * b + d * d))
    warp.curved = False
    for k in range(CURVES, FLEX_SIZE):
        warp.curved |= warp.flex[k] != 0


@inline
def distortion(warp: Record) -> float:
    """How far the flex changes the shape's proportions: a movement at the rim, over the radius."""
    squares = warp.flex[STRETCH] ** 2 + warp.flex[SKEW] ** 2
    for k in range(CURVES, FLEX_SIZE):
        squares += _MEAN_SQUARE * warp.flex[k] ** 2
    return math.sqrt(squares)


@inline
def flexing(warp: Record) -> float:
    """The same with its change of size."""
    return math.hypot(distortion(warp), warp.flex[GROWTH])


@inline
def linear_of(warp: Record) -> Linear:
    return warp.linear[0], warp.linear[1], warp.linear[2], warp.linear[3]


@inline
def in_radii(warp: Record, length: Lanes) -> Lanes:
    return minimum(maximum(length * (1 / warp.span), -_CURVES_REACH), _CURVES_REACH)


@inline
def curve_terms(u: Lanes, v: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    return u * u - _MEAN_SQUARE, u * v, v * v - _MEAN_SQUARE


@inline
def _curve(warp: Record, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    uu, uv, vv = curve_terms(in_radii(warp, x), in_radii(warp, y))
    flex = warp.flex
    dx = uu * flex[CURVES] + uv * flex[CURVES + 1] + vv * flex[CURVES + 2]
    dy = uu * flex[CURVES + 3] + uv * flex[CURVES + 4] + vv * flex[CURVES + 5]
    return dx * warp.span, dy * warp.span


@inline
def to_offsets(warp: Record, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """Template points as offsets from the pose's position in the image."""
    if warp.curved:
        dx, dy = _curve(warp, x, y)
        x, y = x + dx, y + dy
    return apply(linear_of(warp), x, y)


@inline
def to_template(warp: Record, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """The inverse of `to_offsets`."""
    x, y = apply(inverse(linear_of(warp)), x, y)
    if warp.curved:
        dx, dy = _curve(warp, x, y)
        dx, dy = _curve(warp, x - dx, y - dy)
        x, y = x - dx, y - dy
    return x, y


@inline
def normals_in_image(warp: Record, x: Lanes, y: Lanes, nx: Lanes, ny: Lanes) -> tuple[Lanes, Lanes]:
    """Unit normals at template points follow the inverse transpose of the Jacobian."""
    if warp.curved:
        u, v, flex = in_radii(warp, x), in_radii(warp, y), warp.flex
        a = u * (2 * flex[CURVES]) + v * flex[CURVES + 1] + 1
        b = u * flex[CURVES + 1] + v * (2 * flex[CURVES + 2])
        c = u * (2 * flex[CURVES + 3]) + v * flex[CURVES + 4]
        d = u * flex[CURVES + 4] + v * (2 * flex[CURVES + 5]) + 1
        nx, ny = nx * d - ny * c, ny * a - nx * b
    return apply_to_normals(linear_of(warp), nx, ny)


@inline
def normals_in_template(warp: Record, nx: Lanes, ny: Lanes) -> tuple[Lanes, Lanes]:
    """The way back, to within what the curves turn them, and of any length."""
    a, b, c, d = linear_of(warp)
    return apply((a, c, b, d), nx, ny)


def to_image(warps: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map each of n warps' template points, given as (n, count, 2), to image pixels."""
    linear = warps["linear"].reshape(-1, 2, 2)
    if warps["curved"].any():
        points = points + _curves(np.ascontiguousarray(warps), points)
    return points @ linear.transpose(0, 2, 1) + warps["pose"][:, None, X : Y + 1]


def _curves(warps: np.ndarray, points: np.ndarray) -> np.ndarray:
    count = points.shape[1]
    lanes = np.zeros((len(warps), 2, -(-count // LANES) * LANES), np.float32)
    lanes[..., :count] = points.transpose(0, 2, 1)
    _curve_all(warps, lanes)
    return lanes[..., :count].transpose(0, 2, 1)


@kernel
def _curve_all(warps: np.ndarray, points: np.ndarray) -> None:
    """Replace `points`, a row of x and one of y for each warp, by how far its curves move them."""
    for index in range(len(warps)):
        xs, ys = points[index, 0], points[index, 1]
        for at in range(0, len(xs), LANES):
            dx, dy = _curve(warps[index], load(xs, at, LANES), load(ys, at, LANES))
            store(xs, at, dx)
            store(ys, at, dy)
