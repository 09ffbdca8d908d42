from collections import Counter
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scenery import assert_found, scene_of

import shapesieve as ss
from testbed.generators import bin_of_parts, drawing, fixture, glyph
from testbed.rendering import (
    bracket,
    circle,
    clutter,
    gear,
    paint,
    photograph,
    rectangle,
    template_of,
)
from testbed.trials import run

PLATE = [rectangle(90, 56), circle(6, -28, -10), circle(6, 28, -10)]


def button(text, face=(40, 110, 220), ink=(255, 255, 255)):
    picture = Image.new("RGB", (130, 48), (240, 240, 240))
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle((4, 4, 125, 43), 8, face)
    pen.text((65, 24), text, ink, ImageFont.load_default(20), "mm")
    return np.asarray(picture)


def in_a_row(pictures):
    return np.hstack(
        [np.pad(p, [(30, 30), (30, 30), (0, 0)][: p.ndim], mode="edge") for p in pictures]
    )


def left_to_right(matches):
    return matches[np.argsort(matches.x)]


@pytest.mark.parametrize("pair", ["OQ", "EF", "PR", "CG", "B8", "LE"])
def test_glyphs_that_contain_each_other(rng, pair):
    model = ss.Model.build({character: glyph(character) for character in pair})
    scene = photograph(
        in_a_row([np.rot90(glyph(c), k) for k in range(2) for c in pair]), rng, 5, 0.8
    )
    assert "".join(left_to_right(model.find(scene)).label) == 2 * pair


@pytest.mark.parametrize(
    "figures",
    [
        ([circle(30)], [circle(31, sides=8)]),
        ([circle(30)], [circle(31.5)]),
        (PLATE, [*PLATE, circle(4, 0, 14)]),
        ([2.5 * ring for ring in PLATE], [*(2.5 * ring for ring in PLATE), circle(5, 0, 30)]),
    ],
)
def test_look_alike_parts_get_their_labels_and_runners_up(rng, figures):
    model = ss.Model.build({"a": template_of(figures[0]), "b": template_of(figures[1])})
    canvas = np.full((300, 1200), 50.0)
    for index in range(4):
        paint(canvas, figures[index % 2], 150.3 + 300 * index, 150.6, rng.uniform(0, 360))
    matches = left_to_right(model.find(photograph(canvas, rng, 4)))
    assert "".join(matches.label) == "abab"
    if len(figures[0]) > 1:
        assert "".join(matches.runner_up) == "baba"
        assert min(matches.margin) > 5


def test_buttons_that_differ_in_one_digit():
    pictures = {digit: button(f"Channel {digit}") for digit in "3568"}
    matches = ss.Model.build(pictures, angle=0).find(in_a_row([pictures[d] for d in "86533"]))
    assert "".join(left_to_right(matches).label) == "86533"


def test_a_button_with_another_word_is_no_match():
    scene = in_a_row([button(word) for word in ("Cancel", "Save", "OK", "Delete all")])
    (match,) = ss.Model.build(button("Save"), angle=0).find(scene)
    assert (match.x, match.runner_up, match.margin) == (pytest.approx(284.5, abs=0.1), None, None)


def test_colour_tells_an_enabled_button_from_a_disabled_one():
    enabled, disabled, red = (
        button("Save"),
        button("Save", (170, 170, 170)),
        button("Save", (200, 60, 60)),
    )
    scene, model = in_a_row([disabled, enabled, red]), ss.Model.build(enabled, angle=0)
    assert len(model.find(scene)) == 3
    assert_found(model.find(scene, max_colour_difference=0.1), [(284.5, 53.5)])
    both = ss.Model.build({"on": enabled, "off": disabled}, angle=0)
    assert list(left_to_right(both.find(scene, max_colour_difference=0.1)).label) == ["off", "on"]


def test_a_richer_shape_does_not_pass_for_a_simple_one():
    disc, washer = [circle(32)], [circle(32), circle(16)]
    scene = np.hstack([scene_of(figure, [(60, 60)], (120, 120)) for figure in (disc, washer)])
    model = ss.Model.build(template_of(disc))
    assert_found(model.find(scene), [(60, 60)])
    assert sorted(model.find(scene, max_clutter=1).clutter) == pytest.approx([0, 0.5], abs=0.1)


