"""Put signs in front of clutter and photograph them, close up or as whole scenes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from shapesieve.text.training.renderers.camera import (
    binarised,
    expose,
    inverted,
    paste,
    seen_from,
    viewpoint,
)
from shapesieve.text.training.renderers.glyphs import HEIGHT, Typeface
from shapesieve.text.training.renderers.printing import surface
from shapesieve.text.training.renderers.texts import clock, date, pick, words
from shapesieve.text.training.renderers.typesetting import Sample, put, reweighted, set_line

SignMaker = Callable[[np.random.Generator], Sample]


class Shooting(NamedTuple):
    heights: tuple[float, float]
    """Of the characters, in pixels."""
    harm: float
    cropped: float
    """The share of close-ups that end at the text."""
    scanned: float = 0
    """The share that are black and white."""


def text_height(marks: np.ndarray) -> float:
    return 2 * float(np.hypot(*(marks["points"][:, 1] - marks["points"][:, 0]).mean(axis=0)))


def _sign_height(sign: Sample) -> float:
    return max(map(text_height, sign.lines), default=32.0)


def _part_of(
    backdrops: Sequence[Image.Image], size: tuple[int, int], rng: np.random.Generator
) -> Sample:
    whole = pick(backdrops, rng)
    reach = min(rng.uniform(0.8, 1.8), 0.99 * whole.width / size[0], 0.99 * whole.height / size[1])
    x, y = rng.random(2) * (whole.size - np.multiply(size, reach))
    box = x, y, x + size[0] * reach, y + size[1] * reach
    return Sample(whole.resize(size, Image.Resampling.BILINEAR, box), [])


def close_up(
    sign: Sample,
    backdrops: Sequence[Image.Image],
    shooting: Shooting,
    rng: np.random.Generator,
) -> Sample:
    """A sign with a little of its surroundings, or cropped tightly."""
    heights, harm, cropped, scanned = shooting
    if rng.random() < scanned:
        sign, harm = (
            sign._replace(picture=binarised(sign.picture, _sign_height(sign), rng)),
            harm / 2,
        )
    height = float(np.exp(rng.uniform(*np.log(heights))))
    seen, mask = seen_from(sign, viewpoint(sign, height / _sign_height(sign), harm, rng))
    side, above = (0, 0) if rng.random() < 0.15 else (int(2.2 * height), int(0.3 * height))
    scene = _part_of(backdrops, (mask.width + 2 * side, mask.height + 2 * above), rng)
    paste(scene, seen, mask, (side, above))
    if scene.lines and rng.random() < cropped:
        scene = _cropped_to_text(scene, rng)
    return scene._replace(picture=expose(scene.picture, height, harm, rng))


def _cropped_to_text(scene: Sample, rng: np.random.Generator) -> Sample:
    marks = max(scene.lines, key=lambda own: (own["belongs"][0], text_height(own)))
    centres, tops, rights = marks["points"].transpose(1, 0, 2)
    reach = np.abs(tops - centres) + np.abs(rights - centres) * marks["width"][:, None]
    low, high = (centres - reach).min(axis=0), (centres + reach).max(axis=0)
    slack = rng.uniform(-0.04, pick((0.15, 0.3, 0.45), rng), (2, 2)) * text_height(marks)
    low, high = (
        np.maximum(low - slack[0], 0).astype(int),
        np.minimum(high + slack[1], scene.picture.size),
    )
    cropped = Sample(Image.new("L", tuple(np.ceil(high - low).astype(int).tolist())), [])
    paste(cropped, Sample(scene.picture, [marks]), None, (-int(low[0]), -int(low[1])))
    return cropped


def cut_out(sign: Sample, shooting: Shooting, rng: np.random.Generator) -> Sample:
    """A sign that fills its picture, as another program's detector hands it over."""
    height = float(np.exp(rng.uniform(*np.log(shooting.heights))))
    seen, _ = seen_from(sign, viewpoint(sign, height / _sign_height(sign), 0.4, rng))
    seen = _cropped_to_text(seen, rng) if rng.random() < shooting.cropped else seen
    return seen._replace(picture=expose(seen.picture, height, shooting.harm, rng))


