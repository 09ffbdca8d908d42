"""Plate letterforms that open fonts lack: Mandatory, FE-Schrift, DIN and US embossing dies.

Each character has several skeletons on a 10x10 grid. Strokes are separated by `|`. A corner marked
`r` takes the style's radius, and one marked `R` is as round as it can be.
"""

import functools
import itertools

import numpy as np
from PIL import Image, ImageDraw

from shapesieve.text.training.renderers.glyphs import HEIGHT, Glyph, Typeface, evenly_spaced

_RING = "5,0 10,0r 10,10r 0,10r 0,0r 5,0"
_BOWL = "0,10 0,0 10,0r 10,5.3r 0,5.3"
_HOOK = "10,2.3 10,0r 0,0r 0,10r 10,10r "
# The first skeleton of each character is Mandatory's, and the second FE-Schrift's.
_SKELETONS = {
    "0": (_RING, "10,3.8 10,10r 0,10r 0,0r 8,0r 9,1", _RING, _RING, _RING),
    "1": ("5,0 5,10", "1,2.8 6,0 6,10|1,10 10,10", "2,2.5 7,0 7,10", "3.5,1.3 6,0 6,10",
          "2,1.5 5,0 5,10|2,10 8,10", "5,0 5,10", "3,0 6,0 6,10", "0,3.3 7,0 7,10"),
    "2": ("0,2 0,0r 10,0r 10,4.2r 0,6.5r 0,10 10,10", "0,2 0,0r 10,0r 10,4r 0,10 10,10",
          "0,2.3 0,0R 10,0R 10,3.6R 0,10 10,10", "0,2 0,0r 10,0r 10,4.8r 0,5.2r 0,10 10,10",
          "0,2 0,0R 10,0R 10,4R 0,7R 0,10 10,10 10,8.7",
          "0,1.8 0,0r 10,0r 10,2.8r 0,9.2 0,10 10,10",
          "0,1.5 0,0r 10,0r 10,3.2 0,8.3 0,10 10,10"),
    "3": ("0,2 0,0r 10,0r 10,4.8r 4,4.8|4,4.8 10,4.8r 10,10r 0,10r 0,8",
          "0,0 9.5,0 3.5,4.2|3.5,4.2 10,4.2R 10,10R 2,10r 0,9.3",
          "0,2 0,0R 9.5,0R 9.5,4.7R 4,4.7|4,4.7 10,4.7R 10,10R 0,10R 0,8",
          "0,0 10,0 4,4|4,4 10,4r 10,10r 0,10r 0,8",
          "0,0 10,0r 10,4.8r 3,4.8|3,4.8 10,4.8r 10,10r 0,10"),
    "4": ("7.5,10 7.5,0 0,7.3 10,7.3", "5.5,0 0,7.5 10,7.5|7.5,4.8 7.5,10",
          "8,10 8,0 0,7 10,7", "4.5,0 0,7.8 10,7.8|7.5,4 7.5,10", "0.5,0 0,6.5 10,6.5|8,1 8,10",
          "7.5,10 7.5,0 0,7.6 10,7.6"),
    "5": ("10,0 0,0 0,4.3 10,4r 10,10r 0,10r 0,8", "9,0 1,0 1,4.2 10,4.2R 10,10R 2,10r 0,9.3",
          "9.5,0 1,0 0.3,4.8|0.3,4.8 3,3.6r 10,3.6R 10,10R 0,10R 0,8",
          "10,0 0,0 0,4 10,4r 10,10r 0,10r 0,8.3"),
    "6": ("10,1.8 10,0r 0,0r 0,10r 10,10r 10,4.4r 0,4.4",
          "7,0 0,2.5R 0,10R 10,10R 10,4.3R 0.5,4.3", "6.5,0 0,6R 0,10R 10,10R 10,4.4R 2.2,4.4",
          "8,0 0,0R 0,10r 10,10r 10,4.2r 0,4.2",
          "9.7,1.8 9.7,0R 0,0R 0,10R 10,10R 10,4R 0,4R 0,7"),
    "7": ("0,0 10,0 3,10", "0,1.8 0,0 10,0 3.5,10", "0,0 10,0 4,5.5R 3.5,10", "0,0 10,0 10,1 3,10"),
    "8": ("5,0 10,0r 10,4.8r 0,4.8r 0,0r 5,0|5,4.8 10,4.8r 10,10r 0,10r 0,4.8r 5,4.8",
          "5,0 9,0R 9,4.4R 1,4.4R 1,0R 5,0|5,4.4 10,4.4R 10,10R 0,10R 0,4.4R 5,4.4",
          "5,0 9.5,0R 9.5,3.6R 0,5.8R 0,10R 10,10R 10,5.8R 0.5,3.6R 0.5,0R 5,0"),
    "A": ("0,10 5,0 10,10|1.6,7.2 8.4,7.2", "0,10 4,0 6,0 10,10|1.5,7.5 8.5,7.5",
          "0,10 5,0 10,10|1.6,6.8 8.4,6.8", "0,10 0,0r 10,0r 10,10|0,6 10,6",
          "0,10 4.3,0 5.7,0 10,10|1.5,7.2 8.5,7.2"),
    "B": ("0,4.8 10,4.8r 10,0r 0,0 0,10 10,10r 10,4.8r 0,4.8",
          "0,0 9,0R 9,4.6R 1.8,4.6|1.8,4.6 10,4.6R 10,10R 0,10|1.8,0 1.8,10",
          "0,4.7 9.3,4.7R 9.3,0R 0,0 0,10 10,10R 10,4.7R 0,4.7"),
    "C": (_HOOK + "10,7.7", "10,0.7 8,0r 0,0R 0,10R 8,10r 10,9.3", "10,0 0,0r 0,10r 10,10",
          _HOOK + "10,7.7"),
    "D": ("0,5 0,0 10,0r 10,10r 0,10 0,5", "0,0 10,0R 10,10R 0,10|1.8,0 1.8,10",
          "0,5 0,0 10,0R 10,10R 0,10 0,5", "0,0 10,0r 10,10r 0,10|1.8,0 1.8,10"),
    "E": ("10,0 0,0 0,10 10,10|0,4.9 8,4.9", "9,0 0,0 0,10 10,10|0,4.6 6.5,4.6"),
    "F": ("10,0 0,0 0,10|0,5 8,5", "10,1.3 10,0 0,0 0,10|0,5 7,5", "10,0 0,0 0,10|0,4.7 6.5,4.7"),
    "G": (_HOOK + "10,5.3 5.5,5.3", "9,0.5 7,0r 0,0R 0,10R 10,10 10,5.2 6,5.2",
          "10,2.3 10,0R 0,0R 0,10R 10,10R 10,5 5,5", "10,0 0,0r 0,10r 10,10 10,5 6,5"),
    "H": ("0,0 0,10|10,0 10,10|0,4.9 10,4.9",),
    "I": ("5,0 5,10", "1,0 9,0|5,0 5,10|1,10 9,10", "2.5,0 7.5,0|5,0 5,10|2.5,10 7.5,10",
          "5,0 5,10"),
    "J": ("10,0 10,10r 0,10r 0,7.5", "3,0 9,0 9,10R 0,10R 0,7.8", "9,0 9,10R 1,10",
          "10,0 10,10r 0,10r 0,6.8"),
    "K": ("0,0 0,10|9.5,0 0,6.3|3.5,4.2 10,10", "0,0 0,10|9,0 2.5,4.8 10,10|0,4.8 2.5,4.8",
          "0,0 0,10|10,0 1,5 10,10"),
    "L": ("0,0 0,10 10,10", "0,0 0,10 10,10 10,8.7", "0,0 0,10 9,10"),
    "M": ("0,10 0,0 5,6 10,0 10,10", "0,10 0,0 5,5 10,0 10,10", "0,10 0,0 5,8.5 10,0 10,10",
          "0,10 0,0 5,4 10,0 10,10"),
    "N": ("0,10 0,0 10,10 10,0", "0,10 0,0|0,1 10,9|10,10 10,0",
          "0,10 0,0|0,0.5 10,7.5|10,10 10,0"),
    "O": (_RING, "5,0 9,0R 10.6,6R 9.5,10R 0.5,10R -0.6,6R 1,0R 5,0", _RING,
          "5,0 10,0R 10,10R 0,10R 0,0R 5,0"),
    "P": (_BOWL, "1.5,10 1.5,0|0,0 10,0R 10,5.8R 1.5,5.8", "0,10 0,0 10,0R 10,5.6R 0,5.6"),
    "Q": (_RING + "|5.5,7 10.5,10.3", _RING + "|5,6.5 10,10.6", _RING + "|6,7.5 11,10",
          _RING + "|5,7.8 7.5,11.2", "5,0 9,0r 9,9.4r 0,9.4r 0,0r 5,0|5,6.5 10,10"),
    "R": (_BOWL + "|5,5.3 10,10", "0,10 0,0 9.5,0R 9.5,5R 0,5|4,5 10,10",
          _BOWL + "|5,5.3 10,5.3r 10,10", _BOWL + "|6,5.3 10,10"),
    "S": ("10,2 10,0r 0,0r 0,4.7r 10,5r 10,10r 0,10r 0,8",
          "9.5,0.7 7,0r 0,0R 0,4.2R 10,5.4R 10,10R 3,10r 0,9.2",
          "10,2 10,0R 0,0R 0,3.7R 10,6R 10,10R 0,10R 0,8",
          "10,2.2 10,0r 0,0r 0,3.6r 10,6.2r 10,10r 0,10r 0,7.8"),
    "T": ("0,0 10,0|5,0 5,10", "0,1.3 0,0 10,0 10,1.3|5,0 5,10", "0,0 10,0|5,0 5,10"),
    "U": ("0,0 0,10r 10,10r 10,0", "0,0 0,10R 10,10R 10,0"),
    "V": ("0,0 5,10 10,0", "0,0 4.3,10 5.7,10 10,0", "0,0 0,2.5 5,10 10,2.5 10,0", "0,0 5,10 10,0"),
    "W": ("0,0 2,10 5,3 8,10 10,0", "0,0 1.5,10 5,4.5 8.5,10 10,0", "0,0 0,10 5,5 10,10 10,0",
          "0,0 2.4,10 5,0.5 7.6,10 10,0", "0,0 0,10 5,3 10,10 10,0"),
    "X": ("0,0 10,10|10,0 0,10",),
    "Y": ("0,0 5,5.3 10,0|5,5.3 5,10", "0,0 5,5.5 10,0|5,5.5 5,10|3,10 7,10",
          "0,0 5,6 10,0|5,6 5,10", "0,0 5,4.6 10,0|5,4.6 5,10"),
    "Z": ("0,0 10,0 0,10 10,10", "0,1.3 0,0 10,0 0,10 10,10 10,8.7",
          "0,0 10,0 10,0.6 0,9.4 0,10 10,10", "0,0 10,0 0,10 10,10"),
}  # fmt: skip
_SKELETONS["9"] = _SKELETONS["6"]  # drawn upside down

