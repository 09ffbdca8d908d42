import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from shapesieve.apps.drawing import MISSING, SEEN
from testbed.rendering import (
    bracket,
    circle,
    cluttered_scene,
    paint,
    photograph,
    rectangle,
    template_of,
    turned,
)

POSES = [(70.3, 65.6, 20), (230.8, 80.1, -135), (150.5, 175.2, 97)]
SCENE = scene_of(PART, POSES)


@pytest.fixture(scope="module")
def model():
    return ss.Model.build({"part": PART_TEMPLATE})


@pytest.fixture(scope="module")
def crowd():
    return cluttered_scene(np.random.default_rng(2), {"part": PART}, 400, 700, 15, (0.05, 0.38))[0]


def records(matches):
    return [match.to_dict() for match in matches]


def test_poses_are_sub_pixel(model):
    assert_found(model.find(SCENE), POSES, within=0.05, degrees=0.1)


def test_the_matrix_and_corners_follow_the_pose(model):
    height, width = PART_TEMPLATE.shape
    for match in model.find(SCENE):
        assert np.allclose(match.matrix[:, :2], turned(match.angle, match.scale))
        assert np.allclose(
            match.matrix @ ((width - 1) / 2, (height - 1) / 2, 1), (match.x, match.y)
        )
        assert np.allclose(match.corners[1], match.matrix @ (width - 0.5, -0.5, 1))
        assert np.allclose(match.corners.mean(axis=0), (match.x, match.y))


def test_matches_slice_mask_and_give_columns(model, crowd):
    matches = model.find(crowd)
    assert list(matches.score) == sorted(matches.score, reverse=True)
    assert records(matches[1:3]) == records(matches)[1:3] == records(matches[[1, 2]])
    assert (
        0 < len(matches[matches.score > 0.8]) == sum(m.score > 0.8 for m in matches) < len(matches)
    )
    assert matches[-1].x == matches.x[-1]
    assert json.loads(json.dumps(records(matches))) == records(matches)
    assert records(pickle.loads(pickle.dumps(matches))) == records(matches)
    assert not matches[:0]
    assert matches[:0].corners.shape == (0, 4, 2)


def test_a_match_is_still_found_just_under_its_score(model, crowd):
    for match in model.find(crowd):
        again = model.find(crowd, min_score=match.score - 1e-6)
        assert min(again.score) >= match.score - 1e-6
        assert np.hypot(again.x - match.x, again.y - match.y).min() < 0.1


def test_max_matches_only_cuts_the_list(model, crowd):
    for count in 0, 1, 3:
        assert records(model.find(crowd, max_matches=count)) == records(model.find(crowd))[:count]


def test_a_lower_min_score_finds_a_more_hidden_shape(model):
    scene = scene_of(PART, [(100, 100, 0)])
    scene[:, 82:] = (
        scene[:, 82:] * (np.arange(240) < 88)[:, None] + 50 * (np.arange(240) >= 88)[:, None]
    )
    scene[:, 112:] = 50
    assert len(model.find(scene)) == 0
    assert_found(model.find(scene, min_score=0.35), [(100, 100, 0)])


def test_threads_change_nothing(model, crowd):
    large = np.tile(crowd, (4, 3))
    expected = records(model.find(large, threads=1))
    assert records(model.find(large, threads=3)) == expected
    with ThreadPoolExecutor(4) as pool:
        assert all(records(matches) == expected for matches in pool.map(model.find, [large] * 4))


def test_a_region_is_a_box_or_a_mask(model):
    mask = np.zeros(SCENE.shape, bool)
    mask[170:180, 145:155] = mask[60:70, 65:75] = True
    assert_found(model.find(SCENE, region=(220, 70, 20, 20)), POSES[1:2])
    assert_found(model.find(SCENE, region=(-50, -50, 999, 180)), POSES[:2])
    assert_found(model.find(SCENE, region=mask), POSES[::2])
    assert_found(model.find(SCENE, region=np.ones(SCENE.shape, np.uint8)), POSES)
    assert len(model.find(SCENE, region=np.zeros(SCENE.shape))) == 0


def test_a_timeout_marks_the_result(model):
    assert model.find(SCENE, timeout=0).partial
    assert not model.find(SCENE, timeout=1e6).partial


def test_the_three_polarities():
    canvas = np.full((240, 320), 120.0)
    paint(canvas, PART, *POSES[0], grey=220)
    paint(canvas, PART, *POSES[1], grey=20)
    canvas[130:, :124], canvas[130:, 124:] = 30, 230  # most of the third part's edge is reversed
    paint(canvas, PART, *POSES[2], grey=125)
    scene = photograph(canvas)
    for polarity, found in ("same", POSES[:1]), ("either", POSES), ("any", POSES):
        matches = ss.Model.build(PART_TEMPLATE, polarity=polarity).find(scene, min_score=0.75)
        assert_found(matches, found)
        assert matches.inverted.any() == (polarity == "either")


def test_an_origin_is_what_is_reported():
    height, width = PART_TEMPLATE.shape
    offset = np.array([-20, 5]) - ((width - 1) / 2, (height - 1) / 2)
    moved = [(*(turned(angle) @ offset + (x, y)), angle) for x, y, angle in POSES]
    assert_found(ss.Model.build(ss.Shape(PART_TEMPLATE, origin=(-20, 5))).find(SCENE), moved)


