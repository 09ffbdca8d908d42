"""The way through: what is prepared once for a model, and what is done for each image."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shapesieve.edges.operators import EDGE_LAG, Operator
from shapesieve.edges.pyramid import Pyramid, build_pyramid
from shapesieve.edges.spreading import SpreadEdges, spread_edges
from shapesieve.edges.texture import STRONG_SLOPE
from shapesieve.matching.compete import compete
from shapesieve.matching.fits import FREEDOM, Scene, make_grid
from shapesieve.matching.verify import Demands, verify
from shapesieve.search.bins import Hierarchy
from shapesieve.search.hierarchy import build_hierarchy, rungs_for
from shapesieve.search.poses import PoseGrid, PoseRange, check_cell_count, pose_grid
from shapesieve.search.walk import search
from shapesieve.shapes.library import Library, pack
from shapesieve.shapes.prototype import Prototype, prototypes_of
from shapesieve.shapes.symmetry import symmetry_order
from shapesieve.shapes.template import Template
from shapesieve.workers import Workers

_MIN_SLOPE = 2.5  # grey levels per pixel; lower for a model with a faint shape
_MIN_SLOPE_SHARE = 0.25
_KEPT_SHARE = 0.85


@dataclass(frozen=True, eq=False)
class Engine:
    """A model's tables. Nothing changes them, so any number of threads may search at once."""

    labels: list[str]
    prototypes: list[Prototype]
    library: Library
    freedoms: np.ndarray
    hierarchy: Hierarchy
    operator: Operator
    depth: int
    min_slope: float
    kept_slope: int
    """Low enough that thinning texture spares the templates' own fainter edges."""
    radius: float
    """Of the largest shape at its largest scale, in image pixels."""
    reach: float
    """How far from a match's origin the pixels that decide it may lie."""

    @classmethod
    def prepare(
        cls, templates: Sequence[Template], poses: PoseRange, operator: Operator, workers: Workers
    ) -> "Engine":
        prototypes = [
            p
            for t in templates
            for p in prototypes_of(t, t.polarity_within(poses.polarity) == "any")
        ]
        grids, cells = [], 0
        for index, prototype in enumerate(prototypes):
            turns = poses.rigid_or_scaled and poses.angle[0] != poses.angle[1]
            grids.append(
                pose_grid(prototype, index, poses, symmetry_order(prototype) if turns else 1)
            )
            check_cell_count(cells := cells + len(grids[-1].cells))
        numbers = {label: n for n, label in enumerate(dict.fromkeys(t.label for t in templates))}
        labels = [numbers[p.template.label] for p in prototypes]
        library = pack(prototypes, labels, [rungs_for(grid) for grid in grids])
        hierarchy = build_hierarchy(grids, library, EDGE_LAG[operator], workers)
        stretch = poses.scale[1] * max(1, poses.aspect[1]) * (1 + np.abs(poses.limits[:, 3]).max())
        faint = min(np.quantile(p.reference.points["slope"], 0.25) for p in prototypes)
        depth = hierarchy.layers[-1].octave + 1
        reach = max(p.radius + math.hypot(*p.landmarks[0]) for p in prototypes) * float(stretch)
        return cls(
            list(numbers),
            prototypes,
            library,
            np.array([_freedom(grid) for grid in grids], FREEDOM),
            hierarchy,
            operator,
            depth,
            min_slope=min(_MIN_SLOPE, *(_MIN_SLOPE_SHARE * p.reference.slope for p in prototypes)),
            kept_slope=int(min(STRONG_SLOPE, _KEPT_SHARE * faint)),
            radius=max(p.radius for p in prototypes) * float(stretch),
            reach=reach + (4 << depth),
        )

    def pyramid(self, grey: np.ndarray) -> Pyramid:
        return build_pyramid(grey, self.depth, self.min_slope)

    def spread(self, pyramid: Pyramid, workers: Workers) -> SpreadEdges:
        return spread_edges(pyramid, self.hierarchy.layers, self.operator, workers, self.kept_slope)

    def scene(self, pyramid: Pyramid) -> Scene:
        return Scene(*pyramid, *self.library, self.freedoms)

    def run(
        self,
        grey: np.ndarray,
        demands: Demands,
        exhaustive: bool,
        workers: Workers,
        screen: Callable[[np.ndarray], np.ndarray] | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The fits after their competition, and the tests run and passed at each level.

        `screen` may drop fits before they compete.
        """
        pyramid = self.pyramid(grey)
        spread = self.spread(pyramid, workers)
        index = search(self.hierarchy, spread, demands.min_score, exhaustive, workers)
        scene, grid = self.scene(pyramid), make_grid(len(grey), grey.shape[1], self.radius)
        fits = verify(scene, self.hierarchy.cells, index.detections, demands, grid, workers)
        if screen is not None:
            fits = screen(fits)
        compete(scene, fits, grid)
        return fits, index.tallies


def _freedom(grid: PoseGrid) -> tuple[object, ...]:
    forms, halves = grid.cells["form"], grid.cells["half"]
    searched = (forms + halves).max(axis=0) - (forms - halves).min(axis=0)
    variants = len(np.unique(grid.cells["sign"])) * len(np.unique(grid.cells["mirrored"]))
    return *grid.limits, searched * grid.levers, variants
