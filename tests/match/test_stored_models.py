"""A model that release 0.3.0 calibrated, on 30 images of clutter, opens whole."""

from pathlib import Path

import pytest
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from testbed.rendering import circle, clutter, photograph, template_of

TRIANGLE = [circle(14, sides=3)]
POSES = [(70.3, 65.6, 20), (230.8, 80.1, -135)]
SCENE = scene_of(PART, POSES)


@pytest.fixture(scope="module")
def stored():
    return ss.Model.load(Path(__file__).parents[1] / "fixtures" / "calibrated-1.sieve")


def test_it_finds_its_shapes(stored):
    assert stored.labels == ["part", "triangle"]
    assert_found(stored.find(SCENE), POSES)
    (match,) = stored.find(scene_of(TRIANGLE, [(50, 50)], (160, 160)))
    assert match.label == "triangle"


def test_it_keeps_its_calibration(stored):
    plain = ss.Model.build({"part": PART_TEMPLATE, "triangle": template_of(TRIANGLE)})
    assert all(stored.find(SCENE).false_alarms != plain.find(SCENE).false_alarms)


def test_it_gives_no_more_chance_matches_than_were_asked_for(stored, rng):
    images = [photograph(clutter(rng, 160, 160, 3000), rng, 3) for _ in range(20)]
    counts = [len(stored.find(image, min_score=0.45, false_alarms=0.5)) for image in images]
    assert sum(counts) < 2 * 0.5 * len(images)


def test_it_is_the_same_when_saved_and_opened_again(stored, tmp_path):
    stored.save(tmp_path / "again.sieve")
    again = ss.Model.load(tmp_path / "again.sieve")
    assert [m.to_dict() for m in again.find(SCENE)] == [m.to_dict() for m in stored.find(SCENE)]
