"""What users of other matchers report. Everything here runs at the default settings."""

import numpy as np
import pytest
from PIL import Image
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from shapesieve.match.search.bins import MAX_CHILDREN
from testbed.rendering import (
    bracket,
    circle,
    clutter,
    cover,
    gear,
    paint,
    photograph,
    random_part,
    rectangle,
    template_of,
    turned,
)

POSES = [(70.3, 65.6, 20), (230.8, 80.1, -135), (150.5, 175.2, 97)]


@pytest.fixture(scope="module")
def model():
    return ss.Model.build(PART_TEMPLATE)


@pytest.mark.parametrize(
    ("span", "inside", "outside"),
    [
        ((-20, 20), (-19, 0, 20), 40),
        ((340, 20), (-19, 0, 12), 180),
        ((170, 190), (171, 180, -172), 0),
        ((170, -170), (171, 180, -172), 150),
        ((-200, -160), (165, 180, -161), 90),
    ],
)
def test_angle_ranges_cross_zero_and_a_half_turn(span, inside, outside):
    poses = [(x, y, angle) for (x, y, _), angle in zip(POSES, inside, strict=True)]
    scene = scene_of(PART, [*poses, (270, 185, outside)])
    matches = ss.Model.build(PART_TEMPLATE, angle=span).find(scene)
    assert_found(matches, poses)
    assert all(-180 < match.angle <= 180 for match in matches)


@pytest.mark.parametrize("size", [12, 16, 24, 48])
@pytest.mark.parametrize("zoom", [0.75, 1.0, 1.25, 1.5, 2.0])
def test_icons_at_screen_scales(size, zoom):
    figure = [bracket(size)[0]] if size < 24 else bracket(size)
    poses = [(60, 60, 0, zoom), (200.5, 150.25, 0, zoom)]
    template = template_of(figure, grey=30, background=240, margin=2)
    model = ss.Model.build(template, angle=0, scale=(0.75, 2))
    matches = model.find(scene_of(figure, poses, grey=30, background=240, noise=0))
    assert_found(matches, [pose[:3] for pose in poses], within=0.5)
    assert np.abs(matches.scale - zoom).max() * size < 1


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (300, 1), (7, 9), (33, 65), (64, 63)])
def test_an_image_smaller_than_the_template_is_no_error(model, rng, size):
    assert len(model.find(rng.integers(0, 256, size, np.uint8))) == 0


def test_a_template_is_found_in_itself_and_in_a_smaller_crop(model):
    height, width = PART_TEMPLATE.shape
    x, y = (width - 1) / 2, (height - 1) / 2
    assert model.find(PART_TEMPLATE)[0].score > 0.99
    assert_found(model.find(PART_TEMPLATE), [(x, y, 0)], within=0.01)
    assert_found(model.find(PART_TEMPLATE[4:-4, 4:-12]), [(x - 4, y - 4, 0)])


@pytest.mark.parametrize(
    ("figure", "symmetry"),
    [
        ([circle(8)], 0),
        ([circle(30)], 0),
        ([circle(40), circle(25)], 0),
        ([rectangle(60, 30)], 2),
        ([rectangle(16, 16)], 4),
        ([rectangle(70, 70)], 4),
        ([circle(35, sides=3)], 3),
        ([circle(35, sides=6)], 6),
        (gear(45, 12, 9), 12),
        (gear(45, 45, 3), 45),
        ([rectangle(60, 44), rectangle(58, 42)], 2),
        ([circle(30), circle(29)], 0),
    ],
)
def test_plain_symmetric_and_thin_shapes(figure, symmetry):
    matches = ss.Model.build(template_of(figure)).find(scene_of(figure, POSES))
    assert_found(matches, POSES, symmetry=symmetry, degrees=1.5)
    assert min(matches.score) > 0.85


def test_a_large_outline_one_pixel_wide():
    outer = bracket(300)[0]
    figure = [outer, outer * (1 - 2 / 300)]
    poses = [(250.3, 240.6, 33)]
    scene = scene_of(figure, poses, size=(480, 520))
    assert_found(ss.Model.build(template_of(figure)).find(scene), poses, degrees=0.1)


def test_a_small_keyway_sets_the_angle_of_a_wheel():
    wheel = [circle(50), circle(12), rectangle(7, 7, 30)]
    poses = [(60 + 115 * i, 70.4, angle) for i, angle in enumerate(range(-175, 180, 12))]
    scene = scene_of(wheel, poses, size=(140, 3460))
    assert_found(ss.Model.build(template_of(wheel)).find(scene), poses, degrees=1.5)


