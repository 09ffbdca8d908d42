"""Compare a patch's grey levels with the template's: the ink that is lost or gained."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.vectors import (
    Lanes,
    bits,
    convert,
    count_ones,
    fabs,
    load,
    lowest_one,
    maximum,
    minimum,
    splat,
    total,
    where,
)
from shapesieve.edges.probe import LANES
from shapesieve.match.shapes.body import BODY, HULL, KNOWN, NEAR
from shapesieve.match.shapes.charts import TONES
from shapesieve.match.verdict.parameters import AGREEING, FLAT, LIKE_A_TONE, NOISE_FREE, WRONG_INK
from shapesieve.match.verdict.patches import EDGE_BAND, EXCUSED, GAIN_COUNTS, LOSS_COUNTS, Patch


class PatchSurvey(NamedTuple):
    """What kind of picture a patch is."""

    low: float
    contrast: float
    """The greys that stand for the template's tones."""
    ground: float
    """The median grey around the shape."""
    agreeing: float
    """The share of the cells around the edges that have the template's tone."""
    flat: float
    two_tone: float
    """The shares of the other cells that are free of noise and shading, and either ink or paper."""


@inline
def _floats(plane: np.ndarray, at: int) -> Lanes:
    return convert(load(plane, at, LANES), np.float32)


@inline
def _within(zones: Lanes, zone: int) -> Lanes:
    return zones & zone != 0


@helper
def survey(patch: Patch, line_art: bool, noise: float) -> PatchSurvey:
    ground = _quantiles(patch, NEAR | HULL, NEAR, (0.5, 0.5), 7 * LANES)[0]
    if noise > NOISE_FREE and not line_art:  # it is a photographed part, whatever its tones
        return PatchSurvey(0.0, 1.0, ground, 0.0, 0.0, 0.0)
    window = patch.window[0]
    end = window.origin + window.height * window.stride
    low, high = _quantiles(patch, EDGE_BAND, EDGE_BAND, TONES, LANES)
    contrast = max(high - low, 1.0)
    band = agreeing = plain = flat = two_tone = splat(0, np.float32, LANES)
    for at in range(window.origin, end, LANES):
        zones = load(patch.zones, at, LANES)
        if not bits(_within(zones, NEAR)):
            continue
        tone = (_floats(patch.grey, at) - low) * (1 / contrast)
        error = fabs(minimum(maximum(tone, 0), 1) - _floats(patch.tones, at) * (1 / 255))
        edge = where(_within(zones, EDGE_BAND), 1, 0)
        band, agreeing = band + edge, agreeing + where(error < AGREEING, edge, 0)
        change = fabs(_floats(patch.grey, at + 1) - _floats(patch.grey, at - 1))
        change += fabs(
            _floats(patch.grey, at + window.stride) - _floats(patch.grey, at - window.stride)
        )
        # A part is judged by its own surface, unless it has hardly any.
        weight = where(
            _within(zones, NEAR if line_art else BODY), 1, where(_within(zones, NEAR), 0.15, 0)
        )
        weight = where(change < LIKE_A_TONE * contrast, weight * (1 - edge), 0)
        plain, flat = plain + weight, flat + where(change < FLAT * contrast, weight, 0)
        nearest = minimum(error, minimum(fabs(tone), fabs(1 - tone)))
        two_tone += where(nearest < LIKE_A_TONE, weight, 0)
    count = total(plain) + 1e-6
    return PatchSurvey(
        low,
        contrast,
        ground,
        total(agreeing) / (total(band) + 1e-6),
        (total(flat) + 1e-6) / count,
        (total(two_tone) + 1e-6) / count,
    )


@helper
def _quantiles(
    patch: Patch, zone: int, wanted: int, shares: tuple[float, float], step: int
) -> tuple[float, float]:
    """Of the greys of the cells whose bits of `zone` are `wanted`, in runs `step` apart."""
    window, counts, cells = patch.window[0], patch.cells, 0
    for level in range(256):
        counts[level] = 0
    for at in range(window.origin, window.origin + window.height * window.stride, step):
        lanes = bits((load(patch.zones, at, LANES) & zone ^ wanted) < 1)
        cells += count_ones(lanes)
        while lanes:
            counts[patch.grey[np.uint64(at + lowest_one(lanes))]] += 1
            lanes &= lanes - 1
    low = high = below = 0
    for level in range(256):
        below += counts[level]
        low, high = low + (below < shares[0] * cells), high + (below < shares[1] * cells)
    return float(low), float(high)


@helper
def wrong_ink(
    patch: Patch, chart: Record, seen: PatchSurvey, reach: float, also: int, pale: float
) -> float:
    """The marked cells whose tone the other picture has nowhere within `reach`.

    Cells that are in all the zones of `also` count without a mark. `reach` is 2 cells at most.
    A tone may be off by `pale` more than usual.
    """
    window, wrong = patch.window[0], splat(0, np.float32, LANES)
    scale, lighter = 1 / seen.contrast, chart.ground > 127
    for at in range(window.origin, window.origin + window.height * window.stride, LANES):
        zones, marks = load(patch.zones, at, LANES), load(patch.marks, at, LANES)
        shown = _within(zones, KNOWN) & _within(zones, HULL)
        if also:
            counted = (zones & also ^ also) < 1
            marks |= where(counted, splat(LOSS_COUNTS | GAIN_COUNTS, np.uint8, LANES), 0)
        if not bits(marks != 0):
            continue
        grey, tone = (
            (_floats(patch.grey, at) - seen.low) * scale,
            _floats(patch.tones, at) * (1 / 255),
        )
        if not bits((fabs(grey - tone) > WRONG_INK[0]) & (marks != 0)):
            continue
        least, most = _envelope(patch.grey, at, window.stride, reach)
        darkest, lightest = _envelope(patch.tones, at, window.stride, reach)
        grey = minimum(maximum(grey, 0), 1)
        least = minimum((least - seen.low) * scale, 1)
        most = maximum((most - seen.low) * scale, 0)
        above = _ramp(maximum(grey - lightest * (1 / 255), least - tone) - pale)
        below = _ramp(maximum(darkest * (1 / 255) - grey, tone - most) - pale)
        lost, gained = (above, below) if lighter else (below, above)
        wrong += where(shown & _within(marks, LOSS_COUNTS), lost, 0)
        counted = (marks & (GAIN_COUNTS | EXCUSED) ^ GAIN_COUNTS) < 1
        wrong += where(counted & ((zones & (KNOWN | HULL) ^ HULL) != 0), gained, 0)
    return total(wrong)


@inline
def _ramp(excess: Lanes) -> Lanes:
    return minimum(maximum((excess - WRONG_INK[0]) * (1 / (WRONG_INK[1] - WRONG_INK[0])), 0), 1)


@helper
def _envelope(plane: np.ndarray, at: int, stride: int, reach: float) -> tuple[Lanes, Lanes]:
    """The least and the most within squares of `reach` cells each way, which need not be whole."""
    inner = min(int(reach), 1)
    least = most = inner_least = inner_most = load(plane, at, LANES)
    for row in range(-inner - 1, inner + 2):
        for column in range(-inner - 1, inner + 2):
            values = load(plane, at + row * stride + column, LANES)
            least, most = minimum(least, values), maximum(most, values)
            if max(abs(row), abs(column)) <= inner:
                inner_least, inner_most = minimum(inner_least, values), maximum(inner_most, values)
    share = reach - inner
    return (
        convert(least, np.float32) * share + convert(inner_least, np.float32) * (1 - share),
        convert(most, np.float32) * share + convert(inner_most, np.float32) * (1 - share),
    )
