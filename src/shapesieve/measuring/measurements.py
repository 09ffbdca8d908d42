"""`measure`: gauges applied to one match."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from shapesieve.io.images import ImageSource
from shapesieve.match.gauges import Angle, Diameter, Gauge, checked_gauges
from shapesieve.match.matches import Match
from shapesieve.match.planes.plane import Plane, check_plane
from shapesieve.measuring.calipers import CIRCLE, FEATURE
from shapesieve.measuring.features import Layout, Site, layout_of, locate, sites_of
from shapesieve.measuring.masters import Master, master_of, provenance_of
from shapesieve.measuring.registration import aligned_nodes, outline_gain, through_mesh
from shapesieve.measuring.surroundings import Surroundings, surroundings_of

_IN_PLACE_PX, _CONTRAST_RATIO = 1.5, 1.35
_ROUGH_PX = 0.3
_OCTAVES = 3
_BLURRED = 1.6  # halving a picture makes its edges steeper by up to 2, but a sharp one hardly

Found = NamedTuple("Found", [(name, Any) for name in FEATURE.names or ()])  # type: ignore[misc]


@dataclass(frozen=True, eq=False)
class Measurement:
    """What one gauge found."""

    value: float | None
    """None if an edge is `hidden`."""
    uncertainty: float | None
    """A standard deviation, from the scatter of the edges and the plane's residual."""
    unit: str
    """`"mm"` with a plane and `"px"` without, or `"deg"`."""
    ok: bool
    """Whether there is a value, and it is within the gauge's tolerance if it has one."""
    hidden: bool
    """Whether too little shows of an edge: it is covered, missing, or far from its place."""
    points: np.ndarray = field(repr=False)
    """The edge points that it rests on, or where they should be, as (x, y) in image pixels."""

    def to_dict(self) -> dict[str, Any]:
        """The fields but `points`, ready for JSON.

        Returns
        -------
        dict
        """
        return {name: value for name, value in vars(self).items() if name != "points"}

    def __str__(self) -> str:
        return "hidden" if self.hidden else f"{self.value:.3f} ± {self.uncertainty:.3f} {self.unit}"


class _Setup(NamedTuple):
    sites: list[Site]
    """Without repeats."""
    uses: list[list[int]]
    """For each gauge, the numbers of its sites."""
    layout: Layout
    """With its points in template pixels."""


def measure(
    image: ImageSource,
    match: Match,
    gauges: Mapping[str, Gauge],
    plane: Plane | None = None,
) -> dict[str, Measurement]:
    """Apply gauges to a match. It only says where to look; the image's edges give the values.

    Parameters
    ----------
    image
        The image that was searched.
    match
        One of its matches.
    gauges
        A `Diameter`, `Width`, `Distance` or `Angle` under each name, in template pixels.
    plane
        It turns pixels into millimetres. The default is the plane that the match was found with.

    Returns
    -------
    dict of str to Measurement

    Examples
    --------
    >>> import shapesieve as ss
    >>> match = ss.Model.build("examples/shapes/bracket.png").find("examples/scene.png")[0]
    >>> bore = ss.Diameter((30, 39), 10, nominal=19.8, tolerance=0.3)
    >>> result = ss.measure("examples/scene.png", match, {"bore": bore})["bore"]
    >>> round(result.value), result.unit, result.ok
    (20, 'px', True)
    """
    master, gauges = master_of(match), checked_gauges(gauges)
    grey = master.grey_of(image)
    if (plane := plane or cast(Plane, provenance_of(match).plane)) is not None:
        check_plane(plane, grey)
    if not gauges:
        return {}
    setup = master.remembered(tuple(gauges.values()), lambda: _setup(gauges, master))
    found, points = _found(grey, match, master, setup, plane)
    results = {}
    for (name, gauge), uses in zip(gauges.items(), setup.uses, strict=True):
        own = [found[use] for use in uses]
        unit = "deg" if isinstance(gauge, Angle) else "mm" if plane else "px"
        shown = points[uses[0]] if len(uses) == 1 else np.concatenate([points[use] for use in uses])
        if None in own:
            results[name] = Measurement(None, None, unit, False, True, shown)
            continue
        value, spread = _value(gauge, *own)
        size = math.degrees(1) if isinstance(gauge, Angle) else value
        spread = math.hypot(spread, size * plane.relative_error if plane else 0)
        low, high = gauge.limits
        results[name] = Measurement(value, spread, unit, low <= value <= high, False, shown)
    return results


