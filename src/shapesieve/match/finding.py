"""One search: its checked options, and which of the resulting fits they accept."""

import math
import numbers
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.core.threads import Workers
from shapesieve.io.images import Picture
from shapesieve.match import defaults
from shapesieve.match.engine import Engine
from shapesieve.match.matches import Matches
from shapesieve.match.region import RegionSource, parse_region
from shapesieve.match.verdict.colour import screen_colours
from shapesieve.match.verdict.parameters import weights_at
from shapesieve.match.verdict.rates import Calibration
from shapesieve.match.verify import Demands

FLOORS = defaults.MIN_SCORE, 0.45, 0.375, 0.3
"""The search runs at one of these scores, the first by default, and `min_score` filters its
results. So a match does not come and go with small changes of `min_score`."""

_RANGES: dict[str, tuple[Any, float, float]] = {
    "min_score": (numbers.Real, 0, 1),
    "false_alarms": (numbers.Real, 0, math.inf),
    "max_clutter": (numbers.Real, 0, math.inf),
    "max_colour_difference": (numbers.Real, 0, 1),
    "max_matches": (numbers.Integral, 0, math.inf),
}


@dataclass(frozen=True)
class Query:
    """The options of `Model.find`."""

    min_score: float | None = None
    false_alarms: float = defaults.FALSE_ALARMS
    max_clutter: float = defaults.MAX_CLUTTER
    max_colour_difference: float | None = None
    max_matches: int | None = None
    region: RegionSource | None = None
    timeout: float | None = None
    threads: int | None = None
    exhaustive: bool = False

    def __post_init__(self) -> None:
        for name, (kind, least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is getattr(Query, name) or (
                isinstance(value, kind) and least <= value <= most
            ):
                continue
            noun = "a whole number" if kind is numbers.Integral else "a number"
            span = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
            raise OptionError(f"{name} must be {noun} {span}, not {value!r}")

    @property
    def floor(self) -> float:
        wanted = FLOORS[0] if self.min_score is None else self.min_score
        return next((floor for floor in FLOORS if floor <= wanted), FLOORS[-1])

    @property
    def weights(self) -> np.ndarray:
        """What each kind of difference adds to a fit's clutter."""
        return weights_at(self.floor / FLOORS[0])


class Finding(NamedTuple):
    fits: np.ndarray
    """Every fit that entered the competition, best score first."""
    accepted: np.ndarray
    area: float
    tallies: np.ndarray
    partial: bool
    engine: Engine

    def select(self, chosen: Any) -> "Finding":
        indices = np.arange(len(self.fits))[chosen]  # `take` copies records far faster than a mask
        return self._replace(fits=self.fits.take(indices), accepted=self.accepted[indices])

    def matches(self) -> Matches:
        return Matches(self.fits, self.engine, self.tallies, self.partial)


def find(
    engine: Engine,
    calibration: Calibration | None,
    picture: Picture,
    query: Query,
    inquiry: Query | None = None,
) -> Finding:
    """For an `inquiry` into another query, all detections are refined, and judged as it would."""
    workers, grey, floor = Workers(query.threads, query.timeout), engine.grey(picture), query.floor
    region = None if query.region is None else parse_region(query.region, *grey.shape)
    window = region.surroundings(engine.reach, 1 << engine.depth) if region else np.s_[0:, 0:]
    area = float(max(1, region.area) if region else grey.size)
    allowed = float(query.false_alarms)
    if calibration:
        allowed = calibration.estimate_for(allowed, area, floor)
    screen = None
    if query.max_colour_difference is not None:
        colours = (picture.grey[..., None] if picture.colour is None else picture.colour)[window]
        screen = partial(screen_colours, engine.prototypes, colours, query.max_colour_difference)

    demands = Demands(floor, allowed, area, not inquiry and screen is None)
    weights = (inquiry or query).weights
    fits, tallies = engine.run(grey[window], demands, weights, query.exhaustive, workers, screen)
    if region:
        fits["pose"][:, :2] += window[1].start, window[0].start
        placed = Matches(fits, engine, tallies, False)
        # An inquiry is about the shape itself, whose origin may lie far off, or outside the image.
        fits = fits[region.holds(*(fits["pose"][:, :2].T if inquiry else (placed.x, placed.y)))]
    if calibration:
        fits["false_alarms"] = calibration.rates(fits["false_alarms"], area, floor)
    fits = fits.take(np.lexsort((-fits["likelihood"], -fits["score"])))
    accepted = (fits["kept"] != 0) & (fits["score"] >= (query.min_score or 0))
    accepted &= fits["clutter"] <= query.max_clutter
    return Finding(fits, accepted, area, tallies, workers.timed_out, engine)
