"""Typefaces as pictures of their characters, from font files or from samples."""

import math
import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

HEIGHT = 40
"""The height of a capital in a glyph's picture."""

UMLAUTS = "ÄÖÜ"


class Glyph(NamedTuple):
    ink: Image.Image
    left: float
    top: float
    """Where the picture's corner lies, from the pen's position on the top of the capitals."""
    advance: float


class Typeface(NamedTuple):
    glyph: Callable[[str], Glyph]
    width: float
    """Of the ink of a typical character."""


def typeface_of(glyphs: Mapping[str, Glyph], alphabet: str = "") -> Typeface:
    """The typical width is that of the alphabet, or of all the glyphs."""
    tall = [
        g.ink.width
        for g in map(glyphs.__getitem__, alphabet or glyphs)
        if g.ink.height > 0.6 * HEIGHT
    ]
    return Typeface(glyphs.__getitem__, float(np.median(tall)) if tall else 0.6 * HEIGHT)


def font_glyphs(font: ImageFont.FreeTypeFont, alphabet: str, others: str = "") -> dict[str, Glyph]:
    """Scaled so that the alphabet's tall letters and digits are HEIGHT high."""
    boxes = np.array(
        [font.getbbox(c, anchor="ls") for c in alphabet if c.isalnum()]
        or [font.getbbox(c, anchor="ls") for c in alphabet]
    )
    top, bottom = np.quantile(boxes[:, 1], 0.25), np.median(boxes[:, 3])
    zoom = HEIGHT / max(bottom - top, 0.3 * font.size)
    glyphs = {}
    for character in alphabet + others:
        left, upper, right, lower = font.getbbox(character, anchor="ls")
        canvas = Image.new("L", (int(right - left) + 2, int(lower - upper) + 2))
        ImageDraw.Draw(canvas).text((-left, -upper), character, 255, font, anchor="ls")
        box = canvas.getbbox() or (0, 0, 1, 1)
        ink = canvas.crop(box)
        ink = ink.resize([max(1, round(side * zoom)) for side in ink.size], Image.Resampling.BOX)
        corner = (left + box[0]) * zoom, (upper + box[1] - top) * zoom
        glyphs[character] = Glyph(ink, *corner, font.getlength(character) * zoom)
    return glyphs


def evenly_spaced(ink: Image.Image, gap: float, cell: float = 0, top: float = 0) -> Glyph:
    """A glyph with `gap` between it and its neighbours, in a cell at least `cell` wide."""
    advance = max(ink.width, cell) + gap
    return Glyph(ink, (advance - ink.width) / 2, top, advance)


def borrowing(
    face: Typeface, others: Mapping[str, Glyph], stretch: float, rng: np.random.Generator
) -> Typeface:
    """A typeface with glyphs of another script, fitted to `stretch` times its own width.

    Few fonts have them, so each use varies a glyph's weight and proportions.
    """

    def glyph(character: str) -> Glyph:
        if character not in others:
            return face.glyph(character)
        ink, _, top, _ = others[character]
        weight = rng.uniform(-25, 50)
        ramp = np.clip((np.arange(256) - 110 + weight) * 2.6 + 110, 0, 255).astype(int)
        ink = _warped(ink, rng).filter(ImageFilter.BoxBlur(1)).point(ramp.tolist())
        width = round(stretch * face.width * min(1, ink.width / (0.6 * HEIGHT)))
        ink = ink.resize((max(2, width), ink.height), Image.Resampling.BILINEAR)
        return evenly_spaced(ink, 0.13 * HEIGHT, top=top)

    return Typeface(glyph, face.width)


def recut(face: Typeface, rng: np.random.Generator) -> Typeface:
    """A typeface whose bars and joins move a little with each use."""
    return face._replace(glyph=lambda c: (own := face.glyph(c))._replace(ink=_warped(own.ink, rng)))