@pytest.mark.parametrize("pitch", [4, 8, 16])
def test_hatching_does_not_pass_for_a_box(pitch):
    sheet = np.full((300, 300), 240, np.uint8)
    sheet[::pitch] = sheet[:, ::pitch] = 20
    model = ss.Model.build(template_of([rectangle(49, 33), rectangle(47, 31)], 20, 240))
    assert len(model.find(sheet)) == 0


def test_a_part_inside_another_is_kept(rng):
    canvas, ring, nut = (
        np.full((200, 200), 50.0),
        [circle(60), circle(42)],
        [circle(22, sides=6), circle(9)],
    )
    paint(canvas, ring, 100, 100)
    paint(canvas, nut, 104, 97, 20)
    model = ss.Model.build({"ring": template_of(ring), "nut": template_of(nut)})
    assert sorted(model.find(photograph(canvas, rng, 2)).label) == ["nut", "ring"]


@pytest.mark.parametrize("size", [20, 32])
def test_letters_in_dense_text(size):
    font, text = (
        ImageFont.load_default(size),
        ["HEAVY BRAKE GEAR", "RARE AMBER MAKER", "BARGE NEAR HAVEN"],
    )
    page, templates = Image.new("L", (13 * size, 4 * size), 250), {}
    ImageDraw.Draw(page).multiline_text((5, 5), "\n".join(text), 0, font, spacing=3)
    for letter in "AEGK":
        templates[letter] = Image.new("L", (size + 8, size + 12), 250)
        ImageDraw.Draw(templates[letter]).text((5, 3), letter, 0, font)
    found = ss.Model.build(templates, angle=0).find(page)
    counts = Counter(found.label)
    assert all(counts[letter] >= "".join(text).count(letter) for letter in templates)
    assert len(found) <= 23  # of 22: a small B is nearly an E, and the model has no B


def test_a_wire_shape_is_found_over_clutter(rng):
    outer = bracket(80)[0]
    wire, poses = [outer, 0.93 * outer], [(80, 80, 10), (220, 150, -100)]
    canvas = clutter(rng, 240, 320, 2500)
    for pose in poses:
        paint(canvas, wire, *pose, grey=220)
    assert_found(ss.Model.build(template_of(wire)).find(photograph(canvas, rng, 2)), poses)


@pytest.mark.parametrize(
    "generate", [bin_of_parts, fixture, partial(drawing, height=950, width=1200)]
)
def test_generated_hard_scenes(generate):
    outcomes = [run(generate(np.random.default_rng(seed)))[1] for seed in (50, 51, 52)]
    found, missed, false = (
        sum(o.found for o in outcomes),
        *(sum(len(o[k]) for o in outcomes) for k in (1, 2)),
    )
    assert missed <= 0.1 * found
    assert false <= 1


WORDS = ["OK", "Cancel", "Save", "Save As", "Next >", "< Back", "Yes", "No", "Edit", "Exit"]


@pytest.mark.parametrize("size", [11, 14])
def test_framed_buttons_with_small_text(size):
    screen, crops = Image.new("L", (640, 120), 240), {}
    pen = ImageDraw.Draw(screen)
    for number, word in enumerate(WORDS):
        x, y = 15 + number % 5 * 125, 15 + number // 5 * 55
        pen.rounded_rectangle((x, y, x + 99, y + 31), 4, fill=225, outline=130)
        pen.text((x + 50, y + 16), word, 0, ImageFont.load_default(size), "mm")
        crops[word] = screen.crop((x - 4, y - 4, x + 104, y + 36))
    matches = ss.Model.build(crops, angle=0).find(screen)
    assert list(matches.label[np.lexsort((matches.x, matches.y > 60))]) == WORDS
    assert min(matches.score) > 0.98
    assert_found(ss.Model.build(crops["Cancel"], angle=0).find(screen), [(189.5, 30.5)])


def test_a_gear_under_a_bar_that_hides_its_bore(rng):
    canvas, figure = np.full((160, 160), 50.0), gear(36, 12, 8)
    paint(canvas, figure, 80, 80, 7)
    paint(canvas, [rectangle(150, 20)], 80, 80, 40, grey=250)
    assert_found(ss.Model.build(template_of(figure)).find(photograph(canvas, rng, 2)), [(80, 80)])
