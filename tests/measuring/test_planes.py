import numpy as np
import pytest
from plates_on_a_table import TILTED, plane_of
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

import shapesieve as ss
from testbed.stations import Station, chessboard, dots, plate

SPOTS = np.random.default_rng(0).uniform((130, 100), (510, 380), (30, 2))
SQUARE = [(0, 0), (100, 0), (100, 100), (0, 100)]
PAPER = {"greys": (220, 30)}


def worst_length(plane, station=TILTED):
    return np.abs(pdist(plane.to_world(SPOTS)) - pdist(station.to_world(SPOTS))).max()


@pytest.mark.parametrize(
    ("pattern", "marks", "greys", "tilt"),
    [
        (dots(), 99, (220, 30), 25),
        (dots(radius=0.42), 99, (30, 220), 25),  # the gaps between them look like corners
        (dots(radius=0.1), 99, (220, 30), 45),
        (chessboard(), 63, (220, 30), 45),  # its squares look like dots
    ],
)
def test_one_view_of_a_grid_gives_true_lengths(rng, pattern, marks, greys, tilt):
    station = Station(tilt)
    plane = ss.Plane.from_grid(station.view(rng, pattern, 1, 2, 4, greys=greys), 10)
    assert len(plane.pixels) >= marks - 1 and plane.residual < 0.05
    assert worst_length(plane, station) < 0.015
    assert plane.to_image(plane.to_world(SPOTS)) == pytest.approx(SPOTS, abs=1e-3)


def test_the_origin_is_the_top_left_dot():
    assert plane_of(TILTED).to_world(SPOTS) == pytest.approx(
        TILTED.to_world(SPOTS) + (50, 40), abs=0.01
    )


def test_a_grid_may_be_soiled_and_run_out_of_the_image(rng):
    image = TILTED.view(rng, dots(10, 31, 31), 0, 0, 30, **PAPER)
    image[180:270, 250:345] = 90
    assert worst_length(ss.Plane.from_grid(image, 10)) < 0.01


def test_more_views_help_with_the_lens(rng):
    small, wide = (TILTED.view(rng, dots(10, *size), **PAPER) for size in ((3, 3), (11, 9)))
    alone, helped = (ss.Plane.from_grid(views, 10) for views in (small, [small, wide]))
    assert len(helped.pixels) == 9 and worst_length(helped) < 0.7 * worst_length(alone)


def unequal_pitches(x, y):
    return np.hypot(x % 10 - 5, y % 12 - 6) - 2.5


@pytest.mark.parametrize("thing", [plate(), dots(10, 9, 2), unequal_pitches])
def test_what_is_no_square_grid_is_refused(rng, thing):
    with pytest.raises(ss.CalibrationError, match="no grid was found"):
        ss.Plane.from_grid(TILTED.view(rng, thing, **PAPER), 10)


def test_the_printed_grid_has_its_pitch(tmp_path):
    pdfium = pytest.importorskip("pypdfium2")
    ss.write_grid(tmp_path / "grid.pdf", 8, (100, 70))
    page = pdfium.PdfDocument(tmp_path / "grid.pdf")[0].render(5 * 25.4 / 72).to_pil()
    plane = ss.Plane.from_grid(page, 8)
    assert len(plane.pixels) == 10 * 6
    assert pdist(plane.to_world([(50, 100), (450, 100)])) == pytest.approx(80, rel=0.003)


def test_a_robots_points_take_their_lens_from_a_grid():
    touched = [(100, 90), (540, 80), (520, 400), (120, 380)]
    robot = TILTED.to_world(touched) * (1, -1) + (900, -300)
    assert worst_length(ss.Plane.from_points(touched, robot)) > 0.3
    plane = ss.Plane.from_points(touched, robot, camera=plane_of(TILTED))
    assert plane.to_world(SPOTS) == pytest.approx(
        TILTED.to_world(SPOTS) * (1, -1) + (900, -300), abs=0.01
    )


