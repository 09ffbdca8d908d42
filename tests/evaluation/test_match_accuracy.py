"""The way from a COCO file's images to their matches."""

import json
import threading
from pathlib import Path

import pytest
from archives import document, folder_of

import shapesieve as ss
from shapesieve.evaluation import match_accuracy

pytestmark = pytest.mark.usefixtures("workplace")


@pytest.fixture
def labels(part_model, workplace):
    """Those of five images and of two pages, with one part on each."""
    folder_of(5), document("in/two.tif", 2)
    ss.Batch(part_model, "in").save(coco="labels.json")
    return json.loads(Path("labels.json").read_text())


@pytest.mark.parametrize("threads", [1, 3])
def test_progress_counts_every_image_once(part_model, labels, threads):
    labels["images"] += [
        {"id": -1, "file_name": "gone.png"},
        {"id": -2, "file_name": "in/two.tif", "page": 3},
    ]
    Path("labels.json").write_text(json.dumps(labels))
    calls = []
    scores = ss.evaluate_matches(
        part_model, "labels.json", threads=threads, progress=lambda *call: calls.append(call)
    )
    assert calls == [("searching", done, 9) for done in range(1, 10)]
    assert (scores.total.found, scores.total.false, scores.images) == (7, 0, 9)
    assert [error.count("gone.png") for error in scores.errors] == [1, 0]
    assert "lacks a labelled page" in scores.errors[1]


@pytest.mark.usefixtures("labels")
def test_images_are_searched_side_by_side_but_few_at_once(part_model, monkeypatch):
    monkeypatch.setattr(match_accuracy, "_FRAMES_PER_THREAD", 1)
    find, pair, searched, ahead = ss.Model.find, threading.Barrier(2, timeout=60), [], []

    def find_in_pairs(model, image, **options):
        if options.get("threads") == 1:
            searched.append(pair.wait())
        return find(model, image, **options)

    monkeypatch.setattr(ss.Model, "find", find_in_pairs)
    ss.evaluate_matches(
        part_model, "labels.json", threads=2, progress=lambda *_: ahead.append(len(searched))
    )
    assert ahead == [2, 2, 4, 4, 6, 6, 6]


@pytest.mark.usefixtures("labels")
@pytest.mark.parametrize("name", ["iou", "dpi", "threads", "min_score"])
def test_a_bad_option_fails_at_once(part_model, name):
    with pytest.raises(ss.OptionError, match=name):
        ss.evaluate_matches(part_model, "labels.json", **{name: -1})
