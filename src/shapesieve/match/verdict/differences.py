"""Does the image under a fit show this shape, perhaps partly hidden, or another shape?

A part of the shape is hidden if something that runs on past the shape lies there. All else that is
missing or extra is a difference. Which differences count follows the picture: in a drawing or a
screenshot every stroke does, while a photographed part may have glare, scratches and print.
"""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import ANGLE, X, Y, apply
from shapesieve.edges.operators import PIXELS_PER_LENGTH
from shapesieve.match.fit.fits import Tables, outline_at
from shapesieve.match.fit.warp import GROWTH, distortion, linear_of
from shapesieve.match.shapes.body import ENCLOSED, HULL, KNOWN, NEAR, SHELTERED
from shapesieve.match.verdict import parameters as p
from shapesieve.match.verdict.absences import Absences, absences
from shapesieve.match.verdict.holes import holes
from shapesieve.match.verdict.likelihood import BLURRED, cost_of_clutter
from shapesieve.match.verdict.patches import (
    EDGE_BAND,
    EXCUSED,
    GAIN_COUNTS,
    LOSS_COUNTS,
    Patch,
    cell_of,
    cut_patch,
    excuse_neighbours,
    mark,
    take_strays,
)
from shapesieve.match.verdict.tones import PatchSurvey, survey, wrong_ink

_NARROWEST_CHART = 50  # cells, with the margins; on fewer a hole could vanish


@helper
def judge(tables: Tables, patch: Patch, fits: np.ndarray, others: np.ndarray, fit: Record) -> bool:
    """Set a fit's `differences` and `clutter`, and make its likelihood pay for them.

    The edges of the `others` among `fits` are no differences. Returns whether the image has the
    template's own pixels there.
    """
    shape, found = tables.shapes[fit.shape], fit.differences
    octave, seen, copy = _look(tables, patch, fit)
    chart = tables.outlines[outline_at(tables, fit, octave)]
    quiet = seen.flat > p.QUIET and tables.noise < p.NOISE_FREE
    drawn = seen.two_tone > p.TWO_TONE if shape.line_art else quiet
    missing = absences(tables, patch, fit, chart, octave, seen.ground, drawn)
    excuse_neighbours(tables, patch, fits, others, fit, chart)
    # What covers the rim may cover anything; but ink on a drawing hides no stroke.
    in_view = (
        1.0 if shape.line_art else max(0.0, 1 - missing.covered / max(p.COVERED, missing.gaps))
    )
    # Many shapes look like a simple one that is bent, or partly hidden; few like an intricate one.
    simplicity = min(1.0, p.SIMPLE / chart.trials)
    for kind in range(len(found)):
        found[kind] = 0
    found[p.FLEX] = (
        distortion(fit) * (p.REDRAWN * max(simplicity, p.INTRICATE) if drawn else 1.0)
    ) ** 2
    growth = abs(fit.flex[GROWTH]) + (not shape.line_art) * abs(fit.swelling) / fit.radius
    found[p.FLEX] += (p.GROWING * max(0.0, growth - p.SAME_SIZE)) ** 2
    found[p.SLIDE] = max(0.0, p.PINNED - missing.pinning)
    if not shape.line_art:
        found[p.INSIDE] = missing.inside * in_view
        found[p.OUTLINE] = missing.displaced * simplicity**2
    if drawn:
        _compare_ink(patch, shape, chart, fit, seen, missing, in_view, quiet, copy)
    elif not shape.line_art:
        found[p.HOLES] = (
            holes(patch, missing.rim.step) * chart.cell / (PIXELS_PER_LENGTH * shape.length)
        )
    paid, fit.clutter, fit.judged = cost_of_clutter(fit), 0, True
    for kind in range(len(found)):
        fit.clutter += tables.weights[kind] * found[kind]
    fit.likelihood -= (cost_of_clutter(fit) - paid) * shape.length * fit.zoom
    return copy and seen.agreeing > p.COPY[2]


@inline
def _look(tables: Tables, patch: Patch, fit: Record) -> tuple[int, PatchSurvey, bool]:
    """Cut the patch. Returns its octave, its survey, and whether it may be a copy of the pixels."""
    copy = (
        tables.noise < p.NOISE_FREE
        and fit.exact > p.COPY[0] * fit.score
        and _on_the_pixels(fit, tables.outlines[outline_at(tables, fit, 0)])
    )
    usual, octave = _detail_octave(tables, fit, False), _detail_octave(tables, fit, copy)
    while True:
        chart = tables.outlines[outline_at(tables, fit, octave)]
        cut_patch(tables, patch, fit, chart, octave, p.STRAY_GRADIENT * fit.gradient)
        seen = survey(patch, tables.shapes[fit.shape].line_art, tables.noise)
        copy &= seen.agreeing > p.COPY[0]
        if copy or octave == usual:
            return octave, seen, copy
        octave = usual


