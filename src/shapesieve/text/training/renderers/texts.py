"""What is written on rendered signs: words, dates, lot numbers and random codes."""

import string
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

_COMMON_LETTERS = "eeeaaaoooiittnnssrrllhcdumwfgypbvkxzjq"
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_CAPTIONS = (
    "Exp", "Exp", "Lot", "Lot", "Mfg", "Mfd", "Prod", "Batch", "Best Before", "Best By", "Use By",
    "BB", "BBE", "Date", "No", "Ref", "S/N", "P/N", "Qty", "Net", "Packed", "Serial", "Model",
)  # fmt: skip


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.random() * len(items))]


def _some(characters: str, count: int, rng: np.random.Generator) -> str:
    return "".join(pick(characters, rng) for _ in range(count))


def words(rng: np.random.Generator, length: int) -> str:
    """Something like a slogan, an address or a telephone number."""
    kind = rng.random()
    letters = "0123456789012345678-." if kind < 0.12 else _COMMON_LETTERS
    text = "".join(
        " " if n % 7 == 5 and rng.random() < 0.7 else pick(letters, rng) for n in range(length)
    )
    return (text.upper() if kind < 0.6 else text.title() if kind < 0.9 else text).strip()


def code(alphabet: str, length: int, rng: np.random.Generator) -> str:
    """Random characters with a space or a repeat now and then."""
    text = pick(alphabet, rng)
    for chance in rng.random(length - 1):
        text += text[-1] if chance > 0.95 else " " * int(chance < 0.12) + pick(alphabet, rng)
    return text


def serial(rng: np.random.Generator, length: int, spaces: float) -> str:
    """Runs of letters and of digits, in no country's format."""
    text, digits = "", rng.random() < 0.4
    while (left := length - len(text.replace(" ", ""))) > 0:
        run = min(left, pick((1, 1, 2, 2, 3, 3, 3, 4, 5), rng))
        text += " " * (bool(text) and text.count(" ") < 2 + length // 9 and rng.random() < spaces)
        text += _some(string.digits + "0" if digits else string.ascii_uppercase, run, rng)
        digits ^= rng.random() < 0.85
    return text


def date(rng: np.random.Generator) -> str:
    """Its digits are random, so that a reader learns the form and never guesses a value."""
    day, month, year = (_some(string.digits + "0", 2, rng) for _ in range(3))
    mark, year = pick("....//--  ", rng), pick(("", "20"), rng) + year
    if rng.random() < 0.25:
        capitals, month = rng.random() < 2 / 3, pick(_MONTHS, rng)
        month, mark = month.upper() if capitals else month, pick(("", mark), rng)
    orders = (day, month, year), (year, month, day), (month, day, year), (month, year)
    return mark.join(pick(orders, rng))


def clock(rng: np.random.Generator) -> str:
    return ":".join(_some(string.digits, 2, rng) for _ in range(pick((2, 2, 3), rng)))


def marking(rng: np.random.Generator) -> str:
    """A line of a product's label: perhaps a caption, then dates, times, amounts or serials."""
    caption = pick(_CAPTIONS, rng) if rng.random() < 0.7 else words(rng, int(rng.integers(2, 8)))
    caption = (caption.upper() if rng.random() < 0.7 else caption) + pick(
        (" ", " ", ":", ": ", ". ", "."), rng
    )
    fields = []
    for kind in rng.random(pick((1, 1, 1, 2), rng)):
        if kind < 0.55:
            fields.append(date(rng) if kind < 0.47 else clock(rng))
        elif kind < 0.62:
            fields.append(f"{rng.integers(300)}{pick('..,', rng)}{rng.integers(100)}")
        else:
            fields.append(serial(rng, int(rng.integers(1, 9)), 0.2).replace(" ", pick(" -", rng)))
    return caption * (rng.random() < 0.45) + " ".join(fields)
