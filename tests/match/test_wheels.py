"""Wheels whose angle only a small key tells."""

import pytest
from scenery import PART, assert_found, scene_of

import shapesieve as ss
from shapesieve.match.shapes.symmetry import symmetry_order
from testbed.rendering import circle, gear, rectangle, template_of, turned

GEAR = gear(110, 52, 7)
KEYED_GEAR = [*GEAR, circle(5, 68)]
SLOTS = [rectangle(18, 5, 90) @ turned(7.5 * slot).T for slot in range(1, 48)]
WHEELS = {
    "gear with a hole": (KEYED_GEAR, 52),
    "disc with a slot missing": ([circle(110), circle(20), *SLOTS], 48),
    "plain gear": (GEAR, 52),
    "bracket": (PART, 1),
}


def row_of(angles, *form):
    return [(150.3 + 300 * n, 149.6, angle, *form) for n, angle in enumerate(angles)]


@pytest.mark.parametrize("name", WHEELS)
def test_a_wheel_is_searched_over_one_period(name):
    figure, order = WHEELS[name]
    assert ss.Model.build(template_of(figure)).engine.freedoms["order"][0] == order


@pytest.mark.parametrize(
    "figure", [KEYED_GEAR, WHEELS["disc with a slot missing"][0], [circle(120), circle(4, 80)]]
)
def test_the_key_picks_the_turn(figure, rng):
    poses = row_of(rng.uniform(-180, 180, 10))
    matches = ss.Model.build(template_of(figure)).find(scene_of(figure, poses, (300, 3000)))
    assert_found(matches, poses)
    assert matches.score.min() > 0.97


def test_a_key_is_sought_within_the_ranges(rng):
    model = ss.Model.build(template_of(KEYED_GEAR), angle=(100, 250), scale=(0.8, 1.25))
    poses = row_of([100.5, 249.5, *rng.uniform(100, 250, 4)], 1.2)
    assert_found(model.find(scene_of(KEYED_GEAR, poses, (300, 1800))), poses)
    outside = model.find(scene_of(KEYED_GEAR, row_of([20]), (300, 300)))
    assert all(100 <= angle % 360 <= 250 for angle in outside.angle)


@pytest.mark.parametrize(("label", "figure"), [("keyed", KEYED_GEAR), ("plain", GEAR)])
def test_a_key_tells_two_gears_apart(label, figure, rng):
    model = ss.Model.build({"plain": template_of(GEAR), "keyed": template_of(KEYED_GEAR)})
    scene = scene_of(figure, row_of(rng.uniform(-180, 180, 8)), (300, 2400))
    assert list(model.find(scene).label) == [label] * 8


def test_a_gear_with_a_large_prime_number_of_teeth_is_not_round():
    model = ss.Model.build(template_of(gear(120, 61, 7)), angle=0)
    assert symmetry_order(model.engine.prototypes[0]) == 61
