"""A large image is searched in windows, with the result of the whole."""

import numpy as np
import pytest

import shapesieve as ss
from shapesieve.core.threads import Workers
from shapesieve.match import engine as engine_module
from shapesieve.match.search.walk import search
from testbed.generators import drawing
from testbed.rendering import cluttered_scene, random_part, template_of


@pytest.fixture(scope="module", params=["parts", "drawing"])
def case(request):
    rng = np.random.default_rng(3)
    if request.param == "drawing":
        case = drawing(rng, 1001, 1203)
        return ss.Model.build(case.templates, **case.options), case.image
    figures = {str(size): random_part(rng, size) for size in (30, 64, 120)}
    scene, _ = cluttered_scene(rng, figures, 1001, 1203, 20, hidden=(0, 0.25))
    return ss.Model.build({k: template_of(figure) for k, figure in figures.items()}), scene


def use_windows(monkeypatch, side):
    monkeypatch.setattr(engine_module, "_LARGEST_WINDOW_SIDE", side)
    monkeypatch.setattr(engine_module, "_HALOS_PER_WINDOW", 0)


def test_windows_give_exactly_the_detections_of_the_whole(case, monkeypatch):
    (model, scene), one = case, Workers(1)
    engine, pyramid = model.engine, model.engine.pyramid(scene[:251, :303])

    def detections(window):
        spread = engine.spread(pyramid, one, window)
        return search(engine.hierarchy, spread, 0.6, True, one).detections.tolist()

    use_windows(monkeypatch, 100)
    parts = [found for window in engine.windows(251, 303) for found in detections(window)]
    assert sorted(parts) == sorted(detections(None)) != []


@pytest.mark.parametrize("side", [97, 400])
def test_no_seam_shows_in_the_matches(case, monkeypatch, side):
    model, scene = case
    whole = sorted(model.find(scene), key=lambda match: match.x)
    use_windows(monkeypatch, side)
    tiled = sorted(model.find(scene, threads=1), key=lambda match: match.x)
    assert [match.label for match in tiled] == [match.label for match in whole] != []
    for first, second in zip(whole, tiled, strict=True):
        assert (second.x, second.y) == pytest.approx((first.x, first.y), abs=0.05)
        assert second.score == pytest.approx(first.score, abs=0.02)
    threaded = sorted(model.find(scene, threads=3), key=lambda match: match.x)
    assert [match.to_dict() for match in threaded] == [match.to_dict() for match in tiled]


def test_a_timeout_returns_what_the_finished_windows_found(case, monkeypatch):
    model, scene = case
    use_windows(monkeypatch, 700)
    whole, verify, finished = model.find(scene), engine_module.verify, []

    def verify_until_the_deadline(*arguments):
        finished.append(verify(*arguments))
        arguments[-1]._deadline = 0 if len(finished) == 2 else np.inf
        return finished[-1]

    monkeypatch.setattr(engine_module, "verify", verify_until_the_deadline)
    partial = model.find(scene, threads=1, timeout=1e6)
    assert partial.partial and not whole.partial
    assert 0 < len(partial) < len(whole)
    assert set(partial.x.round(1)) < set(whole.x.round(1))
