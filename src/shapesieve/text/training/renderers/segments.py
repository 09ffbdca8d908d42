"""Seven-segment displays: LCD and LED, with unlit segments, bezels and glare."""

import numpy as np
from PIL import Image, ImageDraw

from shapesieve.text.training.renderers import strokes
from shapesieve.text.training.renderers.backdrops import emblem, smooth_noise, to_picture
from shapesieve.text.training.renderers.camera import paste
from shapesieve.text.training.renderers.glyphs import HEIGHT, Glyph, Typeface
from shapesieve.text.training.renderers.printing import code, pick, surface
from shapesieve.text.training.renderers.typesetting import PADDING, Sample, put, set_line

ALPHABET = "0123456789.-:"

# Segments run clockwise from a at the top to f, and g is the middle.
_LIT = {
    "0": ["abcdef"], "1": ["bc"], "2": ["abdeg"], "3": ["abcdg"], "4": ["bcfg"], "5": ["acdfg"],
    "6": ["acdefg", "acdefg", "cdefg"], "7": ["abc", "abcf"], "8": ["abcdefg"],
    "9": ["abcdfg", "abcdfg", "abcfg"], "-": ["g"], "_": [""],
}  # fmt: skip
_ENDS = {
    "a": (0, 0, 1, 0), "b": (1, 0, 1, 1), "c": (1, 1, 1, 2), "d": (0, 2, 1, 2),
    "e": (0, 1, 0, 2), "f": (0, 0, 0, 1), "g": (0, 1, 1, 1),
}  # fmt: skip
_SMALL = 0xFF10 - ord("0")  # full-width digits stand for the smaller ones
_FINE = 3


def typeface(rng: np.random.Generator, dot_room: bool) -> Typeface:
    width, stroke = HEIGHT * rng.uniform(0.36, 0.66), HEIGHT * rng.uniform(0.06, 0.17)
    stroke = min(stroke, 0.3 * width)
    gap, dot = HEIGHT * rng.uniform(0.1, 0.34), stroke * rng.uniform(0.9, 1.4) + 0.8
    joint, point = rng.uniform(0, 0.3) * stroke, pick((1, 1, 0.5, 0), rng)
    unlit = int(255 * rng.uniform(0, 0.26)) if rng.random() < 0.45 else 0
    variant, small, mitred = int(rng.integers(6)), rng.uniform(0.55, 0.85), rng.random() < 0.4
    gap, drop = (
        max(gap, dot + 1.5) if not dot_room else gap,
        rng.uniform(0, 0.7) * dot * (rng.random() < 0.3),
    )

    def digit(character: str) -> Image.Image:
        lit = _LIT[character][variant % len(_LIT[character])]
        canvas = Image.new("L", (round(width) * _FINE, HEIGHT * _FINE))
        size, half = np.array([width - stroke, (HEIGHT - stroke) / 2]), stroke / 2
        for name in sorted(_ENDS, key=lit.__contains__):
            start, end = np.reshape(_ENDS[name], (2, 2)) * size + half
            along = np.sign(end - start)
            out = along[::-1] * half * (1 if name in "bcd" else -1)
            start, end, tip = start + along * joint, end - along * joint, along * half * point
            outer = -0.8 * tip * (name != "g") if mitred else tip
            outline = [
                start,
                start + outer + out,
                end - outer + out,
                end,
                end - tip - out,
                start + tip - out,
            ]
            ImageDraw.Draw(canvas).polygon(
                (np.ravel(outline) * _FINE).tolist(), 255 if name in lit else unlit
            )
        return canvas.reduce(_FINE)

    def glyph(character: str) -> Glyph:
        if character in ".:":
            ink = Image.new("L", (round(dot), HEIGHT + 5))
            for y in (
                [HEIGHT - dot + drop]
                if character == "."
                else [0.3 * HEIGHT - dot / 2, 0.7 * HEIGHT - dot / 2]
            ):
                pen = ImageDraw.Draw(ink)
                (pen.ellipse if point == 1 else pen.rectangle)((0, y, dot - 1, y + dot - 1), 255)
            room = dot + 0.5 * gap if dot_room or character == ":" else 0
            return Glyph(ink, (room - dot) / 2, 0, room)
        if character in _LIT:
            return Glyph(digit(character), gap / 2, 0, width + gap)
        ink = digit(chr(ord(character) - _SMALL)).resize(
            (round(width * small), round(HEIGHT * small))
        )
        return Glyph(ink, gap / 2, HEIGHT - ink.height, (width + gap) * small + 1)

    return Typeface(glyph, width)


