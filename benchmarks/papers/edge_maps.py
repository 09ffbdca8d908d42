"""The package's own edges as arrays of eight boolean planes."""

import numpy as np

from shapesieve.edges.pyramid import build_pyramid
from shapesieve.edges.spreading import SPREADS, LayerPlan, find_edges, spread_edges
from shapesieve.workers import Workers

_MIN_SLOPE = 2.5


def edge_planes(grey: np.ndarray, octave: int = 0, spread: int = 1) -> np.ndarray:
    """Shape (8, height, width), at the octave's size. A spread of 1 is no spreading."""
    pyramid, workers = build_pyramid(grey, octave + 1, _MIN_SLOPE), Workers(1)
    _, _, width, height, _ = pyramid.octaves.item(octave)
    if spread == 1:
        cells, origin, stride = find_edges(pyramid, octave, "gradient", workers)
    else:
        plan = LayerPlan(octave, spread, SPREADS[-1])
        cells, layers, _ = spread_edges(pyramid, [plan], "gradient", workers)
        origin, stride, *_ = layers.item(0)
    packed = cells[origin : origin + height * stride].reshape(1, height, stride)[..., :width]
    return np.unpackbits(packed, axis=0, bitorder="little").astype(bool)
