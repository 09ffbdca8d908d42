import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import shapesieve as ss
from shapesieve.apps.drawing import MISSING

EXAMPLES = Path(__file__).parents[2] / "examples" / "inspection"
SHAPE = "--scale 0.95 1.05"


@pytest.fixture(scope="module")
def plane():
    return ss.Plane.from_grid(EXAMPLES / "grid.png", 10)


@pytest.fixture(autouse=True)
def station(tmp_path, monkeypatch, command, plane):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "station"))
    plane.save("table.plane")
    Image.new("L", (480, 360), 50).save("empty.png")
    assert command(f"build plate.png {SHAPE} --plane table.plane --gauges gauges.toml -o m")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("good.png", 0, "PASS"),
        ("good.png bad.png", 3, "not 7.9 to 8.1"),
        ("bad.png", 3, "px missing at"),
        ("empty.png", 3, "no part was found"),
        ("good.png --count 2", 3, "found 1 where 2 should be"),
        ("good.png --region 0 0 50 50", 3, "no part was found"),
        ("bad.png absent.png", 1, "absent.png: No such file"),
        ("plate.png", 1, "calibrated on images of 480x360"),
        ("good.png --jitter 99", 2, "jitter must be"),
    ],
)
def test_the_status_tells_a_script_the_verdict(command, arguments, status, words):
    result = command(f"inspect {arguments} --model m")
    assert result[0] == status and words in result[1] + result[2]


@pytest.mark.parametrize(
    ("options", "status"),
    [("", 3), ("--skip-defects", 0), ("--good bad.png", 0), ("--min-area 200", 0)],
)
def test_a_template_alone_is_checked_for_defects(command, options, status):
    assert command(f"inspect bad.png --shape plate.png {SHAPE} {options}")[0] == status


def test_the_manuals_steps_lead_to_a_pass(command):
    page = (EXAMPLES.parents[1] / "docs" / "inspection.md").read_text("utf-8")
    steps = re.findall(
        r"^ +shapesieve (.*)", page.replace("examples/inspection/", ""), re.MULTILINE
    )
    assert [command(step)[0] for step in steps] == [0] * 4


def test_a_part_that_the_frame_cuts_off_fails(command):
    Image.open("good.png").crop((0, 0, 370, 360)).save("cut.png")
    status, output, _ = command(f"inspect cut.png --shape plate.png {SHAPE}")
    assert status == 3 and "cut off" in output


def test_the_outputs_hold_the_values_and_the_reasons(command):
    line = (
        "inspect good.png bad.png empty.png --model m -o r.jsonl --csv r.csv --draw seen --crops c"
    )
    status, _, messages = command(line)
    assert status == 3 and "2 parts in 3 records; 2 rejected" in messages
    records = [json.loads(text) for text in Path("r.jsonl").read_text().splitlines()]
    assert [record["verdict"]["ok"] for record in records] == [True, False, False]
    (part,) = records[1]["matches"]
    assert [defect["kind"] for defect in part["defects"]] == ["missing"]
    assert part["measurements"]["bore"]["value"] == pytest.approx(8.3, abs=0.02)
    with Path("r.csv").open(encoding="utf-8-sig") as file:
        good, bad, empty = csv.DictReader(file)
    assert [float(good[f"world_{axis}"]) for axis in "xy"] == pytest.approx([44.03, 28.07], abs=0.2)
    assert (good["passed"], bad["bore_within"], bad["defect_count"]) == ("True", "False", "1")
    assert (empty["image_passed"], empty["reasons"]) == ("False", "no part was found")
    assert list(ss.to_columns(records)) == list(good)
    marked = [
        (np.asarray(Image.open(f"seen/{n}-matches.png")) == MISSING).all(2).any()
        for n in ("good", "bad")
    ]
    assert marked == [False, True]
    assert command(f"{line} --resume")[0] == 3
    assert command(f"{line} --resume --jitter 1")[0] == 2


def test_find_reports_millimetres_with_a_plane(command, plane):
    _, output, _ = command(f"find good.png --shape plate.png {SHAPE} --plane table.plane --json")
    (record,) = ss.Batch(ss.Model.build("plate.png", scale=(0.95, 1.05)), "good.png", plane=plane)
    assert json.loads(output) == record
    assert record["matches"][0]["world"]["angle"] == pytest.approx(24, abs=0.3)


def test_each_class_has_its_own_gauges(command):
    Path("two.toml").write_text('[plate.bore]\nkind = "diameter"\ncentre = [64, 64]\nradius = 20')
    ss.from_polygon([(0, 0), (60, 0), (0, 40)]).image.save("wedge.png")
    assert command("build plate.png wedge.png --gauges two.toml -o two")[0] == 0
    assert ss.Model.load("two").gauges == {"plate": {"bore": ss.Diameter((64, 64), 20)}}
    status, _, messages = command("build plate.png wedge.png --gauges gauges.toml -o two")
    assert status == 2 and "'bore' is no class" in messages


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a", "g.toml: Expected"),
        ("a = 3", "gauge 'a': its kind must be"),
        ('[a]\nkind = "width"\nstart = [1, 2]', "'end'"),
        ('[a]\nkind = "width"\nstart = [1, 2]\nend = [3, 4]\ntolerence = 1', "'tolerence'"),
        ('[a]\nkind = "distance"\nfirst = "a"\nsecond = "b"', "is the name of no diameter"),
    ],
)
def test_a_faulty_file_of_gauges_is_explained(command, text, cause):
    Path("g.toml").write_text(text)
    status, _, messages = command("inspect good.png --model m --gauges g.toml")
    assert status == 2 and cause in messages


def test_calibrate_joins_a_grids_lens_to_known_points(command, plane):
    pixels = [[60, 50], [420, 55], [415, 310], [65, 305]]
    robot = plane.to_world(pixels) * (1, -1) + 500
    Path("p.toml").write_text(f"pixels = {pixels}\nmillimetres = {robot.tolist()}")
    assert command("calibrate grid.png --pitch 10 --points p.toml -o robot.plane")[0] == 0
    placed = ss.Plane.load("robot.plane").to_world((240, 100))
    assert placed == pytest.approx(plane.to_world((240, 100)) * (1, -1) + 500, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("good.png --pitch 10 -o p", 1, "good.png: no grid was found"),
        ("grid.png -o p", 2, "--pitch"),
        ("grid.png --pitch 10 -o grid.png", 2, "one of the inputs"),
        ("--points gauges.toml -o p", 2, "`pixels` and `millimetres`"),
        ("--print-grid grid.png --pitch 10", 2, "PDF"),
        ("--print-grid p.pdf --pitch 100", 2, "three times"),
    ],
)
def test_calibrate_says_why_it_cannot(command, arguments, status, cause):
    result = command(f"calibrate {arguments}")
    assert result[0] == status and cause in result[2] and not Path("p").exists()
