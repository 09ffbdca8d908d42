"""The package's own edges as arrays of eight boolean planes."""

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.edges.layers import SPREADS, LayerPlan
from shapesieve.edges.maps import find_edges
from shapesieve.edges.pyramid import build_pyramid
from shapesieve.edges.spreading import spread_edges

_MIN_GRADIENT = 2.5


def edge_planes(grey: np.ndarray, octave: int = 0, spread: int = 1) -> np.ndarray:
    """Shape (8, height, width), at the octave's size. A spread of 1 is no spreading."""
    pyramid = build_pyramid(grey, octave + 1, _MIN_GRADIENT)
    if spread == 1:
        packed = find_edges(pyramid, octave, "gradient")[None]
        return np.unpackbits(packed, axis=0, bitorder="little").astype(bool)
    plan = LayerPlan(octave, spread, SPREADS[-1])
    planes = spread_edges(pyramid, [plan], "gradient", Workers(1)).planes(0)
    return planes[:8] | planes[8:16]
