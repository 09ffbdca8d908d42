"""The marks of a grid: dots, or the corners inside a chessboard.

Either is symmetric about its centre on the plane, though not in the image. So it is centred there,
and perspective does not bias it as it does an ellipse's centre.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from shapesieve.core.projection import Projection

Kind = Literal["dots", "chessboard"]

_REACH = 0.5  # of the pitch
_SAMPLES = 12  # from the centre to the rim
_ROUNDS = 6
_LEAST_BLUR = 0.7
_SMOOTHING = 0.35  # of the step between samples


class Centred(NamedTuple):
    places: np.ndarray
    """In pitches on the plane."""
    patches: np.ndarray
    """Grey levels at `OFFSETS` around each place, with mean 0 and length 1."""


_STEPS = np.linspace(-_REACH, _REACH, 2 * _SAMPLES + 1)
_SQUARE = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1)
_DISC = np.hypot(*_SQUARE.T) <= _REACH
OFFSETS = _SQUARE[_DISC]


def centre_marks(smooth: np.ndarray, projection: Projection, places: np.ndarray) -> Centred:
    """Move each place until opposite samples around it agree, but for a slope in the light.

    `smooth` is the image, blurred to suit `blur_for`. A mark that leaves it gets a patch of zeros.
    """
    from scipy import ndimage

    places, step = places.astype(float), _STEPS[1] - _STEPS[0]
    for _ in range(_ROUNDS):
        pixels = np.nan_to_num(projection.to_image(places[:, None, None] + _SQUARE), nan=-1)
        greys = ndimage.map_coordinates(
            smooth, (pixels[..., 1], pixels[..., 0]), order=1, cval=np.nan
        )
        down, right = (slope[:, _DISC] for slope in np.gradient(greys, step, axis=(1, 2)))
        greys = greys[:, _DISC]
        lit = (greys + greys[:, ::-1])[..., None] * OFFSETS
        terms = np.dstack([right - right[:, ::-1], down - down[:, ::-1], lit])
        rows = np.nan_to_num(np.dstack([terms, greys[:, ::-1] - greys]))
        rows[np.isnan(terms).any(axis=2)] = 0
        system = rows.transpose(0, 2, 1) @ rows
        moves = np.linalg.solve(system[:, :4, :4] + 1e-3 * np.eye(4), system[:, :4, 4:])
        places += moves[:, :2, 0].clip(-2 * step, 2 * step)
    return Centred(places, _standardised(greys))


def blur_for(pitch: float) -> float:
    """The blur in pixels that keeps the samples of a mark from aliasing, in steps of two."""
    return _LEAST_BLUR * 2 ** round(
        math.log2(max(1, _SMOOTHING * pitch * _REACH / _SAMPLES / _LEAST_BLUR))
    )


def _standardised(patches: np.ndarray) -> np.ndarray:
    """A mark may lose a sliver of its surroundings to the image's frame."""
    known = np.isfinite(patches)
    counts = known.sum(axis=-1, keepdims=True)
    centred = patches - np.nansum(patches, axis=-1, keepdims=True) / np.maximum(counts, 1)
    centred = np.where(known & (counts > 0.85 * len(OFFSETS)), centred, 0)
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-9)


def ideal_patches(kind: Kind) -> np.ndarray:
    """A row for each look that a mark may have, but for its polarity."""
    soft = 1.5 * _REACH / _SAMPLES
    if kind == "chessboard":
        return _standardised(np.tanh(OFFSETS / soft).prod(axis=1)[None])
    radii = np.linspace(0.06, 0.44, 39)[:, None]
    return _standardised(np.tanh((np.hypot(*OFFSETS.T) - radii) / soft))


def ovality(patch: np.ndarray) -> float:
    """By about what share a dot is longer one way than the other."""
    turns = OFFSETS @ [1, 1j]
    ink = (patch - np.median(patch[np.abs(turns) > 0.95 * _REACH])) ** 2
    return float(abs(ink @ turns**2) / (ink @ np.abs(turns) ** 2))
