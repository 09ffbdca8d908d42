"""The studio's page, used in headless Chromium."""

import io
import json
import shlex

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect
from scenery import PART, scene_of

from shapesieve.apps.cli import main
from testbed.rendering import photograph
from testbed.studio_browser import CHROMIUM, chromium, click, drag, enter, on_screen, press, serving

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH")

PATIENCE_MS = 180_000  # the first search compiles
DELTA = "\N{GREEK CAPITAL LETTER DELTA}"
POSES = [(80, 70, 40), (230, 160, -100)]
SEEN, MISSING, KEPT = (0, 220, 130), (255, 50, 200), (39, 196, 255)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    """A page on an empty folder. It must raise nothing, and ask nothing of another server."""
    faults = []
    with serving(tmp_path) as url, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((url, "data:")) or faults.append(r.url))
        page.goto(url)
        expect(page.get_by_text("Drop images here")).to_be_visible()
        yield page
    assert not faults


@pytest.fixture
def taught(page, tmp_path):
    """The page after a box was dragged around the one part of the first image."""
    Image.fromarray(scene_of(PART, [(85, 85)])).save(tmp_path / "one.png")
    Image.fromarray(scene_of(PART, POSES)).save(tmp_path / "two.png")
    page.reload()
    expect(page.get_by_role("button", name="Teach box")).to_be_enabled()
    drag(page, (39.5, 44.5), (130.5, 125.5))
    expect_status(page, "1 match in")
    return page


def expect_status(page, text):
    expect(page.locator("#results .status[aria-busy=false]")).to_contain_text(text)


def column(page, title):
    place = page.locator("#results th").all_text_contents().index(title) + 1
    return page.locator(f"#results td:nth-child({place})").all_text_contents()


def wait_for_colour(page, colour):
    page.wait_for_function(
        """(colour) => {
            const canvas = document.getElementById("overlay");
            const pen = canvas.getContext("2d");
            const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
            const wanted = new Uint32Array(Uint8Array.of(...colour, 255).buffer)[0];
            return new Uint32Array(data.buffer).filter((pixel) => pixel === wanted).length > 8;
        }""",
        arg=list(colour),
    )