@inline
def _on_the_pixels(fit: Record, chart: Record) -> bool:
    """Whether the template's pixels fall on the image's."""
    upright = abs(math.sin(2 * fit.pose[ANGLE])) * fit.radius < 1
    x, y = apply(linear_of(fit), chart.left, chart.top)
    off = max(abs((x + fit.pose[X] + 0.5) % 1 - 0.5), abs((y + fit.pose[Y] + 0.5) % 1 - 0.5))
    return upright and abs(fit.zoom - 1) * fit.radius < 0.5 and (off < 0.25 or chart.width == 1)


@helper
def _detail_octave(tables: Tables, fit: Record, finest: bool) -> int:
    """The score's octave for line art. A part gets the coarsest on which its holes still show."""
    octave, solid = fit.octave, not tables.shapes[fit.shape].line_art
    octave += solid and octave + 1 < len(tables.octaves)
    while octave > (fit.octave if fit.blur > BLURRED else 0):
        chart = tables.outlines[outline_at(tables, fit, octave)]
        narrow = (
            solid
            and min(chart.width, chart.height) * chart.cell * fit.zoom < _NARROWEST_CHART << octave
        )
        if (
            not (narrow or finest)
            or tables.outlines[outline_at(tables, fit, octave - 1)].width == 1
        ):
            break
        octave -= 1
    return octave


@inline
def _compare_ink(
    patch: Patch,
    shape: Record,
    chart: Record,
    fit: Record,
    seen: PatchSurvey,
    missing: Absences,
    in_view: float,
    quiet: bool,
    copy: bool,
) -> None:
    """Wrong ink counts where edges are missing or stray too; in a copy it counts anywhere."""
    found, length, crossing = fit.differences, shape.length / chart.cell, 0
    for index in range(take_strays(patch, NEAR if shape.line_art else ENCLOSED, 0, True)):
        mark(patch, cell_of(patch, index), EXCUSED)
        crossing += patch.zones[cell_of(patch, index)] & (HULL | EDGE_BAND) == HULL
    for index in range(take_strays(patch, HULL | KNOWN, HULL | KNOWN, False)):
        mark(patch, cell_of(patch, index), LOSS_COUNTS | GAIN_COUNTS)
    found[p.GAPS] = missing.gaps * in_view
    if shape.line_art:
        found[p.CROSSINGS] = crossing / (PIXELS_PER_LENGTH * length)
        kind = p.CRISP_STROKES if quiet and shape.stroke < p.THIN_STROKE else p.STROKES
        # Among dense strokes some ink is always near, so wide gaps must speak for themselves.
        usual = p.WIDE_GAPS[0] * (
            1 if kind == p.CRISP_STROKES else max(1, chart.trials / p.SIMPLE) ** 0.5
        )
        found[p.GAPS] += p.WIDE_GAPS[1] * max(0.0, missing.gaps - usual)
    else:  # a shape without polarity may be printed as lines, but then wholly
        found[p.HOLLOW] = missing.rim.hollow * (
            1 if shape.signed_part else min(1, (1 - fit.score) / p.WHOLLY)
        )
        kind = p.FILL
    pale = p.PALE * (kind == p.STROKES and fit.octave > 0)
    # On a very large part, a spot is a flaw.
    area = (not shape.line_art) * chart.width * chart.height / p.SPACIOUS
    reach = min(max(p.ASTRAY * shape.stroke, 1.0) + abs(fit.swelling) / chart.cell, 2.0)
    found[kind] = in_view * wrong_ink(patch, chart, seen, reach, 0, pale) / max(length, area)
    if copy:
        purity = min((seen.agreeing - p.COPY[0]) / (p.COPY[1] - p.COPY[0]), 1.0) ** 2
        # On a part only lettering counts, and bold strokes have edges that show any change.
        fine = (
            (SHELTERED if shape.stroke < p.BOLD_STROKE else 0)
            if shape.line_art
            else SHELTERED | EDGE_BAND
        )
        found[p.PIXELS] = (
            in_view * purity * wrong_ink(patch, chart, seen, p.SLIGHT_SHIFT, fine, 0.0)
        )
