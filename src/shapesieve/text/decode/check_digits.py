"""Codes that carry a check digit: their forms, and whether the digit agrees."""

import itertools
import re
from collections.abc import Callable
from typing import NamedTuple


class Check(NamedTuple):
    form: str
    """A regular expression. With a named group, the code may be part of a line."""
    agrees: Callable[[str], bool]
    """Given a text of that form, without spaces."""


_VIN_VALUES = dict(
    zip("0123456789ABCDEFGHJKLMNPRSTUVWXYZ", "012345678912345678123457923456789", strict=True)
)
_VIN_WEIGHTS = 8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2


def _vin_agrees(text: str) -> bool:
    total = sum(int(_VIN_VALUES[c]) * weight for c, weight in zip(text, _VIN_WEIGHTS, strict=True))
    return text[8] == "0123456789X"[total % 11]


def _container_agrees(text: str) -> bool:
    from stdnum import iso6346  # slow to import

    return iso6346.is_valid(text)


def _guarded(field: str) -> bool:
    """ICAO 9303: the last character checks the others, and a filler counts as 0."""
    *values, digit = (0 if c == "<" else int(c, 36) for c in field)
    return sum(v * w for v, w in zip(values, itertools.cycle((7, 3, 1)))) % 10 == digit


# A number of more than nine characters has a filler for its digit, and ends in the optional data.
_NUMBER, _DATE, _STATE, _ANY = "[A-Z0-9<]{9}[0-9<]", "[0-9<]{6}[0-9]", "[A-Z<]{3}", "[A-Z0-9<]"
_DATES = f"{_DATE}[MFX<]{_DATE}"
_NAMES = "[A-Z<]{30}|[A-Z<]{36}|[A-Z<]{44}"
_CARD_TOP = f"[ACI][A-Z0-9<]{_STATE}{_NUMBER}{_ANY}{{15}}"
_CARD_MIDDLE = f"{_DATES}{_STATE}{_ANY}{{11}}[0-9]"
_BOOKLET = f"{_NUMBER}{_STATE}{_DATES}(?:{_ANY}{{8}}|{_ANY}{{16}})"


def _mrz_agrees(line: str) -> bool:
    """The digits that one line can check. A visa has none for the whole line."""
    if re.fullmatch(_NAMES, line):
        return True
    if re.fullmatch(_CARD_MIDDLE, line):
        return _guarded(line[:7]) and _guarded(line[8:15])
    if len(line) == 30:
        return _guarded(line[5:14] + line[15:].split("<")[0] if line[14] == "<" else line[5:15])
    number = line[:9] + line[28:-1].split("<")[0] if line[9] == "<" else line[:10]
    whole = not line[-1].isdigit() or _guarded(line[:10] + line[13:20] + line[21:])
    return whole and all(map(_guarded, (number, line[13:20], line[21:28])))


CHECKS = {
    "mrz": Check("|".join([_NAMES, _CARD_TOP, _CARD_MIDDLE, _BOOKLET]), _mrz_agrees),
    "vin": Check("(?P<vin>[A-HJ-NPR-Z0-9]{8}[0-9X][A-HJ-NPR-Z0-9]{8})", _vin_agrees),
    "iso6346": Check("(?P<container>[A-Z]{3}[UJZ][0-9]{7})", _container_agrees),
}
