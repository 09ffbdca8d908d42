"""Draw the example pictures again: `PYTHONPATH=benchmarks python examples/make.py`."""

from pathlib import Path

import numpy as np
from PIL import Image
from rendering import bracket, clutter, gear, paint, photograph, template_of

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
