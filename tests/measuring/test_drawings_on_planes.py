from pathlib import Path

import numpy as np
import pytest
from plates_on_a_table import TILTED, plane_of

import shapesieve as ss
from testbed.stations import BORES, Station, plate

ezdxf = pytest.importorskip("ezdxf")

POSES = [(-20, 12, 20), (22, -10, -110), (0, 3, 160)]
MIDDLE = np.array([30.5, 20.5])  # of the template, at one pixel to the millimetre


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, document = tmp_path_factory.mktemp("drawing"), ezdxf.new()
    space = document.modelspace()
    space.add_lwpolyline([(-25, 15), (25, 15), (25, -5), (15, -15), (-25, -15)], close=True)
    for x, y, radius in BORES.values():
        space.add_circle((x, -y), radius)
    document.saveas(folder / "plate.dxf")
    ss.Model.build(folder / "plate.dxf", mirror=True).save(folder / "plate.sieve")
    return ss.Model.load(folder / "plate.sieve")


@pytest.mark.parametrize("pose", POSES)
def test_a_dxf_is_found_and_measured_through_tilt_and_distortion(rng, model, pose):
    image, plane = TILTED.view(rng, plate(), *pose), plane_of(TILTED)
    (match,) = model.find(image, plane=plane)
    assert match.world == pytest.approx(np.add(pose, (50, 40, 0)), abs=0.06)
    assert TILTED.to_world((match.x, match.y)) == pytest.approx(pose[:2], abs=0.06)
    assert match.matrix @ (*MIDDLE + 1, 1) == pytest.approx(match.to_image(MIDDLE + 1), abs=0.1)
    bore = ss.Diameter(MIDDLE + BORES["middle"][:2], 2.5)
    assert ss.measure(image, match, {"bore": bore})["bore"].value == pytest.approx(5, abs=0.012)
    assert ss.defects(model, image, match) == []


def test_a_stored_model_keeps_its_drawing(rng):
    model = ss.Model.load(Path(__file__).parents[1] / "fixtures" / "drawn-2.sieve")
    (match,) = model.find(TILTED.view(rng, plate(), 5, 8, 30), plane=plane_of(TILTED))
    assert match.world == pytest.approx((55, 48, 30), abs=0.06)


def test_a_robots_axes_do_not_mirror_it(rng, model):
    station, pixels = Station(45, barrel=0), [(0, 100), (639, 100), (639, 479), (0, 479)]
    plane = ss.Plane.from_points(pixels, station.to_world(pixels) * (1, -1))
    for side in 1, -1:
        image = station.view(rng, lambda x, y, side=side: plate()(side * x, y), 5, 8, 30)
        (match,) = model.find(image, plane=plane)
        assert match.mirrored == (side < 0) and match.world == pytest.approx((5, -8, 30), abs=0.1)


def test_its_matches_are_in_the_cameras_pixels(rng, model):
    image = np.maximum(
        *(TILTED.view(rng, plate(holes=[(-20, 8, 1)] * (x > 0)), x, 0, 90) for x in (-25, 25))
    )
    model = model.with_plane(plane_of(TILTED))
    parts = sorted(ss.Inspector(model).inspect(image).parts, key=lambda part: part.match.x)
    assert [part.ok for part in parts] == [True, False]
    (hole,) = parts[1].defects
    assert TILTED.to_world((hole.x, hole.y)) == pytest.approx((33, 20), abs=0.2)
    left = model.find(image, region=(0, 0, 320, 480))
    assert left.x.tolist() == [parts[0].match.x] and left.outlines(image)[0].seen.mean() > 0.95
    rows, columns = np.nonzero(image[:, :320] > 125)
    assert left.boxes[0] == pytest.approx(
        [columns.min(), rows.min(), columns.max(), rows.max()], abs=2
    )
    assert model.find(np.full_like(image, 50)).corners.shape == (0, 4, 2)
