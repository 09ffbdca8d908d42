"""Say whether a given text is in an image, and which of its characters is wrong or damaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.text.decode.edits import edits
from shapesieve.text.readings import Reading
from shapesieve.text.recognise.character_model import CharacterModel

MAX_LENGTH = 500

_DAMAGED = 0.5
_SURE = 0.6  # a character that is read as expected, but with less than this chance, is not verified


@dataclass(eq=False)
class Fault:
    """What is amiss at one position of the expected text."""

    kind: Literal["wrong", "damaged", "missing", "extra"]
    index: int
    """In the expected text. An extra character comes before this position."""
    expected: str
    seen: str
    corners: np.ndarray | None
    """Of the character in the image; a missing one has none."""

    def __str__(self) -> str:
        place = f"character {self.index + 1}"
        return {
            "wrong": f"{place} is {self.seen!r}, not {self.expected!r}",
            "damaged": f"{place}, {self.expected!r}, is damaged or unclear",
            "missing": f"{place}, {self.expected!r}, is missing",
            "extra": f"an extra {self.seen!r} comes before {place}",
        }[self.kind]


@dataclass(eq=False)
class Verdict:
    """True if the expected text is there, whole and clear.

    Attributes
    ----------
    expected
        The text that was asked for.
    faults
        What is amiss, each with a `kind`, an `index`, `expected`, `seen` and `corners`.
    readings
        The lines that came closest to the expected ones.
    """

    expected: str
    faults: list[Fault]
    readings: list[Reading]

    @property
    def ok(self) -> bool:
        """Whether there is no fault."""
        return not self.faults

    @property
    def reading(self) -> Reading | None:
        """The first of `readings`, if any text was found."""
        return self.readings[0] if self.readings else None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if not self.readings:
            return f"{self.expected!r} is not there: no text was found"
        if self.ok:
            return f"{self.expected!r} is there"
        return f"{self.expected!r} is not verified: {'; '.join(map(str, self.faults))}"

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python values, ready for JSON.

        Returns
        -------
        dict
        """
        faults = [
            vars(f) | {"corners": None if f.corners is None else f.corners.tolist()}
            for f in self.faults
        ]
        return {
            "ok": self.ok,
            "expected": self.expected,
            "faults": faults,
            "seen": [r.text for r in self.readings],
        }


def check_expected(expected: str, model: CharacterModel) -> None:
    if (
        not isinstance(expected, str)
        or not 0 < len(model.spelling.readable(expected)) <= MAX_LENGTH
    ):
        raise OptionError(f"the expected text must be a string of 1 to {MAX_LENGTH} characters")
    if unknown := sorted(set(model.spelling.readable(expected)) - set(model.alphabet)):
        raise OptionError(f"the reader does not know the expected {', '.join(map(repr, unknown))}")


def verdict_on(expected: str, readings: Sequence[Reading], model: CharacterModel) -> Verdict:
    """Each expected line is compared with the closest line that is left. Spacing is not checked."""
    verdict, left, start = Verdict(expected, [], []), list(readings), 0
    nothing: list[Reading | None] = [None]
    for line in expected.splitlines(keepends=True):
        places = [
            start + n
            for n, character in enumerate(line)
            for _ in model.spelling.readable(character)
        ]
        wanted, start = "".join(map(model.spelling.readable, line)), start + len(line)
        if not wanted:
            continue
        options = [
            (_faults(wanted, places, reading, model), reading) for reading in left or nothing
        ]
        faults, closest = min(options, key=lambda option: len(option[0]))
        verdict.faults += faults
        if closest:
            verdict.readings.append(closest)
            left.remove(closest)
    return verdict


def _faults(
    wanted: str, places: list[int], reading: Reading | None, model: CharacterModel
) -> list[Fault]:
    characters, faults, following = reading.characters if reading else [], [], places[0]
    for own, other in edits(wanted, "".join(c.text for c in characters), model.spelling.folded)[1]:
        index, expected = (following, "") if own is None else (places[own], wanted[own])
        if own is not None:
            following = places[own + 1] if own + 1 < len(places) else index + 1
        if other is None:
            faults.append(Fault("missing", index, expected, "", None))
            continue
        seen = characters[other]
        if own is None:
            faults.append(Fault("extra", index, "", seen.text, seen.corners))
        elif seen.damage > _DAMAGED or seen.score < _SURE:
            faults.append(Fault("damaged", index, expected, seen.text, seen.corners))
        elif model.spelling.folded(seen.text) != model.spelling.folded(expected):
            faults.append(Fault("wrong", index, expected, seen.text, seen.corners))
    return faults
