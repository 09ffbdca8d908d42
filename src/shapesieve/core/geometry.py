"""Poses: where a shape lies in an image.

A pose is `(x, y, angle, log scale, log aspect, shear)`. Its position is that of the shape's
anchor, the centroid of its outline, in full-size pixels. A template is first mirrored, then
stretched along x by the aspect, scaled, sheared along x, and last turned (radians,
counter-clockwise on screen). The last four numbers are the pose's *form*.
"""

import math

import numpy as np

from shapesieve.core.compiler import inline
from shapesieve.core.vectors import Lanes, sqrt

X, Y, ANGLE, SCALE, ASPECT, SHEAR = range(6)
POSE_SIZE = 6
FORM_SIZE = 4

Linear = tuple[float, float, float, float]
"""A 2x2 matrix, row by row."""


@inline
def linear_part(pose: np.ndarray, mirrored: bool) -> Linear:
    """The map from template pixels to image pixels, about the anchor."""
    cos, sin = math.cos(pose[ANGLE]), math.sin(pose[ANGLE])
    tall = math.exp(pose[SCALE])
    wide = math.exp(pose[SCALE] + pose[ASPECT]) * (-1.0 if mirrored else 1.0)
    shear = pose[SHEAR]
    return cos * wide, (cos * shear + sin) * tall, -sin * wide, (cos - sin * shear) * tall


@inline
def mean_log_scale(pose: np.ndarray) -> float:
    return pose[SCALE] + pose[ASPECT] / 2


@inline
def inverse(matrix: Linear) -> Linear:
    a, b, c, d = matrix
    factor = 1 / (a * d - b * c)
    return d * factor, -b * factor, -c * factor, a * factor


@inline
def apply(matrix: Linear, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    return x * matrix[0] + y * matrix[1], x * matrix[2] + y * matrix[3]


@inline
def apply_to_normals(matrix: Linear, nx: Lanes, ny: Lanes) -> tuple[Lanes, Lanes]:
    """Unit normals after the map: they follow its inverse transpose."""
    a, b, c, d = inverse(matrix)
    mx, my = nx * a + ny * c, nx * b + ny * d
    factor = 1 / sqrt(mx * mx + my * my)
    return mx * factor, my * factor


@inline
def to_octave(position: Lanes, octave: int) -> Lanes:
    """A full-size coordinate in the image halved `octave` times."""
    return (position + 0.5) * (1 / (1 << octave)) - 0.5


@inline
def from_octave(position: Lanes, octave: int) -> Lanes:
    return (position + 0.5) * (1 << octave) - 0.5


@inline
def wrap(angle: float) -> float:
    """The same angle in (-pi, pi]."""
    return angle - math.tau * math.ceil(angle / math.tau - 0.5)
