"""Turn the safe estimate of false alarms into an accurate rate, from object-free images.

The *rarity* of a fit is minus the log of its estimate for one pixel. The rarest chance fits of the
images are taken to have an exponential tail.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_SMALLEST = 1e-300


@dataclass(frozen=True)
class Tail:
    floor: float
    """The lowest score of the fits that it describes."""
    rarity: float
    """What one chance fit in an image exceeds."""
    decay: float
    """How much rarer still makes such fits e times fewer."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.floor + self.rarity + self.decay) and self.decay > 0):
            raise ValueError("the calibration is not finite and positive")

    @classmethod
    def fit(cls, floor: float, rarities: np.ndarray, images: int) -> "Tail":
        """It takes more chance fits than there are images."""
        top = np.sort(rarities)[::-1][: images + 1]
        return cls(floor, float(top[-1]), max(0.25, float(np.mean(top[:-1] - top[-1]))))


@dataclass(frozen=True)
class Calibration:
    area: float
    """The mean size of the images, in pixels."""
    tails: Sequence[Tail]

    def __post_init__(self) -> None:
        if not (self.tails and 0 < self.area < math.inf):
            raise ValueError("the calibration is empty")

    def rates(self, estimates: np.ndarray, area: float, floor: float) -> np.ndarray:
        tail = self._tail(floor)
        exponents = (tail.rarity - rarity_of(estimates, area)) / tail.decay
        return area / self.area * np.exp(np.minimum(exponents, 600))

    def estimate_for(self, rate: float, area: float, floor: float) -> float:
        """The inverse of `rates`."""
        tail = self._tail(floor)
        rarity = tail.rarity - tail.decay * math.log(max(rate, _SMALLEST) * self.area / area)
        return area * math.exp(min(-rarity, 600))

    def _tail(self, floor: float) -> Tail:
        """That of a lower floor counts more fits, so it is safe for a higher one."""
        ordered = sorted(self.tails, key=lambda tail: -tail.floor)
        return next((tail for tail in ordered if tail.floor <= floor), ordered[-1])


def rarity_of(estimates: np.ndarray, area: float) -> np.ndarray:
    return -np.log(np.maximum(estimates / area, _SMALLEST))
