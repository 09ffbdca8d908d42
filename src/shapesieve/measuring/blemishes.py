"""Mark where an aligned picture leaves its golden's range, and join the marks into blemishes.

A difference counts if it is thicker than an edge may stray. A thinner one counts if either picture
has no edge within that reach, so that both a crack and the loss of a thin stroke show.
"""

import numpy as np

from shapesieve.core.compiler import inline, kernel
from shapesieve.core.memory import scratch
from shapesieve.core.vectors import (
    Lanes,
    bits,
    convert,
    fabs,
    load,
    maximum,
    minimum,
    splat,
    store,
    where,
)
from shapesieve.edges.probe import LANES
from shapesieve.match.planes.mesh import RAMP, strip_of
from shapesieve.measuring.golden import (
    GROUND,
    HIGH,
    IGNORED,
    LEAST,
    LOW,
    MATERIAL,
    MOST,
    ZONE,
    Golden,
)
from shapesieve.measuring.lighting import Lighting
from shapesieve.measuring.registration import SPACING

BLEMISH = np.dtype(
    [(name, "i8") for name in ("area", "x", "y", "left", "top", "right", "bottom")]
    + [("lighter", "i8"), ("on_material", "i8"), ("by_material", "i8")]
)
"""`x` and `y` are sums over its pixels. The last two count those on and beside the material."""

# A pixel differs, and is beyond doubt, in each of two directions.
_DARKER, _LIGHTER, _SURE_SHIFT = 1, 2, 2
_SURE = (_DARKER | _LIGHTER) << _SURE_SHIFT
_WIDE = 64


