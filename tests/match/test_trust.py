"""False alarms, calibration, explanations and the analysis."""

import json
import math
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import twins
from PIL import Image
from scenery import PART, PART_TEMPLATE, scene_of
from scipy.stats import binom, chi2

import shapesieve as ss
from shapesieve.apps.cli import main
from shapesieve.bounds.chance import log_binomial_tail, log_joint_tail, trials_of
from shapesieve.core.compiler import kernel
from shapesieve.core.threads import Workers
from shapesieve.edges.spreading import spread_edges
from shapesieve.match.search.background import background_moments
from shapesieve.match.search.bins import features_of
from shapesieve.match.verdict.rates import Calibration, Tail
from testbed.generators import glyph
from testbed.rendering import circle, clutter, paint, photograph, rectangle, template_of

TRIANGLE = [circle(14, sides=3)]


@kernel
def tails(hits, trials, chance, log_sum, tests):
    return log_binomial_tail(hits, trials, chance), log_joint_tail(log_sum, tests)


def test_the_tails_match_scipy(rng):
    for _ in range(50):
        trials, chance, log_sum, tests = (
            int(rng.integers(5, 200)),
            rng.uniform(0.001, 0.5),
            -rng.uniform(0, 80),
            3,
        )
        hits = int(rng.integers(chance * (trials + 1) + 1, trials + 1))
        binomial, joint = tails(float(hits), float(trials), chance, log_sum, tests)
        assert binomial == pytest.approx(binom.logsf(hits - 1, trials, chance), abs=1e-3)
        assert joint == pytest.approx(chi2.logsf(-2 * log_sum, 2 * tests))


@pytest.mark.parametrize(("hits", "expected"), [(40, 3.947), (50, 0.01357)])
def test_reference_false_alarms_for_96_points_with_a_dispersion_of_5(hits, expected):
    assert 2e6 * math.exp(tails(hits / 5, 96 / 5, 0.05, -1.0, 1)[0]) == pytest.approx(
        expected, rel=1e-3
    )


def test_a_straight_run_is_worth_few_trials_however_long():
    line, runs = np.zeros(400, int), np.arange(100) // 10
    assert trials_of(line, line, 256)[:256].sum() < 3 < 12 < trials_of(runs, runs % 4, 100).sum()


def test_false_alarms_count_the_classes_poses_and_area_searched():
    scene, others = (
        scene_of(PART, [(100, 100, 0)]),
        {str(n): template_of([circle(9 + n)]) for n in range(9)},
    )

    def expected(shapes=None, image=scene, **options):
        return (
            ss.Model.build({"part": PART_TEMPLATE} | (shapes or {}), **options)
            .find(image)[0]
            .false_alarms
        )

    assert expected(others, angle=0) == pytest.approx(10 * expected(angle=0), rel=0.2, abs=0)
    assert expected() > 30 * expected(angle=0)
    assert expected(image=np.pad(scene, [(0, 720), (0, 0)], "edge")) > 2 * expected()


def test_eq_10_gives_the_moments_of_a_count_on_noise(rng):
    engine = ss.Model.build(PART_TEMPLATE, angle=0).engine
    hierarchy, grey = engine.hierarchy, photograph(clutter(rng, 700, 700, 5000), rng, 3)
    spread, bin_ = (
        spread_edges(engine.pyramid(grey), hierarchy.layers, "gradient", Workers(1)),
        hierarchy.bins[0],
    )
    features = features_of(bin_)
    counts = twins.count_features(spread.planes(bin_["layer"]), features, *np.mgrid[30:320, 30:320])
    mean, deviation = background_moments(hierarchy, spread, np.array([0]))[:, 0]
    assert (mean, deviation) == pytest.approx((counts.mean(), counts.std()), rel=0.1)


def test_a_tail_is_fitted_and_inverted(rng):
    tail = Tail.fit(0.3, 20 + rng.exponential(2, 4000), 1000)
    assert (tail.rarity, tail.decay) == pytest.approx((20 + 2 * math.log(4), 2), rel=0.1)
    calibration = Calibration(1e5, [tail])
    assert calibration.rates(
        np.array([calibration.estimate_for(0.2, 3e5, 0.6)]), 3e5, 0.6
    ) == pytest.approx(0.2)


def test_calibration_makes_the_rate_accurate_and_is_saved(rng, tmp_path):
    images = [photograph(clutter(rng, 160, 160, 3000), rng, 3) for _ in range(70)]
    model = ss.Model.build(template_of(TRIANGLE))
    model.calibrated(images[:30]).save(tmp_path / "m")
    calibrated = ss.Model.load(tmp_path / "m")
    rate = np.mean(
        [len(calibrated.find(image, min_score=0.45, false_alarms=1)) for image in images[30:]]
    )
    assert 1 / 3 < rate < 3
    assert (
        np.mean([len(model.find(image, min_score=0.45, false_alarms=1)) for image in images[30:]])
        < rate
    )
    assert len(calibrated.find(scene_of(TRIANGLE, [(50, 50)], (160, 160)))) == 1


def test_calibration_refuses_too_few_or_empty_images():
    for count, cause in (3, "at least"), (12, "too few chance"):
        with pytest.raises(ss.OptionError, match=cause):
            ss.Model.build(PART_TEMPLATE).calibrated([np.zeros((50, 50), np.uint8)] * count)


def half_hidden():
    scene = scene_of(PART, [(100, 100, 0)])
    scene[:, 92:] = 50
    return scene


