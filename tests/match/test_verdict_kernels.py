"""The warp and the comparison of a patch with its template, against their plain twins."""

import numpy as np
import pytest
import twins
from scenery import PART, PART_TEMPLATE
from scipy.ndimage import map_coordinates

import shapesieve as ss
from shapesieve.core.compiler import kernel
from shapesieve.core.vectors import load, store
from shapesieve.match.fit.fits import FIT, outline_at
from shapesieve.match.fit.warp import (
    follow,
    normals_in_image,
    to_image,
    to_offsets,
    to_template,
)
from shapesieve.match.shapes.body import HULL, KNOWN, NEAR
from shapesieve.match.shapes.charts import TONES
from shapesieve.match.verdict.parameters import WRONG_INK
from shapesieve.match.verdict.patches import (
    EDGE_BAND,
    GAIN_COUNTS,
    LOSS_COUNTS,
    cut_patch,
    make_patch,
    take_strays,
)
from shapesieve.match.verdict.tones import survey, wrong_ink
from testbed.rendering import clutter, paint, photograph


@kernel
def there_and_back(fit, rows):
    follow(fit)
    x, y = load(rows[0], 0, 16), load(rows[1], 0, 16)
    nx, ny = normals_in_image(fit, x, y, load(rows[2], 0, 16), load(rows[3], 0, 16))
    x, y = to_offsets(fit, x, y)
    x, y = to_template(fit, x, y)
    store(rows[0], 0, x), store(rows[1], 0, y), store(rows[2], 0, nx), store(rows[3], 0, ny)


@kernel
def compare(tables, patch, fit, reach):
    follow(fit)
    index = outline_at(tables, fit, 0)
    cut_patch(tables, patch, fit, tables.outlines[index], 0, 10.0)
    for cell in range(len(patch.marks)):
        patch.marks[cell] = (LOSS_COUNTS | GAIN_COUNTS) * (patch.zones[cell] & HULL != 0)
    return index, wrong_ink(patch, tables.outlines[index], survey(patch, True, 0.0), reach, 0, 0.0)


@kernel
def take_running(patch):
    return take_strays(patch, NEAR | KNOWN, 0, False)


def random_fit(rng, span):
    fits = np.zeros(1, FIT)
    fits["pose"] = [*rng.uniform(70, 90, 2), rng.uniform(-3, 3), *rng.uniform(-0.1, 0.1, 3)]
    fits["flex"], fits["mirrored"] = rng.uniform(-0.04, 0.04, 9), rng.integers(2)
    fits["span"], fits["sign"] = span, 1
    return fits


@pytest.mark.parametrize("seed", range(5))
def test_the_warp_its_inverse_and_its_normals(seed):
    rng = np.random.default_rng(seed)
    fits, points, turns = random_fit(rng, 40), rng.uniform(-28, 28, (16, 2)), rng.uniform(0, 7, 16)
    rows = np.array([*points.T, np.cos(turns), np.sin(turns)], np.float32)
    there_and_back(fits[0], rows)
    placed = twins.warped(fits[0], points)
    assert to_image(fits, points[None])[0] == pytest.approx(placed, abs=1e-4)
    assert pytest.approx(points, abs=0.05) == rows[:2].T
    tangents = twins.warped(fits[0], points + 1e-4 * np.c_[-np.sin(turns), np.cos(turns)]) - placed
    assert (rows[2:].T * tangents).sum(axis=1) / 1e-4 == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(("seed", "reach"), [(0, 1), (1, 2), (2, 1)])
def test_a_patch_its_wrong_ink_and_its_strays(seed, reach):
    rng, engine = np.random.default_rng(seed), ss.Model.build(PART_TEMPLATE).engine
    canvas, fits = clutter(rng, 160, 160, 1500), random_fit(rng, engine.prototypes[0].radius)
    paint(canvas, PART, 80, 80)
    grey = photograph(canvas)
    tables, patch = engine.tables(engine.pyramid(grey)), make_patch(*engine.patch_room)
    index, wrong = compare(tables, patch, fits[0], float(reach))
    chart, (origin, stride, width, height, _) = tables.outlines[index], patch.window.item(0)

    def plane(flat):
        return flat[origin : origin + stride * height].reshape(height, stride)[:, :width].copy()

    cells = np.indices((height, width))[::-1].reshape(2, -1).T * chart["cell"]
    places = twins.warped(fits[0], cells + (chart["left"], chart["top"]))
    expected = map_coordinates(grey.astype(float), places.T[::-1], order=1, mode="nearest")
    assert np.abs(plane(patch.grey).ravel() - expected).max() < 0.6

    zones = plane(patch.zones)
    low, high = np.quantile(plane(patch.grey)[zones & EDGE_BAND > 0], TONES, method="inverted_cdf")
    tones = ((plane(patch.grey) - float(low)) / float(high - low)).clip(0, 1)
    excess = twins.wrong_tones(tones, plane(patch.tones) / 255, reach)
    counted = np.interp(excess, WRONG_INK, (0, 1))[:, (zones & HULL > 0) & (zones & KNOWN > 0)]
    assert wrong == pytest.approx(counted.sum(), rel=1e-3)

    running = twins.running_on(plane(patch.strays), zones & (NEAR | KNOWN) == 0)
    count = take_running(patch)
    taken = np.column_stack(divmod((patch.cells[:count] >> 8) - origin, stride))
    assert sorted(taken.tolist()) == running.tolist() != []
