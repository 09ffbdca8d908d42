import numpy as np
import pytest
from plates_on_a_table import AT, GAUGES, LEVEL, TEMPLATE, TILTED, match_in, plane_of

import shapesieve as ss
from testbed.rendering import photograph
from testbed.stations import BORES, box, plate

POSE = 1.03, -2.11, 31


def measured(image, station=LEVEL, gauges=GAUGES):
    return ss.measure(image, match_in(image, station), gauges, plane_of(station))


def covered(rng, cover, grey=120):
    canvas, share = LEVEL.view(rng, plate(), *POSE, noise=0, blur=0), LEVEL.share(cover, *POSE)
    return photograph(canvas + share * (grey - canvas.astype(float)), rng, 2, 0.7)


@pytest.mark.parametrize("pose", [(-15, 10, 20), (18, -8, -110), (0, 3, 160)])
def test_gauges_are_true_through_tilt_and_distortion(rng, pose):
    for name, result in measured(TILTED.view(rng, plate(), *pose), TILTED).items():
        error = abs(result.value - GAUGES[name].nominal)
        assert result.ok and error < 4 * result.uncertainty, name
        assert error < 0.012 or not isinstance(GAUGES[name], ss.Diameter)


@pytest.mark.parametrize(("blur", "within"), [(0, 0.005), (1.2, 0.012), (3, 0.05)])
def test_blur_does_not_shrink_a_bore(rng, blur, within):
    result = measured(LEVEL.view(rng, plate(), *POSE, blur=blur))["middle"]
    assert result.value == pytest.approx(5, abs=within)


def test_the_uncertainty_follows_the_noise(rng):
    results = [measured(LEVEL.view(rng, plate(), *POSE, noise=10))["height"] for _ in range(20)]
    scatter = np.std([result.value for result in results])
    assert 0.6 < np.mean([result.uncertainty for result in results]) / scatter < 1.7


def test_a_part_of_the_wrong_size_is_measured_as_it_is(rng):
    wrong = plate(BORES | {"left": (-14, -4, 4.6), "right": (15.5, -3, 2.9)}, half_height=15.3)
    results = measured(LEVEL.view(rng, wrong, *POSE))
    expected = {"left": 9.2, "right": 5.8, "height": 30.6, "centres": np.hypot(29.5, 1)}
    assert {name: results[name].value for name in expected} == pytest.approx(expected, abs=0.02)
    assert not any(results[name].ok for name in expected) and results["middle"].ok


def test_burrs_and_a_little_cover_do_not_move_a_bore(rng):
    burred = plate(lumps=[(-14 + 4, -4, 0.5), (-14, 0, 0.4), (-14, -8.6, 1.3)])
    for image in (
        LEVEL.view(rng, burred, *POSE),
        covered(rng, lambda x, y: box(x + 20, y + 4, 3, 6)),
    ):
        assert measured(image)["left"].value == pytest.approx(8, abs=0.015)


@pytest.mark.parametrize(
    ("cover", "grey", "hidden"),
    [
        (lambda x, y: box(x - 2, y - 5, 6, 6), 120, {"middle", "from top"}),
        (lambda x, y: box(x - 2, y - 5, 6, 6), 200, {"middle", "from top"}),
        (lambda x, y: box(x - 5, y - 5, 4, 6), 120, {"middle", "from top"}),
        (lambda x, y: np.hypot(x - 2, y - 5) - 3.3, 120, {"middle", "from top"}),  # as if oversize
        (lambda x, y: box(x, y - 15, 6, 0.8), 120, {"height"}),  # with edges parallel to the part's
    ],
)
def test_a_hidden_edge_gives_no_number(rng, cover, grey, hidden):
    results = measured(covered(rng, cover, grey))
    assert {name for name, result in results.items() if not result.ok} == hidden
    for name in hidden:
        assert results[name].hidden and results[name].value is results[name].uncertainty is None


def test_an_edge_outside_the_image_is_hidden(rng):
    results = measured(LEVEL.view(rng, plate(), -18, 0, 0))
    assert results["length"].hidden and results["left"].ok


@pytest.mark.parametrize("change", [np.fliplr, np.invert])
def test_gauges_follow_a_mirrored_or_inverted_part_in_pixels(rng, change):
    image = change(LEVEL.view(rng, plate(), *POSE))
    results = ss.measure(image, match_in(image), GAUGES)
    assert (results["left"].unit, results["chamfer"].unit) == ("px", "deg")
    values = [results[name].value for name in ("left", "wall", "from top", "chamfer")]
    assert values == pytest.approx([40, 35, 100, 45], abs=0.15)


def test_gauges_placed_roughly_snap_to_the_template(rng):
    rough = {
        "bore": ss.Diameter(np.add(AT(-14, -4), (2, -1)), 18),
        "slanted": ss.Width(AT(-6, -16.5), AT(0, 16.5)),
        "parallel": ss.Distance(
            ss.Edge(AT(-20, -15.4), AT(20, -14.7)), ss.Edge(AT(10, 15), AT(-20, 15))
        ),
    }
    results = measured(LEVEL.view(rng, plate(), *POSE), gauges=rough)
    assert [r.value for r in results.values()] == pytest.approx([8, 30, 30], abs=0.03)
    assert all(result.ok for result in results.values())


def test_a_bore_that_the_template_masks_is_measured(rng):
    mask = np.hypot(*(np.indices(TEMPLATE.shape[::-1]).T - AT(-14, -4)).T).T > 24
    image = LEVEL.view(rng, plate(), *POSE)
    (match,) = ss.Model.build(ss.Shape(TEMPLATE, mask)).find(image)
    assert ss.measure(image, match, GAUGES)["left"].value == pytest.approx(40, abs=0.05)


def test_a_tolerance_may_be_one_sided(rng):
    gauges = {
        str(n): ss.Diameter(AT(-14, -4), 20, nominal=n, tolerance=(0, 0.2)) for n in (7.9, 8.1)
    }
    assert [r.ok for r in measured(LEVEL.view(rng, plate(), *POSE), gauges=gauges).values()] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ss.Diameter((1, 2), -3), "radius"),
        (lambda: ss.Diameter((1, np.nan), 3), "centre"),
        (lambda: ss.Width((1, 2), (1, 2)), "must differ"),
        (lambda: ss.Width((1, 2), (9, 2), tolerance=1), "needs a nominal"),
        (lambda: ss.Width((1, 2), (9, 2), nominal=1), "needs a tolerance"),
        (lambda: ss.Angle(GAUGES["left"], GAUGES["left"]), "Edge"),
        (lambda: ss.measure(TEMPLATE, match_in(TEMPLATE), [GAUGES["left"]]), "map names"),
        (lambda: ss.measure(TEMPLATE, [match_in(TEMPLATE)], GAUGES), "one match"),
        (lambda: measured(TEMPLATE), "400x360, but this one is 270x170"),
        (
            lambda: ss.measure(TEMPLATE, match_in(TEMPLATE), {"far": ss.Diameter((900, 9), 9)}),
            "'far' lies outside",
        ),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(ss.ShapesieveError, match=cause):
        make()
