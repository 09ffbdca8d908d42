"""Draw the example pictures again: `python -m examples.make`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageFont, ImageOps

from shapesieve.text.training.renderers import dots, segments
from shapesieve.text.training.renderers.camera import paste, seen_from, viewpoint
from shapesieve.text.training.renderers.typesetting import Sample, set_line
from shapesieve.text.training.stock import Stock
from testbed import code_scenes
from testbed.code_scenes import font_at, printed, typeset
from testbed.rendering import bracket, clutter, gear, paint, photograph, template_of

HERE = Path(__file__).parent
FIGURES = {"bracket": bracket(110), "gear": gear(48, 11, 11)}
PLACED = [
    ("bracket", 120.4, 110.2, 15, 225),
    ("bracket", 330.7, 350.5, -120, 205),
    ("bracket", 612.0, 130.0, 170, 235),
    ("gear", 385.3, 318.8, 10, 245),
    ("gear", 310.1, 120.6, -7, 215),
    ("gear", 110.9, 360.3, 3, 230),
]

rng = np.random.default_rng(3)
canvas = 0.75 * clutter(rng, 480, 640, 700)
for label, x, y, angle, grey in PLACED:
    paint(canvas, FIGURES[label], x, y, angle, grey=grey)
Image.fromarray(photograph(canvas, rng, noise=1.5, blur=0.7)).save(HERE / "scene.png")
(HERE / "shapes").mkdir(exist_ok=True)
for label, figure in FIGURES.items():
    Image.fromarray(template_of(figure)).save(HERE / "shapes" / f"{label}.png")

# Text. The font is Aileron (CC0, by Sora Sagano), which Pillow carries.
rng = np.random.default_rng(5)
(HERE / "aileron.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
Image.fromarray(printed("LOT 4471-B\nEXP 09/2031", None, rng, (34, 34))).save(HERE / "label.png")
for character in "0123456789":
    (HERE / "digits").mkdir(exist_ok=True)
    sample = 255 - 200 * typeset(character, font_at(None, 10), (0.2, 0.2))
    Image.fromarray(sample.astype(np.uint8)).save(HERE / "digits" / f"{character}.png")
for name, face, text in [
    ("meter", segments.typeface(np.random.default_rng(4), False), "-1679.05"),
    ("inkjet", dots.typeface(np.random.default_rng(3)), "EXP 27.04 L5"),
]:
    ink = ImageOps.scale(ImageOps.expand(set_line(text, face, space=0.8).ink, 12), 4)
    Image.fromarray(code_scenes.photograph(np.asarray(ink) / 255, rng)).save(HERE / f"{name}.png")

stock = Stock(None, 12, rng)
(HERE / "plates").mkdir(exist_ok=True)
rows = ["file,text"]
while len(rows) <= 8:
    sign = stock.plate(rng)
    serial = "".join(chr(code) for marks in sign.lines for code in marks["code"][marks["belongs"]])
    if len(serial) < 6:
        continue
    street = Sample(stock.backdrops[len(rows)].resize((640, 640)).crop((0, 0, 640, 400)), [])
    paste(street, *seen_from(sign, viewpoint(sign, 0.9, 1, rng)), (int(rng.integers(60, 300)), 150))
    street.picture.filter(ImageFilter.GaussianBlur(0.7)).save(HERE / "plates" / f"{len(rows)}.jpg")
    rows.append(f"{len(rows)}.jpg,{serial}")
(HERE / "plates" / "labels.csv").write_text("\n".join(rows) + "\n")
