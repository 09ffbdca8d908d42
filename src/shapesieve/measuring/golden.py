"""The greys that a good part may show at each pixel of its master."""

from typing import NamedTuple

import numpy as np

from shapesieve.match.planes.mesh import nodes_over
from shapesieve.match.shapes.masks import frame_of
from shapesieve.measuring.masters import Master
from shapesieve.measuring.registration import SPACING

LEAST, MOST, LOW, HIGH, ZONE = range(5)
"""The layers: a pixel's own range, that within reach of a straying edge, and what it is."""

IGNORED, GROUND, MATERIAL = range(3)

RIM = 2
"""Pixels this near to the frame or the mask are not judged, since an edge may lie just beyond."""

_TONE_STEP = 0.25  # of the contrast: what is nearer than this to the backdrop is ground
_BLUR_SHARE = 0.15  # of the step of an edge nearby, which focus alone may add or take
_FLAT, _BOLDEST = 0.15, 0.9
_SAMPLES_PER_TONE, _FEWEST_FLAT = 128, 16
_PATTERNED = 40  # grey levels within a cut-out


class Golden(NamedTuple):
    layers: np.ndarray
    """Bytes that cover the whole mesh."""
    dark: float
    light: float
    """The greys on the two sides of a typical edge."""
    ground: float
    samples: np.ndarray
    """Rows of (x, y) where the lighting can be judged."""
    tones: np.ndarray
    """Their greys, from 0 for `dark` to 1 for `light`."""


def golden_of(
    master: Master, reach: int, span: tuple[np.ndarray, np.ndarray] | None = None
) -> Golden:
    """`span` is each pixel's range over good examples. Edges may stray by `reach` pixels."""
    from scipy import ndimage

    grey, known = master.grey.astype(np.float32), _known(master)
    least, most = (grey, grey) if span is None else span
    darkest, lightest = ndimage.minimum_filter(grey, 5), ndimage.maximum_filter(grey, 5)
    steps = (lightest - darkest) * known
    on_edges = steps >= 0.5 * np.quantile(steps, 0.999)
    dark, light = float(np.median(darkest[on_edges])), float(np.median(lightest[on_edges]))
    light = max(light, dark + 1)
    inner = np.s_[RIM:-RIM, RIM:-RIM] if min(grey.shape) > 2 * RIM else np.s_[:, :]
    rim = frame_of(grey[inner])[frame_of(known[inner])]
    ground = float(np.median(rim if rim.size else grey[known] if known.any() else grey))
    zone = known * np.where(np.abs(grey - ground) < _TONE_STEP * (light - dark), GROUND, MATERIAL)

    disc = np.hypot(*np.indices((2 * reach + 1,) * 2) - reach) < reach + 0.5
    low, high = (
        ndimage.minimum_filter(least, footprint=disc),
        ndimage.maximum_filter(most, footprint=disc),
    )
    slack = _BLUR_SHARE * steps
    pictures = np.array([least - slack, most + slack, low - slack, high + slack, zone])
    width, height = nodes_over(grey.shape, SPACING)[-1, -1].astype(int)
    layers = np.zeros((len(pictures), height, width), np.uint8)
    layers[:, : grey.shape[0], : grey.shape[1]] = np.rint(pictures).clip(0, 255)

    tones, flat = (grey - dark) / (light - dark), steps < _FLAT * (light - dark)
    bands, chosen = np.digitize(tones, [_TONE_STEP, 1 - _TONE_STEP]), []
    for band in range(3):
        own = known & (bands == band)
        places = np.flatnonzero(own & flat)
        if len(places) < _FEWEST_FLAT and band != 1 and own.any():
            # Thin strokes have no flat pixels. Their boldest parts suffer least from blur.
            boldness = ndimage.gaussian_filter(grey, 1.5)[own] * (band - 1)
            places = np.flatnonzero(own)[boldness >= np.quantile(boldness, _BOLDEST)]
        chosen.append(np.random.default_rng(0).permutation(places)[:_SAMPLES_PER_TONE])
    rows, columns = np.divmod(np.concatenate(chosen), grey.shape[1])
    return Golden(
        layers,
        dark,
        light,
        ground,
        np.column_stack([columns, rows]),
        tones[rows, columns].astype(float),
    )


def _known(master: Master) -> np.ndarray:
    """Around a patterned cut-out, nothing says how the backdrop's grey relates to the pattern's."""
    from scipy import ndimage

    look = master.appearance
    known = np.ones(master.grey.shape, bool) if look.visible is None else look.visible
    if look.alpha is not None:
        solid = look.alpha == look.alpha.max()
        if np.ptp(np.quantile(look.grey[solid], [0.02, 0.98])) > _PATTERNED:
            known = known & solid
    return ndimage.binary_erosion(known, iterations=RIM)
