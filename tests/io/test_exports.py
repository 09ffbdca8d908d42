"""Each export is read back by the tool that it is for."""

import csv
import doctest
import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import supervision as sv
from archives import SIZE, document, folder_of, lines_of, shot, video, x_of
from PIL import Image
from pycocotools.coco import COCO
from scenery import PART, PART_TEMPLATE, scene_of

import shapesieve as ss
from shapesieve.io.exports.tables import as_text
from testbed.rendering import gear, template_of

pytestmark = pytest.mark.usefixtures("workplace")


@pytest.fixture
def batch(part_model):
    folder_of(2), folder_of(1, "in/sub"), document("in/two.tif", 2)
    Image.new("L", (50, 40)).save("in/void.png")
    Path("in/words.png").write_text("words")
    return ss.Batch(part_model, "in")


def test_csv_and_columns_have_a_row_for_every_frame(batch):
    batch.save(csv="out.csv")
    table, columns = pd.read_csv("out.csv"), pd.DataFrame(ss.to_columns(batch))
    assert list(table) == list(columns)
    for frame in table, columns:
        assert frame.x[:5].tolist() == pytest.approx([*map(x_of, (0, 1, 0, 0, 1))], abs=0.1)
        assert frame.page[3:5].tolist() == [1, 2]
        assert frame.label.isna().tolist() == [False] * 5 + [True] * 2
        assert frame.error.notna().tolist() == [False] * 6 + [True]


@pytest.mark.parametrize(
    "cell",
    [
        *["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "=a\nb", "'quoted", "#N/A", "TRUE"],
        *["007", "1E5", "1.10", "1,5", "3/4", "1-2", "12:30", "5%", "MAR1", "1 pm", "9" * 16],
    ],
)
def test_what_a_spreadsheet_would_change_is_marked_as_text(cell):
    assert as_text(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["gear", "7", "M8", "ABC1234", "in/001.png", "a=b", "may", ""])
def test_other_text_is_left_alone(cell):
    assert as_text(cell) == cell


def test_labels_and_file_names_in_a_table():
    Image.fromarray(shot(0)).save(name := '=cmd,"Größe"\n.png')
    ss.Batch(ss.Model.build({"@a": PART_TEMPLATE}), name).save(csv="out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["image"], row["label"]) == (f"'{name}", "'@a")


def test_coco(batch):
    batch.save("out", coco="coco.json")
    coco, first = COCO("coco.json"), lines_of("out")[0]["matches"][0]
    assert [(image["height"], image["width"]) for image in coco.imgs.values()] == [SIZE] * 5 + [
        (40, 50)
    ]
    assert [coco.cats[a["category_id"]]["name"] for a in coco.anns.values()] == ["part"] * 5
    rows, columns = np.nonzero(coco.annToMask(coco.anns[1]))
    assert (columns.mean(), rows.mean()) == pytest.approx((first["x"], first["y"]), abs=0.2)
    assert coco.anns[1]["area"] == pytest.approx(PART_TEMPLATE.size, rel=1e-3)


@pytest.mark.filterwarnings("ignore:Loading COCO polygon")
def test_supervision_reads_the_pages_and_frames_of_a_coco_file(part_model):
    inputs = [document("a.tif", 2), document("a.pdf", 2, resolution=200), video("a.mp4", 2)]
    ss.Batch(part_model, inputs + 2 * folder_of(1)).save(coco="coco.json")
    data = sv.DetectionDataset.from_coco(".", "coco.json")
    assert len(data) == 7
    for _, image, detections in data:
        boxes = ss.to_detections(part_model.find(image)).xyxy.clip(0, SIZE[::-1] * 2)
        assert detections.xyxy == pytest.approx(boxes, abs=0.5)
    for name in inputs:
        Path(name).unlink()
    assert ss.evaluate_matches(part_model, "coco.json").total.found == 7


@pytest.mark.parametrize(
    "name",
    ["Batch", "crops", "to_columns", "to_detections", "from_drawing", "from_font", "from_polygon"],
)
def test_the_docstring_examples(name):
    failed, attempted = doctest.testmod(inspect.getmodule(getattr(ss, name)))
    assert attempted and not failed


def test_yolo():
    model = ss.Model.build({"no": template_of(gear(25, 9, 6)), "a: 007": PART_TEMPLATE})
    ss.Batch(model, [*folder_of(1), document("two.tif", 2)]).save(yolo="set")
    data = sv.DetectionDataset.from_yolo("set/images", "set/labels", "set/data.yaml", is_obb=True)
    assert data.classes == ["no", "a: 007"]
    assert [Path(p).stem for p in sorted(data.image_paths)] == [
        "0000",
        "two.page-0001",
        "two.page-0002",
    ]
    for path, detections in data.annotations.items():
        assert detections.class_id.tolist() == [1]
        expected = (model.find(path).corners + 0.5).clip(0, SIZE[::-1])
        assert detections.data["xyxyxyxy"] == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize("pose", [(150.5, 120.5, 0), (160.4, 110.7, 130, 1.2)])
def test_a_crop_is_the_template_again(pose):
    scene = scene_of(PART, [pose], noise=0)
    tinted = np.dstack([scene, scene, scene // 2])
    (crop,) = ss.crops(tinted, ss.Model.build(PART_TEMPLATE, scale=(1, 1.3)).find(tinted))
    assert np.abs(np.asarray(crop)[..., 0] - PART_TEMPLATE.astype(int)).mean() < 1.5
    assert np.asarray(crop)[0, 0].tolist() == [50, 50, 25]


def test_pictures_keep_folders_and_labels_cannot_leave_them():
    folder_of(1, "in/a"), folder_of(1, "in/b"), Image.fromarray(shot(1)).save("in/b/0000.tif")
    ss.Batch(ss.Model.build({"../{x}": PART_TEMPLATE}), "in").save(crops="out", draw="out")
    assert sorted(str(path) for path in Path("out").rglob("*.png")) == sorted(
        f"out/{stem}-{end}.png"
        for stem in ("a/0000", "b/0000", "b/0000-2")
        for end in ("matches", "1-..__x_")
    )


def test_detections_and_columns_from_matches():
    model = ss.Model.build({"gear": template_of(gear(25, 9, 6)), "part": PART_TEMPLATE})
    matches = model.find(np.hstack([shot(0), shot(5)]))
    detections = ss.to_detections(matches)
    assert detections.class_id.tolist() == [1, 1]
    assert detections.get_anchors_coordinates(sv.Position.CENTER)[:, 0] == pytest.approx(
        matches.x + 0.5
    )
    assert sv.OrientedBoxAnnotator().annotate(np.zeros((128, 384, 3), np.uint8), detections).any()
    assert pd.DataFrame(ss.to_columns(matches)).x.tolist() == matches.x.tolist()
    assert len(ss.to_detections(matches[:0])) == 0
    assert list(ss.to_columns(matches[:0])) == list(ss.to_columns(matches))


def test_a_notebook_shows_outlines_with_labels_as_text():
    matches = ss.Model.build({"<b>": PART_TEMPLATE}).find(shot(0))
    page = matches._repr_html_()
    assert ("<svg" in page, "&lt;b&gt;" in page, "<b>" in page) == (True, True, False)
    assert "No matches" in matches[:0]._repr_html_()


def test_our_own_coco_file_scores_fully(batch, part_model):
    batch.save(coco="results/coco.json")
    total = ss.evaluate_matches(part_model, "results/coco.json", iou=0.9).total
    assert (total.found, total.false, total.average_precision) == (5, 0, 1)
