"""Label files, learning from them, evaluation and the reader file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFont
from signs import plate, street

import shapesieve as ss
from shapesieve.apps.cli import main

FIXTURE = Path(__file__).parents[1] / "fixtures" / "reader-1.sieve"


def photograph(text, seed=0):
    return street((plate(text, 24), (160, 100)), size=(320, 200), seed=seed)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Plates with a character that no reader knows, and one label of another plate."""
    folder, rng, rows = tmp_path_factory.mktemp("plates"), np.random.default_rng(3), ["file,text"]
    for number in range(24):
        text = "".join(rng.choice(list("ABCDE23457" + "&" * 2), 6))
        Image.fromarray(photograph(text, number)).save(folder / f"{number}.png")
        rows.append(f"{number}.png,{'XXMWYY' if number == 5 else text}")
    Image.fromarray(street(size=(320, 200))).save(folder / "road.png")
    Image.fromarray(photograph("KX47RTB")).save(folder / "untyped.png")
    (folder / "labels.csv").write_text("\n".join([*rows, "road.png,", "untyped.png,"]))
    return folder


def test_learning_adds_keeps_and_doubts(folder, tmp_path, capsys):
    assert main(["learn", str(folder / "labels.csv"), "-o", str(tmp_path / "gate.sieve")]) == 0
    doubts = [line for line in capsys.readouterr().err.splitlines() if "check " in line]
    assert len(doubts) == 2 and "5.png" in doubts[0] and "left out" in doubts[0]
    assert "untyped.png" in doubts[1] and "KX47RTB" in doubts[1]
    reader = ss.Reader.load(tmp_path / "gate.sieve")
    for text in "B&47&C", "XMW689K", "RTYUPZ6":
        assert reader.read(photograph(text, 99))[0].text == text


def test_a_font_adds_characters_that_no_photograph_shows(tmp_path):
    (font := tmp_path / "plain.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    labels = [ss.Label(photograph(text), text) for text in ("K&4729", "&B3857")]
    ss.Reader.learn(labels, fonts=font, alphabet="&?%").save(tmp_path / "more.sieve")
    reader = ss.Reader.load(tmp_path / "more.sieve")
    for text in "?X4729", "HB%384", "RTYUPZ6":
        assert reader.read(photograph(text, 9))[0].text == text
    with pytest.raises(ss.OptionError, match="both fonts and the alphabet"):
        ss.Reader.learn(labels, fonts=font)


def test_labels_of_nothing_are_refused():
    with pytest.raises(ss.LabelError, match="no label's text was found"):
        ss.Reader.learn([ss.Label(np.zeros((60, 90), np.uint8), "AB12")])


@pytest.mark.parametrize("name", ["labels.csv", "0.png", "base.sieve"])
def test_learning_never_replaces_an_input(folder, name, command, monkeypatch):
    monkeypatch.chdir(folder)
    Path("base.sieve").write_bytes(FIXTURE.read_bytes())
    before = Path(name).read_bytes()
    status, _, err = command(f"learn labels.csv --base base.sieve -o ./{name}")
    assert (status, "one of the inputs" in err, Path(name).read_bytes()) == (2, True, before)


def test_evaluation_counts_strings_characters_and_confusions():
    truths = {"AB-123 cd": "AB123CD", "KX47RTB": "KX47RT8", "PX52TN": "PX52TNA", "HBO5EW": "HB05EW"}
    labels = [ss.Label(photograph(drawn), label) for label, drawn in truths.items()]
    result = ss.evaluate(ss.Reader.builtin("plate"), labels)
    assert (result.count, result.string_accuracy, result.false_characters) == (4, 0.5, 1)
    assert result.confusions == {("B", "8"): 1, ("", "A"): 1}
    assert result.character_accuracy == pytest.approx(25 / 26)
    assert [miss.reading.text for miss in result.misses] == ["KX47RT8", "PX52TNA"]


def test_an_image_with_several_labels_is_read_once():
    scene, steps = street((plate("PX52TNA"), (200, 90)), (plate("HB38EWK"), (400, 330))), []
    labels = [ss.Label(scene, "PX52TNA"), ss.Label(scene[::-1, :9], ""), ss.Label(scene, "HB38EWK")]
    result = ss.evaluate(ss.Reader.builtin("plate"), labels, progress=lambda *s: steps.append(s))
    assert (result.count, result.misses, max(steps)) == (3, [], ("reading", 2, 2))


def test_the_evaluate_command(folder, tmp_path, capsys):
    sheet = tmp_path / "misses.png"
    assert main(["evaluate", str(folder / "labels.csv"), "--json", "--sheet", str(sheet)]) == 0
    report = json.loads(capsys.readouterr().out)
    misses = {Path(miss["image"]).name: miss for miss in report["misses"]}
    assert (report["count"], misses["5.png"]["text"]) == (26, "XXMWYY")
    assert misses["untyped.png"]["read"] == "KX47RTB" and "road.png" not in misses
    assert Image.open(sheet).width > 1000


@pytest.mark.parametrize(
    "content",
    [
        "file,text,x,y,w,h\n0.png,007,1.5,2,30,40\n1.png,NA,,,,\n",
        "\ufeffGate 3;;\r\n\r\nText;FILE;X;Y;Width;Height;\r\n"
        "007;0.png;1,5;2;30;40;\r\n;;\r\nNA;1.png\r\n",
        "sep=\t\nfile\ttext\tx\ty\tw\th\tnote\n"
        '.\\0.png\t"=""007"""\t1.5\t2\t30\t40\ta,b\n1.png\t NA \n',
    ],
)
def test_label_files_as_spreadsheets_save_them(folder, content):
    (path := folder / "saved.csv").write_bytes(content.encode())
    assert ss.load_labels(path) == [
        (folder / "0.png", "007", (1.5, 2, 30, 40)),
        (folder / "1.png", "NA", None),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"0.png,AB12", "no header"),
        (b"file,text\n", "no rows"),
        (b"file,text\n0.png\n", "line 2: the text's cell is missing"),
        (b"file,text,x,y,w,h\n0.png,,1,2,9,9\n", "line 2: the text is empty"),
        (b"file,text\n0.png,A\n0.png,\n", "0.png has a label with a text and an empty one"),
        (b"file,text\n0.png,A\nnone.png,B\n", "line 3: there is no file"),
        (b"file,text\n0.png,12,5\n", "more cells"),
        (b"file,text,x,y,w,h\n0.png,A,1,2,,\n", "must all be numbers"),
        (b"file;text;x;y;w;h\n0.png;A;1.300;2;9;9\n", "thousands"),
        (b"file,text\n0.png,1.23E+11\n", "spreadsheet"),
        ("file,text\n0.png,Ä".encode("cp1252"), "UTF-8"),
    ],
)
def test_faults_in_label_files_are_named(folder, content, cause):
    (path := folder / "faulty.csv").write_bytes(content)
    with pytest.raises(ss.LabelError, match=cause):
        ss.load_labels(path)


