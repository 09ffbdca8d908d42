"""What sample images say of clutter and saliency."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.edges.maps import find_edges
from shapesieve.edges.operators import PIXELS_PER_LENGTH
from shapesieve.edges.pyramid import build_pyramid
from shapesieve.match.engine import Engine
from shapesieve.match.finding import FLOORS
from shapesieve.match.model import Model
from shapesieve.match.search.background import background_moments
from shapesieve.match.search.bins import FINEST

_BINS_PER_SHAPE = 12


class Conditions(NamedTuple):
    """The defaults stand in where there are no samples."""

    pixels: float = 1280 * 1024
    clutter: float = 0.1
    """Length of edge per pixel, on the octave of the analysis."""
    visible: float = 0.9
    """The share of an outline that shows."""
    images: int = 0
    matches: int = 0


def conditions_of(model: Model, greys: Sequence[np.ndarray], octave: int) -> Conditions:
    if not greys:
        return Conditions()
    engine, edges, scores = model.engine, 0, []
    for grey in greys:
        pyramid = build_pyramid(grey, octave + 1, engine.min_gradient)
        marked = find_edges(pyramid, octave, engine.operator, engine.kept_gradient)
        edges += int(np.count_nonzero(marked))
        scores += model.find(grey).score.tolist()
    pixels = sum(grey.size for grey in greys)
    clutter = max(1e-3, edges * 4**octave / PIXELS_PER_LENGTH / pixels)
    visible = float(np.quantile(scores, 0.25)) if scores else Conditions().visible
    return Conditions(pixels / len(greys), clutter, visible, len(greys), len(scores))


def search_margins(engine: Engine, grey: np.ndarray) -> np.ndarray:
    """For each prototype, its coarse tests' thresholds in standard deviations over background."""
    hierarchy = engine.hierarchy
    coarse = np.flatnonzero(hierarchy.bins["level"] == FINEST - 1)
    shapes = hierarchy.cells["shape"][hierarchy.members[hierarchy.bins["first_member"][coarse]]]
    own = [coarse[shapes == shape] for shape in range(len(engine.prototypes))]
    chosen = np.array(
        [bins[np.linspace(0, len(bins) - 1, _BINS_PER_SHAPE).astype(int)] for bins in own]
    )
    spread = engine.spread(engine.pyramid(grey), Workers())
    mean, deviation = background_moments(hierarchy, spread, chosen.ravel())
    thresholds = hierarchy.bins["whole_count"][chosen.ravel()] * FLOORS[0]
    return np.median(
        ((thresholds - mean) / np.maximum(deviation, 0.5)).reshape(chosen.shape), axis=1
    )