def blemishes_in(
    grey: np.ndarray,
    inside: np.ndarray,
    golden: Golden,
    lighting: Lighting,
    limits: np.ndarray,
    reach: int,
    min_area: float,
) -> np.ndarray:
    """`BLEMISH` records. `limits` is how far a pixel of each zone may differ, over the contrast."""
    thickness = reach + 1
    stride, start = grey.shape[1] + _WIDE, grey.shape[1] + _WIDE + 1
    marks = scratch((len(grey) + thickness + 3) * stride)
    marks.fill(0)
    tones = golden.dark, golden.light - golden.dark, lighting.curve
    _mark(
        grey,
        inside,
        golden.layers,
        lighting.fields,
        tones,
        limits,
        reach,
        RAMP,
        marks[start:],
        stride,
    )
    _confirm_thick(marks[start:], len(grey) * stride, stride, thickness)
    found = np.empty(int(grey.size // max(1, min_area)) + 1, BLEMISH)
    queue = np.empty(grey.size, np.int32)  # little of either is ever touched
    return found[: _join(marks, stride, golden.layers[ZONE], float(min_area), queue, found)]


@inline
def _floats(greys: Lanes) -> Lanes:
    return convert(convert(greys, np.int32), np.float32)


@inline
def _layer(picture: np.ndarray, y: int, x: int) -> Lanes:
    return _floats(load(picture[y], x, LANES))


@inline
def _straightened(tone: Lanes, curve: float) -> Lanes:
    """Undo `Lighting`'s curve, to the first order."""
    within = minimum(maximum(tone, 0), 1)
    return tone - within * (1 - within) * curve


@inline
def _span(grey: np.ndarray, y: int, x: int, reach: int, step: int) -> Lanes:
    """The range of grey within `reach` of each of 16 pixels, among those `step` apart."""
    (height, width), darkest = grey.shape, load(grey[y], x, LANES)
    lightest = darkest
    row = y - reach
    while row <= y + reach:
        line, column = grey[min(max(row, 0), height - 1)], x - reach
        while column <= x + reach:
            own = load(line, min(max(column, 0), width - LANES), LANES)
            darkest, lightest = minimum(darkest, own), maximum(lightest, own)
            column += step
        row += step
    return _floats(lightest - darkest)


@kernel
def _mark(
    grey: np.ndarray,
    inside: np.ndarray,
    layers: np.ndarray,
    fields: np.ndarray,
    tones: tuple[float, float, float],
    limits: np.ndarray,
    reach: int,
    steps: np.ndarray,
    marks: np.ndarray,
    stride: int,
) -> None:
    """Set the bits of `marks`, a flat picture, from a `Golden`'s layers and a `Lighting`'s fields.

    `tones` is the golden's dark, its contrast and the lighting's curve. `steps` holds 0 to 15.
    """
    (dark, contrast, curve), ramp, none = tones, load(steps, 0, LANES), splat(0, np.uint8, LANES)
    on_ground, on_material = limits[GROUND] * contrast, limits[MATERIAL] * contrast
    for row in range(len(fields) - 1):
        for x in range(0, grey.shape[1], LANES):
            bias, bias_step = strip_of(fields, row, x, 0, SPACING, ramp)
            gain, gain_step = strip_of(fields, row, x, 1, SPACING, ramp)
            for y in range(row * SPACING, (row + 1) * SPACING):
                level = _straightened((_layer(grey, y, x) - bias) / gain, curve) * contrast + dark
                bias, gain, zone = (
                    bias + bias_step,
                    gain + gain_step,
                    load(layers[ZONE, y], x, LANES),
                )
                limit = where(zone > GROUND, on_material, on_ground)
                counts = (zone != IGNORED) & (load(inside[y], x, LANES) != 0)
                darker = counts & (level + limit < _layer(layers[LEAST], y, x))
                lighter = counts & (level - limit > _layer(layers[MOST], y, x))
                if bits(darker | lighter):
                    mark = where(darker, none + _DARKER, none) | where(
                        lighter, none + _LIGHTER, none
                    )
                    sure = level + limit < _layer(layers[LOW], y, x)
                    sure |= level - limit > _layer(layers[HIGH], y, x)
                    # Where the image is flat, what the template has is gone. A few pixels
                    # usually show that it is not.
                    flat = limit * fabs(gain) * (1 / contrast)
                    if bits((darker | lighter) & (_span(grey, y, x, reach, 2 * reach) < flat)):
                        sure |= _span(grey, y, x, reach, 1) < flat
                    store(marks, y * stride + x, where(sure, mark | mark << _SURE_SHIFT, mark))


@inline
def _in_disc(row: int, column: int, thickness: int) -> bool:
    return (2 * row + 1 - thickness) ** 2 + (2 * column + 1 - thickness) ** 2 <= thickness**2


@kernel
def _confirm_thick(marks: np.ndarray, size: int, stride: int, thickness: int) -> None:
    """In the flat picture `marks`, make sure of the differences that a disc fits into."""
    middle = thickness // 2
    for at in range(0, size, _WIDE):
        fits = load(marks, at + middle * stride + middle, _WIDE) & (_DARKER | _LIGHTER)
        for row in range(thickness):
            if not bits(fits != 0):
                break
            for column in range(thickness):
                if _in_disc(row, column, thickness):
                    fits &= load(marks, at + row * stride + column, _WIDE)
        for row in range(thickness if bits(fits != 0) else 0):
            for column in range(thickness):
                if _in_disc(row, column, thickness):
                    own = at + row * stride + column
                    store(marks, own, load(marks, own, _WIDE) | fits << _SURE_SHIFT)


@kernel
def _join(
    marks: np.ndarray,
    stride: int,
    zones: np.ndarray,
    min_area: float,
    queue: np.ndarray,
    found: np.ndarray,
) -> int:
    """Flood each patch of sure `marks` of one direction, whose picture starts at (1, 1).

    `queue` is room for its pixels. Returns how many `BLEMISH` records `found` got.
    """
    count, (height, width) = 0, zones.shape
    for block in range(stride, (height + 1) * stride, _WIDE):
        if not bits(load(marks, block, _WIDE) & _SURE != 0):
            continue
        for first in range(block, block + _WIDE):
            direction = marks[first] & _SURE
            if not direction:
                continue
            own = found[count]
            own.x = own.y = own.right = own.bottom = own.on_material = own.by_material = 0
            own.left, own.top, own.lighter = width, height, direction >> _SURE_SHIFT == _LIGHTER
            queue[0], marks[first], done, area = first, 0, 0, 1
            while done < area:
                at, done = queue[done], done + 1
                y, x = at // stride - 1, at % stride - 1
                own.x, own.y = own.x + x, own.y + y
                own.left, own.right = min(own.left, x), max(own.right, x)
                own.top, own.bottom = min(own.top, y), max(own.bottom, y)
                own.on_material += zones[y, x] == MATERIAL
                for dy in range(-1, 2):
                    for dx in range(-1, 2):
                        beside = at + dy * stride + dx
                        if marks[beside] & direction:
                            queue[area], marks[beside], area = beside, 0, area + 1
                        else:
                            row, column = (
                                min(max(y + 2 * dy, 0), height - 1),
                                min(max(x + 2 * dx, 0), width - 1),
                            )
                            own.by_material += zones[row, column] == MATERIAL
            own.area = area
            count += area >= min_area
    return count