def _number(rng: np.random.Generator) -> str:
    length = int(rng.integers(2, 9))
    text = "".join(pick("01234567890118", rng) for _ in range(length))
    zeros = int(rng.integers(length)) * (rng.random() < 0.2)
    text, kind = "0" * zeros + text[zeros:], rng.random()
    split = int(rng.integers(max(1, length - 3), length))
    whole, part = text[:split], text[split:]
    if rng.random() < 0.2:
        part = "".join(chr(ord(c) + _SMALL) for c in part)
    text = whole + ("." if kind < 0.55 else ":" if kind < 0.63 else "") + part
    return "_" * pick((0, 0, 0, 1, 2), rng) + "-" * (rng.random() < 0.15) + text


def display(rng: np.random.Generator) -> Sample:
    """Drawn dark on light; a reader sees a lit display inverted."""
    line = set_line(_number(rng), typeface(rng, rng.random() < 0.3))
    marks = line.marks[line.marks["code"] != ord("_")]
    marks["code"] -= _SMALL * (marks["code"] > 0xFF)
    slant = rng.uniform(0.03, 0.2) * (rng.random() < 0.7)
    shear = 1, slant, -slant * (PADDING + HEIGHT / 2), 0, 1, 0
    marks["points"][:, 1, 0] += slant * HEIGHT / 2
    ink = line.ink.transform(
        line.ink.size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR
    )
    line, zoom = line._replace(ink=ink, marks=marks), 0.8
    wide = zoom * (rng.uniform(1, 2.2) if rng.random() < 0.3 else 1)  # as crops of a fixed size are
    margin, unit = rng.uniform((3, 2), (30, 18)), rng.uniform(10, 35) * (rng.random() < 0.25)
    size = int(line.length * wide + 2 * margin[0] + unit), int(HEIGHT * zoom + 2 * margin[1])
    paper = rng.uniform(110, 240)
    grey = paper * rng.uniform(0, 0.8)
    face = surface(size, paper, 0.6 * (paper - grey), rng)
    shadow = (int(rng.integers(-2, 3)), int(rng.integers(1, 3)), rng.uniform(0.03, 0.15))
    put(face, line, tuple(margin), (wide, zoom), grey, shadow if rng.random() < 0.3 else None)
    if unit:
        x, y = size[0] - unit - margin[0] + 5, margin[1] + rng.uniform(0, 20)
        caption = set_line(code(strokes.ALPHABET, 3, rng), strokes.drawn_typeface(rng))
        put(
            Sample(face.picture, []),
            caption,
            (x, y),
            (unit / caption.length, rng.uniform(0.15, 0.3)),
            grey,
        )
    if rng.random() < 0.3:  # indicators above or below the digits
        x, y = rng.uniform(0, size[0]), pick((margin[1] - 9, size[1] - margin[1] + 2), rng)
        emblem(face.picture, (x, y, x + rng.uniform(5, 40), y + 7), grey, paper, rng)
    if rng.random() < 0.4:  # the bezel's shadow
        depth = np.exp(-np.arange(size[1]) / rng.uniform(3, 14))[:, None] * rng.uniform(0.2, 0.7)
        face = face._replace(picture=to_picture(np.asarray(face.picture) * (1 - depth)))
    if rng.random() < 0.4:  # glare adds light, which for an inverted display is shade
        patch = np.tanh(smooth_noise(size, rng.uniform(20, 70), rng) * rng.uniform(0.7, 4) - 1) + 1
        values = np.asarray(face.picture, np.float32)
        face = face._replace(
            picture=to_picture(
                values + (pick((255, 255, 0), rng) - values) * patch * rng.uniform(0.05, 0.33)
            )
        )
    bezel = int(rng.integers(2, 14))
    sign = Sample(
        Image.new(
            "L", (size[0] + 2 * bezel, size[1] + 2 * bezel), int(rng.uniform(0, 1) ** 2 * 255)
        ),
        [],
    )
    paste(sign, face, None, (bezel, bezel))
    return sign
