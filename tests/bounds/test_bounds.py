"""The formulas of `bounds`, against reference values and direct computation."""

import doctest
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from scipy.stats import binom

from shapesieve import bounds
from shapesieve.core.errors import OptionError

EXAMPLE: dict[str, Any] = dict(image_size=512, points=10_000, error=2, perimeter=400, delta=0.001)
MIXED = bounds.Task(
    image_size=512,
    points=500,
    error=5,
    perimeter=400,
    band_area=0.012 * 512**2,
    coverage=0.015,
    saliency=10,
    similarity=0.64,
)


def test_example_two_gives_whole_numbers() -> None:
    sizes = bounds.sufficient_size(**EXAMPLE, transform="affine"), bounds.necessary_size(**EXAMPLE)
    assert sizes == (174, 87)
    assert {type(size) for size in sizes} == {int}


@pytest.mark.parametrize(
    ("transform", "gamma", "size", "v", "mixed"),
    [
        ("translation", 552.06, 134.20, 1.137, 90.79),
        ("euclidean", 772.03, 145.30, 1.293, 99.72),
        ("similarity", 2061.97, 156.04, 1.446, 108.38),
        ("affine", 4682.01, 173.99, 1.694, 122.82),
    ],
)
def test_each_class_of_pose(
    transform: bounds.Transform, gamma: float, size: float, v: float, mixed: float
) -> None:
    for unit in 1, 25.4:
        lengths = {name: EXAMPLE[name] * unit for name in ("image_size", "error", "perimeter")}
        assert bounds.cover_constant(**lengths, transform=transform) == pytest.approx(gamma, 1e-4)
    bound = bounds.sufficient_bound(**EXAMPLE, transform=transform)
    assert bound.size == pytest.approx(size, abs=0.01)
    assert bound.v == pytest.approx(v, abs=0.005)
    assert bounds.sufficient_bound(MIXED, transform=transform).size == pytest.approx(
        mixed, abs=0.01
    )


def test_no_other_v_is_better() -> None:
    best = bounds.sufficient_bound(MIXED)
    assert all(bounds.sufficient_bound(MIXED, v=v).size > best.size for v in np.logspace(-9, 6, 60))


def test_the_area_of_the_band_sets_the_chance() -> None:
    looser = bounds.sufficient_bound(**EXAMPLE, band_area=2 * (400 + 4 * math.pi) * 2)
    assert looser.size == pytest.approx(177.26, abs=0.01)


@pytest.mark.parametrize(("objects", "size"), [(10, 176.29), (1000, 180.81)])
def test_library_of_like_objects(objects: int, size: float) -> None:
    task = bounds.Task(**EXAMPLE)
    assert bounds.sufficient_bound(task, objects=objects).size == pytest.approx(size, abs=0.01)
    assert bounds.sufficient_bound(*[task] * objects).size == pytest.approx(size, abs=0.01)


def test_library_takes_the_worst_of_its_objects() -> None:
    small = replace(MIXED, perimeter=200, band_area=1500)
    both, alone = bounds.assess(MIXED, small), bounds.assess(MIXED)
    assert both.necessary == alone.necessary
    assert alone.sufficient <= both.sufficient <= bounds.sufficient_size(MIXED, objects=2)
    assert both.largest_safe == bounds.largest_safe_threshold(small) < alone.largest_safe
    with pytest.raises(OptionError, match="points"):
        bounds.assess(MIXED, replace(MIXED, points=600))


def test_one_pose() -> None:
    assert bounds.single_pose_bound(100, **EXAMPLE) == pytest.approx(3.02e-5, abs=0.005e-5)
    assert bounds.roc_curve(**EXAMPLE).false_alarm_lower[99] == pytest.approx(2.76e-6, abs=0.005e-6)
    assert bounds.single_pose_bound(10, **EXAMPLE) == 1


