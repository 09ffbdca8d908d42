"""Checks of parameters. Each failure names the parameter."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from shapesieve.core.errors import OptionError


def number(
    name: str, value: Any, low: float = 0, high: float = math.inf, ends: str = "()"
) -> float:
    """A number between `low` and `high`. A square bracket in `ends` includes that end."""
    if isinstance(value, Real) and not isinstance(value, bool):
        real = float(value)
        above = real >= low if ends[0] == "[" else real > low
        below = real <= high if ends[1] == "]" else real < high
        if above and below:
            return real
    raise OptionError(
        f"{name} must be a number in {ends[0]}{low:g}, {high:g}{ends[1]}, not {value!r}"
    )


def whole(name: str, value: Any, least: int = 1) -> int:
    if not number(name, value, least, ends="[)").is_integer():
        raise OptionError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def interval(name: str, value: Any, above: float = -math.inf) -> tuple[float, float]:
    try:
        low, high = value
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be a pair (low, high), not {value!r}") from None
    low, high = number(name, low, above), number(name, high, above)
    if low > high:
        raise OptionError(f"{name} must run from low to high, not {value!r}")
    return low, high


def point_array(name: str, value: Any, least: int = 1) -> np.ndarray:
    """A contiguous float copy of an (n, 2) array."""
    try:
        points = np.array(value, np.float64, order="C")
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be an (n, 2) array of numbers") from None
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < least:
        raise OptionError(f"{name} must have shape (n, 2) with n >= {least}, not {points.shape}")
    if not np.isfinite(points).all():
        raise OptionError(f"{name} must be finite")
    return points
