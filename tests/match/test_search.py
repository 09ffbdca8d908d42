import numpy as np
import pytest
import twins
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from shapesieve.core.threads import Workers
from shapesieve.edges.spreading import spread_edges
from shapesieve.match.search.bins import FINEST, features_of
from shapesieve.match.search.hierarchy import with_roots
from shapesieve.match.search.learning import learn_tests
from shapesieve.match.search.walk import search
from shapesieve.match.shapes.symmetry import symmetry_order
from testbed.generators import glyph_page
from testbed.rendering import (
    bracket,
    circle,
    clutter,
    cluttered_scene,
    gear,
    photograph,
    random_part,
    rectangle,
    template_of,
)
from testbed.trials import agreement, without_merging


@pytest.mark.parametrize("polarity", ["same", "any"])
@pytest.mark.parametrize("size", [(37, 50), (150, 1400)])
def test_the_lattice_scan_passes_where_a_plain_count_does(rng, polarity, size):
    engine = ss.Model.build(PART_TEMPLATE, angle=(-20, 20), polarity=polarity).engine
    grey, hierarchy = photograph(clutter(rng, *size, 3000), rng, 3), engine.hierarchy
    spread = spread_edges(engine.pyramid(grey), hierarchy.layers, "gradient", Workers(1))
    for root in np.flatnonzero(hierarchy.bins["level"] == FINEST - 1):
        bin_, alone = hierarchy.bins[root], with_roots(hierarchy, np.array([root]))
        planes = spread.planes(bin_["layer"])
        height, width = planes.shape[1:]
        beyond = 2 * alone.scans[0].overhang
        ys, xs = np.mgrid[-beyond : height + beyond : 2, -beyond : width + beyond : 2]
        counts = twins.count_features(planes, features_of(bin_), xs, ys)
        passed = np.count_nonzero(counts >= np.ceil(bin_["whole_count"] * 0.25 * 0.97))
        tallies = search(alone, spread, 0.25, False, Workers(1)).tallies
        assert tallies[FINEST - 1].tolist() == [counts.size, passed]


def test_a_detection_reports_the_plain_count_of_its_finest_bin():
    engine = ss.Model.build(PART_TEMPLATE).engine
    hierarchy, grey = engine.hierarchy, scene_of(PART, [(100, 100, 30), (220, 140, -70)])
    spread = spread_edges(engine.pyramid(grey), hierarchy.layers, "gradient", Workers(1))
    detections = search(hierarchy, spread, 0.6, False, Workers(1)).detections
    assert len(detections) >= 2
    for cell, x, y, share in detections.tolist():
        bin_ = hierarchy.bins[cell]
        count = twins.count_features(
            spread.planes(bin_["layer"]), features_of(bin_), int(x), int(y)
        )
        assert share == pytest.approx(count / bin_["whole_count"])


def test_spreading_regions_are_disjoint_and_wider_than_their_bins():
    hierarchy = ss.Model.build(
        {"a": PART_TEMPLATE, "b": template_of(gear(20, 5, 6))}
    ).engine.hierarchy
    for bin_ in hierarchy.bins:
        pixels = [
            (plane % 8, pixel)
            for dx, dy, plane in features_of(bin_).tolist()
            for pixel in twins.strip_pixels(dx, dy, plane, bin_["spread"])
        ]
        assert len(set(pixels)) == len(pixels) > 0
        assert bin_["spread"] > bin_["width"]


def test_a_wider_bin_takes_a_wider_spread_and_a_mixed_one_the_trivial_test():
    engine = ss.Model.build(template_of([rectangle(70, 30)]), angle=0).engine
    hierarchy, learned = engine.hierarchy, []
    for half_angle in 0.0, 0.5, 3.0:
        bins, cells = hierarchy.bins[:1].copy(), hierarchy.cells.copy()
        cells["half"][:, 0] = half_angle
        learn_tests(bins, hierarchy.members, cells, engine.library, 0.0, Workers(1))
        learned.append(bins[0])
    assert learned[0]["spread"] < learned[1]["spread"]
    assert learned[2]["features"] == 0


def test_trivial_upper_tests_pass_everything():
    model = ss.Model.build(PART_TEMPLATE, angle=(-10, 10))
    bins = model.engine.hierarchy.bins
    bins["whole_count"][bins["level"] < FINEST] = 0
    matches = model.find(scene_of(PART, [(100, 100, 4)]))
    assert_found(matches, [(100, 100, 4)])
    assert matches.levels[-2].survivors == matches.levels[-2].tests


@pytest.mark.parametrize("seed", range(4))
def test_the_walk_returns_what_the_exhaustive_search_does(seed):
    rng = np.random.default_rng(100 + seed)
    figures = {"a": random_part(rng, 50), "b": bracket(60)}
    model = ss.Model.build({label: template_of(figure) for label, figure in figures.items()})
    count, lost = agreement(model, cluttered_scene(rng, figures, 330, 440, 12, (0, 0.3))[0])
    assert count >= 8
    assert lost == []


def test_merged_bins_save_tests_and_change_no_match(rng):
    case = glyph_page(rng, 6, 500, 640)
    model = ss.Model.build(case.templates)
    merged, plain = model.find(case.image), without_merging(model).find(case.image)
    assert sorted(merged.label) == sorted(plain.label) == sorted(i["label"] for i in case.instances)
    assert np.allclose(np.sort(merged.x), np.sort(plain.x), atol=0.05)
    assert sum(level.tests for level in merged.levels) < 0.8 * sum(
        level.tests for level in plain.levels
    )
    assert any(
        line.startswith("{") and ", " in line.split("}")[0] for line in model.tree(400).splitlines()
    )


@pytest.mark.parametrize(
    ("figure", "order"),
    [
        (PART, 1),
        ([rectangle(50, 20)], 2),
        ([rectangle(40, 40)], 4),
        (gear(40, 7, 8), 7),
        ([circle(30)], 0),
        ([circle(40), circle(3, 20)], 1),
    ],
)
def test_symmetry(figure, order):
    assert (
        symmetry_order(ss.Model.build(template_of(figure), angle=0).engine.prototypes[0]) == order
    )


def test_the_papers_operator_finds_shapes_too():
    poses = [(100.3, 100.7, 30), (220, 140, -70)]
    assert_found(
        ss.Model.build(PART_TEMPLATE, edges="comparison").find(scene_of(PART, poses)), poses
    )


def test_a_task_whose_detections_overflow_loses_none(rng, monkeypatch):
    case = glyph_page(rng, 6, 333, 451)
    model = ss.Model.build(case.templates)
    roomy = model.find(case.image)
    monkeypatch.setattr("shapesieve.match.search.walk._FIRST_CAPACITY", 32)
    tight = model.find(case.image)
    assert tight.levels == roomy.levels and roomy.levels[-1].survivors > 32
    assert [m.to_dict() for m in tight] == [m.to_dict() for m in roomy]
