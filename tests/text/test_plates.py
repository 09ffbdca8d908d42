"""The built-in plate reader."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from signs import plate, street

import shapesieve as ss
from shapesieve.text import reader_file
from shapesieve.text.training.renderers.backdrops import backdrop
from shapesieve.text.training.stock import Stock


@pytest.fixture(scope="module")
def reader():
    return ss.Reader.builtin("plate")


def texts(readings):
    return [reading.text for reading in readings]


@pytest.mark.parametrize("height", [8, 11, 16, 23, 45, 90, 150])
def test_every_size(reader, height):
    scene = street((plate("KX47 RTB", height), (500, 300)), size=(1000, 600))
    assert texts(reader.read(scene)) == ["KX47RTB"]


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("roll", [-15, 0, 15])
def test_roll_yaw_and_polarity(reader, roll, dark):
    sign = plate("5ZUC924", dark=dark)
    sign = sign.resize((int(sign.width * np.cos(np.radians(35))), sign.height))
    assert texts(reader.read(street((sign, (320, 240), roll)))) == ["5ZUC924"]


def test_a_reading_has_boxes_scores_and_plain_values(reader):
    (reading,) = reader.read(street((plate("AB123CD"), (300, 200))))
    assert reading.confidence > 0.9 and "".join(c.text for c in reading.characters) == "AB123CD"
    assert np.allclose(reading.corners.mean(axis=0), (300, 200), atol=3)
    assert reading.corners[3, 1] - reading.corners[0, 1] == pytest.approx(40, abs=4)
    assert np.all(np.diff([c.corners[:, 0].mean() for c in reading.characters]) > 15)
    assert all(0.9 < c.score <= 1 for c in reading.characters)
    assert json.loads(json.dumps(reading.to_dict()))["text"] == "AB123CD"


def test_two_rows_are_one_plate(reader):
    assert texts(reader.read(street((plate("KFM\n4829"), (320, 240))))) == ["KFM4829"]


def test_a_top_row_of_one_character_is_kept(reader):
    assert texts(reader.read(street((plate("M\nAB234"), (320, 240))))) == ["MAB234"]


def test_a_full_stop_is_no_one(reader):
    assert texts(reader.read(street((plate("57F234.56"), (320, 240))))) == ["57F23456"]


def test_several_plates_come_largest_first(reader):
    scene = street((plate("PX52 TNA", 18), (140, 90)), (plate("HB38 EWK", 44), (400, 330)))
    assert texts(reader.read(scene)) == ["HB38EWK", "PX52TNA"]
    assert texts(reader.read(scene, region=(60, 60, 160, 60))) == ["PX52TNA"]
    mask = np.zeros(scene.shape, bool)
    mask[250:] = True
    assert texts(reader.read(scene, region=mask)) == ["HB38EWK"]


def test_a_plate_outranks_larger_words(reader):
    notice = Image.new("L", (520, 90), 220)
    ImageDraw.Draw(notice).text((20, 10), "FURNITURE", 20, font_size=70)
    assert (
        reader.read(street((notice, (320, 100)), (plate("RK755AJ", 22), (320, 350))))[0].text
        == "RK755AJ"
    )


def test_narrow_ones_are_kept(reader):
    assert texts(reader.read(street((plate("1KA7411"), (320, 240))))) == ["1KA7411"]


def test_no_plate_gives_no_reading(reader, rng):
    fence = np.tile(np.repeat(np.array([200, 200, 40], np.uint8), 5), (40, 30))
    scenes = [
        street((Image.fromarray(fence), (320, 240))),
        rng.integers(0, 256, (300, 400), np.uint8),
    ]
    scenes += [np.zeros((1, 1), np.uint8), np.full((200, 3), 9, np.uint8)]
    scenes += [backdrop(480, rng) for _ in range(10)]
    assert [texts(reader.read(scene)) for scene in scenes] == [[]] * len(scenes)


def test_a_pattern_decides_look_alikes_and_may_spell_gaps(reader):
    scene = street((plate("ABO 1050"), (320, 240)))
    assert texts(reader.with_pattern("[A-Z]{3}[0-9]{4}").read(scene)) == ["ABO1050"]
    assert texts(reader.with_pattern(r"^[A-Z]+-\d{4}$").read(scene)) == ["ABO-1050"]


@pytest.mark.parametrize("text", ["AB74829", "ABKX829", "ABK48293", "ABK482"])
def test_a_clear_character_is_never_changed_to_fit_a_pattern(reader, text):
    scene = street((plate(text), (320, 240)))
    assert texts(reader.read(scene)) == [text]
    assert reader.with_pattern("[A-Z]{3}[0-9]{4}").read(scene) == []


@pytest.mark.parametrize("pattern", ["[A-Z", 7, "a{99999999}", "((a{99}){99}){99}", "a" * 3000])
def test_bad_patterns_are_refused(pattern):
    with pytest.raises(ss.OptionError, match="pattern"):
        ss.Reader.builtin("plate", pattern)


def test_the_hierarchy_saves_tests_and_changes_no_text(reader, rng):
    for seed in range(8):
        text = "".join(rng.choice(list(reader.alphabet[:36]), 7))
        scene = street((plate(text, 14), (160, 120)), size=(320, 240), seed=seed)
        pruned, flat = reader.read(scene), reader.read(scene, exhaustive=True)
        assert texts(pruned) == texts(flat) != []
        assert sum(tests for tests, _ in pruned.levels[1:]) < flat.levels[1][0]


def test_threads_and_timeout(reader):
    scene = street((plate("KX47RTB", 14), (700, 512)), size=(1400, 1024))
    one, two = (reader.read(scene, threads=threads) for threads in (1, 2))
    assert [r.to_dict() for r in one] == [r.to_dict() for r in two] != []
    assert reader.read(scene, timeout=0).partial and not one.partial


@pytest.mark.parametrize(
    "options", [{"angle": "up"}, {"angle": (0, np.nan)}, {"threads": 0}, {"region": (0, 0, 0, 0)}]
)
def test_bad_options_are_refused(reader, options):
    with pytest.raises(ss.OptionError, match=next(iter(options))):
        reader.read(np.zeros((50, 50), np.uint8), **options)


def test_drawing_marks_the_characters(reader):
    scene = street((plate("AB123CD"), (300, 200)))
    colours = np.asarray(ss.draw(scene, reader.read(scene)), int)
    rows, columns = np.nonzero(np.ptp(colours, axis=2))
    assert rows.min() > 150 and rows.max() < 230 and np.ptp(columns) > 150


@pytest.mark.parametrize(
    "text", ["MH 12 DE 1433", "DL 10 CAB 4729", "GM\n927 SY", "KA 51\nMX 4829"]
)
def test_long_plates_and_top_rows_are_whole(reader, text):
    assert texts(reader.read(street((plate(text, 26), (320, 240))))) == ["".join(text.split())]


def test_a_format_spells_ones_and_rings(reader):
    scene = street((plate("LSI5 EBC"), (320, 240)))
    assert texts(reader.read(scene)) == texts(reader.with_country("gb").read(scene)) == ["LS15EBC"]


def test_a_country_does_not_bend_a_clear_foreign_plate(reader):
    (reading,) = reader.with_country(["IN", "GB"]).read(street((plate("4829 KXT"), (320, 240))))
    assert reading.text == "4829KXT" and reading.confidence > 0.9


def test_a_pattern_raises_no_doubtful_character(reader):
    eight, letter = (np.asarray(plate(f"KX47{c}25"), float) for c in "8B")
    width = min(eight.shape[1], letter.shape[1])
    blend = Image.fromarray(((eight[:, :width] + letter[:, :width]) / 2).astype(np.uint8))
    scene = street((blend.reduce(3), (320, 240)))
    (free,) = reader.read(scene)
    other, chance = free.alternatives[0]
    assert 0.02 < chance < 0.5
    assert reader.with_pattern(other).read(scene)[0].confidence < 0.6


def test_a_plate_near_a_corner_is_no_cameras_name(reader):
    assert texts(reader.read(street((plate("PX52TNA", 24), (110, 60))))) == ["PX52TNA"]


def test_a_cameras_name_is_no_plate(reader):
    picture = Image.fromarray(street((plate("KX47RTB"), (320, 240))))
    for corner, text in ((12, 8), "CAM 4021"), ((510, 445), "GATE 12"):
        ImageDraw.Draw(picture).text(corner, text, 255, font_size=26, stroke_width=1, stroke_fill=0)
    assert texts(reader.read(picture)) == ["KX47RTB"]


@pytest.mark.parametrize("height", [9, 14, 30])
def test_a_tight_region_reads_what_the_whole_image_does(reader, height):
    sign = plate("KX47RTB", height)
    scene, box = (
        street((sign, (333, 251))),
        (333 - sign.width / 2, 251 - height / 2, sign.width, height),
    )
    assert texts(reader.read(scene, region=box)) == texts(reader.read(scene)) == ["KX47RTB"]


def test_provinces_and_umlauts(reader, rng):
    stock, rights = Stock(None, 4, rng, reader_file.builtin("plate").model.borrowed), {}
    for _ in range(250):
        sign = stock.plate(rng)
        text = "".join(chr(c) for marks in sign.lines for c in marks["code"][marks["belongs"]])
        if not text.isascii():
            read = "".join(texts(reader.read(sign.picture))[:1])
            rights.setdefault(max(text) > "ÿ", []).append(max(read, default="") == max(text))
    assert np.mean(rights[True]) > 0.9 and np.mean(rights[False]) > 0.7


@pytest.mark.parametrize("text", ["KX47ЖTB", "Δ4829KT", "AB12Я34"])
def test_a_letter_of_another_script_lowers_the_confidence(reader, text):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", 40)
    except OSError:
        pytest.skip("no font of another script is installed")
    sign = Image.new("L", (round(font.getlength(text)) + 24, 50), 225)
    ImageDraw.Draw(sign).text((12, 1), text, 25, font, stroke_width=1)
    assert all(own.confidence < 0.7 for own in reader.read(street((sign, (320, 240)))))
