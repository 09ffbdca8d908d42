import numpy as np
import pytest
from PIL import Image
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from testbed.rendering import bracket, circle, clutter, paint, photograph, template_of

POSES = [(70.3, 65.6, 20), (230.8, 80.1, -135), (150.5, 175.2, 97)]


def test_folders_give_classes_and_subfolders_prototypes(tmp_path):
    (tmp_path / "bracket").mkdir()
    Image.fromarray(PART_TEMPLATE).save(tmp_path / "bracket" / "small.png")
    Image.fromarray(template_of(bracket(100))).save(tmp_path / "bracket" / "large.TIF")
    Image.fromarray(template_of([circle(20)])).save(tmp_path / "disc.png")
    (tmp_path / "._disc.png").write_bytes(b"a resource fork")
    (tmp_path / "notes.txt").write_text("not a picture")
    model = ss.Model.build(tmp_path)
    assert model.labels == ["bracket", "disc"]
    assert (
        list(model.find(scene_of(PART, [(70, 70, 5), (220, 140, 60, 100 / 70)])).label)
        == ["bracket"] * 2
    )


@pytest.mark.parametrize("shapes", [{}, [], {"a": []}])
def test_no_shapes_is_an_error(shapes):
    with pytest.raises(ss.ShapeError, match="no shapes"):
        ss.Model.build(shapes)


def test_a_polygon_has_no_polarity():
    model = ss.Model.build(ss.from_polygon([ring / 4 + 7 for ring in PART], 4, origin=(7, 7)))
    for scene in scene_of(PART, POSES), 255 - scene_of(PART, POSES):
        assert_found(model.find(scene), POSES, within=0.15)


@pytest.mark.parametrize("rings", [[], [(0, 0), (9, 9)], "square", [(0, 0), (1, 0), (1, 1)]])
def test_a_bad_polygon_is_an_error(rings):
    with pytest.raises(ss.ShapeError):
        ss.from_polygon(rings)


@pytest.mark.parametrize("seed", range(4))
def test_examples_lose_their_glare_and_backgrounds(seed):
    rng, crops = np.random.default_rng(seed), []
    rows, columns = np.indices((111, 111))
    for number in range(6):
        canvas = 0.7 * clutter(rng, 111, 111, 1200)
        pose = (55, 55, 0) if number == 0 else (*rng.uniform(51, 59, 2), rng.uniform(-180, 180))
        paint(canvas, PART, *pose, grey=190)
        x, y = rng.uniform(30, 80, 2)
        canvas += 150 * np.exp(-((((columns - x) ** 2 + (rows - y) ** 2) / 60) ** 2))
        crops.append(photograph(canvas, rng, 3))
    scene = scene_of(PART, POSES)
    matches = ss.Model.build({"part": ss.from_examples(crops)}).find(scene)
    assert_found(matches, POSES, within=0.5)
    assert min(matches.score) > 0.93
    assert max(ss.Model.build(crops[0]).find(scene, min_score=0.3).score, default=0) < 0.85
