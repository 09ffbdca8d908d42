import math

import numpy as np
import pytest
from PIL import Image, ImageDraw
from plates_on_a_table import LEVEL, TEMPLATE, TILTED, match_in, model_for
from scipy import ndimage

import shapesieve as ss
from shapesieve.edges.pyramid import build_pyramid
from shapesieve.match.planes.mesh import nodes_over, resampled
from testbed.rendering import bracket, clutter, paint, photograph
from testbed.stations import BORES, box, plate, relit

POSE = 1.03, -2.11, 31


def defects_in(image, station=LEVEL, good=None, **options):
    return ss.defects(model_for(station), image, match_in(image, station), good, **options)


def found_by(model, image, **options):
    return ss.defects(model, image, model.find(image, max_clutter=math.inf)[0], **options)


def in_millimetres(defects):
    """On the plate at POSE, from left to right."""
    places = [
        complex(*LEVEL.to_world((d.x, d.y)) - POSE[:2]) * np.exp(1j * math.radians(POSE[2]))
        for d in defects
    ]
    return sorted(
        (round(p.real), round(p.imag), d.kind) for p, d in zip(places, defects, strict=True)
    )


def marked(rng, mark, grey):
    canvas, share = LEVEL.view(rng, plate(), *POSE, noise=0, blur=0), LEVEL.share(mark, *POSE)
    return photograph(canvas + share * (grey - canvas.astype(float)), rng, 2, 0.7)


@pytest.mark.parametrize("station", [LEVEL, TILTED])
def test_good_parts_have_none_in_any_light(rng, station):
    for angle in range(0, 360, 50):
        image = station.view(rng, plate(), 1, 2, angle, noise=0, blur=rng.uniform(0, 1.6))
        assert defects_in(relit(rng, image, 7), station) == []


@pytest.mark.parametrize("greys", [(50, 200), (230, 40)])
def test_chips_burrs_and_holes_are_listed_in_any_light(rng, greys):
    bores = {name: bore for name, bore in BORES.items() if name != "middle"}
    part = plate(bores, holes=[(-20, 8, 0.5), (-8, -15, 1)], lumps=[(10, -15, 1)])
    found = defects_in(relit(rng, LEVEL.view(rng, part, *POSE, greys=greys)))
    places = [(x, pytest.approx(y, abs=1), kind) for x, y, kind in in_millimetres(found)]
    assert places == [
        (-20, 8, "missing"),
        (-8, -15, "missing"),
        (2, 5, "extra"),
        (10, -15, "extra"),
    ]
    left, top, right, bottom = found[0].box
    assert found[0].area == pytest.approx(math.pi * 12.5**2, rel=0.15)
    assert left < found[0].x - 11 < found[0].x + 11 < right and 24 < bottom - top < 40


def test_a_hairline_crack_and_a_faint_stain_show(rng):
    crack = marked(rng, lambda x, y: box(x + 5, y - 8, 0.12, 3), 50)
    stain = marked(rng, lambda x, y: np.hypot(x + 5, y - 8) - 1, 172)
    assert in_millimetres(defects_in(crack)) == [(-5, 8, "missing")]
    assert defects_in(stain) == defects_in(crack, min_area=200) == []
    assert len(defects_in(stain, min_contrast=0.1)) == 1


def test_a_large_loss_is_not_taken_for_a_shadow(rng):
    (lost,) = defects_in(marked(rng, lambda x, y: box(x + 26, y, 7, 20), 50))
    assert lost.kind == "missing" and lost.area == pytest.approx(30 * 150, rel=0.1)


def test_edges_may_stray_by_the_jitter(rng):
    image = LEVEL.view(rng, lambda x, y: plate()(x, y) + 0.4 * np.sin(x) * np.cos(y), *POSE)
    assert defects_in(image) == [] != defects_in(image, jitter=0)


def test_a_busy_backdrop_and_a_neighbour_are_no_defects(rng):
    share = LEVEL.share(plate(holes=[(-20, 8, 0.8)]), *POSE)
    busy = 0.6 * clutter(rng, *share.shape)
    assert in_millimetres(defects_in(photograph(busy + share * (210 - busy), rng, 2, 0.7))) == [
        (-20, 8, "missing")
    ]
    assert defects_in(marked(rng, lambda x, y: np.hypot(x - 27, y - 17) - 5, 200)) == []


def board(faulty=False):
    picture = Image.new("L", (320, 320), 255)
    pen = ImageDraw.Draw(picture)
    for n in range(9):
        x, y = 24 + 22 * n, 260 - 24 * n
        pen.line([x, 0, x, y, x + 30, y + 30, 300, y + 30], 0, 4)
        pen.circle((300, y + 30), 7, 0)
    if faulty:
        pen.rectangle((62, 98, 74, 103), 255)
        pen.rectangle((114, 50, 132, 53), 0)
    return np.asarray(picture)


