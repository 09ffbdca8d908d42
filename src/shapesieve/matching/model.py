"""`Model`: shapes prepared once, to be found in any number of images."""

import math
import numbers
from collections.abc import Sequence
from functools import partial

import numpy as np

from shapesieve.edges.operators import OPERATORS, Operator
from shapesieve.errors import OptionError
from shapesieve.images import ImageSource, flattened, load_picture
from shapesieve.matching import model_file
from shapesieve.matching.colour import screen_colours
from shapesieve.matching.engine import Engine
from shapesieve.matching.matches import Matches
from shapesieve.matching.region import RegionSource, parse_region
from shapesieve.matching.verify import Demands
from shapesieve.search.describe import describe
from shapesieve.search.poses import PoseRange, Range
from shapesieve.shapes.sources import Shapes, collect
from shapesieve.shapes.template import Polarity, Template
from shapesieve.storage import FilePath
from shapesieve.workers import Workers

DEFAULT_MIN_SCORE = 0.6

# The search runs at one of a few floors and `min_score` filters its results, so that a match
# does not come and go with small changes of `min_score`.
_SEARCH_FLOORS = DEFAULT_MIN_SCORE, 0.45, 0.3


class Model:
    """Known shapes and the poses in which they may appear. Make one with `build` or `load`.

    A model never changes, so threads may share it.
    """

    def __init__(
        self,
        templates: Sequence[Template],
        poses: PoseRange,
        edges: Operator,
        threads: int | None = None,
    ) -> None:
        self._templates, self._poses = templates, poses
        self._engine = Engine.prepare(templates, poses, edges, _workers(threads, None))

    @classmethod
    def build(
        cls,
        shapes: Shapes,
        *,
        angle: Range | float = (-180, 180),
        scale: Range | float = (1, 1),
        polarity: Polarity = "same",
        aspect: Range | float = (1, 1),
        shear: Range | float = (0, 0),
        mirror: bool = False,
        edges: Operator = "gradient",
        threads: int | None = None,
    ) -> "Model":
        """Prepare shapes for searching. Wider ranges cost time in proportion.

        Parameters
        ----------
        shapes
            A picture, a folder, a list of them, or a mapping from labels to any of those. A
            picture is a path, bytes, an array, a PIL image or a `Shape`.
        angle
            Degrees counter-clockwise, from the first number to the second: `(170, -170)` is the
            20° around a half turn.
        scale
            Sizes relative to the template.
        polarity
            `"same"` contrast as the template, `"either"` that or its inverse, or `"any"`, which
            may flip along the outline.
        aspect
            The scale along the template's x over that along its y.
        shear
            Degrees of slant along the template's x.
        mirror
            Whether to look for mirror images too.
        edges
            `"comparison"` selects the edge operator of Amit, Geman and Fan.
        threads
            How many cores to use. The default is all that the process has.

        Examples
        --------
        >>> part = np.zeros((40, 60), np.uint8)
        >>> part[8:32, 8:20] = part[20:32, 8:52] = 200
        >>> match = Model.build({"bracket": part}).find(np.pad(np.rot90(part), 50))[0]
        >>> match.label, round(match.x, 1), round(match.y, 1), round(match.angle)
        ('bracket', 69.5, 79.5, 90)
        """
        poses = PoseRange(angle, scale, aspect, shear, mirror, polarity)  # type: ignore[arg-type]
        if edges not in OPERATORS:
            raise OptionError(f"edges must be 'gradient' or 'comparison', not {edges!r}")
        return cls(collect(shapes), poses, edges, threads)

    @classmethod
    def load(cls, path: FilePath, *, threads: int | None = None) -> "Model":
        """Open a file that `save` wrote."""
        return cls(*model_file.load(path), threads)

    def save(self, path: FilePath) -> None:
        """Write the model to one file. If that fails, an existing file is left as it was."""
        model_file.save(path, self._templates, self._poses, self._engine.operator)

    @property
    def labels(self) -> list[str]:
        return list(self._engine.labels)

    def tree(self, lines: int = 40) -> str:
        """The hierarchy of bins as text, cut to about that many lines."""
        engine = self._engine
        return describe(engine.hierarchy, [p.template.label for p in engine.prototypes], lines)

    def __repr__(self) -> str:
        return f"<Model of {len(self.labels)} classes, {self._poses}>"

    def find(
        self,
        image: ImageSource,
        *,
        min_score: float | None = None,
        false_alarms: float = 0.01,
        max_clutter: float = 0.25,
        max_colour_difference: float | None = None,
        max_matches: int | None = None,
        region: RegionSource | None = None,
        timeout: float | None = None,
        threads: int | None = None,
        exhaustive: bool = False,
    ) -> Matches:
        """Find the shapes in an image, best first.

        Parameters
        ----------
        image
            A path, bytes, a grey, RGB or RGBA array, or a PIL image.
        min_score
            The share of an outline that must show; 0.6 by default. Lowering it finds shapes that
            are more hidden, and takes longer.
        false_alarms
            How many chance matches an image may have, on average.
        max_clutter
            How much edge that the template lacks may lie on a whole shape, as a share of its
            outline. Raise it for parts with print or marks, at the risk of matching richer shapes.
        max_colour_difference
            Check colour and brightness too, allowing this difference from 0 to 1. At 0.1 it tells
            an enabled button from a disabled one. It suits screens, not changing light.
        max_matches
            Keep only this many of the best.
        region
            `(x, y, w, h)` or a mask, inside which a match's `(x, y)` must lie.
        timeout
            Seconds after which to return what has been found, with `partial` set.
        threads
            How many cores to use. The default is all that the process has.
        exhaustive
            Test every finest bin at every position. It is the slow reference for the search.
        """
        if min_score is not None:
            _check("min_score", min_score, numbers.Real, 0, 1)
        _check("false_alarms", false_alarms, numbers.Real, 0, math.inf)
        _check("max_clutter", max_clutter, numbers.Real, 0, math.inf)
        if max_matches is not None:
            _check("max_matches", max_matches, numbers.Integral, 0, math.inf)
        if max_colour_difference is not None:
            _check("max_colour_difference", max_colour_difference, numbers.Real, 0, 1)
        workers, engine = _workers(threads, timeout), self._engine
        picture = load_picture(image, colour=max_colour_difference is not None)
        grey = flattened(picture)
        wanted = None if region is None else parse_region(region, *grey.shape)
        window = (
            np.s_[0:, 0:]
            if wanted is None
            else wanted.surroundings(engine.reach, 1 << engine.depth)
        )
        floor = next(
            (f for f in _SEARCH_FLOORS if min_score is None or f <= min_score), _SEARCH_FLOORS[-1]
        )
        demands = Demands(floor, float(false_alarms), float(wanted.area if wanted else grey.size))
        screen = None
        if max_colour_difference is not None:
            colours = (grey[..., None] if picture.colour is None else picture.colour)[window]
            screen = partial(screen_colours, engine.prototypes, colours, max_colour_difference)

        fits, tallies = engine.run(grey[window], demands, exhaustive, workers, screen)
        if wanted is not None:
            fits["pose"][:, :2] += window[1].start, window[0].start
            found = Matches(fits, engine, tallies, False)
            fits = fits[wanted.holds(found.x, found.y)]
        scores = fits["score"]
        allowed = max_clutter * fits["tolerance"]
        order = np.lexsort((-fits["evidence"], -scores))
        order = order[((scores >= (min_score or 0)) & (fits["clutter"] <= allowed))[order]]
        return Matches(fits.take(order[:max_matches]), engine, tallies, workers.timed_out)


def _workers(threads: int | None, timeout: float | None) -> Workers:
    if threads is not None:
        _check("threads", threads, numbers.Integral, 1, math.inf)
    if timeout is not None:
        _check("timeout", timeout, numbers.Real, 0, math.inf)
    return Workers(threads, timeout)


def _check(name: str, value: float, kind: type, least: float, most: float) -> None:
    if not (isinstance(value, kind) and least <= value <= most):
        noun = "a whole number" if kind is numbers.Integral else "a number"
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        raise OptionError(f"{name} must be {noun} {span}, not {value!r}")
