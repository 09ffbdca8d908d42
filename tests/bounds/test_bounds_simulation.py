"""The scene simulator and the recogniser, against plain counting."""

import math
from typing import Any

import numpy as np
import pytest
from scipy.spatial import KDTree

from shapesieve import bounds
from shapesieve.core.errors import OptionError
from testbed.papers.shapes import MODEL, trace
from testbed.rendering import turned

OUTLINE = trace(MODEL)[0]


def within(points: np.ndarray, outline: np.ndarray, error: float) -> np.ndarray:
    return KDTree(outline).query(points)[0] < error


@pytest.mark.parametrize("saliency", [1, 10, math.inf])
def test_scenes_have_the_two_densities(rng: np.random.Generator, saliency: float) -> None:
    placed = OUTLINE + 50
    source = bounds.MixedModel([placed], image_size=200, error=5, saliency=saliency)
    scene = source.draw(40_000, rng)
    assert scene.shape == (40_000, 2) and scene.min() >= 0 and scene.max() < 200
    odds = source.coverage / (source.coverage + (1 - source.coverage) / saliency)
    assert within(scene, placed, 5).mean() == pytest.approx(odds, abs=0.008)
    # Many discs cover the middle of the band, which must be no denser for it.
    inner = bounds.band_area(placed, 2.5) / bounds.band_area(placed, 5)
    assert within(scene, placed, 2.5).mean() == pytest.approx(odds * inner, abs=0.008)


def test_scenes_follow_the_seed() -> None:
    source = bounds.MixedModel([], image_size=64, error=1, saliency=5)
    assert source.coverage == 0
    assert np.array_equal(source.draw(9, rng=1), source.draw(9, rng=1))
    assert not np.array_equal(source.draw(9, rng=1), source.draw(9, rng=2))


@pytest.mark.parametrize("count", [1, 60])
def test_accepted_poses_match_a_plain_count(rng: np.random.Generator, count: int) -> None:
    outline = trace(MODEL / 8)[0] + rng.random(2)
    points = rng.integers(-10, 15, (count, 2)) + 0.5
    plain = {
        (x, y): within(points - (x, y), outline, 1.7).sum()
        for x in range(-25, 20)
        for y in range(-25, 20)
    }
    recogniser, threshold = bounds.Recogniser(outline, error=1.7), 1 + count // 10
    accepted = recogniser.accept(points, threshold)
    assert {(h.x, h.y): h.support for h in accepted} == {
        pose: support for pose, support in plain.items() if support >= threshold
    }
    assert accepted[0].support == recogniser.best(points).support == max(plain.values())


def test_a_turned_object_is_found(rng: np.random.Generator) -> None:
    placed = OUTLINE @ turned(-125).T + (150, 120)
    scene = bounds.MixedModel([placed], image_size=256, error=3, saliency=40).draw(600, rng)
    best = bounds.Recogniser(OUTLINE, error=3, transform="euclidean").best(scene)
    assert (best.x, best.y, best.angle) == pytest.approx((150, 120, -125), abs=1.5)
    held = within(np.floor(scene) + 0.5, OUTLINE @ turned(best.angle).T + (best.x, best.y), 3)
    assert best.support == held.sum()


def test_the_true_pose_is_missed_as_often_as_predicted(rng: np.random.Generator) -> None:
    placed = OUTLINE + 200
    setting: dict[str, Any] = dict(image_size=512, error=5, saliency=10)
    source = bounds.MixedModel([placed], **setting)
    curve = bounds.roc_curve(
        **setting, points=500, perimeter=320, band_area=bounds.band_area(placed, 5)
    )
    supports = within(source.draw(250_000, rng), placed, 5).reshape(500, 500).sum(axis=1)
    assert (supports[:, None] < curve.thresholds).mean(0) == pytest.approx(curve.miss, abs=0.07)


def test_bad_options_are_named() -> None:
    with pytest.raises(OptionError, match="outlines"):
        bounds.MixedModel([OUTLINE], image_size=512, error=5, saliency=2)
    with pytest.raises(OptionError, match="saliency"):
        bounds.MixedModel([], image_size=512, error=5, saliency=0)
    with pytest.raises(OptionError, match="transform"):
        bounds.Recogniser(OUTLINE, error=2, transform="affine")  # type: ignore[arg-type]
    with pytest.raises(OptionError, match="step"):
        bounds.Recogniser(OUTLINE, error=2).best([(0, 0), (1e6, 1e6)])
    with pytest.raises(OptionError, match="threshold"):
        bounds.Recogniser(OUTLINE, error=2).accept(OUTLINE, 0)