ALPHABET = "".join(sorted(_SKELETONS))

_FINE = 3


def drawn_typeface(rng: np.random.Generator) -> Typeface:
    """A random style: a family's skeletons or a mixture, with its own proportions."""
    family = rng.choice([0, 1, -1], p=[0.2, 0.1, 0.7])
    width = HEIGHT * (rng.uniform(0.36, 0.6) if family < 0 else rng.uniform(0.5, 0.68))
    stroke = width * rng.uniform(0.19, 0.3) if family else HEIGHT * rng.uniform(0.13, 0.19)
    radius = rng.uniform(0.2, 0.55) if family else rng.uniform(0.16, 0.32)
    gap, cell = HEIGHT * rng.uniform(0.07, 0.2), width * rng.choice([0, 0.6, 1, 1])
    round_ends, wide = family < 0 and rng.random() < 0.4, rng.choice([1, 1, 1.12, 1.3])
    seed = int(rng.integers(1 << 30))

    @functools.cache
    def glyph(character: str) -> Glyph:
        own, options = np.random.default_rng([seed, ord(character)]), _SKELETONS[character]
        choice = family if family >= 0 and own.random() < 0.9 else own.integers(len(options))
        span = width * own.uniform(0.95, 1.05) * (wide if character in "MW" else 1)
        pen = stroke * (own.uniform(0.75, 1) if character in "MW" else 1)
        ink = _draw(options[choice % len(options)], span, pen, radius, round_ends)
        return evenly_spaced(ink.rotate(180) if character == "9" else ink, gap, cell)

    return Typeface(glyph, width)


