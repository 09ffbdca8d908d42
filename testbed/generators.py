"""Seeded scenes of the hard kinds: bins of parts, fixtures, drawings and pages of glyphs.

Each generator returns templates, the options for `Model.build`, the image and its instances.
An instance of which under 70% of the outline shows is optional.
"""

import math
import string
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from testbed.rendering import (
    circle,
    clutter,
    evenly,
    paint,
    photograph,
    places,
    random_part,
    rectangle,
    template_of,
    turned,
)

ALPHABET = string.ascii_uppercase + string.digits
VISIBLE = 0.7


class Case(NamedTuple):
    templates: dict
    options: dict
    image: np.ndarray
    instances: list
    symmetries: dict


def instance(label, x, y, angle, optional=False):
    return {"label": label, "x": x, "y": y, "angle": angle, "optional": optional}


def _shading(rng, shape, mean, swing, length):
    """A smooth random field, as light on metal."""
    field = gaussian_filter(rng.normal(size=(shape[0] // 8 + 1, shape[1] // 8 + 1)), length / 8)
    field = np.asarray(Image.fromarray(field.astype(np.float32)).resize(shape[::-1], Image.BICUBIC))
    return mean + swing * (field - field.mean()) / field.std()


def _litter(rng, canvas, owner, count):
    for _ in range(count):
        radius = rng.uniform(6, 13)
        pin, washer = [rectangle(rng.uniform(25, 60), 4)], [circle(radius), circle(radius / 2)]
        x, y = rng.uniform(0, canvas.shape[::-1])
        figure, angle = pin if rng.random() < 0.55 else washer, rng.uniform(0, 180)
        window, share = paint(canvas, figure, x, y, angle, grey=rng.uniform(40, 230), fine=4)
        owner[window][share > 0.3] = -1


def _visible_share(owner, number, figure, x, y, angle):
    """How much of a figure's outline is in the frame and not under anything drawn later."""
    points = np.concatenate([evenly(ring) for ring in figure]) @ turned(angle).T + (x, y)
    columns, rows = np.rint(points).astype(int).T
    inside = (columns >= 0) & (columns < owner.shape[1]) & (rows >= 0) & (rows < owner.shape[0])
    above = owner[rows[inside], columns[inside]]
    return np.count_nonzero((above >= 0) & (above <= number)) / len(points)


def bin_of_parts(rng, polarity="any"):
    """Flat 90-170 px parts over each other and dense litter, with fading, flipping contrast."""
    shape = 400, 600
    figures = {f"part{i}": random_part(rng, rng.uniform(90, 170)) for i in range(4)}
    canvas, owner = _shading(rng, shape, 85, 18, 60), np.zeros(shape, int)
    _litter(rng, canvas, owner, 260)
    owner[:] = 0
    placed = []
    for number, (x, y) in enumerate(places(rng, *shape, 130, 7) + rng.uniform(-30, 30, (7, 2)), 1):
        label, angle = rng.choice(list(figures)), rng.uniform(-180, 180)
        metal = _shading(rng, shape, rng.uniform(130, 180), 30, 35)
        window, share = paint(canvas, figures[label], x, y, angle, grey=metal)
        owner[window][share > 0.3] = number
        placed.append((number, str(label), x, y, angle))
    _litter(rng, canvas, owner, 30)
    instances = [
        instance(label, *pose, _visible_share(owner, number, figures[label], *pose) < VISIBLE)
        for number, label, *pose in placed
    ]
    templates = {label: template_of(figure) for label, figure in figures.items()}
    return Case(templates, {"polarity": polarity}, photograph(canvas, rng, 3, 0.7), instances, {})


def fixture(rng):
    """Small parts of 20-35 grey levels' contrast on a plate full of straight edges."""
    shape = 400, 600
    figures = {f"part{i}": random_part(rng, rng.uniform(36, 56)) for i in range(3)}
    canvas, tilt = np.full(shape, 110.0), rng.uniform(0, 90)
    for _ in range(70):
        bar = [rectangle(rng.uniform(60, 400), rng.uniform(3, 50))]
        x, y = rng.uniform(0, shape[::-1])
        paint(canvas, bar, x, y, tilt + 90 * rng.integers(2), grey=rng.uniform(60, 150), fine=3)
    instances = []
    for x, y in places(rng, *shape, 90, 10):
        label, angle = str(rng.choice(list(figures))), rng.uniform(-180, 180)
        grey = canvas[int(y) - 30 : int(y) + 30, int(x) - 30 : int(x) + 30].max() + rng.uniform(
            20, 35
        )
        paint(canvas, figures[label], x, y, angle, grey=grey)
        instances.append(instance(label, x, y, angle))
    templates = {label: template_of(figure) for label, figure in figures.items()}
    return Case(templates, {}, photograph(canvas, rng, 3, 0.7), instances, {})


def pasted(rng, photo):
    """Parts of one grey pasted into a photograph, so that their polarity varies."""
    figures = {f"part{i}": random_part(rng, rng.uniform(50, 110)) for i in range(3)}
    canvas, instances = photo.astype(float), []
    for x, y in places(rng, *photo.shape, 150, 6):
        label, angle = str(rng.choice(list(figures))), rng.uniform(-180, 180)
        around = np.median(
            photo[max(0, int(y) - 50) : int(y) + 50, max(0, int(x) - 50) : int(x) + 50]
        )
        paint(canvas, figures[label], x, y, angle, grey=around + (90 if around < 128 else -90))
        instances.append(instance(label, x, y, angle))
    templates = {label: template_of(figure) for label, figure in figures.items()}
    return Case(templates, {"polarity": "any"}, photograph(canvas, rng, 2, 0.5), instances, {})


def _closed(ring):
    return np.vstack([ring, ring[:1]])


def _lines(*strokes):
    return [np.array(stroke, float) for stroke in strokes]


_BOWTIE = _lines([(-1, -0.55), (1, 0.55), (1, -0.55), (-1, 0.55), (-1, -0.55)])
_RING, _BOX = _closed(circle(0.8)), _closed(rectangle(2, 1.1))
_ZIGZAG = [
    (-1, 0),
    (-0.75, 0),
    *((x / 4 - 0.625, 0.4 * (-1) ** x) for x in range(6)),
    (0.75, 0),
    (1, 0),
]

# Strokes about the origin, the symmetry, and how far out along x a pipe joins.
SYMBOLS = {
    "valve": (_BOWTIE, 2, 1),
    "control": (_BOWTIE + _lines([(0, 0), (0, -0.9)], _closed(rectangle(0.9, 0.4, 0, -1.1))), 1, 1),
    "pump": ([_RING, *_lines([(-0.4, -0.69), (0.8, 0), (-0.4, 0.69), (-0.4, -0.69)])], 3, 0.8),
    "diode": (
        _lines([(-0.7, -0.7), (0.6, 0), (-0.7, 0.7), (-0.7, -0.7)], [(0.6, -0.7), (0.6, 0.7)]),
        1,
        0.65,
    ),
    "resistor": (_lines(_ZIGZAG), 2, 1),
    "filter": ([_BOX, *_lines([(-1, 0.55), (1, -0.55)], [(-0.5, -0.55), (-0.5, 0.27)])], 1, 1),
}
STRANGERS = {
    "ball valve": ([*_BOWTIE, _closed(circle(0.38))], 2, 1),
    "gauge": ([_RING, *_lines([(-0.8, 0), (0.8, 0)])], 2, 0.8),
    "lamp": (
        [_RING, *_lines([(-0.56, -0.56), (0.56, 0.56)], [(0.56, -0.56), (-0.56, 0.56)])],
        4,
        0.8,
    ),
    "box": ([_BOX], 2, 1),
    "heater": ([_BOX, *_lines(*([(x, -0.55), (x, 0.55)] for x in (-0.5, 0, 0.5)))], 2, 1),
    "crossed box": ([_BOX, *_BOWTIE], 2, 1),
}
_FINE = 3


def _stroke(pen, points, width):
    fine = ((np.asarray(points) + 0.5) * _FINE - 0.5).ravel().tolist()
    pen.line(fine, 0, round(width * _FINE), joint="curve")


def _symbol_template(strokes, size, width):
    side = 2 * math.ceil(size * np.abs(np.concatenate(strokes)).max() / 2) + 11
    picture = Image.new("L", (side * _FINE,) * 2, 255)
    for points in strokes:
        _stroke(ImageDraw.Draw(picture), points * size / 2 + (side - 1) / 2, width)
    return np.asarray(picture.reduce(_FINE))


def drawing(rng, height=2000, width=2500):
    """Symbols of 30-80 px, joined to and crossed by lines, among text and similar strangers."""
    every = SYMBOLS | STRANGERS
    sizes, stroke = {label: rng.uniform(38, 66) for label in every}, rng.uniform(1.2, 2.6)
    sheet = Image.new("L", (width * _FINE, height * _FINE), 255)
    pen, instances = ImageDraw.Draw(sheet), []
    centres = places(rng, height, width, 230, 44)
    for number, (x, y) in enumerate(centres):
        label = str(rng.choice(list(STRANGERS if number % 2 else SYMBOLS)))
        angle = rng.uniform(-180, 180) if rng.random() < 0.5 else 90.0 * rng.integers(-1, 3)
        linear = turned(angle, rng.uniform(0.8, 1.2) * sizes[label] / 2)
        weight = np.clip(stroke * rng.uniform(0.8, 1.2), 1, 3)
        strokes, _, port = every[label]
        pipes = _lines([(port, 0), (rng.uniform(2, 4), 0)], [(-port, 0), (-rng.uniform(2, 4), 0)])
        for points in strokes + pipes:
            _stroke(pen, points @ linear.T + (x, y), weight)
        if label in SYMBOLS:
            instances.append(instance(label, x, y, angle))
    for _ in range(height * width // 70_000):
        start = rng.uniform(0, (width, height))
        _stroke(
            pen, [start, start + turned(90 * rng.integers(4)) @ (rng.uniform(200, 1200), 0)], stroke
        )
    for _ in range(height * width // 25_000):
        font = ImageFont.load_default(_FINE * int(rng.integers(12, 30)))
        words = "".join(rng.choice(list(ALPHABET + " -"), rng.integers(3, 14)))
        corner = tuple(rng.uniform(0, sheet.size))
        box = np.reshape(pen.textbbox(corner, words, font), (2, 2)) / _FINE
        if np.hypot(*(centres - centres.clip(*box)).T).min() > 40:  # beside a symbol, not over it
            pen.text(corner, words, 0, font)
    templates = {k: _symbol_template(SYMBOLS[k][0], sizes[k], stroke) for k in SYMBOLS}
    image = photograph(np.asarray(sheet.reduce(_FINE), float), rng, 2, 0.4)
    symmetries = {label: symmetry for label, (_, symmetry, _) in SYMBOLS.items()}
    return Case(templates, {"scale": (0.8, 1.2)}, image, instances, symmetries)


def glyph(character, size=72):
    """A dark glyph of Pillow's own font, centred on a square of paper."""
    picture = Image.new("L", (4 * size, 4 * size), 230)
    font = ImageFont.load_default(4 * size)
    left, top, right, bottom = font.getbbox(character, stroke_width=size // 16)
    corner = 2 * size - (left + right) / 2, 2 * size - (top + bottom) / 2
    ImageDraw.Draw(picture).text(corner, character, 30, font, stroke_width=size // 16)
    return np.asarray(picture.reduce(4))


def glyph_page(rng, count=40, height=1024, width=1280, cluttered=False):
    """Turned glyphs on plain paper, or on round labels in dense clutter."""
    templates = {character: glyph(character) for character in ALPHABET}
    page, instances = Image.new("L", (width, height), 230), []
    if cluttered:
        page = Image.fromarray(photograph(clutter(rng, height, width)))
    disc = Image.fromarray(255 * (np.hypot(*np.indices((72, 72)) - 35.5) < 36).astype(np.uint8))
    for x, y in places(rng, height, width, 100, count).astype(int):
        label, angle = str(rng.choice(list(ALPHABET))), rng.uniform(-180, 180)
        stamp = Image.fromarray(templates[label]).rotate(angle, Image.BICUBIC, fillcolor=230)
        page.paste(stamp, (x - 36, y - 36), disc)
        instances.append(instance(label, x - 0.5, y - 0.5, angle))
    return Case(templates, {}, photograph(np.asarray(page, float), rng, 3), instances, {})