@pytest.mark.parametrize(("length", "width", "gap"), [(200, 12, 3), (260, 8, 2), (120, 16, 8)])
@pytest.mark.parametrize("angle", [0, 27])
def test_long_rods_side_by_side(length, width, gap, angle):
    rod = [rectangle(length, width)]
    poses = [
        (*(turned(angle) @ (3 * (i % 2), i * (width + gap)) + (160, 110)), angle) for i in range(6)
    ]
    matches = ss.Model.build(template_of(rod)).find(scene_of(rod, poses, size=(330, 380)))
    assert_found(matches, poses, within=0.6, symmetry=2)


@pytest.mark.parametrize("size", [40, 70, 110])
@pytest.mark.parametrize(
    "look", [{"blur": 3}, {"blur": 3, "noise": 5}, {"grey": 70}, {"grey": 70, "noise": 4}]
)
def test_blur_and_low_contrast(size, look):
    figure = bracket(size)
    poses = [(1.4 * x, 1.4 * y, angle) for x, y, angle in POSES]
    scene = scene_of(figure, poses, size=(340, 440), **look)
    assert_found(ss.Model.build(template_of(figure)).find(scene), poses, within=0.9, degrees=2.5)


def test_a_faint_or_blurred_template():
    for template in template_of(PART, grey=62), photograph(PART_TEMPLATE.astype(float), blur=3):
        assert_found(
            ss.Model.build(template).find(scene_of(PART, POSES)), POSES, within=0.6, degrees=1.5
        )


@pytest.mark.parametrize("spread", [10, 25, 60])
def test_glare(model, rng, spread):
    rows, columns = np.indices((240, 320))
    canvas = scene_of(PART, POSES, noise=0).astype(float)
    for x, y, _ in POSES:
        canvas += 170 * np.exp(-((columns - x + 12) ** 2 + (rows - y) ** 2) / (2 * spread**2))
    if spread == 60:
        canvas *= 0.7
    assert_found(model.find(photograph(canvas, rng, 2)), POSES, within=0.6)


@pytest.mark.parametrize("seed", range(12))
def test_objects_thirty_percent_covered(seed):
    rng = np.random.default_rng(seed)
    figure = [PART, [rectangle(70, 40)], [circle(30)], random_part(rng, 70)][seed % 4]
    canvas, pose = np.full((240, 320), 50.0), (160.2, 120.7, rng.uniform(-180, 180))
    paint(canvas, figure, *pose)
    cover(canvas, rng, figure, *pose[:2], turned(pose[2]), 0.3, rng.choice([0, 120, 255]))
    matches = ss.Model.build(template_of(figure)).find(photograph(canvas, rng, 2))
    assert_found(matches, [pose], within=0.7, symmetry=[1, 2, 0, 1][seed % 4])
    assert 0.6 < matches[0].score < 0.9


def test_objects_thirty_percent_outside_the_frame(model):
    poses = [(22, 120, 0), (305, 120, 0), (160, 21, 10), (160, 232, 0)]
    assert_found(model.find(scene_of(PART, poses)), poses, within=0.6)


def test_overlapping_objects_are_both_kept(model, rng):
    canvas, poses = np.full((240, 320), 50.0), [(140, 120, 10), (183, 135, 100)]
    paint(canvas, PART, *poses[0], grey=150)
    paint(canvas, PART, *poses[1], grey=230)
    assert_found(model.find(photograph(canvas, rng, 2)), poses)


def test_a_flat_scene_noise_and_clutter_hold_nothing(model, rng):
    flat = np.full((300, 400), 128.0)
    for scene in flat, photograph(flat, rng, 30), photograph(clutter(rng, 300, 400), rng, 3):
        assert len(model.find(scene)) == 0


def test_a_template_of_one_colour_is_an_error():
    for template in np.full((50, 50), 128.0), Image.new("RGBA", (30, 30)):
        with pytest.raises(ss.ShapeError, match=r"'blank'.*one colour"):
            ss.Model.build({"blank": template})


def test_ranges_that_move_an_outline_equally_far():
    plate, poses = [rectangle(60, 40)], [(70.3, 60.6, 20), (190.2, 120.4, -65)]
    model = ss.Model.build(template_of(plate), scale=(0.9, 1.1), aspect=(0.9, 1.1))
    assert model.engine.hierarchy.bins["children"].max() <= MAX_CHILDREN
    assert_found(model.find(scene_of(plate, poses)), poses, symmetry=2)