@pytest.mark.parametrize("way", ["mask", "alpha"])
def test_ignored_pixels_change_nothing(rng, way):
    keep, results = np.ones(PART_TEMPLATE.shape, bool), []
    keep[:30, 50:] = False
    for _ in range(2):
        grey = np.where(keep, PART_TEMPLATE, rng.integers(0, 256, keep.shape, np.uint8))
        shape = ss.Shape(grey, keep) if way == "mask" else np.dstack([grey, keep * np.uint8(255)])
        results.append(ss.Model.build(shape).find(SCENE))
    assert_found(results[0], POSES)
    assert min(results[0].score) > 0.95
    assert records(results[0]) == records(results[1])


@pytest.mark.parametrize(("ink", "paper"), [(0, 220), (255, 40), (120, 220), (120, 20)])
def test_a_cut_out_is_found_on_any_background(rng, ink, paper):
    alpha = template_of(PART, 255, 0, margin=0)
    grey = np.where(alpha > 0, ink, rng.integers(0, 256, alpha.shape)).astype(np.uint8)
    model = ss.Model.build(np.dstack([grey, grey, grey, alpha]))
    assert_found(model.find(scene_of(PART, POSES, grey=ink, background=paper)), POSES)


def test_a_mask_tight_around_a_plain_part_is_its_outline():
    marked = PART_TEMPLATE.copy()
    marked[45:48, 10:20] = 130
    for template in PART_TEMPLATE, marked:
        model = ss.Model.build(ss.Shape(template, PART_TEMPLATE > 125))
        assert_found(model.find(SCENE), POSES, within=0.5)


def test_unequal_scales_shear_and_mirror(rng):
    model = ss.Model.build(
        PART_TEMPLATE, scale=(0.9, 1.1), aspect=(0.8, 1.25), shear=(-12, 12), mirror=True
    )
    for mirrored in False, True, True:
        angle, scale, aspect, shear = rng.uniform((-180, 0.9, 0.8, -12), (180, 1.1, 1.25, 12))
        stretch = np.diag([-aspect if mirrored else aspect, 1])
        linear = turned(angle, scale) @ [[1, math.tan(math.radians(shear))], [0, 1]] @ stretch
        canvas = np.full((200, 200), 50.0)
        paint(canvas, PART, 100.3, 99.1, linear=linear)
        (match,) = model.find(photograph(canvas, rng, 2))
        assert np.allclose(match.matrix[:, :2], linear, atol=0.006)
        assert np.allclose((match.x, match.y, match.aspect), (100.3, 99.1, aspect), atol=0.05)
        assert (match.mirrored, match.shear) == (mirrored, pytest.approx(shear, abs=0.3))


def test_a_mirror_image_is_no_match_unless_asked_for(model):
    assert len(model.find(SCENE[:, ::-1])) == 0


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"angle": "all"}, "angle"),
        ({"angle": (0, math.nan)}, "angle"),
        ({"scale": (2, 1)}, "scale"),
        ({"scale": (0, 1)}, "scale"),
        ({"shear": (0, 80)}, "shear"),
        ({"polarity": "both"}, "polarity"),
        ({"edges": "canny"}, "edges"),
        ({"scale": (0.05, 20), "aspect": (0.25, 4), "shear": (-45, 45)}, "pose bins"),
    ],
)
def test_bad_build_options_are_named(options, name):
    with pytest.raises(ss.OptionError, match=name):
        ss.Model.build(PART_TEMPLATE, **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("min_score", 80),
        ("false_alarms", -1),
        ("max_matches", 1.5),
        ("threads", 0),
        ("timeout", math.nan),
        ("region", (1, 2, 3)),
        ("region", (900, 0, 5, 5)),
        ("region", np.ones((5, 5))),
    ],
)
def test_bad_find_options_are_named(model, name, value):
    with pytest.raises(ss.OptionError, match=name):
        model.find(SCENE, **{name: value})


@pytest.mark.parametrize("seed", range(25))
def test_any_picture_range_and_image_give_a_sound_result(seed):
    rng = np.random.default_rng(seed)
    figure = [bracket(rng.uniform(12, 150)), [circle(rng.uniform(3, 40))], [rectangle(150, 3)]][
        seed % 3
    ]
    start, small = rng.uniform(-400, 400), rng.uniform(0.2, 1.5)
    options = {
        "angle": (start, start + rng.uniform(0, 60)),
        "scale": (small, small * rng.uniform(1, 2)),
    }
    model = ss.Model.build(
        template_of(figure), **options, polarity=rng.choice(["same", "either", "any"])
    )
    size = rng.integers(1, 160, 2)
    pose = *rng.uniform(0, size[::-1]), start, small
    matches = model.find(scene_of(figure, [pose], size, noise=rng.uniform(0, 20)), min_score=0.3)
    assert np.isfinite(matches.matrix).all()
    assert ((matches.score >= 0.3) & (matches.score <= 1) & (matches.false_alarms <= 0.01)).all()
    assert ((matches.scale > 0.999 * small) & (matches.scale < 1.001 * options["scale"][1])).all()


def test_drawing_marks_seen_and_missing_edges_on_a_copy(model):
    scene = scene_of(PART, [(100, 100, 0)])
    scene[:, 118:] = 50
    before = scene.copy()
    picture = np.asarray(ss.draw(scene, model.find(scene)))
    assert (picture[:, :118] == SEEN).all(axis=2).sum() > 200
    assert (picture[:, 120:] == MISSING).all(axis=2).sum() > 50
    assert np.array_equal(scene, before)
