"""Take the manual's picture of the studio again."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from testbed.rendering import bracket, cluttered_scene, gear
from testbed.studio_browser import chromium, click, drag, enter, press, serving

ROOT = Path(__file__).parents[1]
FIGURES = {"bracket": bracket(110), "gear": gear(48, 11, 11)}
AROUND_BRACKET = [(48, 78), (168, 46), (180, 96), (150, 118), (120, 128), (130, 172), (70, 164)]


def fill(folder):
    folder.mkdir()
    shutil.copy(ROOT / "examples/scene.png", folder / "belt-1.png")
    for number in range(2, 7):
        rng = np.random.default_rng(number)
        scene, _ = cluttered_scene(rng, FIGURES, 480, 800, 6, hidden=(0, 0.3))
        Image.fromarray(scene).save(folder / f"belt-{number}.png")


def teach(page):
    drag(page, (256, 67), (364, 175))
    enter(page, "Label", "gear")
    press(page, "Paint out")
    drag(page, (262, 70), (285, 64), (315, 64), (345, 72), (363, 92), (367, 120))
    drag(page, (300, 123), (312, 111))
    press(page, "Done")
    press(page, "Teach polygon")
    for corner in *AROUND_BRACKET, AROUND_BRACKET[0]:
        click(page, corner)
    page.get_by_role("button", name="Edit shape-1").wait_for()
    enter(page, "Label", "bracket")
    press(page, "Done")


def main():
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        fill(folder := Path(scratch, "conveyor"))
        with serving(folder) as url:
            page = browser.new_page(viewport={"width": 1366, "height": 820})
            page.goto(url)
            page.get_by_role("button", name="belt-1.png").wait_for()
            teach(page)
            enter(page, "Min score", 0.7)
            press(page, "Why missed?")
            click(page, (614, 131))
            page.locator(".explanation strong").wait_for()
            page.wait_for_timeout(1000)
            page.screenshot(path=ROOT / "docs/figures/studio.png")


if __name__ == "__main__":
    main()