@pytest.mark.parametrize("at", [None, (103, 98)])
@pytest.mark.parametrize(
    ("scene", "options", "stage", "words"),
    [
        (half_hidden(), {}, "score", "too little is visible"),
        (scene_of(PART, [(100, 100, 34)]), {}, "range", "angle"),
        (scene_of(PART, [(100, 100, 140)]), {}, "range", "angle"),
        (scene_of(PART, [(100, 100, 0, 1.22)]), {}, "range", "scale of 1.22"),
        (255 - scene_of(PART, [(100, 100, 0)]), {}, "range", "polarity"),
        (scene_of(PART, [(219, 100, 0)])[:, ::-1], {}, "range", "mirror"),
        (scene_of(PART, [(100, 100, 0)]), {"false_alarms": 1e-200}, "chance", "could be chance"),
        (
            scene_of(PART, [(100, 100, 0)], grey=110),
            {"max_colour_difference": 0.1},
            "colour",
            "colour",
        ),
        (
            scene_of([*PART, circle(5, -2, -14)], [(100, 100, 0)]),
            {"max_clutter": 0.01},
            "clutter",
            "max_clutter",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_miss_is_explained(scene, options, stage, words, at):
    model = ss.Model.build(PART_TEMPLATE, angle=(-20, 20))
    assert len(model.find(scene, **options)) == 0
    explanation = model.explain(scene, at=at, **options)
    assert (explanation.stage, words in str(explanation)) == (stage, True), explanation
    assert math.dist((explanation.candidate.x, explanation.candidate.y), (100, 100)) < 1


def test_a_lost_competition_a_found_match_and_an_empty_place_are_explained():
    model, scene = (
        ss.Model.build({c: glyph(c) for c in "OQ"}, angle=0),
        np.pad(glyph("O"), 90, "edge"),
    )
    lost = model.explain(scene, at=(125, 125), label="Q")
    assert (lost.stage, lost.candidate.label) == ("competition", "Q")
    assert model.explain(scene, at=(125, 125)).reason == "it was found"
    assert model.explain(scene, at=(10, 10)).candidate is None


def test_an_explanation_is_about_the_shape_that_was_pointed_at():
    scene = scene_of(PART, [(100, 100, 0), (160, 150, 140)])
    model = ss.Model.build(ss.Shape(PART_TEMPLATE, origin=(-40, -30)), angle=(-20, 20))
    assert model.explain(scene, at=(85, 90)).reason == "it was found"
    assert model.explain(scene, at=(160, 150)).stage == "range"


def test_a_much_larger_part_and_one_beside_the_region_are_explained():
    model = ss.Model.build(PART_TEMPLATE)
    larger = model.explain(scene_of(PART, [(100, 100, 0, 1.5)]), at=(100, 95))
    assert (larger.stage, "scale of 1.50" in larger.reason) == ("range", True)
    beside = model.explain(scene_of(PART, [(100, 100, 0)]), at=(110, 90), region=(105, 0, 99, 200))
    assert beside.stage == "region"


def test_an_explanation_keeps_to_its_timeout():
    assert ss.Model.build(PART_TEMPLATE).explain(half_hidden(), timeout=0).stage == "timeout"


def test_the_analysis_names_rivals_symmetries_and_weak_shapes(rng):
    shapes = {c: glyph(c) for c in "OQ69K"} | {"square": template_of([rectangle(40, 40)])}
    shapes["speck"] = template_of([rectangle(7, 5)])
    canvas = clutter(rng, 400, 400, 2500)
    paint(canvas, [rectangle(40, 40)], 200, 200, grey=250)
    analysis = ss.analyze(ss.Model.build(shapes), [photograph(canvas, rng, 3)])
    classes = {report.label: report for report in analysis.classes}
    assert [classes[label].rival for label in "OQ69"] == list("QO96")
    assert (classes["6"].verdict, abs(classes["6"].rival_angle)) == (
        "confusable",
        pytest.approx(180, abs=8),
    )
    assert [classes[label].verdict for label in ("K", "speck")] == ["reliable", "weak"]
    assert classes["square"].symmetry == 4
    assert classes["K"].needed_in_clutter < classes["K"].on_offer < classes["6"].needed * 2
    assert analysis.conditions.matches >= 1


def test_the_commands_explain_and_write_a_page_whose_labels_stay_text(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PART_TEMPLATE).save("part.png")
    Image.fromarray(half_hidden()).save("scene.png")
    assert main(["find", "scene.png", "--shape", "part.png", "--explain", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["explanation"]["stage"] == "score"
    assert (
        main(
            [
                "analyze",
                "<script>x</script>=part.png",
                "--images",
                "scene.png",
                "--report",
                "r.html",
            ]
        )
        == 0
    )
    assert "Proven under" in capsys.readouterr().out
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed((tmp_path / "r.html").read_text("utf-8"))
    assert {"svg", "polyline", "pre", "table"} <= set(tags)
    assert not {"script", "src", "href"} & set(tags)


def test_a_miss_is_explained_by_the_region_or_the_count():
    examples = Path(__file__).parents[2] / "examples"
    model, scene = ss.Model.build(examples / "shapes"), examples / "scene.png"
    last = model.find(scene)[-1]
    assert model.explain(scene, at=(111, 360), region=(0, 0, 400, 200)).stage == "region"
    assert model.explain(scene, at=(last.x, last.y), max_matches=1).stage == "count"
    assert model.explain(scene, at=(last.x, last.y)).stage == "none"
