import pickle
from pathlib import Path

import numpy as np
import pytest
from plates_on_a_table import GAUGES, LEVEL, TEMPLATE, TILTED, model_for, plane_of

import shapesieve as ss
from testbed.stations import plate

CORNERS = [(0, 0), (399, 0), (399, 359), (0, 359)]


def test_a_match_has_its_place_on_the_plane(rng):
    image = TILTED.view(rng, plate(), 12, -7, 65)
    plain, placed = (model_for(TILTED).find(image, plane=p) for p in (None, plane_of(TILTED)))
    assert plain[0].world is None and "world" not in plain[0].to_dict()
    assert (placed[0].x, placed[0].y) == (plain[0].x, plain[0].y)
    assert placed[0].world == pytest.approx((62, 33, 65), abs=1)
    assert placed[placed.score > 0].world.tolist() == [list(placed[0].world)]


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        ([[1, 0], [0, 1]], (3, 2, 40)),
        ([[1, 0], [0, -1]], (3, -2, 40)),
        ([[0, 1], [-1, 0]], (2, -3, 130)),
    ],
)
def test_the_angle_is_counter_clockwise_from_the_planes_x(rng, axes, expected):
    plane = ss.Plane.from_points(CORNERS, LEVEL.to_world(CORNERS) @ np.transpose(axes))
    (match,) = model_for(LEVEL).find(LEVEL.view(rng, plate(), 3, 2, 40), plane=plane)
    assert match.world == pytest.approx(expected, abs=0.05)


def saved_and_opened(folder):
    plain = ss.Model.build({"plate": TEMPLATE})
    plain.with_plane(plane_of(LEVEL)).with_gauges(GAUGES).save(folder / "plate.sieve")
    assert plain.plane is None and plain.gauges == {}
    return ss.Model.load(folder / "plate.sieve")


def stored(_):
    return ss.Model.load(Path(__file__).parents[1] / "fixtures" / "gauged-2.sieve")


@pytest.mark.parametrize("opened", [saved_and_opened, stored])
def test_a_model_file_keeps_the_plane_and_the_gauges(rng, tmp_path, opened):
    model, image = opened(tmp_path), LEVEL.view(rng, plate(), 3, 2, 40)
    assert model.gauges == {"plate": GAUGES} and model.plane.size == LEVEL.size
    inspector = ss.Inspector(model, ss.Variation(model, image))
    (part,) = pickle.loads(pickle.dumps(inspector)).inspect(image).parts
    assert part.ok and part.measurements["left"].value == pytest.approx(8, abs=0.01)


def test_a_model_with_nothing_new_is_saved_for_older_releases_too(tmp_path):
    model_for(LEVEL).save(tmp_path / "plain.sieve")
    with np.load(tmp_path / "plain.sieve") as arrays:
        assert b'"version": 1' in arrays["header"].tobytes()


def test_gauges_belong_to_one_class_of_one_size():
    model = ss.Model.build({"a": TEMPLATE, "b": [TEMPLATE, TEMPLATE[3:]]}, angle=0)
    assert list(model.with_gauges(GAUGES, "a").gauges) == ["a"]
    for label, cause in (None, "name the"), ("c", "name the"), ("b", "differ in size"):
        with pytest.raises(ss.OptionError, match=cause):
            model.with_gauges(GAUGES, label)
