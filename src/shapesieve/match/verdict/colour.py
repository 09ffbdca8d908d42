"""Compare a match's colour and brightness with its template's."""

from collections.abc import Sequence

import numpy as np

from shapesieve.io.images import LUMA
from shapesieve.match.fit.warp import to_image
from shapesieve.match.shapes.body import BODY
from shapesieve.match.shapes.prototype import Prototype

_LONGEST_SIDE = 128
_CHANGED = 0.7  # a part of the shape differs if more than the rest of it does
_INK = 0.5  # of the contrast of the template's thinnest strokes


def screen_colours(
    prototypes: Sequence[Prototype], image: np.ndarray, allowed: float, fits: np.ndarray
) -> np.ndarray:
    """The fits whose colours are near enough, with the nearer ones favoured in the competition."""
    differences = np.array(
        [
            _difference(prototypes[fits["shape"][n]], fits[n : n + 1], image)
            for n in range(len(fits))
        ]
    )
    fits["likelihood"] -= np.abs(fits["likelihood"]) * differences
    return fits[differences <= allowed]


def _difference(prototype: Prototype, fit: np.ndarray, image: np.ndarray) -> float:
    """From 0 to 1: how much the body or the ink on it differs, in its worst channel.

    `image` is (height, width, 1 or 3). If either picture is grey, only brightness counts.
    """
    from scipy import ndimage

    template = prototype.template
    step = 1 + max(template.grey.shape) // _LONGEST_SIDE
    rows, columns = (np.arange(0, side, step) for side in template.grey.shape)
    spots = np.dstack(np.meshgrid(columns, rows)).reshape(1, -1, 2) - prototype.anchor
    x, y = to_image(fit, spots).T.reshape(2, len(rows), len(columns))
    usable = (x >= 0) & (y >= 0) & (x <= image.shape[1] - 1) & (y <= image.shape[0] - 1)
    for layer in template.alpha, template.mask:
        if layer is not None:
            usable &= ndimage.binary_erosion(layer[::step, ::step] == layer.max(), border_value=1)
    own = (template.grey[..., None] if template.colour is None else template.colour)[::step, ::step]
    seen = np.dstack(
        [
            ndimage.map_coordinates(c, [y, x], np.float32, 1, "nearest")
            for c in image.transpose(2, 0, 1)
        ]
    )
    own = own.astype(np.float32)
    if own.shape != seen.shape:
        own, seen = (c @ LUMA[:, None] if c.shape[2] == 3 else c for c in (own, seen))

    def around(function: object, values: np.ndarray, side: int = 3) -> np.ndarray:
        return function(values, (side, side, 1))  # type: ignore[operator]

    lowest, highest = ndimage.minimum_filter, ndimage.maximum_filter
    # Another size changes how dark a thin stroke gets, and another weight how much ink it has.
    # Another colour changes both.
    peaks = np.maximum(
        np.abs(around(lowest, own) - around(lowest, seen)),
        np.abs(around(highest, own) - around(highest, seen)),
    )
    strokes = np.abs(own - around(ndimage.median_filter, own, 7)).max(axis=2)
    cover = around(ndimage.uniform_filter, strokes[..., None], 5)
    dilution = np.clip(around(highest, strokes[..., None], 5) / (cover + 1), 1, 5)
    masses = np.abs(around(ndimage.uniform_filter, own - seen, 5)) * dilution
    differences = np.minimum(peaks, masses).max(axis=2)
    parts = (
        prototype.body.sample(columns, rows) & BODY != 0,
        strokes > max(_INK * strokes.max(), 16),
    )
    chosen = [differences[part & usable] for part in parts]
    return max((float(np.quantile(d, _CHANGED)) for d in chosen if d.size), default=0.0) / 255
