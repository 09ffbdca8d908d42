import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenery import PART, PART_TEMPLATE, scene_of

import shapesieve as ss
from shapesieve.apps.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PART_TEMPLATE).save("part.png")
    Image.fromarray(scene_of(PART, [(70.3, 65.6, 20), (230.8, 80.1, -135)])).save("scene.png")
    Image.new("L", (99, 99)).save("flat.png")


@pytest.fixture
def run(capsys):
    def run(line):
        return main(shlex.split(line)), *capsys.readouterr()

    return run


def test_json_has_the_fields_of_the_api_and_a_line_for_each_image(run):
    status, out, err = run("find scene.png gone.png flat.png --shape clip=part.png --json")
    found, gone, flat = map(json.loads, out.splitlines())
    expected = ss.Model.build({"clip": "part.png"}).find("scene.png")
    assert found == {"image": "scene.png", "matches": [match.to_dict() for match in expected]}
    assert flat == {"image": "flat.png", "matches": []}
    assert (status, sorted(gone)) == (1, ["error", "image"])
    assert "gone.png" in err


def test_a_built_model_keeps_its_ranges(run):
    assert run("build part.png -o parts.sieve --angle -30 30 --tree")[0] == 0
    status, out, _ = run("find scene.png --model parts.sieve")
    assert status == 0
    assert re.search(r"1 match\n.*label.*\n +part +70\.\d\d +65\.\d\d +(19|20)\.\d\d", out)


def test_draw_writes_a_picture_or_a_folder_of_them(run):
    assert run("find scene.png --shape part.png --draw out.jpg")[0] == 0
    assert run("find scene.png ./scene.png --shape part.png --draw seen")[0] == 0
    assert Image.open("out.jpg").size == (320, 240)
    assert len(list(Path("seen").iterdir())) == 2


@pytest.mark.parametrize(
    "line",
    [
        "find scene.png",
        "find --shape part.png",
        "find scene.png --shape part.png --model m",
        "find scene.png --model m --angle 0 5",
        "find scene.png --shape part.png --scale 2 1",
        "find scene.png --shape part.png --min-score 80",
        "find scene.png --shape part.png --unknown",
        "find scene.png --shape part.png --draw scene.png",
        "find scene.png flat.png --shape part.png --draw out.png",
        "build part.png -o part.png",
        "build part.png",
    ],
)
def test_wrong_usage_exits_with_2_and_changes_nothing(run, line):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert err
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("source", ["--shape flat.png", "--shape gone.png", "--model scene.png"])
def test_a_bad_shape_or_model_exits_with_1(run, source):
    status, _, err = run(f"find scene.png {source}")
    assert status == 1
    assert source.split()[1] in err


def test_a_label_reaches_the_terminal_as_text(run):
    _, out, _ = run("find scene.png --shape '[bold]\x1b[2J=part.png'")
    assert "[bold]\\x1b[2J" in out


def test_mask_and_origin(run):
    Image.fromarray(np.full_like(PART_TEMPLATE, 255)).save("mask.png")
    _, out, _ = run("find part.png --shape part.png --mask mask.png --origin 3 4 --json")
    (match,) = json.loads(out)["matches"]
    assert (match["x"], match["y"]) == pytest.approx((3, 4), abs=0.01)


def test_help_does_not_import_numba():
    code = "import sys, shapesieve.apps.cli as c; c.main(['--help']); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


def test_the_example_pictures(run):
    _, out, _ = run(
        shlex.join(["find", f"{ROOT}/examples/scene.png", "--shape", f"{ROOT}/examples/shapes"])
    )
    assert (out.count("bracket "), out.count("gear ")) == (3, 3)
