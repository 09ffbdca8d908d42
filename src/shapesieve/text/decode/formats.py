"""How much likelier a text is for having the format of some country's plates."""

import functools
import itertools
import math
import re
import string
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from shapesieve.core.errors import OptionError

_SHORTHAND = str.maketrans({"l": "[A-Z]", "d": "[0-9]", "a": "[A-Z0-9]"})
_PART = re.compile(r"(\[.*?\]|\(.*?\)|.)(?:\{(\d+),?(\d*)\}|(\?))?")
_PLAIN = string.digits + string.ascii_uppercase
_SHAPES = str.maketrans(_PLAIN, 10 * "0" + 26 * "A")

# What the recogniser saw in training: a few lengths, and plain characters alike.
_LENGTH, _USUAL = 1 / 5, 1 / len(_PLAIN)
_IN_SOME_FORMAT, _IN_A_NAMED_ONE = 1.0, 50.0  # odds
_MOST_FOR_SOME, _MOST_FOR_A_NAMED_ONE = 2.0, 5.0  # log odds; no table knows every series
_LAST_LATIN = "\u024f"
_TRUST = 0.6  # runs of letters and of digits have been counted already, as context
_OUT_OF_PLACE, _IN_PLACE = -4.0, -2.0  # a province or umlaut where no format has one; an umlaut


class PlateFormat(NamedTuple):
    expression: re.Pattern[str]
    shape: re.Pattern[str]
    """Matches its texts with every letter as A and every digit as 0."""
    gap: int
    """How many characters come before a gap that must show, or 0."""
    chances: dict[int, float]
    """Of each text of a length, on a plate of its country."""

    @classmethod
    def of(cls, template: str, share: float) -> "PlateFormat":
        before, spaced, after = template.translate(_SHORTHAND).partition(" ")
        source, counts, gap = before + after, np.ones(1), len(_PART.findall(before)) * bool(spaced)
        for part, low, high, optional in _PART.findall(source):
            if part[0] == "(":
                one = np.bincount(list(map(len, part[1:-1].split("|"))))
            else:
                one = np.array([0, len(set(re.findall(part, _PLAIN + part)))])
            repeats = np.zeros(int(high or low or 1) + 1)
            repeats[int(low or not optional) :] = 1
            own = np.polynomial.Polynomial(repeats)(np.polynomial.Polynomial(one))
            counts = np.convolve(counts, own.coef.astype(float))
        lengths = np.flatnonzero(counts).tolist()
        return cls(
            re.compile(source),
            re.compile(_shape_of(source)),
            gap,
            {n: share / len(lengths) / counts[n] for n in lengths},
        )


def _shape_of(source: str) -> str:
    return re.sub(
        r"\{.*?\}|.", lambda own: own[0] if own[0][1:] else own[0].translate(_SHAPES), source
    )


@functools.cache
def _table() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("plate_formats.toml").read_text("utf-8"))


def country_codes(country: str | Sequence[str] | None) -> tuple[str, ...]:
    """Checked, in capitals. One string may hold several, with commas or spaces between them."""
    listed = (
        [] if country is None else country if isinstance(country, list | tuple | set) else [country]
    )
    codes = sorted({code for own in listed for code in re.findall(r"[^,\s]+", str(own).upper())})
    if unknown := [code for code in codes if code not in _table()]:
        raise OptionError(
            f"no plate formats are known for the country {unknown[0]!r}; give a pattern, or one of "
            f"these ISO codes: {' '.join(_table())}"
        )
    return tuple(codes)


class FormatPrior:
    """The formats of the named countries or, more gently, of all."""

    def __init__(self, countries: tuple[str, ...]) -> None:
        listed = [_table()[code] for code in countries or _table()]
        odds = (_IN_A_NAMED_ONE if countries else _IN_SOME_FORMAT) / len(listed)
        self._formats = [PlateFormat.of(t, odds / len(own)) for own in listed for t in own]
        self._of_shape = functools.lru_cache(4096)(self._formats_of_shape)
        self._most = _MOST_FOR_A_NAMED_ONE if countries else _MOST_FOR_SOME
        self._seldom = {c for own in _table().values() for c in "".join(own) if not c.isascii()}

    @functools.cached_property
    def _any(self) -> regex.Pattern[str]:
        return regex.compile("|".join(own.expression.pattern for own in self._formats))

    def allows(self, text: str, whole: bool) -> bool:
        return bool(self._any.fullmatch(text, partial=not whole))

    def _formats_of_shape(self, shape: str) -> list[PlateFormat]:
        return [
            own for own in self._formats if len(shape) in own.chances and own.shape.fullmatch(shape)
        ]

    def log_odds(self, spaced: str) -> float:
        """Against a text of plain characters in no format."""
        text = spaced.replace(" ", "")
        length, seldom = len(text), sum(c in self._seldom for c in text)
        gaps = {0, *itertools.accumulate(map(len, spaced.split()))}
        chance = sum(
            own.chances[length]
            for own in self._of_shape(text.translate(_SHAPES))
            if own.gap in gaps and own.expression.fullmatch(text)
        )
        if not chance:
            return seldom * _OUT_OF_PLACE
        if max(text) > _LAST_LATIN:
            return self._most  # a province in its place leaves no doubt of the country
        odds = _TRUST * math.log1p(chance / (_LENGTH * _USUAL**length))
        return min(odds, self._most) + seldom * _IN_PLACE


format_prior = functools.lru_cache(64)(FormatPrior)