def test_scene_without_clutter() -> None:
    task = replace(bounds.Task(**EXAMPLE), points=500, delta=0.01, similarity=0.5)
    assert bounds.clutter_free_bound(task).size == pytest.approx(467.26, abs=0.01)
    limit = task.band_share + 0.5 * (1 - task.band_share)
    assert bounds.effective_similarity(task, saliency=math.inf) == pytest.approx(limit)
    assert bounds.largest_safe_threshold(task, saliency=math.inf) == 500


def test_mixed_model() -> None:
    assert bounds.effective_similarity(MIXED) == pytest.approx(0.071985, abs=1e-6)
    assert bounds.necessary_size(MIXED) == 51
    assert bounds.miss_bound(MIXED) == pytest.approx(25.84, abs=0.01)
    assert bounds.miss_bound(MIXED, constant=2) == pytest.approx(30.80, abs=0.01)
    assert bounds.largest_safe_threshold(MIXED) == 37


def test_roc_curve_crosses_delta_at_the_thresholds() -> None:
    curve, sizes = bounds.roc_curve(MIXED), bounds.assess(MIXED)
    assert curve.thresholds[curve.false_alarm_lower < MIXED.delta][0] == sizes.necessary
    assert curve.thresholds[curve.false_alarm_upper <= MIXED.delta][0] == sizes.sufficient
    assert curve.thresholds[curve.miss <= MIXED.delta][-1] == sizes.largest_safe
    assert (curve.false_alarm_lower <= curve.false_alarm_upper).all()
    assert curve.miss == pytest.approx(binom.cdf(curve.thresholds - 1, 500, MIXED.hit_chance))


def test_sizes_are_ordered_for_any_task(rng: np.random.Generator) -> None:
    for _ in range(300):
        task = bounds.Task(
            image_size=10 ** rng.uniform(2.3, 4),
            points=int(10 ** rng.uniform(0, 7)),
            error=rng.uniform(0.5, 5),
            perimeter=10 ** rng.uniform(0.5, 3),
            delta=10 ** rng.uniform(-12, -0.1),
            transform=rng.choice(list(bounds.TRANSFORMS)),
            saliency=10 ** rng.uniform(0, 4),
            similarity=rng.random(),
        )
        sizes = bounds.assess(task)
        assert 1 <= sizes.necessary <= sizes.sufficient
        assert 0 <= bounds.miss_bound(task, constant=2) <= sizes.largest_safe <= task.points


@pytest.mark.parametrize(
    ("points", "verdict"), [(500, "impossible"), (3000, "unproven"), (30_000, "guaranteed")]
)
def test_more_points_make_a_task_feasible(points: int, verdict: str) -> None:
    sizes = bounds.assess(MIXED, points=points)
    assert (sizes.verdict, sizes.feasible) == (verdict, verdict == "guaranteed")


def test_a_task_that_no_threshold_meets_says_so() -> None:
    twin = bounds.Task(**EXAMPLE, saliency=math.inf, similarity=1)
    assert bounds.assess(twin).verdict == "impossible"
    for size in bounds.sufficient_size, bounds.necessary_size:
        with pytest.raises(OptionError, match="no threshold"):
            size(twin)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("image_size", [0, -1, math.inf, "512", 10]),
        ("points", [0, 2.5, True, math.inf]),
        ("error", [0, math.nan]),
        ("perimeter", [-1, 1e6]),
        ("delta", [0, 1]),
        ("transform", ["projective", None]),
        ("saliency", [0.5, math.nan]),
        ("similarity", [-0.1, 1.1]),
        ("band_area", [0, 1e9]),
        ("coverage", [0, 1.5]),
        ("objects", [0]),
        ("v", [0]),
    ],
)
def test_bad_parameters_are_named(name: str, values: list[Any]) -> None:
    for value in values:
        with pytest.raises(OptionError, match=name):
            bounds.sufficient_bound(**EXAMPLE | {name: value})


def test_the_examples_in_the_manual_hold() -> None:
    manual = (Path(__file__).parents[2] / "docs" / "bounds.md").read_text(encoding="utf-8")
    examples_text = "\n".join(re.findall(r"```pycon\n(.*?)```", manual, re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(examples_text, {}, "bounds.md", None, 0)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted and not result.failed
