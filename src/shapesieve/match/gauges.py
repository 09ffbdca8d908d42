"""What to measure on a template. A model keeps these, and `measuring` applies them."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.core.projection import as_points, checked_length
from shapesieve.match.shapes.template import MAX_TEMPLATE_SIDE

Point = tuple[float, float]


@dataclass(frozen=True)
class Edge:
    """A straight stretch of the outline, for a `Distance` or an `Angle`.

    Parameters
    ----------
    start, end
        Its ends in template pixels, to within a few. Keep clear of the corners.
    """

    start: Point
    end: Point

    def __post_init__(self) -> None:
        _check_ends(self)


@dataclass(frozen=True, kw_only=True)
class Gauge:
    nominal: float | None = None
    tolerance: float | tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.tolerance is None and self.nominal is None:
            return
        try:
            both = np.array(self.tolerance, float)
            below, above = map(float, both if both.ndim else (-both, both))
        except (TypeError, ValueError):
            below = above = math.nan
        if not (isinstance(self.nominal, numbers.Real) and math.isfinite(self.nominal)):
            raise OptionError(f"a tolerance needs a nominal value, not {self.nominal!r}")
        if not below <= above:
            raise OptionError(
                "a nominal value needs a tolerance: a number of 0 or more, or the lower and the "
                f"upper deviation, not {self.tolerance!r}"
            )
        object.__setattr__(self, "nominal", float(self.nominal))
        object.__setattr__(self, "tolerance", (below, above))

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and the highest value that it allows."""
        if self.nominal is None or not isinstance(self.tolerance, tuple):
            return -math.inf, math.inf
        return self.nominal + self.tolerance[0], self.nominal + self.tolerance[1]


@dataclass(frozen=True)
class Diameter(Gauge):
    """The diameter of a bore, a pin or a rounded end.

    Parameters
    ----------
    centre, radius
        The circle in template pixels, to within a few.
    nominal, tolerance
        What `ok` allows, in the units of the result: `nominal=8, tolerance=0.1`, or the lower
        and upper deviations, as in `tolerance=(0, 0.2)`.
    """

    centre: Point
    radius: float

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "centre", _point(self.centre, "centre"))
        object.__setattr__(self, "radius", checked_length(self.radius, "radius"))


@dataclass(frozen=True)
class Width(Gauge):
    """The distance between two opposite edges, square to them, as a caliper takes it.

    Parameters
    ----------
    start, end
        A point on or near each edge, in template pixels.
    nominal, tolerance
        As for `Diameter`.
    """

    start: Point
    end: Point

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_ends(self)


@dataclass(frozen=True)
class Distance(Gauge):
    """The distance between two centres, from a centre to an edge, or between parallel edges.

    Parameters
    ----------
    first, second
        Each a `Diameter`, for its centre, or an `Edge`.
    nominal, tolerance
        As for `Diameter`.
    """

    first: Diameter | Edge
    second: Diameter | Edge

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(isinstance(end, Diameter | Edge) for end in (self.first, self.second)):
            raise OptionError("each end of a distance must be a Diameter or an Edge")


@dataclass(frozen=True)
class Angle(Gauge):
    """The angle between two edges, each taken from its start to its end: 0 to 180 degrees.

    Parameters
    ----------
    first, second
        Each an `Edge`.
    nominal, tolerance
        As for `Diameter`.
    """

    first: Edge
    second: Edge

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(isinstance(side, Edge) for side in (self.first, self.second)):
            raise OptionError("each side of an angle must be an Edge")


_KINDS: dict[str, Any] = {k.__name__.lower(): k for k in (Diameter, Width, Distance, Angle, Edge)}


def _point(value: Any, name: str) -> Point:
    point = as_points(value, name)
    if point.shape != (2,) or not (np.abs(point) <= 2 * MAX_TEMPLATE_SIDE).all():
        raise OptionError(f"{name} must be one (x, y) in template pixels, not {value!r}")
    return float(point[0]), float(point[1])


def _check_ends(line: Edge | Width) -> None:
    for name in "start", "end":
        object.__setattr__(line, name, _point(getattr(line, name), name))
    if line.start == line.end:
        raise OptionError(f"start and end must differ, but both are {line.start}")


def checked_gauges(gauges: object) -> dict[str, Gauge]:
    if not isinstance(gauges, Mapping) or not all(isinstance(g, Gauge) for g in gauges.values()):
        raise OptionError("gauges must map names to a Diameter, Width, Distance or Angle each")
    return dict(gauges)


def gauge_fields(gauge: Gauge | Edge) -> dict[str, Any]:
    """As plain values, with its `kind`."""
    fields = {
        n: gauge_fields(v) if isinstance(v, Gauge | Edge) else v for n, v in vars(gauge).items()
    }
    return {"kind": type(gauge).__name__.lower(), **fields}


def gauges_from(entries: Mapping[str, Any]) -> dict[str, Gauge]:
    """From `gauge_fields` under their names. An end of a distance may be another gauge's name."""

    def made(fields: Any) -> Any:
        if not isinstance(fields, dict) or str(fields.get("kind")) not in _KINDS:
            raise OptionError(f"its kind must be one of {', '.join(_KINDS)}")
        given = {name: value for name, value in fields.items() if name != "kind"}
        for name in given.keys() & {"first", "second"}:
            end = given[name]
            if isinstance(end, str) and entries.get(end, {}).get("kind") != "diameter":
                raise OptionError(f"{end!r} is the name of no diameter")
            given[name] = made(entries[end] if isinstance(end, str) else {"kind": "edge"} | end)
        return _KINDS[fields["kind"]](**given)

    if not isinstance(entries, dict):
        raise OptionError("each gauge must be a table with a kind")
    gauges = {}
    for name, fields in entries.items():
        try:
            gauges[name] = made(fields)
        except (OptionError, TypeError, AttributeError) as error:
            cause = str(error).replace(".__init__()", "")
            raise OptionError(f"gauge {name!r}: {cause}") from None
    return checked_gauges(gauges)