def drop(page, name, data):
    transfer = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(bytes)], name));
            return transfer;
        }""",
        [name, list(data)],
    )
    page.dispatch_event("#stage", "drop", {"dataTransfer": transfer})


def run_offered_command(page, thing, capsys):
    press(page, f"Save {thing}")
    press(page, "Save")
    _, *words = shlex.split(page.locator("#command").text_content())
    press(page, "Close")
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_taught_shape_is_found_elsewhere_and_by_the_command(taught, capsys):
    page = taught
    wait_for_colour(page, KEPT)
    enter(page, "Label", "bracket")
    points = page.locator(".shape .note").text_content()
    press(page, "Paint out")
    drag(page, (55, 60), (55, 75))
    expect(page.locator(".shape .note")).not_to_have_text(points)
    press(page, "Origin")
    click(page, (95, 85))
    enter(page, "Max clutter", 0.4)
    press(page, "two.png")
    expect_status(page, "2 matches in")
    wait_for_colour(page, SEEN)
    press(page, "x")
    shown = np.array([column(page, title) for title in ("x", "y", "Angle")], float).T
    turns = np.radians([angle for _, _, angle in POSES])
    origins = np.add(POSES, 10 * np.column_stack([np.cos(turns), -np.sin(turns), 0 * turns]))
    assert shown == pytest.approx(origins, abs=0.8)

    matches = sorted(run_offered_command(page, "model", capsys)["matches"], key=lambda m: m["x"])
    assert [match["label"] for match in matches] == column(page, "Label") == ["bracket"] * 2
    assert shown == pytest.approx(
        np.array([[m["x"], m["y"], m["angle"]] for m in matches]), abs=6e-3
    )


def test_work_and_its_undo_survive_a_reload(taught):
    page = taught
    press(page, "two.png")
    enter(page, "Angle from", 0)
    expect_status(page, "1 match in")
    with page.expect_response(lambda r: r.url.endswith("work?") and '"shapes":[]' in r.text()):
        press(page, "Remove shape-1")
    page.reload()
    press(page, "Undo")
    expect_status(page, "1 match in")
    page.keyboard.press("Control+z")
    expect_status(page, "2 matches in")
    press(page, "Redo")
    expect(page.get_by_label("Angle from")).to_have_value("0")


def test_a_miss_is_explained_and_its_remedy_works(taught, tmp_path):
    page, hidden = taught, scene_of(PART, [(150, 120, 0, 1.2)])
    hidden[:, 175:] = 50
    Image.fromarray(hidden).save(path := tmp_path / "larger.png")
    drop(page, "larger.png", path.read_bytes())
    expect_status(page, "0 matches in")
    press(page, "Why missed?")
    click(page, (150, 120))
    expect(page.locator(".explanation")).to_contain_text("its scale of 1.2")
    page.get_by_role("button", name="Set the scale").click()
    expect_status(page, "1 match in")
    wait_for_colour(page, MISSING)

    press(page, "All images")
    expect_status(page, "4 matches in 3 images")
    press(page, "Score")
    assert column(page, "Image")[0] == "larger.png"
    page.get_by_role("tab", name="Edges and levels").click()
    press(page, "1/2")
    press(page, "Show the finest survivors")
    wait_for_colour(page, (255, 128, 56))
    page.get_by_role("tab", name="Analysis").click()
    expect(page.locator("#results .badge")).to_have_text("reliable")


def test_a_polygon_teaches_in_a_zoomed_and_panned_view(taught):
    page = taught
    press(page, "Remove shape-1")
    page.mouse.move(*(fixed := on_screen(page, (85, 85))))
    before = on_screen(page, (0, 0))
    page.mouse.wheel(0, -150)
    page.wait_for_function("() => document.querySelector('.zoom').textContent > '2'")
    assert on_screen(page, (85, 85)) == pytest.approx(fixed, abs=1)
    drag(page, (100, 100), (130, 110))
    assert on_screen(page, (85, 85))[0] > fixed[0] + 30 and on_screen(page, (0, 0)) != before
    press(page, "Teach polygon")
    for corner in (42, 47), (128, 47), (128, 123), (42, 123), (42, 47):
        click(page, corner)
    expect_status(page, "1 match in")
    assert np.array(column(page, "x") + column(page, "y"), float) == pytest.approx(85, abs=1)


def test_names_stay_text_and_a_bad_file_loses_nothing(taught, tmp_path):
    page, markup = taught, "<img src=x onerror=alert(1)>"
    enter(page, "Label", markup)
    drop(page, f"{markup}.jpg", b"no picture")
    expect(page.locator("#messages")).to_contain_text(f"{markup}.jpg: not an image")
    drop(page, f"{markup}.png", (tmp_path / "two.png").read_bytes())
    expect_status(page, "2 matches in")
    assert column(page, "Label") == [markup] * 2 and not page.locator("img[src=x]").count()
    enter(page, "Scale from", 3)
    expect(page.locator("#notes")).to_contain_text("scale must be")
    press(page, "Undo")
    expect_status(page, "2 matches in")


def stamped(text, rng):
    """A code in which a triangle, which no built-in reader knows, stands for a delta."""
    picture = Image.new("L", (3 * 220, 3 * 70), 210)
    pen = ImageDraw.Draw(picture)
    for place, character in enumerate(text):
        x = 3 * (40 + 24 * place)
        if character == DELTA:
            pen.polygon([(x, 66), (x + 32, 140), (x - 32, 140)], outline=40, width=9)
        else:
            pen.text((x, 140), character, 40, ImageFont.load_default(105), "ms")
    return Image.fromarray(photograph(np.asarray(picture.reduce(3), float), rng, 3, 0.5))


def test_corrections_teach_a_reader_that_the_command_can_use(page, tmp_path, rng, capsys):
    codes = ["".join(rng.permutation([*rng.choice(list("2345679"), 6), DELTA])) for _ in range(8)]
    for number, code in enumerate(codes):
        stamped(code, rng).save(tmp_path / f"{number}.png")
    page.reload()
    press(page, "Read text")
    page.get_by_label("Reader", exact=True).select_option(label="Printed text")
    press(page, "All images")
    expect_status(page, "8 readings in 8 images")
    page.get_by_label("True text").first.select_text()
    for code in codes:
        page.keyboard.insert_text(code)
        page.keyboard.press("Enter")
    assert column(page, "Check") == ["wrong"] * 8

    press(page, "Learn from the checked lines")
    expect(page.get_by_role("button", name="Stop learning")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Learned from 6 lines")).to_be_visible()
    expect(page.get_by_text("Measured on 2 images left out")).to_be_visible()
    _, before, after, *_ = page.locator("#side td").all_text_contents()
    assert before == "0%" and after in ("50%", "100%")
    enter(page, "Pattern", f"[0-9{DELTA} ']+")
    press(page, "All images")
    expect_status(page, "8 readings in 8 images")
    checks = column(page, "Check")
    assert checks.count("right") >= 5 and f"{checks.count('right left out') / 2:.0%}" == after
    (reading,) = run_offered_command(page, "reader", capsys)["readings"]
    assert reading["text"] == column(page, "Read")[-1]
    assert f"{reading['confidence']:.2f}" == column(page, "Confidence")[-1]


def test_a_chosen_image_opens_and_a_missed_line_is_ready_for_typing(page):
    Image.new("L", (320, 240), 200).save(file := io.BytesIO(), "PNG")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose images")
    chooser.value.set_files({"name": "a.png", "mimeType": "image/png", "buffer": file.getvalue()})
    press(page, "Read text")
    press(page, "Add missed text")
    drag(page, (40, 40), (200, 90))
    expect(page.get_by_label("True text")).to_be_focused()


def test_a_narrow_window_needs_no_sideways_scrolling(taught):
    taught.set_viewport_size({"width": 360, "height": 700})
    expect(taught.get_by_role("button", name="Save model")).to_be_in_viewport(ratio=1)
    assert taught.evaluate("document.documentElement.scrollWidth") == 360