@pytest.mark.parametrize("faulty", [False, True])
def test_a_warped_board_shows_an_open_and_a_short(faulty):
    y, x = np.indices((380, 380)) - 30.0
    places = y + 2.5 * np.sin(x / 70), x + 2.5 * np.sin(y / 80)
    image = ndimage.map_coordinates(board(faulty), places, order=1, mode="nearest")
    found = found_by(ss.Model.build(board(), angle=(-5, 5)), image)
    expected = [("extra", pytest.approx(152, abs=3)), ("missing", pytest.approx(96, abs=3))]
    assert sorted((d.kind, d.x) for d in found) == expected * faulty


def test_a_scrap_at_the_frame_is_judged_only_in_a_larger_pattern():
    window, part = board().copy(), TEMPLATE.copy()
    window[200:216, :14], part[:6, 100:130] = 0, 200
    image = np.pad(window, 20, "edge")
    image[225:231, 24:30] = 255
    assert len(found_by(ss.Model.build(window, angle=0), image)) == 1
    assert found_by(ss.Model.build(part, angle=0), np.pad(TEMPLATE, 20, "edge")) == []


def test_the_loss_of_a_thin_stroke_shows(rng):
    label = np.full((120, 200), 220.0)
    label[20:100, 20:180:20] = label[20:22, 20:161] = 30
    model, image = ss.Model.build(photograph(label, blur=0.5), angle=0), np.pad(label, 20, "edge")
    assert found_by(model, photograph(image, rng, 3, 0.9)) == []
    image[80:120, 100] = 220
    assert [(d.kind, round(d.x)) for d in found_by(model, photograph(image, rng, 3, 0.9))] == [
        ("missing", 100)
    ]


def test_what_is_masked_or_out_of_sight_is_not_judged(rng):
    mask = np.ones(TEMPLATE.shape, bool)
    mask[110:140, 20:50] = False
    image = LEVEL.view(rng, plate(holes=[(-20, 8, 1)]), *POSE)
    assert found_by(ss.Model.build(ss.Shape(TEMPLATE, mask)), image) == []
    assert defects_in(LEVEL.view(rng, plate(), -20, 0, 0)) == []


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_a_polygon_is_compared_at_any_size(rng, scale):
    model = ss.Model.build(ss.from_polygon(bracket(140)), scale=scale)
    canvas = np.full((440, 440), 90.0)
    paint(canvas, bracket(140), 220, 220, 40, scale, grey=170)
    assert found_by(model, photograph(canvas, rng, 3, 0.8)) == []
    canvas[208:216, 208:216] = 90
    (hole,) = found_by(model, photograph(canvas, rng, 3, 0.8))
    assert (hole.kind, hole.x, hole.area) == (
        "missing",
        pytest.approx(211.5, abs=1),
        pytest.approx(75, rel=0.3),
    )


def test_a_patterned_cut_out_may_lie_on_any_backdrop(rng):
    solid, pattern = TEMPLATE > 125, np.where(np.indices(TEMPLATE.shape)[1] // 30 % 2, 110, 170)
    model = ss.Model.build(np.dstack([pattern, 255 * solid]).astype(np.uint8), angle=0)
    for backdrop in 10, 250:
        canvas = np.pad(np.where(solid, pattern, backdrop), 20, constant_values=backdrop)
        assert found_by(model, photograph(canvas.astype(float), rng, 2, 0.7)) == []


def test_good_examples_allow_their_variation_and_no_more(rng):
    def stamped(x, *holes):
        return relit(rng, LEVEL.view(rng, plate(holes=[(x, 9, 1.5), *holes]), *POSE), 3)

    good = ss.Variation(model_for(LEVEL), [stamped(x) for x in (-14, -13, -12, -11)])
    assert len(defects_in(stamped(-12.5))) == 1 and defects_in(stamped(-12.5), good=good) == []
    assert in_millimetres(defects_in(stamped(-12.5, (8, -9, 0.6)), good=good)) == [
        (8, -9, "missing")
    ]
    with pytest.raises(ss.ShapeError, match="good example 1: it shows no part"):
        ss.Variation(model_for(LEVEL), [np.zeros((300, 300), np.uint8)])


@pytest.mark.parametrize(
    "options", [{"jitter": -1}, {"min_contrast": 2}, {"min_area": "3"}, {"good": [TEMPLATE]}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ss.OptionError, match=next(iter(options))):
        defects_in(TEMPLATE, **options)


def test_resampling_agrees_with_scipy(rng):
    image, linear = rng.integers(0, 256, (50, 60), np.uint8), np.array([[0.9, 0.4], [-0.3, 1.1]])
    grey, inside = resampled(
        build_pyramid(image, 1, 1), nodes_over((40, 70), 16) @ linear - 4.3, 16
    )
    x, y = (np.indices(grey.shape[::-1]).T @ linear - 4.3).transpose(2, 0, 1)
    twin = ndimage.map_coordinates(image.astype(float), (y, x), order=1, mode="nearest")
    assert np.abs(grey - twin).max() < 0.51
    assert np.mean(inside == ((x > -1) & (x < 60) & (y > -1) & (y < 50))) > 0.99
