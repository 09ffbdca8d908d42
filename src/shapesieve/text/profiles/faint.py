"""Doubt the unlit digits of a display. Edges are relative to their surroundings, and hide that."""

import numpy as np

from shapesieve.text.recognise.strips import CLASSES, PRESENT, SHIFT

_WHOLE = np.s_[6:28]  # rows of a straightened strip
_FAINT = 0.36  # of the contrast of the line's other characters
_UNLIT_SHARE = 0.27
_UNLIT = 0.14  # of the brightness of the ground


def trust_ink(found: np.ndarray, widths: np.ndarray, grey: np.ndarray, alphabet: str) -> bool:
    return False


def check_segments(found: np.ndarray, widths: np.ndarray, grey: np.ndarray, alphabet: str) -> bool:
    _drop_unlit_digits(found, _texts(found, alphabet), widths, grey)
    return _is_switched_off(found, grey, alphabet)


def _is_switched_off(found: np.ndarray, grey: np.ndarray, alphabet: str) -> bool:
    """Where every segment shows, only their contrast tells whether all are lit or none."""
    clear = found[found[:, PRESENT] > 0]
    if set(_texts(clear, alphabet)) - set(".:") != {"8"}:
        return False
    columns = clear[:, SHIFT, None].astype(int) + np.arange(-5, 8)
    digits = grey[_WHOLE].take(columns, axis=1, mode="clip")
    ink, ground = np.quantile(digits, [0.08, 0.85], axis=(0, 2))
    return bool(np.median((ground - ink) / (ground + 1)) < _UNLIT)


def _texts(found: np.ndarray, alphabet: str) -> list[str]:
    return [alphabet[number] for number in found[:, CLASSES:].argmax(axis=1).tolist()]


def _drop_unlit_digits(
    found: np.ndarray, texts: list[str], widths: np.ndarray, grey: np.ndarray
) -> None:
    """An unlit digit is no 8. Only the leading ones go unlit; later ones may lie under glare."""
    if "8" not in texts and "0" not in texts:
        return
    contrasts, clear = _contrasts(found, widths, grey[_WHOLE])
    strongest = max(contrasts[number] for number in clear)
    for number, text in enumerate(texts):
        if text in "80" and contrasts[number] < _FAINT * strongest:
            found[number, PRESENT] = min(
                found[number, PRESENT], _odds_of_ink(contrasts[number] / strongest)
            )
        elif text.isdigit() and found[number, PRESENT] > 0:
            break


def _odds_of_ink(share: float) -> float:
    """Even at `_UNLIT_SHARE` of the line's contrast, so that a near thing lowers the confidence."""
    return (share - _UNLIT_SHARE) * 30


def _contrasts(
    found: np.ndarray, widths: np.ndarray, grey: np.ndarray
) -> tuple[list[float], list[int]]:
    """Each detection's range of grey, and the numbers of the clear ones."""
    darkest, lightest, contrasts = grey.min(axis=0).tolist(), grey.max(axis=0).tolist(), []
    for column, width in zip(found[:, SHIFT].tolist(), widths.tolist(), strict=True):
        first = min(max(0, round(column - width / 2)), len(darkest) - 1)
        own = slice(first, first + round(width) + 3)
        contrasts.append(max(lightest[own]) - min(darkest[own]))
    odds = found[:, PRESENT].tolist()
    least = min(0, max(odds))
    return contrasts, [number for number, own in enumerate(odds) if own >= least]
