"""Seven-segment displays: LCD and LED, with unlit segments, bezels and glare."""

import functools
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from shapesieve.text.training.renderers.backdrops import emblem, smooth_noise, to_picture
from shapesieve.text.training.renderers.camera import paste
from shapesieve.text.training.renderers.glyphs import HEIGHT, Glyph, Typeface
from shapesieve.text.training.renderers.printing import surface
from shapesieve.text.training.renderers.texts import pick, words
from shapesieve.text.training.renderers.typesetting import (
    PADDING,
    Sample,
    TypesetLine,
    put,
    set_line,
)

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
_UNREAD = "_'°"  # an unlit digit, and raised marks that are no part of the value
_UNSEEN_POINT = "\N{ONE DOT LEADER}"  # before a single smaller digit, a point goes without saying
_UNITS = "kWh", "kW", "kW h", "V", "A", "C", "kg", "g", "L", "%", "m3", "Hz", "mV", "bar", "PM"


def typeface(rng: np.random.Generator, dot_room: bool) -> Typeface:
    width, stroke = HEIGHT * rng.uniform(0.36, 0.68), HEIGHT * rng.uniform(0.04, 0.16)
    stroke = min(stroke, 0.3 * width)
    gap, dot = HEIGHT * rng.uniform(0.06, 0.3), stroke * rng.uniform(0.8, 1.4) + 0.8
    joint, point = rng.uniform(0, 0.4) * stroke, pick((1, 1, 0.5, 0), rng)
    unlit = int(255 * rng.uniform(0, 0.24)) if rng.random() < 0.3 else 0
    variant, small, mitred = int(rng.integers(6)), rng.uniform(0.45, 0.85), rng.random() < 0.4
    snug = dot + rng.uniform(-0.5, 1.5)  # the point may touch both of its neighbours
    gap = gap if dot_room else snug if rng.random() < 0.3 else max(gap, snug)
    drop = rng.uniform(0, 0.7) * dot * (rng.random() < 0.3)

    @functools.cache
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
        if character in "'°":
            ink = Image.new(
                "L", (round(dot * (1 if character == "'" else 2.5)), round(0.27 * HEIGHT))
            )
            ImageDraw.Draw(ink).rounded_rectangle((0, 0, *ink.size), 2, None, 255, round(0.8 * dot))
            return Glyph(ink, gap / 4, 0, ink.width + gap / 2)
        if character == _UNSEEN_POINT:
            return (own := glyph("."))._replace(ink=Image.new("L", own.ink.size))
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
    text = "".join(pick("0123456789018", rng) for _ in range(length))
    zeros = int(rng.integers(length)) * (rng.random() < 0.2)
    text, kind = "0" * zeros + text[zeros:], rng.random()
    split = max(1, length - pick((1, 1, 2, 2, 3), rng))
    whole, part = text[:split], text[split:]
    mark = "." if kind < 0.58 else ":" if kind < 0.65 else " " if kind < 0.72 else ""
    if rng.random() < (0.35 if len(part) == 1 else 0.1):
        part = "".join(chr(ord(c) + _SMALL) for c in part)
        mark = pick(".." + _UNSEEN_POINT, rng) if len(part) == 1 else mark
    elif mark == " ":
        mark = pick((" ", " '", "-"), rng)
    before = "_" * pick((0, 0, 0, 1, 2), rng) + pick(("-", "'", *[""] * 14), rng)
    return before + whole + mark + part + "°" * (rng.random() < 0.03)


def _digits(rng: np.random.Generator) -> TypesetLine:
    face = typeface(rng, rng.random() < 0.25)
    line = set_line(_number(rng), face, space=rng.uniform(0.5, 1.1))
    read = ~np.isin(line.marks["code"], list(map(ord, _UNREAD)))
    marks, spaces = line.marks[read], line.marks["spaced"] & ~read
    marks["code"][marks["code"] == ord(_UNSEEN_POINT)] = ord(".")
    marks["code"] -= _SMALL * (marks["code"] > 0xFF)
    marks["spaced"][1:] |= spaces[np.flatnonzero(read)[1:] - 1]
    slant = rng.uniform(0.03, 0.22) * (rng.random() < 0.7)
    shear = 1, slant, -slant * (PADDING + HEIGHT / 2), 0, 1, 0
    marks["points"][:, 1, 0] += slant * HEIGHT / 2
    ink = line.ink.transform(
        line.ink.size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR
    )
    return line._replace(ink=ink, marks=marks)


