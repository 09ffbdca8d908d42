"""Why a shape was not found: search again with every rule loosened, and see which one bit."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.io.images import Picture
from shapesieve.match.engine import Engine
from shapesieve.match.finding import FLOORS, Finding, Query, find
from shapesieve.match.matches import Match
from shapesieve.match.region import parse_region
from shapesieve.match.search.poses import SCALE_LIMITS, PoseRange
from shapesieve.match.shapes.body import hull_of
from shapesieve.match.verdict.parameters import DIFFERENCES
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
    "timeout",
    "none",
]

_EXTRA_DEGREES, _EXTRA_SCALES = 30, (1.35, 2.2)
_CLEARLY_BETTER = 0.1
_ANYWHERE_ALLOWANCE = 1e4  # with no place to look at, only fits that stand out a little count
_CLICK_PX, _SAME_PLACE = 4.0, 0.35  # the second is a share of a shape's radius


@dataclass(frozen=True)
class Explanation:
    """The best rejected candidate, the stage that dropped it, and why.

    Attributes
    ----------
    candidate
        The fit that it speaks of, if there is one.
    stage
        The rule that dropped it; `"none"` if nothing was dropped there.
    reason
        The same in words, with the figures.
    """

    candidate: Match | None
    stage: Stage
    reason: str

    def __str__(self) -> str:
        if (match := self.candidate) is None:
            return self.reason
        return (
            f"{match.label} at ({match.x:.1f}, {match.y:.1f}), {match.angle:z.1f}°: {self.reason}"
        )

    def to_dict(self) -> dict[str, Any]:
        """Give the fields as plain Python values.

        Returns
        -------
        dict
            By the fields' names, ready for JSON.
        """
        return vars(self) | {"candidate": self.candidate and self.candidate.to_dict()}


class _OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Inquiry:
    """A place is on a shape if it is inside the shape's outline, or at its origin."""

    engine: Engine
    calibration: Calibration | None
    prepare: Callable[[PoseRange], Engine]
    picture: Picture
    query: Query
    at: tuple[float, float] | None
    label: str | None
    start: float = field(default_factory=time.monotonic)

    def explain(self) -> Explanation:
        try:
            return self._explain()
        except _OutOfTimeError:
            reason = f"the timeout of {self.query.timeout:g} s ended the search before it could say"
            return Explanation(None, "timeout", reason)

    def _explain(self) -> Explanation:
        strict = self._find(self.engine, self.query)
        found = strict.select(strict.accepted)
        if answer := self._cut_by_count(found):
            return answer
        loose = self._find(self.engine, self._loosened(), self.query)
        rejected = loose.select(self._asked_about(loose) & ~_repeats(loose, found, same_label=True))
        accepted = self._was_accepted(found)
        if accepted and not (rejected.accepted.any() and self._is_nearer(rejected, found)):
            return accepted
        answer = self._best_rejected(rejected, strict)
        score = answer.candidate.score if answer and answer.candidate else 0.0
        if answer is None or answer.stage in ("score", "chance", "clutter"):
            least = score + _CLEARLY_BETTER * (answer is not None and answer.stage != "clutter")
            answer = self._outside_the_range(found, least) or answer
        if answer is None and self.at is not None and not self._in_region(*self.at):
            return Explanation(None, "region", "that point is outside the region that is searched")
        nothing = f"nothing else shows even {FLOORS[-1]:.0%} of an outline"
        return answer or Explanation(None, "none", nothing)

    def _time_left(self) -> float | None:
        if self.query.timeout is None:
            return None
        if (left := self.query.timeout - (time.monotonic() - self.start)) <= 0:
            raise _OutOfTimeError
        return left

    def _find(self, engine: Engine, query: Query, inquiry: Query | None = None) -> Finding:
        calibration = self.calibration if engine is self.engine else None
        query = replace(query, timeout=self._time_left())
        finding = find(engine, calibration, self.picture, query, inquiry)
        if finding.partial:
            raise _OutOfTimeError
        return finding

    def _around(self, engine: Engine) -> Any:
        """A region with the middle of every shape that the place could be on."""
        if self.at is None:
            return self.query.region
        reach = engine.reach
        return self.at[0] - reach, self.at[1] - reach, 2 * reach, 2 * reach

    def _loosened(self) -> Query:
        allowed = max(_ANYWHERE_ALLOWANCE, self.query.false_alarms) if self.at is None else math.inf
        loose = {"min_score": FLOORS[-1], "max_colour_difference": None, "false_alarms": allowed}
        return replace(self.query, region=self._around(self.engine), **loose)  # type: ignore[arg-type]

    def _in_region(self, x: float, y: float) -> bool:
        if self.query.region is None:
            return True
        region = parse_region(self.query.region, *self.picture.grey.shape)
        return bool(region.holds(np.array([x]), np.array([y]))[0])

    def _asked_about(self, finding: Finding) -> np.ndarray:
        """Which fits have the label and the place that were asked about."""
        asked = np.zeros(len(finding.fits), bool)
        for index, match in enumerate(finding.matches()):
            asked[index] = self.label in (None, match.label)
            if asked[index] and self.at and math.dist(self.at, (match.x, match.y)) > _CLICK_PX:
                x, y = np.linalg.solve(match.matrix[:, :2], self.at - match.matrix[:, 2])[:, None]
                outline = finding.engine.prototypes[finding.fits["shape"][index]].reference
                asked[index] = hull_of(outline, x, y, _CLICK_PX / match.scale).item()
        return asked

    def _distances(self, finding: Finding) -> np.ndarray:
        """From the place to each fit's middle, in radii."""
        return np.hypot(*(finding.fits["pose"][:, :2] - self.at).T) / finding.fits["radius"]

    def _cut_by_count(self, found: Finding) -> Explanation | None:
        asked, first = self._asked_about(found), self.query.max_matches
        if first is None or not asked[first:].any() or (self.at and asked[:first].any()):
            return None
        match = found.matches()[first + int(asked[first:].argmax())]
        return Explanation(match, "count", "better matches fill max_matches")

    def _was_accepted(self, found: Finding) -> Explanation | None:
        there = found.select(self._asked_about(found))
        if self.at is None or not len(there.fits):
            return None
        return Explanation(
            there.matches()[int(self._distances(there).argmin())], "none", "it was found"
        )

    def _is_nearer(self, rejected: Finding, found: Finding) -> bool:
        """Whether the place is rather on a credible shape that overlaps the one that was found."""
        credible = rejected.accepted & ~_repeats(rejected, found, same_label=False)
        credible &= rejected.fits["false_alarms"] < self.query.false_alarms
        nearest = self._distances(found.select(self._asked_about(found))).min()
        return bool((self._distances(rejected)[credible] < nearest).any())

    def _best_rejected(self, rejected: Finding, strict: Finding) -> Explanation | None:
        """The best score; but what lies on a found match is the answer only if nothing else is."""
        shadowed = _repeats(rejected, strict.select(strict.accepted), same_label=False)
        standing = ~shadowed & ((rejected.fits["kept"] != 0) | (self.label is not None))
        choices = [*np.flatnonzero(standing), *np.flatnonzero(shadowed)]
        if not choices:
            return None
        best = rejected.select(choices[:1])
        return Explanation(best.matches()[0], *self._rule_broken(best, strict))

    def _rule_broken(self, best: Finding, strict: Finding) -> tuple[Stage, str]:
        query, match, fit = self.query, best.matches()[0], best.fits[0]
        usual = self.engine.library.shapes["usual_score"][fit["shape"]]
        least = max(query.floor * usual, query.min_score or 0)
        chance = (
            match.false_alarms * strict.area / best.area
        )  # the user's area, not the loosened one
        winners = strict.select(strict.accepted)
        rivals = winners.select(_repeats(winners, best, same_label=False)).matches()
        if not self._in_region(match.x, match.y):
            return "region", "its position is outside the region that is searched"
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
        if match.clutter > query.max_clutter:
            difference = list(DIFFERENCES)[int((fit["differences"] * query.weights).argmax())]
            return "clutter", (
                f"it looks like another shape: {difference}; its clutter is {match.clutter:.2f}, "
                f"and max_clutter is {query.max_clutter:g}"
            )
        if query.max_colour_difference is not None and self._passes_without_colour(best):
            return "colour", "its colour or brightness differs by more than max_colour_difference"
        if not fit["kept"] or _repeats(best, strict, same_label=True)[0]:
            return "competition", "it lost a competition: better fits nearby explain its edges"
        return "search", (
            "its edges were too faint or crowded for the bin tests; a lower min_score loosens them"
        )

    def _passes_without_colour(self, best: Finding) -> bool:
        plain = self._find(self.engine, replace(self.query, max_colour_difference=None))
        return bool(_repeats(best, plain, same_label=True)[0])

    def _outside_the_range(self, found: Finding, least: float) -> Explanation | None:
        for poses in _wider(self.engine.poses):
            with contextlib.suppress(OptionError):  # too many poses to try
                self._time_left()
                engine = self.prepare(poses)
                wider = self._find(
                    engine,
                    replace(self.query, region=self._around(engine)),
                    self.query if self.at else None,
                )
                new = wider.accepted & self._asked_about(wider) & ~_repeats(wider, found, False)
                for match in wider.select(new & (wider.fits["score"] >= least)).matches():
                    if reason := _beyond(self.engine.poses, poses, match):
                        return Explanation(match, "range", reason)
        return None


