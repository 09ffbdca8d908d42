"""How long the studio takes from a changed setting to its redrawn matches, on 5 megapixels."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from testbed.rendering import bracket, cluttered_scene, gear, template_of
from testbed.studio_browser import chromium, enter, press, serving

FIGURES = {"bracket": bracket(220), "gear": gear(96, 11, 22)}
HEIGHT, WIDTH, PARTS, IMAGES = 2048, 2448, 12, 3
TURNS = range(1, 10)

# Each value is new, so that no model is remembered.
SETTINGS = [
    ("Min score", 0.6, 0.01),
    ("Min score", 0.5, 0.01),
    ("Min score", 0.35, 0.01),
    ("Max clutter", 0.25, 0.01),
    ("Angle to", 180, -1),
    ("Scale to", 1.195, 0.001),
]

# The overlay is painted in the first frame after the answer, and is on screen by the second.
CHANGE = """async (input, value) => {
    const frame = () => new Promise(requestAnimationFrame);
    const start = performance.now();
    input.value = value;
    input.dispatchEvent(new Event("change"));
    do await frame();
    while (document.querySelector(".status").ariaBusy === "true");
    await frame();
    return performance.now() - start;
}"""


def fill(folder):
    rng = np.random.default_rng(0)
    for number in range(IMAGES):
        scene, _ = cluttered_scene(rng, FIGURES, HEIGHT, WIDTH, PARTS, hidden=(0, 0.2))
        Image.fromarray(scene).convert("RGB").save(folder / f"belt-{number}.jpg", quality=92)
    for label, figure in FIGURES.items():
        Image.fromarray(template_of(figure)).save(folder / f"{label}.png")


def teach(page):
    for label in FIGURES:
        press(page, f"{label}.png")
        page.get_by_label("Add a shape from a file").select_option(label="This whole image")
        page.get_by_role("button", name=f"Edit {label}").wait_for()
    press(page, "belt-0.jpg")
    page.locator(".status[aria-busy=false]").wait_for()


def report(page, name, times):
    found = page.locator(".status").text_content()
    print(
        f"{name:30} median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms; {found}"
    )


def changed(page, label, value):
    page.wait_for_timeout(350)  # the other images are being searched by now
    return page.get_by_label(label, exact=True).evaluate(CHANGE, value)


def main():
    with tempfile.TemporaryDirectory() as folder, serving(folder) as url, chromium() as browser:
        fill(Path(folder))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(180_000)
        page.goto(url)
        teach(page)
        for label, start, step in SETTINGS:
            usual = page.get_by_label(label, exact=True).input_value()
            values = [round(start + step * turn, 3) for turn in TURNS]
            times = [changed(page, label, value) for value in values]
            report(page, f"{label} {values[0]} ... {values[-1]}", times)
            changed(page, label, usual)
        times, polarity = [], page.locator("label", has_text="Polarity").locator("select")
        for turn in TURNS:
            polarity.select_option(index=0)
            enter(page, "Angle to", 160 - turn)
            page.wait_for_timeout(350)
            times.append(polarity.evaluate(CHANGE, "Any, edge by edge"))
        report(page, "Polarity any", times)
        press(page, "Read text")
        page.locator(".status[aria-busy=false]").wait_for()
        report(page, "Pattern", [changed(page, "Pattern", f".{{{turn},}}") for turn in TURNS])


if __name__ == "__main__":
    main()
