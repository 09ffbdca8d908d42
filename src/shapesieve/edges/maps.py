"""An octave's map of edges: one of the operators, with crowded texture thinned."""

import numpy as np

from shapesieve.core.compiler import Record, kernel
from shapesieve.edges.operators import (
    OPERATORS,
    ROW_LANES,
    Operator,
    comparison_edges,
    gradient_edges,
    scratch_for,
)
from shapesieve.edges.pyramid import Pyramid
from shapesieve.edges.texture import STRONG_GRADIENT, thin_texture


def find_edges(
    pyramid: Pyramid, index: int, operator: Operator, kept_gradient: int = STRONG_GRADIENT
) -> np.ndarray:
    """A byte for each pixel of an octave, with a bit for each edge type."""
    octave = pyramid.octaves[index]
    width, height = int(octave["width"]), int(octave["height"])
    edges, gradients = np.empty((2, height, width + ROW_LANES), np.uint8)
    maps = edges.ravel(), gradients.ravel(), 0, width + ROW_LANES
    number, rows = OPERATORS.index(operator), scratch_for(width)
    mark_edges(pyramid.pixels, octave, number, kept_gradient, *maps, 0, height, rows)
    return edges[:, :width]


@kernel
def mark_edges(
    pixels: np.ndarray,
    octave: Record,
    operator: int,
    kept_gradient: int,
    edges: np.ndarray,
    gradients: np.ndarray,
    origin: int,
    stride: int,
    top: int,
    bottom: int,
    rows: np.ndarray,
) -> None:
    """Fill in some rows, from one at which a block starts. `operator` counts in `OPERATORS`.

    `pixels` is the pyramid's buffer, and `octave` an `OCTAVE` record. `edges` gets a bit for each
    edge type and `gradients` the grey levels per pixel, both a byte at `origin + y * stride + x`.
    `rows` is working space from `scratch_for`.
    """
    if operator == 0:
        gradient_edges(pixels, octave, edges, gradients, origin, stride, top, bottom, rows)
    else:
        comparison_edges(pixels, octave, edges, gradients, origin, stride, top, bottom)
    thin_texture(
        edges,
        gradients,
        origin,
        stride,
        octave.width,
        octave.min_gradient,
        kept_gradient,
        top,
        bottom,
    )
