import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from archives import lines_of, lot_code
from PIL import Image

import shapesieve as ss

pytestmark = pytest.mark.usefixtures("codes")

READ = "read in --reader print"


@pytest.fixture
def codes(workplace):
    Path("in").mkdir()
    for name, text in ("a", "4721593"), ("b", "KX-4471"):
        Image.fromarray(lot_code(text)).save(f"in/{name}.png")


def test_json_has_the_fields_of_the_api(command):
    status, out, _ = command("read in/a.png gone.png --reader print --json")
    first, gone = map(json.loads, out.splitlines())
    readings = ss.Reader.builtin("print").read("in/a.png")
    assert first == {"image": "in/a.png", "readings": [r.to_dict() for r in readings]}
    assert (status, readings[0].text, sorted(gone)) == (1, "4721593", ["error", "image"])


def test_the_default_reader_is_for_plates(command):
    _, out, _ = command("read in/b.png --json")
    expected = ss.Reader.builtin("plate").read("in/b.png")
    assert json.loads(out)["readings"] == [reading.to_dict() for reading in expected]


def test_a_verdict_in_the_table_the_records_and_the_csv(command):
    status, out, _ = command(f"{READ} --expect KX-4471")
    assert (status, "'KX-4471' is there" in out, "not verified" in out) == (3, True, True)
    _, _, err = command(f"{READ} --expect KX-4471 -o out --csv out.csv --draw seen")
    assert "1 not verified" in err
    assert [record["verdict"]["ok"] for record in lines_of("out")] == [False, True]
    table = pd.read_csv("out.csv")
    assert (table.text.tolist(), table.ok.tolist()) == (["4721593", "KX-4471"], [False, True])
    assert sorted(p.name for p in Path("seen").iterdir()) == ["a-readings.png", "b-readings.png"]


def test_the_other_exports(command):
    assert command(f"{READ} --coco coco.json --yolo set --crops cut")[0] == 0
    annotations = json.loads(Path("coco.json").read_text())["annotations"]
    assert [entry["attributes"]["text"] for entry in annotations] == ["4721593", "KX-4471"]
    assert Path("set/labels/b.txt").read_text().startswith("0 0.")
    assert Image.open("cut/b-1-KX_4471.png").height == pytest.approx(24, abs=3)
    readings = ss.Reader.builtin("print").read("in/b.png")
    assert ss.to_detections(readings).data["text"].tolist() == ["KX-4471"]
    assert ss.to_columns(readings)["text"] == ["KX-4471"]


def test_a_saved_reader_a_region_and_an_angle(command):
    ss.Reader.builtin("print", pattern=r"\d+").save("digits.sieve")
    Image.fromarray(np.rot90(lot_code("4721593"))).save("turned.png")
    assert "4721593" in command("read turned.png --reader digits.sieve --angle 90 90")[1]
    assert "no readings" in command("read in/a.png --reader digits.sieve --region 0 0 9 9")[1]
    assert command("read in --reader digits.sieve -o digits.sieve --overwrite")[0] == 2


def test_fonts_are_handed_to_the_reader(command, monkeypatch):
    def from_fonts(fonts, alphabet, pattern, **_):
        given.extend([fonts, alphabet])
        return ss.Reader.builtin("print", pattern)

    given = []
    monkeypatch.setattr(ss.Reader, "from_fonts", from_fonts)  # learning has tests of its own
    _, out, _ = command("read in --font a.ttf b.otf --alphabet -0123 --pattern [0-9]+")
    assert (given, "4721593" in out, "KX" in out) == ([["a.ttf", "b.otf"], "-0123"], True, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--reader plates", "built-in"),
        ("--reader print --font a.ttf", "either"),
        ("--alphabet 01", "--font"),
        ("--pattern (", "regular expression"),
        (f"--pattern {'a' * 5000}", "limit"),
        ("--expect 図", "does not know"),
        ("--reader print --pattern K.* -o out --resume", "reader"),
        ("--reader print --expect 1 -o out --resume", "expect"),
    ],
    ids=lambda value: value[:30],
)
def test_wrong_usage(command, options, cause):
    assert command(f"{READ} -o out")[0] == 0
    status, out, err = command(f"read in {options}")
    assert (status, out) == (2, "")
    assert cause in err


def test_countries_and_checks(command):
    _, out, _ = command("read in/b.png --country de,AT --country CH --json")
    expected = ss.Reader.builtin("plate", country=["AT", "CH", "DE"]).read("in/b.png")
    assert json.loads(out)["readings"] == [reading.to_dict() for reading in expected]
    assert (
        json.loads(command("read in/a.png --reader print --check vin --json")[1])["readings"] == []
    )
    status, _, err = command("read in/b.png --country XX")
    assert status == 2 and "ISO codes" in err
