"""The papers' results, as the reproduction in `benchmarks/papers` computes them."""

import numpy as np
import pytest

from shapesieve import bounds
from testbed.papers import appendix, bin_tests, downsampling, simulation, table_two
from testbed.papers.shapes import SCENE_OBJECTS


def test_table_two() -> None:
    chances, necessary, sufficient = zip(
        *(table_two.recompute(row)[5:8] for row in table_two.PRINTED), strict=True
    )
    assert necessary == (13, 64, 179, 55, 150, 50, 55, 44, 137, 96, 75, 37, 93, 10, 42)
    assert sufficient == (32, 108, 258, 96, 223, 90, 92, 87, 206, 152, 124, 72, 149, 34, 93)
    fitted = [118, 941, 3085, 776, 2490, 711, 711, 711, 2256, 1502, 1131, 489, 1454, 118, 641]
    assert np.array(chances) * 1e4 == pytest.approx(fitted, abs=1)
    for row, chance, size in zip(table_two.PRINTED, chances, sufficient, strict=True):
        assert chance == pytest.approx(row.effective_similarity, abs=0.005)
        assert abs(size - row.sufficient) <= (7 if row.transform == "translation" else 10)
    assert (
        sum(row.necessary == k for row, k in zip(table_two.PRINTED, necessary, strict=True)) == 13
    )


@pytest.mark.parametrize(
    ("saliency", "chance", "expected"),
    [
        (1, 0.0121, {0.1: (10, 21, 30), 0.01: (13, 22, 32)}),
        (10, 0.0874, {0.1: (53, 53, 100), 0.01: (60, 60, 103)}),
        (50, 0.3034, {0.1: (166, 165, 252), 0.01: (177, 175, 257)}),
    ],
)
def test_the_actual_size_lies_between_the_bounds(
    rng: np.random.Generator, saliency: float, chance: float, expected: dict[float, tuple[int, ...]]
) -> None:
    trial = simulation.simulate(SCENE_OBJECTS["fan"], saliency, 1000, rng)
    assert trial.task.effective_similarity == pytest.approx(chance, 0.015)
    for delta, sizes in expected.items():
        necessary, actual, sufficient = trial.sizes(delta)
        assert necessary - simulation.SLACK <= actual <= sufficient
        # The 99th percentile of 1000 scenes has a standard error of up to 1.2 points.
        assert actual == pytest.approx(sizes[1], abs=3)
        given = bounds.assess(trial.task, delta=delta, similarity=0, band_area=chance * 512**2)
        assert (given.necessary, given.sufficient) == (sizes[0], sizes[2])


def test_the_bounds_hold_over_all_angles(rng: np.random.Generator) -> None:
    trial = simulation.simulate(SCENE_OBJECTS["kite"], 10, 10, rng, "euclidean")
    necessary, actual, sufficient = trial.sizes(0.3)
    assert necessary - simulation.SLACK <= actual <= sufficient


@pytest.mark.parametrize(
    ("background", "along", "expected"),
    [
        (0.01, 1, [6.470, 6.525, 6.701, 7.033, 5.571, 4.676]),
        (0.01, 2, [3.590, 3.699, 4.076, 5.032, 3.943, 3.273]),
        (0.03, 1, [2.771, 2.833, 3.042, 3.501, 2.567, 1.975]),
        (0.05, 1, [1.530, 1.587, 1.788, 2.281, 1.495, 0.987]),
        (0.05, 2, [-0.007, 0.073, 0.378, 1.477, 0.871, 0.486]),
        (0.05, 3, [-0.873, -0.789, -0.459, 1.011, 0.545, 0.265]),
    ],
)
def test_separation(background: float, along: int, expected: list[float]) -> None:
    setting = appendix.Setting(background=background)
    found = [appendix.separation(setting, across, along) for across in (1, 2, 5, 10, 15, 20)]
    assert found == pytest.approx(expected, abs=0.001)


def test_moments_of_a_tiling() -> None:
    tiles = appendix.tiling(appendix.Setting(), 5, 1)
    assert (tiles.on_shape, tiles.background) == pytest.approx((0.837099, 0.226219), abs=1e-6)
    assert (tiles.mean, tiles.variance) == pytest.approx((21.2664, 6.2282), abs=1e-4)


def test_how_often_the_conclusions_fail() -> None:
    held = np.array([appendix.conclusions(setting) for setting in appendix.SETTINGS])
    assert len(held) == 150
    assert (~held).sum(axis=0).tolist() == [0, 41, 20]


def test_exact_false_positives_match_simulation(rng: np.random.Generator) -> None:
    setting = appendix.Setting(length=8, on_shape=0.7, background=0.1, width=5)
    absent = rng.random((40_000, 8, 5)) < 0.1
    present = absent.copy()
    present[..., 0] = rng.random((40_000, 8)) < 0.7
    both = np.stack([present, absent])
    statistics = {
        "brute force": both.sum(axis=2).max(axis=2),
        "sum": both.sum(axis=(2, 3)),
        "spread": both.any(axis=3).sum(axis=2),
    }
    for name, exact in appendix.exact_false_positives(setting, 0.03).items():
        simulated = bin_tests.Outcome(0, *statistics[name]).false_positives(0.03)
        assert exact == pytest.approx(simulated, abs=0.01)


def test_spreading_beats_summing_on_real_edges(rng: np.random.Generator) -> None:
    rates = {name: each.false_positives(0.05) for name, each in bin_tests.compare(rng, 1).items()}
    assert rates["brute force"] <= rates["spread 6"] < rates["sum"]


def test_spreading_keeps_edges_steadier_than_downsampling(rng: np.random.Generator) -> None:
    images = downsampling.samples(downsampling.POPULATIONS[0], 100, rng)
    spread, halved, plain = (
        downsampling.chance_maps(images, method).max()
        for method in ("full size, spread 3", "half size", "full size")
    )
    assert spread > halved > plain
