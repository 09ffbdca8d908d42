"""From the doubts about a reading to the chance that it is right."""

from typing import NamedTuple

import numpy as np

from shapesieve.text.readings import Alternative, Reading

UNCALIBRATED = np.array([1.0, 0])


class Proposal(NamedTuple):
    """A reading whose confidence is still the share of its text among all that the row may say."""

    reading: Reading
    intact: float
    """The chance that no character is damaged, or of another alphabet."""
    wanted: float = 1.0
    """The chance that it is a whole text of the reader's kind."""

    def calibrated(self, calibration: np.ndarray) -> Reading:
        """Either doubt can veto the share."""
        reading, share, kept = self.reading, self.reading.confidence, self.intact * self.wanted
        chance = float(chance_of(np.array(share), calibration))
        scale = kept * min((1 - chance) / max(1 - share, 1e-9), chance / max(share, 1e-9))
        reading.confidence = kept * chance
        reading.alternatives = [Alternative(t, own * scale) for t, own in reading.alternatives]
        return reading


def chance_of(shares: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """Platt's scaling: a gain and a bias on the log odds."""
    gain, bias = calibration
    return 1 / (1 + (1 / np.clip(shares, 1e-9, 1 - 1e-9) - 1) ** gain * np.exp(-bias))
