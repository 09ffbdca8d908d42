"""Holes in a photographed part that its template lacks: the mark of a richer shape.

Print, scratches and glare are thinner or fainter than a hole. An edge that reaches the rim belongs
to something that lies across the part or shows through it, and says how many more to expect.
"""

import numpy as np

from shapesieve.core.compiler import helper, inline
from shapesieve.core.vectors import bits, count_ones, load, lowest_one
from shapesieve.edges.operators import STEP_X, STEP_Y
from shapesieve.edges.probe import LANES
from shapesieve.match.shapes.body import BODY, HULL, NEAR, SHELTERED
from shapesieve.match.verdict.parameters import HOLE_DEPTH, LITTER, SEEN_THROUGH
from shapesieve.match.verdict.patches import EDGE_BAND, Patch, cell_of, take_strays

_SPECK = 6  # cells


@helper
def holes(patch: Patch, step: float) -> float:
    """How many stray cells bound a hole, if the rim is a `step` of that many grey levels."""
    window, area, around, most = patch.window[0], 0, 1, 0.0
    for at in range(window.origin, window.origin + window.height * window.stride, LANES):
        zones = load(patch.zones, at, LANES)
        deep = bits(zones & BODY != 0) & bits(zones & SHELTERED != 0)
        area += count_ones(deep)
        strays = deep & bits(load(patch.strays, at, LANES) != 0) & ~bits(zones & EDGE_BAND != 0)
        while strays:
            cell, strays = at + lowest_one(strays), strays & strays - 1
            most += _depth(patch, cell << 8 | patch.strays[cell], step)
        around += count_ones(bits(zones & NEAR != 0) & ~bits(zones & HULL != 0))
    if most < _SPECK:
        return 0.0
    beside = entering = enclosed = 0.0
    for index in range(take_strays(patch, SHELTERED, 0, False)):
        zones = patch.zones[cell_of(patch, index)]
        if zones & (NEAR | HULL) == NEAR:
            beside += _depth(patch, patch.cells[index], step)
        elif zones & (BODY | EDGE_BAND) == BODY:
            entering += _depth(patch, patch.cells[index], step)
    for index in range(take_strays(patch, BODY | EDGE_BAND, BODY, False)):
        enclosed += _depth(patch, patch.cells[index], step)
    return max(0.0, enclosed - LITTER * beside * area / around - SEEN_THROUGH * entering)


@inline
def _depth(patch: Patch, entry: int, step: float) -> float:
    """From 0 for a listed cell on a thin or faint mark, to 1 for one on a step like the rim's."""
    at, kind = entry >> 8, lowest_one(entry & 255)
    along = STEP_Y[kind & 3] * patch.window[0].stride + STEP_X[kind & 3]
    along, rise = -along if kind & 4 else along, 255.0
    for distance in range(2 - (kind & 1), 5, 2):  # a diagonal step is longer
        lighter, darker = patch.grey[at + distance * along], patch.grey[at - distance * along]
        rise = min(rise, np.float64(lighter) - darker)
    return min(max((rise / step - HOLE_DEPTH[0]) / (HOLE_DEPTH[1] - HOLE_DEPTH[0]), 0.0), 1.0)