def _warped(ink: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Move the middle of a glyph, and keep its box."""
    values = np.asarray(ink)
    for axis, length in enumerate(values.shape):
        turns = np.linspace(0, np.pi, length)
        shift = rng.normal(0, 0.04) * np.sin(turns) + rng.normal(0, 0.02) * np.sin(2 * turns)
        values = values.take(
            np.rint(np.arange(length) + length * shift).astype(int), axis, mode="clip"
        )
    return Image.fromarray(values)


def with_umlauts(face: Typeface, rng: np.random.Generator) -> Typeface:
    """Plates mostly shorten the letter, so that the dots stay within the line."""
    short, dot = round(HEIGHT * rng.uniform(0.74, 0.9)), HEIGHT * rng.uniform(0.1, 0.17)
    gap, inset, square = HEIGHT * rng.uniform(0.01, 0.08), rng.uniform(0, 0.2), rng.random() < 0.6

    def glyph(character: str) -> Glyph:
        if character not in UMLAUTS:
            return face.glyph(character)
        plain = face.glyph(unicodedata.normalize("NFD", character)[0])
        width, height = plain.ink.width, round(short + gap + dot)
        ink = Image.new("L", (width, height))
        ink.paste(plain.ink.resize((width, short)), (0, height - short))
        pen, wide = ImageDraw.Draw(ink), min(dot, 0.27 * width)
        for left in inset * width, (1 - inset) * width - wide:
            (pen.rectangle if square else pen.ellipse)((left, 0, left + wide - 1, dot - 1), 255)
        return plain._replace(ink=ink, top=HEIGHT - height)

    return Typeface(glyph, face.width)


def with_short_letters(face: Typeface) -> Typeface:
    """Letters three quarters as high as the digits, as on Russian plates."""

    def glyph(character: str) -> Glyph:
        own = face.glyph(character)
        if character.isdigit():
            return own
        ink = own.ink.resize((own.ink.width, round(0.77 * own.ink.height)))
        return own._replace(ink=ink, top=0.23 * HEIGHT + 0.77 * own.top)

    return Typeface(glyph, face.width)


def sample_glyphs(pictures: Mapping[str, np.ndarray]) -> dict[str, Glyph]:
    """Glyphs from a grey picture of each character, all at one scale and of either polarity."""
    inks = {character: _ink_of(grey) for character, grey in pictures.items()}
    boxes = {
        c: ink.point(lambda v: v > 90).getbbox() or (0, 0, *ink.size) for c, ink in inks.items()
    }
    heights = {c: box[3] - box[1] for c, box in boxes.items()}
    zoom = HEIGHT / np.quantile(
        [h for c, h in heights.items() if c.isalnum()] or [*heights.values()], 0.7
    )
    cell = float(np.median([box[2] - box[0] for box in boxes.values()])) * zoom
    glyphs = {}
    for character, ink in inks.items():
        ink = ink.crop(boxes[character])
        ink = ink.resize([math.ceil(side * zoom) for side in ink.size], Image.Resampling.BICUBIC)
        top = (HEIGHT - ink.height) * _usual_drop(character, ink.height)
        glyphs[character] = evenly_spaced(ink, 0.16 * HEIGHT, 0.8 * cell, top)
    return glyphs


def _ink_of(grey: np.ndarray) -> Image.Image:
    soft = ImageFilter.GaussianBlur(len(grey) / 60)  # so that a halftone counts as solid ink
    grey = np.asarray(Image.fromarray(grey).filter(soft))
    paper = np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    darkest, lightest = np.quantile(grey, [0.02, 0.98])
    ink = darkest if paper - darkest >= lightest - paper else lightest
    share = (grey - paper) / (ink - paper or 1)
    return Image.fromarray((255 * np.clip((share - 0.15) / 0.75, 0, 1)).astype(np.uint8))


def _usual_drop(character: str, height: int) -> float:
    """A crop does not show where on the line it sat: 0 is at the top and 1 on the baseline."""
    if character in "'\"`^*°" or height >= HEIGHT:
        return 0
    if character in "gjpqy,;":
        return 1 + 0.25 * HEIGHT / (HEIGHT - height)
    return 0.5 if character in "-+=<>~·" else 1
