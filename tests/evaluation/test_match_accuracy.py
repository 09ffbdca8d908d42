"""Scores against COCO labels."""

import json
import threading
from pathlib import Path

import numpy as np
import pytest
from archives import document, folder_of
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import shapesieve as ss
from shapesieve.evaluation import match_accuracy
from testbed.rendering import gear, paint, photograph, template_of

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


@pytest.fixture
def labelled(workplace):
    """Tight boxes for three gears, of which one is absent; a fourth gear has no label."""
    figure, canvas = gear(25, 9, 6), np.full((120, 400), 50.0)
    for x in 60, 160, 260:
        paint(canvas, figure, x, 60, 5)
    canvas[:, 60:66] = 50  # so that the unlabelled one has the lowest score
    Path("images").mkdir()
    Image.fromarray(photograph(canvas, np.random.default_rng(1), 2)).save("images/a.png")
    boxes = [[x - 25, 35, 50, 50] for x in (160, 260, 360)]
    data = {
        "info": {},
        "images": [{"id": 9, "file_name": "a.png", "width": 400, "height": 120}],
        "categories": [{"id": 4, "name": "gear"}, {"id": 5, "name": "nut"}],
        "annotations": [
            {"id": n, "image_id": 9, "category_id": 4, "bbox": box, "iscrowd": 0, "area": 1}
            for n, box in enumerate(boxes, 1)
        ],
    }
    Path("labels.json").write_text(json.dumps(data), "utf-8-sig")
    return ss.Model.build({"gear": template_of(figure, margin=15)}), data


def test_scores_agree_with_pycocotools(labelled):
    model, data = labelled
    scores = ss.evaluate_matches(model, "labels.json")
    assert (scores.total.labelled, scores.total.found, scores.total.false) == (3, 2, 1)
    assert [miss.box[0] for miss in scores.misses] == [335]
    truth, matches = COCO(), model.find("images/a.png")
    truth.dataset = data
    truth.createIndex()
    results = [
        {"image_id": 9, "category_id": 4, "score": score, "bbox": [x, y, right - x, bottom - y]}
        for score, (x, y, right, bottom) in zip(matches.score, matches.boxes + 0.5, strict=True)
    ]
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate(), reference.accumulate(), reference.summarize()
    assert scores.total.average_precision == pytest.approx(reference.stats[1])


def test_crowds_missing_images_and_other_categories(labelled, command):
    model, data = labelled
    data["images"].append({"id": 1, "file_name": "gone.png"})
    data["annotations"] += [
        {"image_id": 9, "category_id": 4, "bbox": [0, 0, 120, 120], "iscrowd": 1},
        {"image_id": 9, "category_id": 5, "bbox": [0, 0, 9, 9]},
        {"image_id": 1, "category_id": 4, "bbox": [0, 0, 9, 9]},
    ]
    Path("labels.json").write_text(json.dumps(data))
    model.save("gear.sieve")
    status, out, err = command("evaluate labels.json --model gear.sieve")
    assert status == 1
    assert out.splitlines()[1].split()[:6] == ["gear", "4", "2", "0", "100.0%", "50.0%"]
    assert "gone.png" in err and "nut" in err


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"categories": [], "images": [5]}'])
def test_what_is_no_coco_file_is_named(part_model, text):
    Path("labels.json").write_text(text)
    with pytest.raises(ss.OptionError, match=r"labels\.json: not a COCO file"):
        ss.evaluate_matches(part_model, "labels.json")
