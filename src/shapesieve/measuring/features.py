"""The circles and edges that gauges rest on: found on the template once, then in each image."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.core.projection import Projection
from shapesieve.edges.probe import LANES
from shapesieve.edges.pyramid import build_pyramid
from shapesieve.match.gauges import Diameter, Edge, Gauge, Point, Width
from shapesieve.measuring.calipers import (
    CIRCLE,
    FEATURE,
    JAW,
    KEPT,
    LINE,
    ROWS,
    find_points,
    fit_features,
)
from shapesieve.measuring.masters import Master
from shapesieve.measuring.surroundings import Surroundings

_SPACING_PX, _MOST_PROBES = 2.0, 64
_JAW_LENGTHS_PX = 16, 8, 4
_LEAST_REACH_PX, _REACH_PER_RADIUS, _REACH_PER_SIZE = 7.5, 0.2, 0.04
_JAW_SNAP = 0.3  # of a width
_TEMPLATE_SHARE = 0.35  # of its probes must find a feature on the template
_SEEN_SHARE = 0.6  # of those, in the image


class Site(NamedTuple):
    """A feature in the master's pixels, with points as x + iy."""

    kind: int
    middle: complex
    half: complex
    """From the middle to the end, or to a point of the circle."""
    reach: float
    sign: float = 0.0
    share: float = 1.0
    """Of its probes find an edge on the template."""
    gradient: float = 0.0
    """There, or 0 if it shows none."""

    def probes(self) -> np.ndarray:
        length = abs(self.half) * (math.tau if self.kind == CIRCLE else 2)
        count = min(LANES * math.ceil(length / _SPACING_PX / LANES), _MOST_PROBES)
        if self.kind == CIRCLE:
            return self.middle + self.half * np.exp(1j * math.tau * np.arange(count) / count)
        return self.middle + self.half * np.linspace(-1, 1, count)


class Layout(NamedTuple):
    features: np.ndarray
    points: np.ndarray
    """All their probes, as rows of (x, y)."""


def layout_of(sites: Sequence[Site], share: float = _SEEN_SHARE) -> Layout:
    probes = [site.probes() for site in sites]
    features, first = np.zeros(len(sites), FEATURE), 0
    for feature, site, own in zip(features, sites, probes, strict=True):
        feature["kind"], feature["first"], feature["count"] = site.kind, first, len(own)
        feature["needed"] = max(5, math.ceil(share * site.share * len(own)))
        feature["sign"], feature["reach"] = site.sign, site.reach / abs(own[1] - own[0])
        first += len(own)
    return Layout(features, np.concatenate(probes).view(float).reshape(-1, 2))


def locate(
    around: Surroundings,
    octave: int,
    features: np.ndarray,
    points: np.ndarray,
    mirrored: bool = False,
    plane: Projection | None = None,
) -> np.ndarray:
    """Move `points` onto the edges near them, and complete `features`, on the plane if any.

    Returns which of the points the features rest on.
    """
    table, handedness = np.zeros((ROWS, len(points)), np.float32), -1.0 if mirrored else 1.0
    find_points(*around.pyramid, octave, around.corner, features, handedness, points, table)
    mapped = plane.to_world(points) if plane else points
    fit_features(features, mapped, octave, table, np.empty((3, len(points))))
    return table[KEPT] > 0


def sites_of(name: str, gauge: Gauge, master: Master) -> list[Site]:
    """A gauge's features, moved onto the edges that the template has there."""
    around = Surroundings(build_pyramid(master.grey, 1, master.faintest_gradient), np.zeros(2))
    reach = max(_LEAST_REACH_PX, _REACH_PER_SIZE * min(master.grey.shape))

    def place(point: Point) -> complex:
        return complex(*master.placed(np.array(point)))

    def snapped(*guesses: Site) -> Site:
        if (probes := guesses[0].probes()).size and not master.holds(
            probes, guesses[0].reach
        ).any():
            raise OptionError(f"gauge {name!r} lies outside the template; give template pixels")
        found = (site for guess in guesses if (site := _snapped(around, guess)))
        return next(found, guesses[0])

    def site(feature: Diameter | Edge) -> Site:
        if isinstance(feature, Edge):
            start, end = place(feature.start), place(feature.end)
            return snapped(Site(LINE, (start + end) / 2, (end - start) / 2, reach))
        radius = feature.radius * master.zoom
        own = min(max(_LEAST_REACH_PX, _REACH_PER_RADIUS * radius), 0.9 * radius)
        return snapped(Site(CIRCLE, place(feature.centre), radius, own))

    if isinstance(gauge, Diameter):
        return [site(gauge)]
    if not isinstance(gauge, Width):
        return [site(gauge.first), site(gauge.second)]  # type: ignore[attr-defined]
    ends = place(gauge.start), place(gauge.end)
    width = abs(ends[1] - ends[0])
    along, wide = 1j * (ends[1] - ends[0]) / width, max(reach, _JAW_SNAP * width)
    jaws = [
        snapped(
            *(
                Site(JAW, end, along * size / 2, far)
                for far in (reach, wide)
                for size in _JAW_LENGTHS_PX
            )
        )
        for end in ends
    ]
    return [
        jaw._replace(reach=min(reach, max(2.0, abs(jaws[1].middle - jaws[0].middle) / 2)))
        for jaw in jaws
    ]


def _snapped(around: Surroundings, guess: Site) -> Site | None:
    """The nearer of the edges of either polarity."""
    signs = 1.0, -1.0
    share = 0.9 if guess.kind == JAW else _TEMPLATE_SHARE
    features, points = layout_of([guess._replace(sign=sign) for sign in signs], share)
    locate(around, 0, features, points)
    found = features[features["seen"] >= features["needed"]]
    if not len(found):
        return None
    best = found[np.argmax(found["seen"] * found["gradient"] / (1 + found["shift"]))]
    tangent = complex(best["dx"], best["dy"])
    return guess._replace(
        middle=complex(best["x"], best["y"]),
        half=best["radius"] if guess.kind == CIRCLE else tangent * abs(guess.half),
        sign=best["sign"],
        share=best["seen"] / best["count"],
        gradient=best["gradient"],
    )
