"""From the detections of a plate or a line to a reading with a confidence."""

import math
import re
from collections.abc import Sequence

import numpy as np

from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.decode.sequences import Decoding, Slot, compete, slots_of
from shapesieve.text.decode.zeros import with_zeros_in_numbers
from shapesieve.text.readings import Alternative, Character, Reading
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import Row, sigmoid
from shapesieve.text.recognise.strips import DAMAGED

_STEMS = set("I1l|!.,:;'`-_/\\\"")  # what a fence, a frame or a speck is read as
_ALTERNATIVES = 4
_RUN = 0.5  # the cost of each run of letters or of digits, where the font is unknown
_BREAK_IN_A_WORD = 3.0  # of a capital or a 0 among small letters, whose sizes are hard to judge
_OFF_PATTERN = 0.02  # the chance that a text breaks its pattern
_MISREAD_DAMAGE = 0.7  # the chance that a damaged or strange character is misread
_UNSEEN_FAULTS = 0.0005  # the chance, for each character, of a fault that the model cannot see


def interpret(
    rows: Sequence[Row], model: CharacterModel, pattern: Pattern | None
) -> Reading | None:
    slots = slots_of(rows, model)
    if model.spelling.spaces and not model.faces:
        slots = with_zeros_in_numbers(slots)
    hypotheses = compete(slots, pattern, model.spelling.spaces)
    if not hypotheses:
        return None
    hypotheses = _favouring_runs(hypotheses, 0 if model.faces else _RUN)
    best, shares = hypotheses[0], _shares(hypotheses, model, pattern)
    characters = _characters(rows, slots, best, model)
    scale = math.prod(1 - _UNSEEN_FAULTS - _MISREAD_DAMAGE * c.damage**2 for c in characters)
    others = [
        Alternative(text, share * scale) for text, share in shares.items() if text != best.text
    ]
    corners = _outline(np.array([character.corners for character in characters]), len(rows) > 1)
    return Reading(
        best.text, shares[best.text] * scale, characters, corners, others[:_ALTERNATIVES]
    )


def log_odds(chance: float) -> float:
    chance = min(max(chance, 0.01), 0.99)
    return math.log(chance / (1 - chance))


def discounted(reading: Reading, odds: float) -> Reading:
    """Allow for the chance that it is not the wanted kind of text at all."""
    real = 1 / (1 + math.exp(-odds))
    reading.confidence *= real
    reading.alternatives = [Alternative(text, share * real) for text, share in reading.alternatives]
    return reading


def stem_share(reading: Reading) -> float:
    return sum(character.text in _STEMS for character in reading.characters) / len(
        reading.characters
    )


def _favouring_runs(hypotheses: Sequence[Decoding], run: float) -> list[Decoding]:
    """Text groups its digits, capitals and small letters. The hypotheses' total chance stays."""
    if len(hypotheses) == 1:
        return list(hypotheses)
    costs = np.array([hypothesis.cost for hypothesis in hypotheses])
    runs = [len(re.findall(r"\d+|\D+", re.sub("[ -]", "", h.text))) for h in hypotheses]
    breaks = [len(re.findall(r"(?=[a-z][A-Z0]|0[a-z]|[A-Z]{2}[a-z])", h.text)) for h in hypotheses]
    raised = costs + run * np.array(runs) + _BREAK_IN_A_WORD * np.array(breaks)
    raised += np.logaddexp.reduce(-raised) - np.logaddexp.reduce(-costs)
    return sorted(
        h._replace(cost=cost) for h, cost in zip(hypotheses, raised.tolist(), strict=True)
    )


def _shares(
    hypotheses: Sequence[Decoding], model: CharacterModel, pattern: Pattern | None
) -> dict[str, float]:
    """The chance of each text. Texts that differ only in twins share the first one's."""
    shares: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for cost, text, _ in hypotheses:
        first = spellings.setdefault(
            model.spelling.comparable(text) if model.spelling.twins else text, text
        )
        shares[first] = shares.get(first, 0) + math.exp(-cost)
        shares.setdefault(text, math.exp(-cost))
    allowed = sum(shares[text] for text in spellings.values())
    whole = max(allowed, allowed + _OFF_PATTERN * (1 - allowed) if pattern else 1, 1e-300)
    return {text: share / whole for text, share in shares.items()}


def _characters(
    rows: Sequence[Row], slots: Sequence[Slot], best: Decoding, model: CharacterModel
) -> list[Character]:
    taken = list(best.taken)
    centres, tops, rights = np.hstack([row.frames() for row in rows])[:, taken, None]
    corners = (
        (centres + tops * [1, 1, -1, -1] + rights * [-1, 1, 1, -1]).view(float).reshape(-1, 4, 2)
    )
    damage = sigmoid(np.concatenate([row.found[:, DAMAGED] for row in rows])[taken]).tolist()
    texts = [character for character in best.text if character in model.alphabet]
    characters = []
    for text, slot, box, harm in zip(texts, taken, corners, damage, strict=True):
        score = sum(
            math.exp(-cost)
            for c, cost in slots[slot].choices
            if c in (text, model.spelling.twins.get(text))
        )
        characters.append(Character(text, min(score, 1.0), box, harm))
    return characters


def _outline(boxes: np.ndarray, stacked: bool) -> np.ndarray:
    if not stacked:
        return np.array([boxes[0, 0], boxes[-1, 1], boxes[-1, 2], boxes[0, 3]])
    axes = np.array(
        [(boxes[:, 1] - boxes[:, 0]).mean(axis=0), (boxes[:, 3] - boxes[:, 0]).mean(axis=0)]
    )
    local = boxes.reshape(-1, 2) @ np.linalg.pinv(axes)
    (left, top), (right, bottom) = local.min(axis=0), local.max(axis=0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes
