"""Many printers draw 0 as a plain O. Where the font is unknown, a ring in a number is a zero."""

import math
import re
from collections.abc import Sequence

from shapesieve.text.decode.sequences import CharacterSlot

_NUMBER = re.compile(r"(?<![^\W_])[\dO]+(?:[.:/-][\dO]+)*(?![^\W_])")
_LETTER_IN_A_NUMBER = 0.02
_PLAIN_AMONG_MARKED = 2.0  # the cost of a plain zero in a line with marked ones


def _no_zero(slot: CharacterSlot) -> CharacterSlot:
    return slot._replace(
        choices=[(c, cost + _PLAIN_AMONG_MARKED * (c == "0")) for c, cost in slot.choices]
    )


def with_zeros_in_numbers(
    slots: Sequence[CharacterSlot], marked_zeros: bool
) -> list[CharacterSlot]:
    """With `marked_zeros`, a line that shows a zero which is no plain ring has no plain ones."""
    result = list(slots)
    rings = {n for n, slot in enumerate(slots) if dict(slot.choices).keys() >= {"O", "0"}}
    if not rings:
        return result
    line, owners = "", list[int]()
    for number, slot in enumerate(slots):
        if marked_zeros and slot.best == "0" and number not in rings:
            return [
                _no_zero(own) if n in rings and own.best == "O" else own
                for n, own in enumerate(slots)
            ]
        own = " " * (slot.spaced > 0) + slot.best if slot.best else ""
        line, owners = line + own, owners + [number] * len(own)
    for match in _NUMBER.finditer(line):
        for number in rings.intersection(
            owners[slice(*match.span())] if match[0].strip("O") else ()
        ):
            costs = dict(slots[number].choices)
            ring = math.exp(-costs["0"]) + math.exp(-costs["O"])
            letter = min(math.exp(-costs["O"]), ring * _LETTER_IN_A_NUMBER)
            costs |= {"O": -math.log(letter), "0": -math.log(ring - letter)}
            result[number] = slots[number]._replace(choices=list(costs.items()))
    return result
