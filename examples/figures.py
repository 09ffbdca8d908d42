"""Draw the reading figures again from the examples in the manual: `python examples/figures.py`."""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from shapesieve.core.threads import Workers
from shapesieve.edges.strengths import TYPES
from shapesieve.io.images import load_grey
from shapesieve.text import reader_file
from shapesieve.text.locate.locator import reading_pyramid
from shapesieve.text.recognise import strips

ROOT = Path(__file__).resolve().parents[1]
FIGURES = ROOT / "docs" / "figures"

with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    shutil.copytree(ROOT / "examples", "examples")
    for page in "plates.md", "codes.md":
        text, names = (ROOT / "docs" / page).read_text("utf-8"), {}
        for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(code, names)
        for name in re.findall(r"figures/(\w+\.png)", text):
            Image.open(name).quantize(128).save(FIGURES / name, optimize=True)

# The steps: candidate lines, and below them the best line's edges with a hue for each type.
grey, pipeline = load_grey(ROOT / "examples/plates/1.jpg"), reader_file.builtin("plate")
pyramid, picture = reading_pyramid(grey), Image.fromarray(grey).convert("RGB")
for line in sorted(
    pipeline.locator.lines(pyramid, [0], Workers(), False), key=lambda c: -c.promise
)[:6]:
    outline = (
        np.array([line.start, line.end, line.end, line.start])
        + line.up * np.array([1, 1, -1, -1]) / 2
    )
    ImageDraw.Draw(picture).polygon(
        outline.view(float).tolist(), outline=(255, 190, 0), width=1 + int(3 * line.promise)
    )
strip = pipeline.rows_in(pipeline.load(grey)).rows[0][0].strip
planes = np.empty((TYPES, strips.ROWS, strip.width), np.float32)
strips.strip_edges(pyramid.pixels, pyramid.octaves.item(0)[:4], 0, strip, planes)
hues = 1 + np.cos(2 * np.pi * (np.arange(TYPES)[:, None] / TYPES - np.arange(3) / 3))
edges = Image.fromarray((55 * np.tensordot(planes, hues, (0, 0))).clip(0, 255).astype(np.uint8))
edges = edges.resize((picture.width, strips.ROWS * picture.width // strip.width))
figure = Image.new("RGB", (picture.width, picture.height + edges.height))
figure.paste(picture)
figure.paste(edges, (0, picture.height))
figure.quantize(256).save(FIGURES / "reading-steps.png", optimize=True)