def display(faces: Sequence[Typeface], rng: np.random.Generator) -> Sample:
    """Drawn dark on light; a reader sees a lit display inverted. `faces` print its captions."""
    line, zoom = _digits(rng), 0.8
    wide = zoom * (
        np.exp(rng.uniform(0, 1.05)) if rng.random() < 0.35 else 1
    )  # as in resized crops
    margin = rng.uniform((3, 2), (30, 16))
    left, right = rng.uniform(10, (25, 45)) * (rng.random(2) < (0.12, 0.35)) * wide
    size = (
        int(line.length * wide + 2 * margin[0] + left + right),
        int(HEIGHT * zoom + 2 * margin[1]),
    )
    paper = rng.uniform(110, 215)
    grey = paper * rng.uniform(0, 0.7)
    face = surface(size, paper, rng.uniform(0.5, 1.8) * (paper - grey), rng)
    shadow = (int(rng.integers(-2, 3)), int(rng.integers(1, 3)), rng.uniform(0.03, 0.15))
    corner = margin[0] + left, margin[1]
    put(face, line, corner, (wide, zoom), grey, shadow if rng.random() < 0.25 else None)

    def caption(text: str, x: float, y: float, height: float, stretch: float) -> None:
        scale = height / HEIGHT
        own = set_line(text, pick(faces, rng))
        put(Sample(face.picture, []), own, (x, y), (scale * stretch, scale), grey)

    if right:
        height = rng.uniform(6, 16)
        x, y = corner[0] + line.length * wide + rng.uniform(2, 9), rng.uniform(0, 32 - height)
        caption(pick(_UNITS, rng), x, margin[1] + y, height, wide / zoom)
    if left:
        for y in margin[1], margin[1] + 17:
            emblem(face.picture, (margin[0], y, corner[0] - 5, y + 14), grey, paper, rng)
    for y in margin[1] - 10, size[1] - margin[1] + 3:  # indicators above and below the digits
        x, kind = rng.uniform(0, size[0]), rng.random()
        if kind < 0.15:
            emblem(face.picture, (x, y, x + rng.uniform(5, 40), y + 7), grey, paper, rng)
        elif kind < 0.4:
            caption(words(rng, int(rng.integers(2, 12))), x - 20, y, 7, wide / zoom)
    return _in_a_bezel(face._replace(picture=_behind_glass(face.picture, paper - grey, rng)), rng)


def _behind_glass(picture: Image.Image, contrast: float, rng: np.random.Generator) -> Image.Image:
    """The bezel's shadow, glare, the mirrored room, and dust."""
    size = picture.size
    values: np.ndarray = np.asarray(picture, np.float32)
    if rng.random() < 0.4:
        values = values * (
            1 - np.exp(-np.arange(size[1]) / rng.uniform(3, 14))[:, None] * rng.uniform(0.1, 0.6)
        )
    if rng.random() < 0.45:  # glare adds light, which for an inverted display is shade
        patch = np.tanh(smooth_noise(size, rng.uniform(20, 70), rng) * rng.uniform(0.7, 4) - 1) + 1
        values = values + (pick((255, 255, 0), rng) - values) * patch * rng.uniform(0.05, 0.38)
    if rng.random() < 0.2:  # leaves and clouds
        mottle = sum(smooth_noise(size, grain, rng) * rng.random() for grain in (6, 12, 24))
        values = values + mottle * contrast * rng.uniform(0.1, 0.7)
    if rng.random() < 0.4:
        room = Image.new("L", size, 128)
        for _ in range(rng.integers(1, 6)):
            middle, reach = rng.random(2) * size, np.exp(rng.uniform(1.5, 4.2, 2))
            corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) + rng.normal(0, 0.25, (4, 2))
            ImageDraw.Draw(room).polygon(
                (middle + corners * reach).ravel().tolist(), int(rng.integers(256))
            )
        room = room.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 3)))
        values = values + (np.asarray(room) / 128 - 1) * contrast * rng.uniform(0.15, 1)
    picture = to_picture(values)
    for _ in range(pick((0, 0, 0, 2, 6), rng)):
        start, shade = (
            rng.random(2) * size,
            int(min(255, values.mean() + contrast * rng.uniform(-0.3, 1))),
        )
        ImageDraw.Draw(picture).line(
            [*start, *start + rng.normal(0, 4, 2)], shade, int(rng.integers(1, 4))
        )
    return picture


def _in_a_bezel(face: Sample, rng: np.random.Generator) -> Sample:
    bezel, grey = int(rng.integers(2, 14)), int(rng.random() ** 2 * 255)
    if rng.random() < 0.2:  # unlit, in a pale housing
        dimmed = to_picture(np.asarray(face.picture) * rng.uniform(0.25, 0.6))
        face, grey = face._replace(picture=dimmed), int(rng.uniform(120, 240))
    sign = Sample(ImageOps.expand(face.picture, bezel, grey), [])
    paste(sign, face, None, (bezel, bezel))
    return sign