def _setup(gauges: Mapping[str, Gauge], master: Master) -> _Setup:
    each = [sites_of(name, gauge, master) for name, gauge in gauges.items()]
    sites = list(dict.fromkeys(site for own in each for site in own))
    features, points = layout_of(sites)
    features["sign"] *= not master.outline.points["free"].any()
    uses = [[sites.index(site) for site in own] for own in each]
    return _Setup(sites, uses, Layout(features, master.in_template(points)))


def _found(
    grey: np.ndarray, match: Match, master: Master, setup: _Setup, plane: Plane | None
) -> tuple[list[Any], list[np.ndarray]]:
    """For each site, its `Found` or None, and its points."""

    def look(
        around: Surroundings, octave: int, expected: np.ndarray
    ) -> tuple[list[Any], list[Any]]:
        features, points = setup.layout.features.copy(), expected.copy()
        if match.inverted:
            features["sign"] *= -1
        kept = locate(around, octave, features, points, match.mirrored, plane)
        found: list[Any] = list(map(Found._make, features.tolist()))
        return found, [
            points[f.first : f.first + f.count].compress(kept[f.first : f.first + f.count], 0)
            for f in found
        ]

    found, points = look(surroundings_of(grey, match, 1), 0, match.to_image(setup.layout.points))
    if all(f.seen >= f.needed and f.shift < _IN_PLACE_PX and f.scatter < _ROUGH_PX for f in found):
        return found, points

    # The match may fit loosely, the image may be blurred, or an edge may be amiss.
    around = surroundings_of(grey, match, _OCTAVES)
    nodes = aligned_nodes(around, match, master)
    gains = [outline_gain(around, octave, match, master, nodes) for octave in range(_OCTAVES)]
    octave = 0
    while octave + 1 < _OCTAVES and gains[octave + 1] > _BLURRED * gains[octave]:
        octave += 1
    expected = through_mesh(nodes, master.placed(setup.layout.points)) + around.corner
    found, points = look(around, octave, expected)
    for number, (own, site) in enumerate(zip(found, setup.sites, strict=True)):
        # Out of place and unlike the part's other edges, it belongs to what covers the true one.
        usual = gains[octave] * site.gradient
        alike = not usual or usual / _CONTRAST_RATIO < own.gradient < usual * _CONTRAST_RATIO
        if own.seen < own.needed or (own.shift > _IN_PLACE_PX and not alike):
            found[number], points[number] = None, expected[own.first : own.first + own.count]
    return found, points


def _value(gauge: Gauge, first: Any, second: Any = None) -> tuple[float, float]:
    """With its standard deviation."""
    if isinstance(gauge, Diameter):
        return 2 * first.radius, 2 * first.radius_spread
    tangents = [complex(end.dx, end.dy) for end in (first, second) if end.kind != CIRCLE]
    turn = math.hypot(first.turn, second.turn)
    if isinstance(gauge, Angle):
        between = tangents[1] / tangents[0]
        return math.degrees(abs(math.atan2(between.imag, between.real))), math.degrees(turn)
    gap, spread = (
        complex(second.x - first.x, second.y - first.y),
        math.hypot(first.spread, second.spread),
    )
    if not tangents:
        return abs(gap), spread
    along = tangents[0] + math.copysign(1, (tangents[-1] / tangents[0]).real) * tangents[-1]
    gap *= abs(along) / along
    return abs(gap.imag), math.hypot(spread, gap.real * turn / len(tangents))
