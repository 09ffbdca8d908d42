"""The results of reading."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


@dataclass(eq=False)
class Character:
    """One character of a reading. Spaces have none."""

    text: str
    score: float
    """The chance that a character is here, and is this one."""
    corners: np.ndarray
    """Top-left, top-right, bottom-right and bottom-left, as 4x2, as high as the line's capitals."""
    damage: float
    """The chance that it is partly missing, blotted, or not of the alphabet."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"corners": self.corners.tolist()}


class Alternative(NamedTuple):
    text: str
    confidence: float


@dataclass(eq=False)
class Reading:
    """A plate or a line of text. Pixel centres are at integers; x runs right and y down.

    Attributes
    ----------
    text
        The characters, with a line's spaces.
    confidence
        The chance that the whole text is right, apart from its spaces.
    characters
        Each has `text`, `score`, `corners` and `damage`. Spaces have no entry.
    corners
        Around the characters: top-left, top-right, bottom-right and bottom-left, as 4x2.
    alternatives
        The next most likely texts, each with its confidence.
    fields
        What each named group of the reader's pattern matched.
    """

    text: str
    confidence: float
    characters: list[Character]
    corners: np.ndarray
    alternatives: list[Alternative]
    fields: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python values, ready for JSON.

        Returns
        -------
        dict
        """
        return vars(self) | {
            "characters": [character.to_dict() for character in self.characters],
            "corners": self.corners.tolist(),
            "alternatives": [alternative._asdict() for alternative in self.alternatives],
        }

    def __repr__(self) -> str:
        x, y = self.corners.mean(axis=0)
        return f"Reading({self.text!r}, confidence={self.confidence:.2f}, at=({x:.0f}, {y:.0f}))"


class Readings(list[Reading]):
    """Plates, best first, or lines of text in reading order.

    Attributes
    ----------
    partial
        Whether reading ran out of time, so that some lines may be missing.
    levels
        The tests and the survivors at each level of the class hierarchy, from the root down.
    """

    def __init__(
        self,
        readings: Iterable[Reading] = (),
        partial: bool = False,
        tallies: np.ndarray | None = None,
    ) -> None:
        super().__init__(readings)
        self.partial = partial
        rows = [] if tallies is None else tallies.tolist()
        self.levels = [(tests, survivors) for tests, survivors in rows if tests]
