"""Readers of print and displays, and verification."""

import string

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import shapesieve as ss
from shapesieve.text.training.renderers import dots, segments
from shapesieve.text.training.renderers.typesetting import set_line
from testbed import code_scenes as scenes

ALPHABET = string.digits + "ABCEFHKLMNPRTXYZ-.:/©"


@pytest.fixture(scope="module")
def font(tmp_path_factory):
    path = tmp_path_factory.mktemp("fonts") / "plain.ttf"
    path.write_bytes(ImageFont.load_default(10).font_bytes)
    return path


@pytest.fixture(scope="module")
def reader(font):
    return ss.Reader.from_fonts([font], ALPHABET)


def picture(text, height=24, margin=(0.8, 0.5), seed=0):
    ink = scenes.typeset(text, scenes.font_at(None, height), margin)
    return scenes.photograph(ink, np.random.default_rng(seed), warp=0.1 * margin[1])


def texts(readings):
    return [reading.text for reading in readings]


def test_lines_come_in_reading_order_with_spaces(reader):
    lines = ["EXP 12/2031", "L4471-A 09:35", "©2.5 KX"]
    assert texts(reader.read(picture("\n".join(lines)))) == lines


def test_long_lines_and_tight_crops(reader, rng):
    for seed in range(5):
        text = scenes.random_text(ALPHABET[:26], 44, rng)
        assert texts(reader.read(picture(text, 18, seed=seed))) == [text]
        assert texts(reader.read(picture(text[:9].strip(), 30, (0, 0), seed))) == [text[:9].strip()]


@pytest.mark.parametrize("turn", [40, 90, 180, -115])
def test_any_angle_when_asked(reader, turn):
    level = Image.fromarray(picture("PART 4471\nREF 2K7"))
    turned = level.rotate(turn, Image.Resampling.BICUBIC, True, fillcolor=level.getpixel((0, 0)))
    for angle in (-180, 180), turn:
        readings = reader.read(turned, angle=angle)
        assert texts(readings) == ["PART 4471", "REF 2K7"]
    run, drop = readings[0].corners[1] - readings[0].corners[0]
    assert abs((np.degrees(np.arctan2(-drop, run)) - turn + 180) % 360 - 180) < 4


def test_a_page_at_any_angle_is_read_once(reader, rng):
    lines = [scenes.random_text(ALPHABET[:26], 30, rng) for _ in range(12)]
    page = picture("\n".join(lines), 17)
    level, turned = reader.read(page), reader.read(page, angle=(-180, 180))
    assert texts(level) == texts(turned) == lines
    assert turned.levels[0][0] < 3 * level.levels[0][0]


def test_a_pattern_picks_lines_and_their_spacing(reader):
    image = picture("EXP 1231\nL44 71")
    assert texts(reader.with_pattern(r"L\d{4}").read(image)) == ["L4471"]


def test_a_missing_glyph_is_named(font):
    with pytest.raises(ss.ShapeError, match=r"plain\.ttf.*'Ж'"):
        ss.Reader.from_fonts([font], "12Ж")


def test_verification_names_the_character(reader):
    image = picture("L4471 EXP\n2031-09")
    assert reader.verify(image, "L4471 EXP") and reader.verify(image, "2031-09\nL4471 EXP")
    for expected, fault in {
        "L4471 EKP": ("wrong", 7, "K", "X"),
        "L4471 EXPZ": ("missing", 9, "Z", ""),
        "L4471 XP": ("extra", 6, "", "E"),
    }.items():
        verdict = reader.verify(image, expected)
        assert not verdict and [(f.kind, f.index, f.expected, f.seen) for f in verdict.faults] == [
            fault
        ]
    assert not reader.verify(np.zeros((40, 90), np.uint8), "12")
    with pytest.raises(ss.OptionError, match="'q'"):
        reader.verify(image, "q12")


def test_one_search_gives_the_readings_with_the_pattern_and_the_verdict_without(reader):
    readings, verdict = reader.with_pattern("L.*").read_and_verify(picture("L44\n2031"), "2031")
    assert (texts(readings), verdict.ok) == (["L44"], True)


def test_verification_sees_damage(reader):
    image = Image.fromarray(picture("84B3H8", 32))
    (left, top), _, (right, bottom), _ = reader.read(image)[0].characters[4].corners
    ImageDraw.Draw(image).rectangle(
        (left - 2, (top + bottom) / 2 + 5, right + 2, bottom + 3), image.getpixel((right, 2))
    )
    verdict = reader.verify(image, "84B3H8")
    assert [(fault.kind, fault.index) for fault in verdict.faults] == [("damaged", 4)]
    assert "character 5" in str(verdict) and ss.draw(image, verdict).size == image.size


