"""Weigh each detection's classes by its neighbours: digits keep with digits, and so on.

The kinds of character along a line are a Markov chain, whose steps are counted in rendered texts.
It runs on across a mark, so that the parts of a date are neighbours.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from shapesieve.text.decode.sequences import CharacterSlot

KINDS = 5
_DIGIT, _CAPITAL, _SMALL, _MARK, _OTHER = range(KINDS)  # the last stands for a space, too


def kind_of(character: str) -> int:
    if character.isdigit():
        return _DIGIT
    if character.isalpha():
        return _CAPITAL if character.isupper() else _SMALL if character.islower() else _OTHER
    return _OTHER if character == " " else _MARK


def learn_steps(texts: Iterable[str]) -> np.ndarray:
    """The log of how much likelier each kind is after each other kind than it is anywhere."""
    counts = np.zeros((KINDS, KINDS))
    for text in texts:
        kinds = [kind for kind in map(kind_of, text) if kind != _MARK]
        np.add.at(counts, (kinds[:-1], kinds[1:]), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    steps = np.log((counts + 5) / (expected + 5))
    steps[_OTHER] = steps[:, _OTHER] = 0
    return steps


def in_context(slots: Sequence[CharacterSlot], steps: np.ndarray) -> list[CharacterSlot]:
    """Each slot's chance of a character is shared out again among its classes."""
    kinds = [[kind_of(c) for c, _ in slot.choices if c] for slot in slots]
    if all(len(set(own)) == 1 for own in kinds):
        return list(slots)
    ratios, seen, absent = np.exp(steps), np.zeros((len(slots), KINDS)), np.zeros(len(slots))
    for number, slot in enumerate(slots):
        for character, cost in slot.choices:
            if character:
                seen[number, kind_of(character)] += math.exp(-cost)
            else:
                absent[number] = math.exp(-cost)
    moves = [np.ones_like(ratios) if slot.spaced > 0 else ratios for slot in slots]
    passed, solid = absent + seen[:, _MARK], np.arange(KINDS) != _MARK
    chain = np.multiply(moves, (seen * solid)[:, None]) + np.eye(KINDS) * passed[:, None, None]
    before, after = [np.eye(KINDS)[_OTHER]], [np.ones(KINDS)]
    for forwards, backwards in zip(chain[:-1], chain[:0:-1], strict=True):
        before.append((own := before[-1] @ forwards) / own.sum())
        after.append((own := backwards @ after[-1]) / own.sum())
    favour = np.einsum("ij,ijk->ik", before, moves) * after[::-1]
    favour[:, _MARK] = np.einsum("ij,ij->i", before, after[::-1])
    favour *= (seen.sum(axis=1) / (seen * favour).sum(axis=1))[:, None]
    return [
        slot._replace(
            choices=[(c, cost - gains[kind_of(c)] if c else cost) for c, cost in slot.choices]
        )
        for slot, gains in zip(slots, np.log(favour).tolist(), strict=True)
    ]
