"""The way through: what is prepared once for a model, and what is done for each image."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.edges.operators import EDGE_LAG, Operator
from shapesieve.edges.pyramid import Pyramid, build_pyramid, noise_of
from shapesieve.edges.spreading import SpreadEdges, spread_edges
from shapesieve.edges.texture import STRONG_GRADIENT
from shapesieve.edges.windows import Window, cut_into_windows
from shapesieve.io.images import ImageSource, load_picture
from shapesieve.match import defaults
from shapesieve.match.copies import Originals, find_copies, originals_of
from shapesieve.match.fit.fits import FIT, FREEDOM, Tables
from shapesieve.match.fit.neighbours import make_grid
from shapesieve.match.search.bins import FINEST, Hierarchy
from shapesieve.match.search.hierarchy import build_hierarchy, rungs_for
from shapesieve.match.search.poses import PoseGrid, PoseRange, check_cell_count, pose_grid
from shapesieve.match.search.walk import search
from shapesieve.match.shapes.channels import Channel, best_channel, grey_in, template_in
from shapesieve.match.shapes.library import Library, pack
from shapesieve.match.shapes.prototype import Prototype, prototypes_of
from shapesieve.match.shapes.template import Template
from shapesieve.match.verdict.parameters import NOISE_FREE, WEIGHTS
from shapesieve.match.verdict.patches import patch_room
from shapesieve.match.verdict.selection import compete
from shapesieve.match.verify import Demands, verify

_MIN_GRADIENT = 2.5  # grey levels per pixel; lower for a model with a faint shape
_MIN_GRADIENT_SHARE = 0.25
_KEPT_SHARE = 0.85
_SMALL_PART = 24  # pixels of radius; a smaller one lies on one thing or another
_AFFORDABLE_TESTS, _LOWERING = (3e5, 8e5), 0.15
_SAMPLE, _GOLDEN_RATIO = 48, 1.6180339887
# A window's side in pixels of the finest octave that is searched, and in full-size pixels.
_WINDOW_SIDE, _LARGEST_WINDOW_SIDE = 1920, 3840
_HALOS_PER_WINDOW = 4  # or a large shape's surroundings would cost more than the window


@dataclass(frozen=True, eq=False)
class Engine:
    """A model's tables. Nothing changes them, so any number of threads may search at once."""

    labels: list[str]
    poses: PoseRange
    prototypes: list[Prototype]
    library: Library
    freedoms: np.ndarray
    originals: Originals
    patch_room: tuple[int, int]
    channel: Channel
    hierarchy: Hierarchy
    operator: Operator
    depth: int
    tests_per_pixel: float
    """Of the coarse bins; infinite unless some shape is a part whose edges may flip."""
    min_gradient: float
    kept_gradient: int
    """Low enough that thinning texture spares the templates' own fainter edges."""
    radius: float
    """Of the largest shape at its largest scale, in image pixels."""
    reach: float
    """How far from a match's origin the pixels that decide it may lie."""

    @classmethod
    def prepare(
        cls, templates: Sequence[Template], poses: PoseRange, operator: Operator, workers: Workers
    ) -> "Engine":
        channel = best_channel(templates)
        prototypes, grids = _prototypes_and_grids(
            [template_in(channel, t) for t in templates], poses
        )
        numbers = {label: n for n, label in enumerate(dict.fromkeys(t.label for t in templates))}
        labels = [numbers[p.template.label] for p in prototypes]
        library = pack(prototypes, labels, [rungs_for(grid) for grid in grids])
        hierarchy = build_hierarchy(grids, library, EDGE_LAG[operator], workers)
        stretch = poses.scale[1] * max(1, poses.aspect[1]) * (1 + np.abs(poses.limits[:, 3]).max())
        faint = min(np.quantile(p.reference.points["gradient"], 0.25) for p in prototypes)
        depth = max(hierarchy.layers[-1].octave, 1) + 1
        reach = max(p.radius + math.hypot(*p.landmarks[0]) for p in prototypes) * float(stretch)
        return cls(
            list(numbers),
            poses,
            prototypes,
            library,
            np.array([_freedom(grid) for grid in grids], FREEDOM),
            originals_of(prototypes, poses),
            patch_room(library.outlines),
            channel,
            hierarchy,
            operator,
            depth,
            tests_per_pixel=_tests_per_pixel(grids, library),
            min_gradient=min(
                _MIN_GRADIENT, *(_MIN_GRADIENT_SHARE * p.reference.gradient for p in prototypes)
            ),
            kept_gradient=int(min(STRONG_GRADIENT, _KEPT_SHARE * faint)),
            radius=max(p.radius for p in prototypes) * float(stretch),
            reach=reach + (4 << depth),
        )

    def grey(self, image: ImageSource) -> np.ndarray:
        """The image in the channel that this model searches."""
        return grey_in(self.channel, load_picture(image, colour=self.channel is not None))

    def searched_share(self, min_score: float, noise: float, pixels: int) -> float:
        """The share of an outline that the bin tests ask for, in an image of that noise and size.

        They miss the edges of a photographed part that are faint or reversed, which a fit can
        count. Lower thresholds make up for that, where the search is small enough to afford them.
        """
        if noise <= NOISE_FREE:
            return min_score
        few, many = _AFFORDABLE_TESTS
        lowering = min(max((many - pixels * self.tests_per_pixel) / (many - few), 0), 1)
        return min(min_score, defaults.MIN_SCORE - _LOWERING * lowering)

    def pyramid(self, grey: np.ndarray, workers: Workers | None = None) -> Pyramid:
        return build_pyramid(grey, self.depth, self.min_gradient, workers)

    def spread(
        self, pyramid: Pyramid, workers: Workers, window: Window | None = None
    ) -> SpreadEdges:
        plans = self.hierarchy.layers
        return spread_edges(pyramid, plans, self.operator, workers, self.kept_gradient, window)

    def windows(self, height: int, width: int) -> list[Window]:
        """They do not depend on the threads, so neither does the result."""
        plans = self.hierarchy.layers
        side = min(_WINDOW_SIDE << plans[0].octave, _LARGEST_WINDOW_SIDE)
        side = max(side, *[_HALOS_PER_WINDOW * plan.halo << plan.octave for plan in plans])
        return cut_into_windows(width, height, side, 1 << self.depth)

    def tables(self, pyramid: Pyramid, weights: np.ndarray = WEIGHTS) -> Tables:
        return Tables(
            *pyramid, *self.library, self.freedoms, self.patch_room, noise_of(pyramid), weights
        )

    def run(
        self,
        grey: np.ndarray,
        demands: Demands,
        weights: np.ndarray,
        exhaustive: bool,
        workers: Workers,
        screen: Callable[[np.ndarray], np.ndarray] | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The fits after their competition, and the tests run and passed at each level.

        `screen` may drop fits before they compete.
        """
        pyramid, windows = self.pyramid(grey, workers), self.windows(*grey.shape)
        tables, own = self.tables(pyramid, weights), workers.part(len(windows))

        def fits_in(window: Window) -> tuple[np.ndarray, np.ndarray]:
            if own.out_of_time():
                return np.empty(0, FIT), np.zeros((FINEST + 1, 2), np.int64)
            spread = self.spread(pyramid, own, window)
            visible = self.searched_share(demands.min_score, tables.noise, grey.size)
            detections, tallies = search(self.hierarchy, spread, visible, exhaustive, own)
            grid = make_grid(window, self.radius)
            copies = find_copies(tables, self.originals, window, demands)
            cells = self.hierarchy.cells
            return verify(tables, cells, detections, copies, demands, grid, own), tallies

        # Fits are refined on the whole pyramid and compete as one list, so no seam shows.
        found, tallies = zip(*workers.map(fits_in, windows), strict=True)
        fits = np.concatenate([part.view(np.uint8) for part in found]).view(FIT)
        if screen is not None:
            fits = screen(fits)
        compete(tables, fits, make_grid(Window(0, 0, *grey.shape[::-1]), self.radius), workers)
        return fits, sum(tallies[1:], tallies[0])


def _prototypes_and_grids(
    templates: Sequence[Template], poses: PoseRange
) -> tuple[list[Prototype], list[PoseGrid]]:
    """Templates are taken in a scattered order, so that a sample foretells too many bins."""
    pairs: list[list[tuple[Prototype, PoseGrid]]] = [[] for _ in templates]
    counts, total = [], 0
    for index in sorted(range(len(templates)), key=lambda index: index * _GOLDEN_RATIO % 1):
        template = templates[index]
        for prototype in prototypes_of(template, template.polarity_within(poses.polarity) == "any"):
            pairs[index].append((prototype, pose_grid(prototype, poses)))
        counts.append(sum(len(grid.cells) for _, grid in pairs[index]))
        check_cell_count(total := total + counts[-1])
        if len(counts) == _SAMPLE:
            check_cell_count(total + int(np.quantile(counts, 0.25)) * (len(templates) - _SAMPLE))
    prototypes, grids = map(list, zip(*itertools.chain.from_iterable(pairs), strict=True))
    for number, grid in enumerate(grids):
        grid.cells["shape"] = number
    return prototypes, grids


def _tests_per_pixel(grids: Sequence[PoseGrid], library: Library) -> float:
    if not (library.shapes["signed_part"] * library.shapes["radius"] > _SMALL_PART).any():
        return math.inf
    return sum(float((0.25 ** (grid.cells["octave"] + 1)).sum()) for grid in grids)


def _freedom(grid: PoseGrid) -> tuple[object, ...]:
    forms, halves = grid.cells["form"], grid.cells["half"]
    searched = (forms + halves).max(axis=0) - (forms - halves).min(axis=0)
    searched[0] = grid.turns[1] - grid.turns[0]
    variants = len(np.unique(grid.cells["sign"])) * len(np.unique(grid.cells["mirrored"]))
    order, _, hub = grid.repeat
    return *grid.limits, searched * grid.levers, variants, grid.turns, order, (hub.real, hub.imag)
