"""The number wheels of a mechanical counter, seen through their windows."""

import string

import numpy as np
from PIL import Image, ImageDraw

from shapesieve.text.training.renderers.backdrops import to_picture
from shapesieve.text.training.renderers.camera import paste
from shapesieve.text.training.renderers.glyphs import HEIGHT, Typeface
from shapesieve.text.training.renderers.printing import surface
from shapesieve.text.training.renderers.texts import pick
from shapesieve.text.training.renderers.typesetting import Sample, put, reweighted, set_line


def counter(face: Typeface, count: int, rng: np.random.Generator) -> Sample:
    """A wheel may stand a little high or low, and show a sliver of its next digit."""
    aspect, weight = rng.uniform(0.36, 0.68), rng.uniform(-0.7, 1)
    across = aspect * HEIGHT / face.width
    width, height = (
        int(HEIGHT * (aspect + rng.uniform(0.12, 0.5))),
        int(HEIGHT * rng.uniform(1.2, 1.9)),
    )
    paper, pitch = rng.uniform(130, 250), HEIGHT * rng.uniform(1.25, 1.7)
    ink, rim = paper * rng.uniform(0, 0.8) ** 2, rng.integers(1, (10, 7)).tolist()
    size = count * (width + rim[0]) + rim[0], height + 2 * rim[1]
    casing = pick((paper, ink, rng.uniform(0, 255), rng.uniform(0, 255)), rng)
    sign, marks = Sample(Image.new("L", size, int(casing)), []), []
    curve = np.abs(np.linspace(-1, 1, height))[:, None] ** 3 * rng.uniform(-0.3, 0.6)
    for number in range(count):
        wheel = surface((width, height), paper, paper - ink, rng)
        top, shift = (height - HEIGHT) * rng.uniform(0.25, 0.75), rng.normal(0, 1.2)
        for turn in 0, -1, 1:
            line = reweighted(set_line(pick(string.digits, rng), face), weight)
            corner = (width - line.length * across) / 2 + shift, top + turn * pitch
            put(wheel, line, corner, (across, 1), ink)
        if rng.random() < 0.2:  # graduations or teeth
            for y in range(0, height, int(rng.integers(4, 10))):
                ImageDraw.Draw(wheel.picture).line((width - 4, y, width, y), int(ink), 2)
        shaded = to_picture(np.asarray(wheel.picture) * (1 - curve))
        paste(
            sign,
            Sample(shaded, wheel.lines[:1]),
            None,
            (rim[0] + number * (width + rim[0]), rim[1]),
        )
        marks.append(sign.lines.pop())
    sign.lines.append(np.concatenate(marks))
    sign.lines[0]["spaced"][1:] = False
    return sign
