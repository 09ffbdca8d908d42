"""`Model`: shapes prepared once, to be found in any number of images."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shapesieve.core.errors import ModelFileError, OptionError, ShapeError
from shapesieve.core.threads import Workers, checked_threads
from shapesieve.edges.operators import OPERATORS, Operator
from shapesieve.io.archives import FilePath
from shapesieve.io.images import ImageSource, load_picture
from shapesieve.match import defaults, model_file
from shapesieve.match.calibration import calibrate
from shapesieve.match.engine import Engine
from shapesieve.match.explanation import Explanation, Inquiry
from shapesieve.match.finding import Query, find
from shapesieve.match.gauges import Gauge, checked_gauges
from shapesieve.match.matches import Matches
from shapesieve.match.planes.drawings import DrawingSearch
from shapesieve.match.planes.plane import Plane, check_plane
from shapesieve.match.region import RegionSource
from shapesieve.match.search.describe import describe
from shapesieve.match.search.poses import PoseRange, Range
from shapesieve.match.shapes.sources import Shapes, collect, expand_images
from shapesieve.match.shapes.template import Polarity, Template
from shapesieve.match.verdict.rates import Calibration


class Model:
    """Known shapes and the poses in which they may appear. Make one with `build` or `load`.

    A model never changes, so threads may share it.
    """

    def __init__(
        self,
        templates: Sequence[Template],
        poses: PoseRange,
        edges: Operator,
        calibration: Calibration | None,
        threads: int | None = None,
    ) -> None:
        self._templates, self._calibration = templates, calibration
        self._plane: Plane | None = None
        self._gauges: dict[str, dict[str, Gauge]] = {}
        self._drawn = any(template.drawing for template in templates)
        self._last_search: DrawingSearch | None = None
        self.engine = Engine.prepare(templates, poses, edges, Workers(threads))
        """The prepared tables, for the package's own analysis. They may change in any release."""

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
            Sizes relative to the template. A copy up to 5% outside the range is found too.
        polarity
            `"same"` contrast as the template along most of the outline, `"either"` that or its
            inverse, or `"any"`, which may flip anywhere.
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

        Returns
        -------
        Model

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
        return cls(collect(shapes), poses, edges, None, threads)

    @classmethod
    def load(cls, path: FilePath, *, threads: int | None = None) -> "Model":
        """Open a file that `save` wrote.

        Parameters
        ----------
        path
            The model file.
        threads
            How many cores to prepare the search on. The default is all that the process has.

        Returns
        -------
        Model
        """
        threads = checked_threads(threads)
        try:
            templates, poses, edges, calibration, plane, gauges = model_file.load(path)
            model = cls(templates, poses, edges, calibration, threads).with_plane(plane)
            for label, own in gauges.items():
                model = model.with_gauges(own, label)
            return model
        except (ShapeError, OptionError) as error:  # `build` would have refused these contents
            raise ModelFileError(f"{path}: damaged ({error})") from error

    def save(self, path: FilePath) -> None:
        """Write the model to one file.

        Parameters
        ----------
        path
            Where to write. If that fails, an existing file is left as it was.
        """
        searched = self._templates, self.engine.poses, self.engine.operator, self._calibration
        model_file.save(path, model_file.ModelContents(*searched, self._plane, self._gauges))

    @property
    def labels(self) -> list[str]:
        """The classes, in the order in which they were given."""
        return list(self.engine.labels)

    @property
    def needs_colour(self) -> bool:
        """Whether its shapes show in colour alone, so that an image must not be made grey first."""
        return self.engine.channel is not None

    @property
    def plane(self) -> Plane | None:
        """The plane that `with_plane` gave it."""
        return self._plane

    @property
    def gauges(self) -> dict[str, dict[str, Gauge]]:
        """For each class that has any, the gauges that `with_gauges` gave it."""
        return {label: dict(own) for label, own in self._gauges.items()}

    def with_plane(self, plane: Plane | None) -> "Model":
        """Attach the plane on which the shapes lie, so that matches and gauges are in millimetres.

        Parameters
        ----------
        plane
            None removes it.

        Returns
        -------
        Model
            A copy. `save` keeps the plane.
        """
        if plane is not None:
            check_plane(plane)
        model = copy.copy(self)
        model._plane = plane
        return model

    def with_gauges(self, gauges: Mapping[str, Gauge], label: str | None = None) -> "Model":
        """Attach gauges to a class, in place of any that it has, for an `Inspector` to apply.

        Parameters
        ----------
        gauges
            As for `measure`.
        label
            The class, if the model has several.

        Returns
        -------
        Model
            A copy. `save` keeps the gauges.
        """
        label = self.labels[0] if label is None and len(self.labels) == 1 else label
        sizes = {template.grey.shape for template in self._templates if template.label == label}
        if label is None or not sizes:
            raise OptionError(
                f"name the gauges' class with one of the model's labels, not {label!r}"
            )
        if (gauges := checked_gauges(gauges)) and len(sizes) > 1:
            raise OptionError(
                f"gauges cannot suit all templates of {label!r}, which differ in size"
            )
        model = copy.copy(self)
        model._gauges = {name: own for name, own in (self._gauges | {label: gauges}).items() if own}
        return model

    def tree(self, lines: int = 40) -> str:
        """Describe the hierarchy of bins.

        Parameters
        ----------
        lines
            About how many lines to give.

        Returns
        -------
        str
        """
        engine = self.engine
        return describe(engine.hierarchy, [p.template.label for p in engine.prototypes], lines)

    def __repr__(self) -> str:
        return f"<Model of {len(self.labels)} classes, {self.engine.poses}>"

    def find(
        self,
        image: ImageSource,
        *,
        min_score: float | None = None,
        false_alarms: float = defaults.FALSE_ALARMS,
        max_clutter: float = defaults.MAX_CLUTTER,
        max_colour_difference: float | None = None,
        max_matches: int | None = None,
        region: RegionSource | None = None,
        timeout: float | None = None,
        threads: int | None = None,
        exhaustive: bool = False,
        plane: Plane | None = None,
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
            How much a match may differ from its template. Raise it to accept variants of a shape,
            and lower it to tell look-alikes apart.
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
        plane
            It gives each match its `world`. The default is the model's own, if it has one.
            A DXF is then found at its size in millimetres, through any perspective.

        Returns
        -------
        Matches
            Empty if there are none.

        Examples
        --------
        >>> part = np.zeros((40, 60), np.uint8)
        >>> part[8:32, 8:20] = part[20:32, 8:52] = 200
        >>> (match,) = Model.build(part).find(np.pad(part, [(10, 50), (30, 30)]))
        >>> match.to_image([(8, 8)]).round(1).tolist()
        [[38.0, 18.0]]
        """
        query = Query(
            min_score,
            false_alarms,
            max_clutter,
            max_colour_difference,
            max_matches,
            region,
            timeout,
            threads,
            exhaustive,
        )
        picture = load_picture(image, colour=max_colour_difference is not None or self.needs_colour)
        if (plane := self._plane if plane is None else plane) is not None:
            check_plane(plane, picture.grey)
            if self._drawn:
                search = self._search_on(plane, picture.grey.shape, threads)
                return search.find(self._calibration, picture, query)
        finding = find(self.engine, self._calibration, picture, query)
        fits = finding.fits.take(np.flatnonzero(finding.accepted)[:max_matches])
        return Matches(fits, self.engine, finding.tallies, finding.partial, plane)

    def _search_on(
        self, plane: Plane, shape: tuple[int, ...], threads: int | None
    ) -> DrawingSearch:
        """Preparing it takes as long as building, so the last one is kept."""
        search = self._last_search
        if search is None or (search.plane, search.shape) != (plane, shape):
            search = DrawingSearch(self._templates, self.engine, plane, shape, threads)
            self._last_search = search
        return search

    def explain(
        self,
        image: ImageSource,
        *,
        at: tuple[float, float] | None = None,
        label: str | None = None,
        **options: Any,
    ) -> Explanation:
        """Say why the best candidate that `find` rejects is no match.

        Parameters
        ----------
        image
            As for `find`.
        at
            An (x, y) on the shape that was expected, or at its origin. Without it the whole image
            is searched again at loose settings, which is many times slower than `find`.
        label
            The class that was expected.
        **options
            Those that `find` was given. `timeout` bounds the whole inquiry.

        Returns
        -------
        Explanation
        """
        if label is not None and label not in self.engine.labels:
            raise OptionError(f"label {label!r} is not in the model")
        if (options.pop("plane", None) or self._plane) and self._drawn:
            raise OptionError("a search for a DXF on a plane cannot be explained")
        query, picture = Query(**options), load_picture(image, colour=True)
        height, width = picture.grey.shape
        if at is not None and not (
            np.shape(at) == (2,) and 0 <= at[0] < width and 0 <= at[1] < height
        ):
            raise OptionError(f"at must be an (x, y) inside the {width}x{height} image, not {at!r}")
        templates = [t for t in self._templates if label in (None, t.label)]

        def prepare(poses: PoseRange) -> Engine:
            return Engine.prepare(templates, poses, self.engine.operator, Workers(query.threads))

        return Inquiry(self.engine, self._calibration, prepare, picture, query, at, label).explain()

    def calibrated(
        self, images: ImageSource | Sequence[ImageSource], *, threads: int | None = None
    ) -> "Model":
        """Make `false_alarms` accurate, not just safe, on images like these.

        Parameters
        ----------
        images
            About 30 images, or their folder, that hold none of the shapes. One that does hold a
            shape makes the result refuse true matches.
        threads
            How many cores to use. The default is all that the process has.

        Returns
        -------
        Model
            A calibrated copy. `save` keeps the calibration.
        """
        model = copy.copy(self)
        model._calibration = calibrate(self.engine, expand_images(images), threads)
        return model
