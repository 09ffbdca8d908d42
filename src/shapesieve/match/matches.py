"""The results of a search."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.core.errors import OptionError
from shapesieve.core.geometry import ANGLE, ASPECT, SCALE, SHEAR
from shapesieve.core.projection import Projection, steps_on
from shapesieve.io.images import ImageSource
from shapesieve.match.engine import Engine
from shapesieve.match.fit.warp import GROWTH, STRETCH, to_image
from shapesieve.match.notebook import as_html
from shapesieve.match.outlines import PlacedOutline, placed_outline
from shapesieve.match.search.describe import LEVEL_NAMES, Level
from shapesieve.match.shapes.channels import Channel
from shapesieve.match.shapes.prototype import Prototype


class WorldPose(NamedTuple):
    """Where a match lies on a plane."""

    x: float
    y: float
    angle: float
    """Degrees from the plane's x, counter-clockwise as the camera sees it."""


class Provenance(NamedTuple):
    """What a match was found with, for measuring it."""

    prototype: Prototype
    channel: Channel
    plane: Projection | None
    zoom: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)
    """With `zoom`, the way from template pixels to the prototype's, if a drawing was redrawn."""


@dataclass(eq=False)
class Match:
    """One shape in an image. Pixel centres are at integers; x runs right and y down."""

    label: str
    x: float
    y: float
    """Where the template's centre, or the origin that was set for it, lands."""
    angle: float
    """Degrees counter-clockwise on screen, in (-180, 180]."""
    scale: float
    score: float
    """The share of the outline that the image shows, from 0 to 1."""
    false_alarms: float
    """At most about this many matches as good would arise by chance in this image."""
    clutter: float
    """The evidence that it is another shape: its differences from the template, weighed."""
    runner_up: str | None
    """The other class that came closest to explaining the same edges, if any did."""
    margin: float | None
    """The log likelihood ratio over the runner-up. A deciding pixel of outline adds 1 to 2."""
    matrix: np.ndarray
    """The 2x3 map from template pixels to image pixels, without any bending."""
    corners: np.ndarray
    """The template's top-left, top-right, bottom-right and bottom-left corners, as 4x2."""
    aspect: float
    """The scale along the template's x over `scale`."""
    shear: float
    """Degrees."""
    mirrored: bool
    inverted: bool
    """Whether the shape's contrast is the reverse of the template's."""
    error: float
    """The RMS distance in pixels from the seen outline to its edges."""
    uncertainty: np.ndarray
    """The standard deviations of `x`, `y` and `angle`."""

    @property
    def world(self) -> WorldPose | None:
        """Its x and y in millimetres and its angle, if it was found with a plane."""
        if self._provenance is None or (plane := self._provenance.plane) is None:
            return None
        place, turn = np.array([(self.x, self.y)]), math.radians(self.angle)
        steps = steps_on(plane, place)[0]
        dx, dy = steps @ (math.cos(turn), -math.sin(turn))
        y_is_down = steps[0, 0] * steps[1, 1] > steps[0, 1] * steps[1, 0]
        x, y = plane.to_world(place)[0].tolist()
        return WorldPose(x, y, math.degrees(math.atan2(-dy if y_is_down else dy, dx)))

    @property
    def _provenance(self) -> Provenance | None:
        return vars(self).get("_found_with")

    def to_image(self, points: ArrayLike) -> np.ndarray:
        """Say where points of the template lie in the image, with any bending of the shape.

        Parameters
        ----------
        points
            Rows of (x, y) in template pixels, or one such pair.

        Returns
        -------
        ndarray
            Their places in image pixels, in an array of the same shape.
        """
        places = np.asarray(points, float)
        if places.shape[-1:] != (2,):
            raise OptionError(
                f"points must be rows of (x, y), not an array of shape {places.shape}"
            )
        if "_bent" not in vars(self):
            return places @ self.matrix[:, :2].T + self.matrix[:, 2]
        warp, anchor = vars(self)["_bent"]
        return to_image(warp, places.reshape(1, -1, 2) - anchor).reshape(places.shape)

    def to_dict(self) -> dict[str, Any]:
        """Give the fields as plain Python values.

        Returns
        -------
        dict
            By the fields' names, ready for JSON.
        """
        values = ((name, getattr(self, name)) for name in Match.__annotations__)
        fields = {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in values}
        if world := self.world:  # JSON has no NaN, for a match beyond the plane's horizon
            fields["world"] = world._asdict() if math.isfinite(sum(world)) else None
        return fields

    def __repr__(self) -> str:
        return (
            f"Match({self.label!r}, x={self.x:.2f}, y={self.y:.2f}, angle={self.angle:.2f}, "
            f"scale={self.scale:.3f}, score={self.score:.2f}, false_alarms={self.false_alarms:.1e})"
        )