def overlay(faces: Sequence[Typeface], rng: np.random.Generator) -> Sample:
    """A camera's name or clock, burnt into the picture with an outline or a shadow."""
    name = words(rng, int(rng.integers(2, 7))).upper() + pick(("", " ", "-"), rng)
    name += f"{rng.integers(20):02}"
    text = pick((name, name, clock(rng), f"{date(rng)} {clock(rng)}"), rng)
    line = set_line(text, pick(faces, rng), rng.uniform(0, 0.1), 0.4)
    size = line.length + 4 * HEIGHT, 3 * HEIGHT
    sign, corner = surface(size, rng.uniform(70, 220), 200, rng), (2 * HEIGHT, HEIGHT)
    halo = line.ink.filter(ImageFilter.BoxBlur(rng.uniform(1.5, 4))).point(lambda v: 6 * v)
    shift = pick((0, 0, 3), rng)
    put(
        Sample(sign.picture, []),
        line._replace(ink=halo),
        (corner[0] + shift, corner[1] + shift),
        (1, 1),
        255,
    )
    put(sign, line, corner, (1, 1), 0)["belongs"] = False
    return sign


def bare_clutter(backdrops: Sequence[Image.Image], rng: np.random.Generator) -> Sample:
    return Sample(expose(_part_of(backdrops, (200, 48), rng).picture, 16, 1, rng), [])


def signwriting(faces: Sequence[Typeface], rng: np.random.Generator) -> Sample:
    """Text that is no plate: a notice, a shop's name, a badge, a telephone number, a date."""
    face, tracking = pick(faces, rng), rng.uniform(-0.03, 0.25) * rng.random()
    rows, framed = pick((1, 1, 2, 3, 4), rng), rng.random() < 0.5
    capitals = rng.random() < 0.5
    texts = [words(rng, int(rng.integers(3 + 3 * (rows > 1), 14))) for _ in range(rows)]
    lines = [set_line(text.upper() if capitals else text, face, tracking, 0.35) for text in texts]
    margin = rng.uniform(0.15, 0.9, 2) if framed and rows > 1 else rng.uniform(0.7, (3, 1.6))
    zoom, pitch, paper = rng.uniform(0.7, 1.3), rng.uniform(1.15, 1.6), int(rng.uniform(120, 250))
    width = max(line.length for line in lines) * zoom + 2 * margin[0] * HEIGHT
    size = int(width), int(HEIGHT * (1 + (rows - 1) * pitch + 2 * margin[1]))
    sign, ink = surface(size, paper, paper, rng), paper * rng.uniform(0, 0.6)
    for row, line in enumerate(lines):
        corner = (width - line.length * zoom) / 2, (margin[1] + row * pitch) * HEIGHT
        put(sign, reweighted(line, rng.uniform(-0.2, 1)), corner, (zoom, 1), ink)["belongs"] = False
    if framed:
        pen = ImageDraw.Draw(sign.picture)
        (pen.rectangle if rows > 1 else pen.ellipse)(
            (2, 2, size[0] - 3, size[1] - 3), None, int(ink), int(rng.integers(2, 9))
        )
    return sign


def scene(
    signs: Sequence[SignMaker],
    backdrops: Sequence[Image.Image],
    side: int,
    rng: np.random.Generator,
) -> Sample:
    """Signs of any size and either polarity, none on top of another."""
    whole, taken = _part_of(backdrops, (side, side * 3 // 4), rng), np.zeros((side, side), bool)
    for _ in range(pick((0, 2, 3, 4), rng)):
        sign = pick(signs, rng)(rng)
        height = np.exp(rng.uniform(*np.log((7, 22) if rng.random() < 0.8 else (5, 50))))
        if rng.random() < 0.3:
            sign = inverted(sign)
        seen, mask = seen_from(sign, viewpoint(sign, height / _sign_height(sign), 1.2, rng))
        if rng.random() < 0.4:  # dim, beside brighter things
            faded = ImageOps.colorize(
                seen.picture,
                (dark := int(rng.integers(90)),) * 3,
                (dark + int(rng.integers(40, 160)),) * 3,
            )
            seen = seen._replace(picture=faded.convert("L"))
        for _ in range(4):
            x, y = (
                (rng.random(2) * (np.subtract(whole.picture.size, mask.size) + 16) - 8)
                .astype(int)
                .tolist()
            )
            spot = taken[max(0, y) : y + mask.height, max(0, x) : x + mask.width]
            if not spot.any():
                spot[:] = True
                paste(whole, seen, mask, (x, y))
                break
    if whole.lines and rng.random() < 0.08:
        whole = _cropped_to_text(whole, rng) if _inside(whole) else whole
    return whole._replace(picture=expose(whole.picture, 12, 0.8, rng))


def _inside(whole: Sample) -> bool:
    points = np.concatenate(whole.lines)["points"]
    return bool((points > 0).all() and (points < whole.picture.size).all())