def test_format_1_opens():
    reader = ss.Reader.load(FIXTURE)
    assert reader.pattern == r"\d+" and reader.alphabet == "0123456789"
    assert reader.read(photograph("470291"))[0].text == "470291"
    assert pickle.loads(pickle.dumps(reader)).read(photograph("470291"))[0].text == "470291"


def test_format_2_opens(tmp_path):
    reader = ss.Reader.load(path := FIXTURE.with_name("reader-2.sieve"))
    assert (reader.countries, reader.pattern, reader.alphabet[-1]) == (("GB",), ".{7}", "澳")
    assert reader.read(photograph("KX47RTB"))[0].text == "KX47RTB"
    for change in {"steps": np.zeros(3)}, {"calibration": np.array([np.nan, 0])}:
        np.savez(tmp_path / "bad.npz", **dict(np.load(path)) | change)
        with pytest.raises(ss.ModelFileError, match="its decoder"):
            ss.Reader.load(tmp_path / "bad.npz")


def test_a_tampered_reader_file_is_refused(tmp_path):
    arrays, path = dict(np.load(FIXTURE)), tmp_path / "bad.npz"
    loops, deep = arrays["bins"].copy(), arrays["bins"].copy()
    loops["end"][1], deep["level"][0] = 0, 99
    changes = [
        {"bins": loops},
        {"bins": deep},
        {"bins": arrays["bins"][:-1]},
        {"characters_2": arrays["characters_2"][1:]},
        {"locator_0": arrays["locator_0"] * np.nan},
        {"glyph_pixels": arrays["glyph_pixels"][:9]},
    ]
    for change in changes:
        np.savez(path, **arrays | change)
        with pytest.raises(ss.ModelFileError, match="damaged"):
            ss.Reader.load(path)
    with pytest.raises(ss.ModelFileError, match="not a shapesieve reader"):
        ss.Reader.load(FIXTURE.with_name("model-1.sieve"))
