"""Find a template's own pixels in an image.

A crop may be too small, too smooth or too noisy for its edges to say much, yet it must be found
where it was cut out. So beside the search runs a plain scan for exact copies.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.geometry import X, Y
from shapesieve.core.vectors import bits, load, lowest_one
from shapesieve.edges.windows import Window
from shapesieve.match.fit.fits import FIT, Tables, outline_at
from shapesieve.match.fit.warp import follow
from shapesieve.match.search.poses import PoseRange
from shapesieve.match.shapes.prototype import Prototype
from shapesieve.match.verdict.false_alarms import false_alarms_of_copy
from shapesieve.match.verdict.likelihood import likelihood_of
from shapesieve.match.verify import Demands

_PROBES, _RUN = 32, 64
_ORIGINAL = np.dtype(
    [(name, "i8") for name in ("shape", "start", "width", "height", "octave")]
    + [("anchor", "f8", 2), ("x", "i8", _PROBES), ("y", "i8", _PROBES), ("grey", "u1", _PROBES)]
)
"""A template, where its pixels start, and a few telling ones that are compared first."""

_LARGEST = 1 << 17  # pixels; a larger crop has edges enough
_ROOMS = 8, 1 << 14
_EFFORT = 8  # times the image's pixels: on a repeating pattern the comparisons would have no end


class Originals(NamedTuple):
    templates: np.ndarray
    pixels: np.ndarray
    """Each template's rows of grey and then those of its mask, which is 255 where it shows."""


def originals_of(prototypes: Sequence[Prototype], poses: PoseRange) -> Originals:
    """The templates whose own pose is in the range."""
    low, high = poses.limits
    turns = math.ceil(low[0] / math.tau) * math.tau
    possible = turns <= high[0] and (low[1:] <= 0).all() and (high[1:] >= 0).all()
    rows, pixels, start = [], [], 0
    for number, prototype in enumerate(prototypes if possible else []):
        grey, visible = prototype.appearance.grey, prototype.appearance.visible
        if prototype.appearance.alpha is not None or (
            grey.size > _LARGEST and not prototype.appearance.featureless
        ):
            continue
        visible = np.ones(grey.shape, bool) if visible is None else visible
        y, x = _telling_pixels(grey, visible)
        octave = max(0, int(math.log2(prototype.radius / 36)))
        rows.append((number, start, *grey.shape[::-1], octave, prototype.anchor, x, y, grey[y, x]))
        pixels += [grey.ravel(), visible.ravel() * np.uint8(255)]
        start += 2 * grey.size
    return Originals(np.array(rows, _ORIGINAL), np.concatenate([*pixels, np.zeros(_RUN, np.uint8)]))


def _telling_pixels(grey: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, ...]:
    """By turns the darker and the lighter of neighbours that differ, from all over the template."""
    index = np.arange(grey.size).reshape(grey.shape)
    pairs = np.hstack(
        [
            [first[differ], second[differ]]
            for first, second in ((index[:, 1:], index[:, :-1]), (index[1:], index[:-1]))
            for differ in [
                (grey.flat[first] != grey.flat[second]) & visible.flat[first] & visible.flat[second]
            ]
        ]
    )
    if not pairs.size:
        pairs = np.tile(index[visible], (2, 1))
    chosen = pairs[:, (np.arange(_PROBES // 2) * 0.6180339887 % 1 * pairs.shape[1]).astype(int)]
    return np.unravel_index(chosen.T.ravel(), grey.shape)


def find_copies(
    tables: Tables, originals: Originals, window: Window, demands: Demands
) -> np.ndarray:
    """The fits of the copies whose corner is in a window."""
    for room in _ROOMS:
        fits = np.zeros(room, FIT)
        count = _list_copies(tables, originals, window, demands, fits)
        if count < room:
            break
    return fits[:count]


@kernel
def _list_copies(
    tables: Tables, originals: Originals, window: Window, demands: Demands, fits: np.ndarray
) -> int:
    """Fill the zeroed `fits` with the copies whose corner is in a window, and return how many."""
    frame, count = tables.octaves[0], 0
    effort = _EFFORT * (window.right - window.left) * (window.bottom - window.top)
    for top in range(window.top, window.bottom):
        for original in originals.templates:
            if top + original.height > frame.height:
                continue
            row = frame.origin + top * frame.stride
            end = min(window.right, frame.width - original.width + 1)
            first, second = row + _offset(tables, original, 0), row + _offset(tables, original, 1)
            for left in range(window.left, end, _RUN):
                wrong = load(tables.pixels, first + left, _RUN) ^ original.grey[0]
                lanes = ~bits(
                    wrong | load(tables.pixels, second + left, _RUN) ^ original.grey[1] != 0
                )
                if not lanes:
                    continue
                lanes &= -1 if end - left >= _RUN else (1 << (end - left)) - 1
                for probe in range(2, _PROBES):
                    at = row + _offset(tables, original, probe) + left
                    lanes &= ~bits(load(tables.pixels, at, _RUN) != original.grey[probe])
                    if not lanes:
                        break
                while lanes and effort > 0 and count < len(fits):
                    x, lanes = left + lowest_one(lanes), lanes & lanes - 1
                    rows = _equal_rows(tables, originals.pixels, original, row + x)
                    effort -= rows * original.width
                    if rows == original.height:
                        _describe(tables, original, x, top, demands.area, fits[count])
                        count += fits[count].false_alarms <= demands.false_alarms
    return count


@inline
def _offset(tables: Tables, original: Record, probe: int) -> int:
    return original.y[probe] * tables.octaves[0].stride + original.x[probe]


@helper
def _equal_rows(tables: Tables, pixels: np.ndarray, original: Record, corner: int) -> int:
    for row in range(original.height):
        for column in range(0, original.width, _RUN):
            own, rest = original.start + row * original.width + column, original.width - column
            wrong = load(pixels, own, _RUN) ^ load(
                tables.pixels, corner + row * tables.octaves[0].stride + column, _RUN
            )
            wrong &= load(pixels, own + original.width * original.height, _RUN)
            if bits(wrong != 0) & (-1 if rest >= _RUN else (1 << rest) - 1):
                return row
    return original.height


@helper
def _describe(tables: Tables, original: Record, x: int, y: int, area: float, fit: Record) -> None:
    shape = tables.shapes[original.shape]
    fit.shape, fit.sign, fit.span, fit.kept, fit.copy = original.shape, 1, shape.radius, True, True
    fit.pose[X], fit.pose[Y] = x + original.anchor[0], y + original.anchor[1]
    fit.judged = True
    follow(fit)
    fit.octave = min(original.octave, len(tables.octaves) - 1)
    fit.outline, fit.score, fit.likelihood = (
        outline_at(tables, fit, fit.octave),
        1,
        likelihood_of(shape.length, 1.0),
    )
    fit.false_alarms = false_alarms_of_copy(tables, fit, area)
