"""Run the studio in this process, and drive it in headless Chromium as a person would."""

import contextlib
import shutil
import threading

from playwright.sync_api import sync_playwright

from shapesieve.apps.studio.server import Studio

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def serving(folder):
    """The address of a studio for that folder."""
    studio = Studio(folder)
    thread = threading.Thread(target=studio.run)
    thread.start()
    try:
        yield studio.url
    finally:
        studio.stop()
        thread.join()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        with contextlib.closing(browser):
            yield browser


def on_screen(page, point):
    """Where a point of the image is in the window, once the image shows."""
    return page.evaluate(
        """async (point) => {
            const { state } = await import("./state.js");
            const { toScreen } = await import("./viewer.js");
            do await new Promise(requestAnimationFrame);
            while (!state.picture || state.picture.name !== state.image);
            const { left, top } = document.getElementById("overlay").getBoundingClientRect();
            const [x, y] = toScreen(point);
            return [x + left, y + top];
        }""",
        [float(value) for value in point],
    )


def click(page, point):
    page.mouse.click(*on_screen(page, point))


def drag(page, start, *onward):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    for point in onward:
        page.mouse.move(*on_screen(page, point), steps=3)
    page.mouse.up()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def enter(page, label, text):
    """Type into the last field of that name."""
    field = page.get_by_label(label, exact=True).last
    field.fill(str(text))
    field.press("Enter")
