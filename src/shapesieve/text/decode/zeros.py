"""Many printers draw 0 as a plain O. Where the font is unknown, a ring among digits is a zero."""

import itertools
import re
from collections.abc import Sequence

from shapesieve.text.decode.sequences import Slot

_RING = {"O", "0"}
_LETTER_IN_A_NUMBER = 3.0  # its cost


def with_zeros_in_numbers(slots: Sequence[Slot]) -> list[Slot]:
    """A line that has a zero of another shape, such as a slashed one, is left as it is."""
    costs = [dict(slot.choices) for slot in slots]
    best = [min(own, key=own.__getitem__) for own in costs]
    if "O" not in best or any(
        c == "0" and "O" not in own for c, own in zip(best, costs, strict=True)
    ):
        return list(slots)
    words = itertools.accumulate(bool(c) and s.spaced > 0 for c, s in zip(best, slots, strict=True))
    for _, members in itertools.groupby(enumerate(words), lambda member: member[1]):
        numbers = [number for number, _ in members]
        word = "".join(best[number] for number in numbers)
        if len(re.findall(r"[\d.:/-]", word)) < 2 or re.search(r"[^\W\dO]", word):
            continue
        for own in (costs[number] for number in numbers if costs[number].keys() >= _RING):
            own["0"] = min(own["0"], own["O"])
            own["O"] = own["0"] + _LETTER_IN_A_NUMBER
    return [
        slot._replace(choices=list(own.items())) for slot, own in zip(slots, costs, strict=True)
    ]