def _draw(
    skeleton: str, width: float, stroke: float, radius: float, round_ends: bool
) -> Image.Image:
    half, size = stroke * _FINE / 2, np.array([width - stroke, HEIGHT - stroke]) * _FINE
    depth = HEIGHT * (1.15 if ",10." in skeleton or ",11" in skeleton else 1)
    canvas = Image.new("L", (round(width * 1.1 * _FINE), round(depth * _FINE)))
    pen = ImageDraw.Draw(canvas)
    for tokens in map(str.split, skeleton.split("|")):
        corners = np.array([t.rstrip("rR").split(",") for t in tokens], float) / 10 * size + half
        radii = [size[0] * {"r": radius, "R": 0.75}.get(token[-1], 0) for token in tokens]
        path = _rounded(corners, radii)
        for index, (x, y) in enumerate(path):
            upright = [
                abs(path[n] - (x, y)).min() < 1e-6
                for n in (index - 1, index + 1)
                if 0 <= n < len(path)
            ]
            sharp = all(upright) or y < half + 1e-6 or y > size[1] + half - 1e-6
            on_corner = np.abs(corners - (x, y)).sum(axis=1).min() < 1e-6
            shape = pen.rectangle if sharp and on_corner and not round_ends else pen.ellipse
            shape((x - half, y - half, x + half - 1, y + half - 1), 255)
        for start, end in itertools.pairwise(path):
            pen.line([*start - 0.5, *end - 0.5], 255, round(2 * half))
    ink = canvas.reduce(_FINE)
    left, _, right, bottom = ink.getbbox() or (0, 0, 1, 1)
    return ink.crop((left, 0, right, max(bottom, HEIGHT)))


def _rounded(corners: np.ndarray, radii: list[float]) -> np.ndarray:
    """Replace each marked corner with an arc, which may take its share of the sides."""
    path, turn = [corners[:1]], np.linspace(0, np.pi / 2, 6)[:, None]
    for index in range(1, len(corners) - 1):
        here, arms = corners[index], []
        for other in index - 1, index + 1:
            side = corners[other] - here
            length = float(np.hypot(*side))
            arms.append(side / length * min(radii[index], length / (2 if radii[other] else 1.05)))
        arc = here + arms[0] * (1 - np.sin(turn)) + arms[1] * (1 - np.cos(turn))
        path.append(arc if radii[index] else here[None])
    return np.concatenate([*path, corners[-1:]])