class Matches(Sequence[Match]):
    """Matches, best first. Index it with an integer, a slice, a mask or an array of indices.

    Each field of `Match` is also a column: `matches[matches.score > 0.9].x`.
    """

    def __init__(
        self,
        fits: np.ndarray,
        engine: Engine,
        tallies: np.ndarray,
        partial: bool,
        plane: Projection | None = None,
    ) -> None:
        self._fits, self._engine, self._tallies = fits, engine, tallies
        self._plane = plane
        # Not `cached_property`: in Python 3.11 a fork can inherit its lock, held, and then hang.
        self._known_rows: list[Match] = []
        self._known_columns: dict[str, np.ndarray] = {}
        self.partial = partial
        """Whether the search ran out of time, so that some matches may be missing."""

    @property
    def levels(self) -> list[Level]:
        """The tests that the search ran and their survivors, from the top level down."""
        rows = zip(LEVEL_NAMES, self._tallies.tolist(), strict=False)
        return [Level(name, *counts) for name, counts in rows if counts[0]]

    @property
    def classes(self) -> list[str]:
        """All labels of the model, found or not."""
        return list(self._engine.labels)

    @property
    def world(self) -> np.ndarray | None:
        """Rows of x and y in millimetres and the angle, if the search had a plane."""
        return np.reshape([match.world for match in self], (-1, 3)) if self._plane else None  # type: ignore[arg-type]

    @property
    def boxes(self) -> np.ndarray:
        """The upright box around each outline, as rows of (left, top, right, bottom)."""
        return np.array([[*p.min(axis=0), *p.max(axis=0)] for p in self._points()]).reshape(-1, 4)

    def _points(self) -> Iterator[np.ndarray]:
        for index, shape in enumerate(self._fits["shape"].tolist()):
            offsets = self._engine.prototypes[shape].offsets
            yield to_image(self._fits[index : index + 1], offsets[None])[0]

    def _repr_html_(self) -> str:
        return as_html(self._rows, self._points())

    def outlines(self, image: ImageSource) -> list[PlacedOutline]:
        """Lay the matches' outlines on their image.

        Parameters
        ----------
        image
            The one that was searched.

        Returns
        -------
        list of PlacedOutline
            For each match, its outline's `points` and which of them are `seen`.
        """
        tables = self._engine.tables(self._engine.pyramid(self._engine.grey(image)))
        return [placed_outline(tables, fit) for fit in self._fits]

    def __len__(self) -> int:
        return len(self._fits)

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray | Sequence[int]) -> "Matches": ...
    def __getitem__(self, index: Any) -> "Match | Matches":
        if isinstance(index, int | np.integer):
            return self._rows[index]
        return Matches(self._fits[index], self._engine, self._tallies, self.partial, self._plane)

    def __iter__(self) -> Iterator[Match]:
        return iter(self._rows)

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in Match.__annotations__:
            raise AttributeError(name)
        return self._columns[name]

    def __repr__(self) -> str:
        return (
            "Matches([" + "".join(f"\n    {match!r}," for match in self) + "\n" * bool(self) + "])"
        )

    @property
    def _rows(self) -> list[Match]:
        if len(self._known_rows) < len(self):
            plain = (list(c) if c.ndim > 1 else c.tolist() for c in self._columns.values())
            rows = list(map(Match, *plain))
            for index in np.flatnonzero(self._fits["curved"]).tolist():
                anchor = self._engine.prototypes[self._fits["shape"][index]].anchor
                vars(rows[index])["_bent"] = self._fits[index : index + 1], anchor
            for row, shape in zip(rows, self._fits["shape"].tolist(), strict=True):
                prototype, channel = self._engine.prototypes[shape], self._engine.channel
                vars(row)["_found_with"] = Provenance(prototype, channel, self._plane)
            self._known_rows = rows
        return self._known_rows

    @property
    def _columns(self) -> dict[str, np.ndarray]:
        self._known_columns = self._known_columns or self._make_columns()
        return self._known_columns

    def _make_columns(self) -> dict[str, np.ndarray]:
        """The fields of `Match`, in its order."""
        fits, pose = self._fits, self._fits["pose"]
        labels, rivals = self._engine.labels, fits["runner_up"]
        own = [self._engine.prototypes[shape] for shape in fits["shape"].tolist()]
        landmarks = np.array([p.landmarks for p in own]).reshape(-1, 6, 2)
        linear = fits["linear"].reshape(-1, 2, 2)
        placed, flex = to_image(fits, landmarks), fits["flex"]
        # The matrix leaves the curves out, and agrees with the whole warp at the origin.
        shift = placed[:, 0, :, None] + linear @ (landmarks[:, 1] - landmarks[:, 0])[..., None]
        wide, tall = 1 + flex[:, GROWTH] + flex[:, STRETCH], 1 + flex[:, GROWTH] - flex[:, STRETCH]
        return {
            "label": np.array([p.template.label for p in own], object),
            "x": placed[:, 0, 0],
            "y": placed[:, 0, 1],
            "angle": 180 - (180 - np.degrees(pose[:, ANGLE])) % 360,
            "scale": np.exp(pose[:, SCALE]) * tall,
            "score": fits["score"],
            "false_alarms": fits["false_alarms"],
            "clutter": fits["clutter"],
            "runner_up": np.array([labels[n] if n >= 0 else None for n in rivals.tolist()], object),
            "margin": np.where(rivals >= 0, fits["margin"], np.array(None)),
            "matrix": np.concatenate([linear, shift], axis=2),
            "corners": placed[:, 2:],
            "aspect": np.exp(pose[:, ASPECT]) * wide / tall,
            "shear": np.arctan(pose[:, SHEAR]) * (180 / math.pi),
            "mirrored": fits["mirrored"] != 0,
            "inverted": fits["sign"] < 0,
            "error": fits["error"],
            "uncertainty": fits["uncertainty"] * (1, 1, 180 / math.pi),
        }
