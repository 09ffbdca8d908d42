"""Why a shape was not found: search again with every rule loosened, and see which one bit."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.io.images import Picture
from shapesieve.match.engine import Engine
from shapesieve.match.finding import FLOORS, Finding, Query, find
from shapesieve.match.matches import Match, Matches
from shapesieve.match.region import parse_region
from shapesieve.match.search.poses import SCALE_LIMITS, PoseRange
from shapesieve.match.verdict.rates import Calibration

Stage = Literal[
    "region",
    "count",
    "range",
    "search",
    "score",
    "chance",
    "colour",
    "competition",
    "clutter",
    "none",
]

_EXTRA_DEGREES, _EXTRA_SCALE = 30, 1.35
_CLEARLY_BETTER = 0.1
_ANYWHERE_ALLOWANCE = 1e4  # with no place to look at, only fits that stand out a little count


@dataclass(frozen=True)
class Explanation:
    """The best rejected candidate, the stage that dropped it, and why."""

    candidate: Match | None
    stage: Stage
    """`"none"` if nothing was dropped there."""
    reason: str

    def __str__(self) -> str:
        if (match := self.candidate) is None:
            return self.reason
        return (
            f"{match.label} at ({match.x:.1f}, {match.y:.1f}), {match.angle:z.1f}°: {self.reason}"
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"candidate": self.candidate and self.candidate.to_dict()}


@dataclass(frozen=True)
class Inquiry:
    engine: Engine
    calibration: Calibration | None
    poses: PoseRange
    prepare: Callable[[PoseRange], Engine]
    picture: Picture
    query: Query
    at: tuple[float, float] | None
    label: str | None

    def explain(self) -> Explanation:
        strict = find(self.engine, self.calibration, self.picture, self.query)
        found = strict.matches(self.engine, np.flatnonzero(strict.accepted))
        if answer := self._not_looked_for() or self._was_accepted(found):
            return answer
        loose = find(self.engine, self.calibration, self.picture, self._loosened(), prune=False)
        best = self._best_rejected(loose, found)
        outside = self._outside_the_range(found)
        if (
            outside
            and outside.candidate
            and (
                best is None
                or outside.candidate.score > loose.fits["score"][best] + _CLEARLY_BETTER
            )
        ):
            return outside
        if best is None:
            return Explanation(
                None, "none", f"nothing else shows even {FLOORS[-1]:.0%} of an outline"
            )
        candidate = loose.matches(self.engine, np.array([best]))[0]
        winners = strict.matches(self.engine, np.flatnonzero(strict.fits["kept"]))
        # The area that the user searches counts, not the loosened region.
        chance = candidate.false_alarms * strict.area / loose.area
        rule = self._rule_broken(candidate, loose.fits[best], winners, chance)
        return Explanation(candidate, *rule)

    def _not_looked_for(self) -> Explanation | None:
        if self.at is None or self.query.region is None:
            return None
        region = parse_region(self.query.region, *self.picture.grey.shape)
        if region.holds(*np.reshape(self.at, (2, 1)))[0]:
            return None
        return Explanation(None, "region", "that point is outside the region that is searched")

    def _was_accepted(self, found: Matches) -> Explanation | None:
        for rank, match in enumerate(found):
            cut = self.query.max_matches is not None and rank >= self.query.max_matches
            asked = (
                cut if self.at is None else math.dist(self.at, (match.x, match.y)) < _reach(match)
            )
            if asked and self._asked_about(match):
                if cut:
                    return Explanation(match, "count", "better matches fill max_matches")
                return Explanation(match, "none", "it was found")
        return None

    def _asked_about(self, match: Match) -> bool:
        return self.label in (None, match.label)

    def _loosened(self) -> Query:
        query = replace(self.query, min_score=FLOORS[-1], max_colour_difference=None)
        if self.at is None:
            return replace(query, false_alarms=max(_ANYWHERE_ALLOWANCE, query.false_alarms))
        reach = max(6.0, self.engine.radius * 0.6)
        box = self.at[0] - reach, self.at[1] - reach, 2 * reach, 2 * reach
        return replace(query, false_alarms=math.inf, region=box)

    def _best_rejected(self, finding: Finding, found: Matches) -> int | None:
        """The best score; but what lies on a found match is the answer only if nothing else is."""
        shadowed = None
        for index, match in enumerate(finding.matches(self.engine, np.arange(len(finding.fits)))):
            covering = _covering(found, match)
            if self._asked_about(match) and match.label not in covering.label:
                if not covering and (finding.fits["kept"][index] or self.label is not None):
                    return index
                if shadowed is None and covering:
                    shadowed = index
                    if self.at is not None:
                        break
        return shadowed

    def _rule_broken(
        self, match: Match, fit: np.void, winners: Matches, chance: float
    ) -> tuple[Stage, str]:
        query, shape = self.query, self.engine.library.shapes[fit["shape"]]
        least = max(query.floor * shape["usual_score"], query.min_score or 0)
        rivals = [rival for rival in _covering(winners, match) if rival.label != match.label]
        if match.score < least:
            return "score", (
                f"too little is visible: {match.score:.0%} of the outline, "
                f"and min_score is {least:.2f}"
            )
        if rivals:
            return "competition", (
                f"it lost a competition: {rivals[0].label} explains the same edges better "
                f"(scores {rivals[0].score:.2f} and {match.score:.2f})"
            )
        if chance > query.false_alarms:
            return "chance", (
                f"it could be chance: {chance:.2g} such matches are expected among edges like "
                f"these, and false_alarms is {query.false_alarms:g}"
            )
        if match.clutter > query.max_clutter * fit["tolerance"]:
            return "clutter", (
                f"it looks like another shape: its clutter is {match.clutter:.2f}, "
                f"which needs a max_clutter of {match.clutter / fit['tolerance'] + 0.005:.2f}"
            )
        if not fit["kept"]:
            return "competition", "it lost a competition: better fits nearby explain its edges"
        if query.max_colour_difference is not None:
            return "colour", "its colour or brightness differs by more than max_colour_difference"
        return "search", (
            "its edges were too faint or crowded for the bin tests; a lower min_score loosens them"
        )

    def _outside_the_range(self, found: Matches) -> Explanation | None:
        query = replace(self.query, region=self._loosened().region)
        for poses in _wider(self.poses):
            with contextlib.suppress(OptionError):  # too many poses to try
                engine = self.prepare(poses)
                finding = find(engine, None, self.picture, query)
                for match in finding.matches(engine, np.flatnonzero(finding.accepted)):
                    reason = _beyond(self.poses, poses, match)
                    if reason and self._asked_about(match) and not _covering(found, match):
                        return Explanation(match, "range", reason)
        return None


def _reach(match: Match) -> float:
    return 0.3 * float(np.linalg.norm(match.corners[2] - match.corners[0]))


def _covering(matches: Matches, match: Match) -> Matches:
    return matches[np.hypot(matches.x - match.x, matches.y - match.y) < 0.6 * _reach(match)]


def _wider(poses: PoseRange) -> Iterator[PoseRange]:
    low, high = np.degrees(poses.limits[:, 0]).tolist()
    scale = np.clip(np.multiply(poses.scale, (1 / _EXTRA_SCALE, _EXTRA_SCALE)), *SCALE_LIMITS)
    yield replace(poses, angle=(low - _EXTRA_DEGREES, high + _EXTRA_DEGREES), scale=tuple(scale))
    if poses.polarity != "any":
        yield replace(poses, polarity="any")
    if not poses.mirror:
        yield replace(poses, mirror=True)
    if high - low < 360 - 2 * _EXTRA_DEGREES:
        yield replace(poses, angle=(-180, 180))


def _beyond(poses: PoseRange, wider: PoseRange, match: Match) -> str | None:
    low, high = np.degrees(poses.limits[:, 0]).tolist()
    if abs((match.angle - (low + high) / 2 + 180) % 360 - 180) > (high - low) / 2 + 1:
        return f"its angle is outside the range of {poses.angle[0]:g}° to {poses.angle[1]:g}°"
    if not poses.scale[0] / 1.02 < match.scale < poses.scale[1] * 1.02:
        small, large = poses.scale
        return f"its scale of {match.scale:.2f} is outside the range of {small:g} to {large:g}"
    if wider.polarity != poses.polarity:
        return "its contrast is reversed, wholly or in part; set polarity to 'either' or 'any'"
    return "it is a mirror image; set mirror" if match.mirrored and not poses.mirror else None
