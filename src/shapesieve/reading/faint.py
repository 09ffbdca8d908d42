"""Drop detections with too little ink. Edges are relative to their surroundings, and hide that."""

import numpy as np

from shapesieve.reading.script import Script
from shapesieve.reading.strips import CLASSES, PRESENT, SHIFT

_UPPER_HALF = np.s_[8:16]  # rows of a straightened strip
_WHOLE = np.s_[6:28]
_FAINT = 0.36  # of the contrast of the line's other characters
_ABSENT = -10.0


def drop_faint(found: np.ndarray, widths: np.ndarray, grey: np.ndarray, script: Script) -> None:
    """An unlit digit of a display is no 8, and a plate's full stop is no 1."""
    if script.kind not in ("digits7", "plate"):
        return
    rows, suspects = (_WHOLE, "80") if script.kind == "digits7" else (_UPPER_HALF, "1I")
    texts = [script.alphabet[number] for number in found[:, CLASSES:].argmax(axis=1)]
    if not set(texts) & set(suspects):
        return
    darkest, lightest = grey[rows].min(axis=0), grey[rows].max(axis=0)
    contrasts = []
    for column, width in zip(found[:, SHIFT].tolist(), widths.tolist(), strict=True):
        first = min(max(0, round(column - width / 2)), len(darkest) - 1)
        own = np.s_[first : first + round(width) + 3]
        contrasts.append(lightest[own].max() - darkest[own].min())
    clear = np.array(contrasts)[found[:, PRESENT] >= min(0, found[:, PRESENT].max())]
    usual = clear.max() if script.kind == "digits7" else np.median(clear)
    for number, text in enumerate(texts):
        if text in suspects and contrasts[number] < _FAINT * usual:
            found[number, PRESENT] = _ABSENT
        elif script.kind == "digits7" and text.isdigit() and found[number, PRESENT] > 0:
            break  # only the leading digits go unlit; later ones may lie under glare
