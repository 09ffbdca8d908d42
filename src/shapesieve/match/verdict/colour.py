"""Compare a match's colour and brightness with its template's."""

from collections.abc import Sequence

import numpy as np

from shapesieve.io.images import LUMA
from shapesieve.match.shapes.prototype import Prototype


def screen_colours(
    prototypes: Sequence[Prototype], image: np.ndarray, allowed: float, fits: np.ndarray
) -> np.ndarray:
    """The fits whose colours are near enough, with the nearer ones favoured in the competition."""
    differences = np.array(
        [
            _difference(prototypes[fit["shape"]], fit["linear"], fit["pose"][:2], image)
            for fit in fits
        ]
    )
    fits["evidence"] -= np.abs(fits["evidence"]) * differences
    return fits[differences <= allowed]


def _difference(
    prototype: Prototype, linear: np.ndarray, anchor: np.ndarray, image: np.ndarray
) -> float:
    """From 0 to 1: how much the more changed part of the body differs, in its worst channel.

    `image` is (height, width, 1 or 3). If either picture is grey, only brightness counts.
    """
    offsets, expected = prototype.swatches
    columns, rows = np.rint(offsets @ linear.reshape(2, 2).T + anchor).astype(int).T
    inside = (columns >= 0) & (columns < image.shape[1]) & (rows >= 0) & (rows < image.shape[0])
    if not inside.any():
        return 0.0
    pair = [
        expected[inside].astype(np.float32),
        image[rows[inside], columns[inside]].astype(np.float32),
    ]
    if pair[0].shape != pair[1].shape:
        pair = [colours @ LUMA[:, None] if colours.shape[1] == 3 else colours for colours in pair]
    return float(np.quantile(np.abs(pair[0] - pair[1]).max(axis=1), 0.7)) / 255