def _repeats(finding: Finding, others: Finding, same_label: bool) -> np.ndarray:
    """Which fits lie at the place of one of the others."""
    repeated, labels = np.zeros(len(finding.fits), bool), finding.matches().label
    for fit, label in zip(others.fits, others.matches().label, strict=True):
        apart = np.hypot(*(finding.fits["pose"][:, :2] - fit["pose"][:2]).T)
        repeated |= (apart < _SAME_PLACE * fit["radius"]) & ((labels == label) | (not same_label))
    return repeated


def _wider(poses: PoseRange) -> Iterator[PoseRange]:
    low, high = np.degrees(poses.limits[:, 0]).tolist()

    def scales(factor: float) -> Any:
        return tuple(np.clip(np.multiply(poses.scale, (1 / factor, factor)), *SCALE_LIMITS))

    yield replace(
        poses, angle=(low - _EXTRA_DEGREES, high + _EXTRA_DEGREES), scale=scales(_EXTRA_SCALES[0])
    )
    if poses.polarity != "any":
        yield replace(poses, polarity="any")
    if not poses.mirror:
        yield replace(poses, mirror=True)
    if high - low < 360 - 2 * _EXTRA_DEGREES:
        yield replace(poses, angle=(-180, 180))
    yield replace(poses, scale=scales(_EXTRA_SCALES[1]))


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