def test_verification_sees_a_side_cut_off(reader, rng):
    codes, font = (
        [scenes.random_text("ABHKMNRX0689", 6, rng, 0) for _ in range(30)],
        scenes.font_at(None, 24),
    )
    cut = [(scenes.with_a_side_cut(text, 3, font, rng), text) for text in codes]
    passed = [reader.verify(scenes.photograph(i, rng), text).ok for i, text in cut if i is not None]
    assert len(passed) > 20 and sum(passed) <= 3


def test_an_accent_does_not_pass():
    try:
        path = ImageFont.truetype("DejaVuSans.ttf").path
    except OSError:
        pytest.skip("no font with accents is installed")
    reader, rng = ss.Reader.from_fonts([path], "AENOU247"), np.random.default_rng(0)
    for printed in "A2EN4OU", "Ä2EN4OU", "A2ÉN4OU", "A2EÑ4OU", "A2EN4ÔU", "A2EN4OÜ":
        image = scenes.printed(printed, path, rng, (20, 30))
        assert reader.verify(image, "A2EN4OU").ok == printed.isascii()


def test_a_character_outside_the_alphabet_does_not_pass_for_another(reader):
    for printed, expected in {"47S2": "4752", "4W72": "4N72", "K&X1": "K8X1"}.items():
        assert not reader.verify(picture(printed), expected)
        assert reader.read(picture(printed))[0].confidence < 0.7


def test_one_sample_of_each_character(tmp_path):
    for name, text in {"T": "T", "4": "4", "Q": "&", "Z": "?", "dash": "-"}.items():
        Image.fromarray(255 - picture(text, 30, (0.2, 0.2))).save(tmp_path / f"{name}.png")
    reader = ss.Reader.from_samples(tmp_path)
    assert texts(reader.read(picture("4&T-??4&", seed=3))) == ["4QT-ZZ4Q"]
    with pytest.raises(ss.ShapeError, match="one character"):
        ss.Reader.from_samples({"ab": picture("4")})


def test_a_saved_font_reader_is_the_same(reader, tmp_path):
    reader.with_pattern(".*4.*").save(tmp_path / "code.sieve")
    loaded, image = ss.Reader.load(tmp_path / "code.sieve"), picture("L4471-A")
    assert (loaded.alphabet, loaded.pattern) == (ALPHABET, ".*4.*")
    assert loaded.read(image)[0].to_dict() == reader.with_pattern(".*4.*").read(image)[0].to_dict()


@pytest.mark.parametrize(
    ("name", "typeface", "text"),
    [
        ("digits7", lambda rng: segments.typeface(rng, False), "-1679.05"),
        ("dot-matrix", dots.typeface, "EXP 27.4K"),
    ],
)
def test_built_in_readers(name, typeface, text, rng):
    reader, right = ss.Reader.builtin(name), 0
    for _ in range(20):
        ink = set_line(text, typeface(rng), space=0.8).ink
        ink = np.asarray(ink.resize((ink.width * 3, ink.height * 3))) / 255
        right += texts(reader.read(scenes.photograph(ink, rng))) == [text]
    assert right >= 18


@pytest.mark.parametrize(("zero", "text"), [("ehhhhhe", "LOT 20/03/2028"), ("ehjlphe", "40 27O45")])
def test_a_ring_among_digits_is_a_zero_unless_zeros_are_slashed(zero, text, rng):
    forms = {c: own.split()[0] for c, own in dots.FORMS.items()} | {"0": zero}
    image = scenes.dotted(text, scenes.dots_of(forms), rng, missing=0)
    assert texts(ss.Reader.builtin("dot-matrix").read(image)) == [text]


def test_the_print_reader_knows_small_letters():
    assert texts(ss.Reader.builtin("print").read(picture("Batch 47 made 2031"))) == [
        "Batch 47 made 2031"
    ]


@pytest.mark.parametrize(("ink", "read"), [(0.1, []), (0.6, ["888"])])
@pytest.mark.parametrize("glowing", [False, True])
def test_a_display_that_is_switched_off_shows_nothing(ink, read, glowing):
    eights = set_line("888", segments.typeface(np.random.default_rng(4), False)).ink
    image = (220 - ink * np.pad(eights, 10)).astype(np.uint8)
    assert texts(ss.Reader.builtin("digits7").read(255 - image if glowing else image)) == read


