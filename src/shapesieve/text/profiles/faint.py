"""Drop detections with too little ink. Edges are relative to their surroundings, and hide that."""

import statistics

import numpy as np

from shapesieve.text.recognise.strips import CLASSES, PRESENT, SHIFT

_UPPER_HALF = np.s_[8:16]  # rows of a straightened strip
_WHOLE = np.s_[6:28]
_FAINT = 0.36  # of the contrast of the line's other characters
_UNLIT = 0.14  # of the brightness of the ground
_ABSENT = -10.0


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
            found[number, PRESENT] = _ABSENT
        elif text.isdigit() and found[number, PRESENT] > 0:
            break


def check_stems(found: np.ndarray, widths: np.ndarray, grey: np.ndarray, alphabet: str) -> bool:
    """A plate's full stop is no 1."""
    if stems := [number for number, text in enumerate(_texts(found, alphabet)) if text in "1I"]:
        contrasts, clear = _contrasts(found, widths, grey[_UPPER_HALF])
        usual = statistics.median(contrasts[number] for number in clear)
        found[[number for number in stems if contrasts[number] < _FAINT * usual], PRESENT] = _ABSENT
    return False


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