def test_many_points_show_the_distortion_but_noise_does_not(rng):
    pixels = rng.uniform((0, 0), (640, 480), (40, 2))
    assert worst_length(ss.Plane.from_points(pixels, TILTED.to_world(pixels))) < 0.01
    straight = Station(barrel=0).to_world(pixels)
    plane = ss.Plane.from_points(pixels + rng.normal(0, 0.5, pixels.shape), straight)
    assert not plane.lens[4:].any() and 0.5 < plane.residual < 0.9


@pytest.mark.parametrize(
    ("pixels", "millimetres", "cause"),
    [
        (SQUARE[:3], SQUARE[:3], "four or more"),
        (SQUARE, SQUARE + [(5, 5)], "not 4 and 5"),
        ([(n, 2 * n) for n in range(6)], [(n, n) for n in range(6)], "collinear"),
        ([(0, 0), (100, 0.3), (200, 0), (0, 100)], SQUARE, "collinear"),
        (SQUARE, [(1, 1)] * 4, "repeated"),
        ([(1, 1)] * 4, SQUARE, "same pixel"),
        (SQUARE, [SQUARE[n] for n in (0, 1, 3, 2)], "same order"),
        (SQUARE, SQUARE[:3] + [(np.nan, 0)], "finite"),
        ("corners", SQUARE, r"rows of \(x, y\)"),
    ],
)
def test_points_that_fix_no_plane_are_refused(pixels, millimetres, cause):
    with pytest.raises(ss.ShapesieveError, match=cause):
        ss.Plane.from_points(pixels, millimetres)


def test_a_camera_follows_opencvs_formula(rng):
    terms = k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = rng.uniform(-0.02, 0.02, 12)
    matrix, rvec, tvec = [[800, 0, 310], [0, 790, 250], [0, 0, 1]], [0.4, -0.2, 1], [5, -9, 200]
    world = rng.uniform(-60, 60, (20, 2))
    x, y, z = (Rotation.from_rotvec(rvec).apply(np.pad(world, [(0, 0), (0, 1)])) + tvec).T
    x, y, r = x / z, y / z, (x * x + y * y) / z**2
    radial = (1 + k1 * r + k2 * r**2 + k3 * r**3) / (1 + k4 * r + k5 * r**2 + k6 * r**3)
    u = x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x) + s1 * r + s2 * r**2
    v = y * radial + p1 * (r + 2 * y * y) + 2 * p2 * x * y + s3 * r + s4 * r**2
    pixels = np.column_stack([800 * u + 310, 790 * v + 250])
    posed = ss.Plane.from_camera(matrix, terms[None], rvec, tvec)
    for plane in posed, ss.Plane.from_points(pixels[:4], world[:4], camera=(matrix, terms)):
        assert plane.to_image(world) == pytest.approx(pixels, abs=1e-3)
        assert plane.to_world(pixels) == pytest.approx(world, abs=1e-3)
    with pytest.raises(ss.OptionError, match="camera matrix"):
        ss.Plane.from_camera(np.transpose(matrix), None, rvec, tvec)


def test_beyond_the_horizon_is_nowhere():
    plane = ss.Plane.from_points([(40, 100), (60, 100), (100, 200), (0, 200)], SQUARE)
    assert np.isnan(plane.to_world((50, 0))).all() and np.isfinite(plane.to_world((50, 90))).all()


def test_a_plane_is_the_same_when_opened_again(tmp_path):
    plane = plane_of(TILTED)
    plane.save(tmp_path / "table.plane")
    again = ss.Plane.load(tmp_path / "table.plane")
    assert (again.to_world(SPOTS) == plane.to_world(SPOTS)).all()
    assert (again.size, again.residual) == ((640, 480), plane.residual)
    (tmp_path / "cut").write_bytes((tmp_path / "table.plane").read_bytes()[:-40])
    with pytest.raises(ss.ModelFileError, match="damaged"):
        ss.Plane.load(tmp_path / "cut")