@pytest.mark.parametrize("text", ["7.1", "11.1", "-1"])
def test_unlit_digits_are_not_read_and_ones_are(text):
    face = segments.typeface(np.random.default_rng(4), False)
    lit, unlit = (np.asarray(set_line(own, face).ink, float) for own in (text, "88"))
    image = np.pad(
        220 - 0.7 * np.hstack([0.15 * unlit[:, :-10], lit[:, 8:]]), 10, constant_values=220
    )
    assert texts(ss.Reader.builtin("digits7").read(image.astype(np.uint8))) == [text]


def lit(text, seed=4, space=0.8):
    """A seven-segment line's ink, from 0 to 1."""
    face = segments.typeface(np.random.default_rng(seed), False)
    return np.pad(set_line(text, face, space=space).ink, 10) / 255


@pytest.mark.parametrize(
    ("drawn", "read"),
    [("10 17 '95", "10 17 95"), ("21.5°", "21.5"), ("00482\N{FULLWIDTH DIGIT SIX}", "00482.6")],
)
def test_marks_and_smaller_digits_on_a_display(drawn, read):
    image = (210 - 150 * lit(drawn)).astype(np.uint8)
    assert texts(ss.Reader.builtin("digits7").read(image)) == [read]


@pytest.mark.parametrize("seed", range(4))
def test_a_stretched_display_keeps_its_point_and_its_ends(seed):
    image = Image.fromarray((200 - 90 * lit("00159.3", seed)[20:-20, 16:-16]).astype(np.uint8))
    assert texts(ss.Reader.builtin("digits7").read(image.resize((200, 31)))) == ["00159.3"]


def test_a_display_that_shows_only_in_colour():
    ink, reader = lit("4072.9")[..., None], ss.Reader.builtin("digits7")
    image = np.rint((1 - ink) * [0, 220, 60] + ink * [170, 122, 119]).astype(np.uint8)
    assert np.ptp(Image.fromarray(image).convert("L")) <= 1 and reader.uses_colour
    assert texts(reader.read(image)) == ["4072.9"]


def test_a_dim_display_in_a_bright_housing():
    image = np.pad(24 - 9 * lit("17.85"), 60, constant_values=190).astype(np.uint8)
    assert texts(ss.Reader.builtin("digits7").read(image)) == ["17.85"]


def test_print_reads_dots_and_solid_alike_and_keeps_zeros(rng):
    reader, text = ss.Reader.builtin("print"), "EXP DEC-20-2021"
    forms = {c: own.split()[0] for c, own in dots.FORMS.items()} | {"0": "ehhhhhe"}
    for image in picture(text), scenes.dotted(text, scenes.dots_of(forms), rng, missing=0):
        assert texts(reader.read(image)) == [text] and reader.verify(image, text)


def test_a_stretched_code_keeps_every_word(rng):
    forms = {c: own.split()[0] for c, own in dots.FORMS.items()}
    image = Image.fromarray(scenes.dotted("EXP 27/10/36", scenes.dots_of(forms), rng, missing=0))
    wide = image.resize((2 * image.width, image.height))
    assert texts(ss.Reader.builtin("dot-matrix").read(wide)) == ["EXP 27/10/36"]


def test_the_lone_digit_of_a_wheel():
    wheels = [np.pad(picture(digit, 28, (0.12, 0.25), int(digit)), 2) for digit in string.digits]
    assert [texts(ss.Reader.builtin("print").read(own)) for own in wheels] == [
        *map(list, string.digits)
    ]


def test_bold_black_and_white_print(reader):
    ink = Image.fromarray(
        (255 * scenes.typeset("NK48 BEHM 2069", scenes.font_at(None, 8))).astype(np.uint8)
    )
    swollen = ink.filter(ImageFilter.GaussianBlur(2)).point(lambda value: 255 * (value < 60))
    assert texts(reader.read(swollen)) == ["NK48 BEHM 2069"]


def test_named_groups_find_fields_within_lines(reader):
    dated = reader.with_pattern(r"(?P<month>\d\d)/(?P<year>\d{4})")
    readings = dated.read(picture("PK 03/2029 EXP 12/2031\nL4471/2033"))
    assert [own.to_dict()["fields"] for own in readings] == [
        {"month": "03", "year": "2029"},
        {"month": "12", "year": "2031"},
    ]
    assert texts(readings) == ["03/2029", "12/2031"] and len(readings[1].characters) == 7


def test_a_check_digit_picks_the_container_and_is_saved(tmp_path):
    ss.Reader.builtin("print", check="iso6346").save(tmp_path / "box.sieve")
    image = picture("No CSQU 305438 3\nCSQU 305478 3")
    (reading,) = ss.Reader.load(tmp_path / "box.sieve").read(image)
    assert reading.fields == {"container": "CSQU3054383"}
