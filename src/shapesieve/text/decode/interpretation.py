"""From the detections of a plate or a line to a reading with a confidence."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from shapesieve.text.decode.confidence import Proposal
from shapesieve.text.decode.context import in_context
from shapesieve.text.decode.fields import field_spans
from shapesieve.text.decode.rules import Rules
from shapesieve.text.decode.sequences import (
    Allows,
    CharacterSlot,
    Transcript,
    compete,
    slots_of,
    total_chance,
)
from shapesieve.text.decode.zeros import with_zeros_in_numbers
from shapesieve.text.readings import Alternative, Character, Reading
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import Row, sigmoid
from shapesieve.text.recognise.strips import DAMAGED
from shapesieve.text.spelling import ON_PLATES

_STEMS = set("I1l|!.,:;'`-_/\\\"")  # what a fence, a frame or a speck is read as
_ALTERNATIVES = 4
_MAYBE_A_GAP = -2.0  # log odds
_FORCED = 0.02  # a text with a smaller share than this was made to fit its pattern
_MISREAD_DAMAGE = 0.7  # the chance that a damaged or strange character is misread

TextPrior = Callable[[str], float]
"""The log odds in favour of a text, with a space wherever there may be a gap."""


def interpret(
    rows: Sequence[Row],
    model: CharacterModel,
    rules: Rules,
    prior: TextPrior | None = None,
    favoured: Allows | None = None,
) -> list[Proposal]:
    """The text of a line or a plate, or each of the fields that the rules find in it.

    Texts that are `favoured` get a search of their own, so that the prior can bring them forward.
    """
    spelling, proposals = model.spelling, []
    exchangeable = spelling.twins if rules.binding or favoured else {}
    whole = slots_of(rows, model, exchangeable)
    if not (spelling.twins or model.faces):
        whole = with_zeros_in_numbers(whole, spelling.marked_zeros)
    whole = in_context(whole, model.steps)
    # Rules settle what print leaves open. They never make any other character surer.
    twins = ON_PLATES.twins if rules.binding else spelling.twins
    for span in field_spans(whole, rules, spelling.spaces):
        slots = whole[span]
        decodings = compete(slots, rules.allows if rules.binding else None, spelling.spaces)
        if favoured and not rules.binding:
            decodings += compete(slots, favoured, spelling.spaces)
        if not decodings:
            continue
        chances = _chances(slots, twins)
        (best, share), *others = _ranked(decodings, slots, chances, twins, prior, model)
        characters = _characters(rows, span.start, chances, best, model)
        intact = math.prod(1 - _MISREAD_DAMAGE * min(1, 2 * c.damage) ** 2 for c in characters)
        if rules.binding and share * intact < _FORCED:
            continue
        corners = _outline(np.array([c.corners for c in characters]), len(rows) > 1)
        alternatives = [Alternative(other.text, own) for other, own in others[:_ALTERNATIVES]]
        reading = Reading(
            best.text, share, characters, corners, alternatives, rules.fields(best.text)
        )
        proposals.append(Proposal(reading, intact))
    return proposals


def log_odds(chance: float) -> float:
    chance = min(max(chance, 0.01), 0.99)
    return math.log(chance / (1 - chance))


def stem_share(reading: Reading) -> float:
    return sum(character.text in _STEMS for character in reading.characters) / len(
        reading.characters
    )


def _chances(slots: Sequence[CharacterSlot], twins: Mapping[str, str]) -> list[dict[str, float]]:
    """Of each choice in each slot, with that of its twin."""
    own = [{c: math.exp(-cost) for c, cost in slot.choices} for slot in slots]
    return [{c: p + ps.get(twins.get(c, " "), 0) for c, p in ps.items()} for ps in own]


def _unspaced(decoding: Transcript, model: CharacterModel) -> str:
    return "".join(character for character in decoding.text if character in model.alphabet)


def _gapped(text: str, taken: Sequence[int], slots: Sequence[CharacterSlot]) -> str:
    return "".join(
        " " * (slots[n].spaced > _MAYBE_A_GAP) + c for c, n in zip(text, taken, strict=True)
    )


def _ranked(
    decodings: Sequence[Transcript],
    slots: Sequence[CharacterSlot],
    chances: Sequence[dict[str, float]],
    twins: Mapping[str, str],
    prior: TextPrior | None,
    model: CharacterModel,
) -> list[tuple[Transcript, float]]:
    """Each text in its best spelling and spacing, with its share. The prior shifts the shares."""
    texts: dict[str, tuple[Transcript, float, dict[tuple[int, ...], float]]] = {}
    scored = [(own, _unspaced(own, model)) for own in decodings]
    favoured = [
        (prior(_gapped(text, own.taken, slots)) if prior else 0.0, own, text)
        for own, text in scored
    ]
    for favour, decoding, text in sorted(favoured, key=lambda own: own[1].cost - own[0]):
        folded = "".join(min(c, twins.get(c, c)) for c in text) if twins else text
        _, _, ways = texts.setdefault(folded, (decoding, math.exp(favour), {}))
        if decoding.taken not in ways:
            said = dict(zip(decoding.taken, text, strict=True))
            ways[decoding.taken] = math.prod(own[said.get(n, "")] for n, own in enumerate(chances))
    plain = [(own, favour, sum(ways.values())) for own, favour, ways in texts.values()]
    found = min(1, sum(chance for *_, chance in plain) / max(total_chance(slots), 1e-300))
    whole = max(sum(favour * chance for _, favour, chance in plain), 1e-300)
    shares = [(own, found * favour * chance / whole) for own, favour, chance in plain]
    return sorted(shares, key=lambda pair: -pair[1])


def _characters(
    rows: Sequence[Row],
    first: int,
    chances: Sequence[dict[str, float]],
    best: Transcript,
    model: CharacterModel,
) -> list[Character]:
    taken = [first + slot for slot in best.taken]
    centres, tops, rights = np.hstack([row.frames() for row in rows])[:, taken, None]
    corners = (
        (centres + tops * [1, 1, -1, -1] + rights * [-1, 1, 1, -1]).view(float).reshape(-1, 4, 2)
    )
    damage = sigmoid(np.concatenate([row.found[:, DAMAGED] for row in rows])[taken]).tolist()
    return [
        Character(text, min(chances[slot][text], 1.0), box, harm)
        for text, slot, box, harm in zip(
            _unspaced(best, model), best.taken, corners, damage, strict=True
        )
    ]


def _outline(boxes: np.ndarray, stacked: bool) -> np.ndarray:
    if not stacked:
        return np.array([boxes[0, 0], boxes[-1, 1], boxes[-1, 2], boxes[0, 3]])
    axes = np.array(
        [(boxes[:, 1] - boxes[:, 0]).mean(axis=0), (boxes[:, 3] - boxes[:, 0]).mean(axis=0)]
    )
    local = boxes.reshape(-1, 2) @ np.linalg.pinv(axes)
    (left, top), (right, bottom) = local.min(axis=0), local.max(axis=0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes
