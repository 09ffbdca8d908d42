"""Find the parts of a line that a pattern matches."""

import itertools
import re
from collections.abc import Sequence

from shapesieve.text.decode.rules import Rules
from shapesieve.text.decode.sequences import CharacterSlot, beams, finished

_WORTH = 2.0  # of each character of a field, against the cost of reading it otherwise than freely


def field_spans(slots: Sequence[CharacterSlot], rules: Rules, spaces: bool) -> list[slice]:
    """The best matches that do not overlap, from left to right. None cuts a number or a word."""
    if not (rules.starts_anywhere or rules.ends_anywhere):
        return [slice(0, len(slots))]
    cuts, options = _cuts(slots), []
    least = [0.0, *itertools.accumulate(min(cost for _, cost in slot.choices) for slot in slots)]
    for start in sorted(cuts) if rules.starts_anywhere else [0]:
        for end, beam in enumerate(beams(slots[start:], rules.allows, spaces), start + 1):
            if end == len(slots) or (rules.ends_anywhere and end in cuts):
                for cost, _, taken in finished(beam, rules.allows)[:1]:
                    regret = cost - least[end] + least[start]
                    options.append((regret - _WORTH * len(taken), start - end, start, end))
    spans: list[slice] = []
    for *_, start, end in sorted(options):
        if all(end <= other.start or start >= other.stop for other in spans):
            spans.append(slice(start, end))
    return sorted(spans, key=lambda span: span.start)


def _cuts(slots: Sequence[CharacterSlot]) -> set[int]:
    """The slots before which a field may start or end. Doubtful ones beside it count as its own."""
    seen = [(number, slot.best) for number, slot in enumerate(slots) if slot.best]
    text, cuts = "".join(character for _, character in seen), {0}
    for place, ((before, left), (number, right)) in enumerate(itertools.pairwise(seen), 1):
        decimal = re.search(r"\d[.,]\d", text[max(0, place - 2) : place + 2])
        joined = decimal or (left + right).isdigit() or (left + right).isalpha()
        if slots[number].spaced > 0 or not joined:
            cuts |= {before + 1, number}
    return cuts
