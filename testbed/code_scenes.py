"""Printed codes and displays as a camera sees them, made without the readers' own renderer.

The optics differ on purpose: disc and motion blur, shot noise, and ramps and spots of light.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

FINE = 4


def random_text(alphabet, length, rng, spaces=0.1):
    characters = rng.choice(list(alphabet), length)
    return "".join(" " * (n > 0 and rng.random() < spaces) + c for n, c in enumerate(characters))


def font_at(path, height):
    """A font, or Pillow's own for None, whose digits are `height` high at FINE times the size."""
    load = ImageFont.load_default if path is None else lambda size: ImageFont.truetype(path, size)
    _, top, _, bottom = load(200).getbbox("8")
    return load(200 * height * FINE / (bottom - top))


def typeset(lines, font, margin=(0.8, 0.5)):
    """Ink from 0 to 1. The margins are in character heights."""
    _, top, _, bottom = font.getbbox("8")
    height, lines = bottom - top, lines.split("\n")
    size = (
        max(map(font.getlength, lines)) + 2 * margin[0] * height,
        height * (1.7 * len(lines) - 0.7 + 2 * margin[1]),
    )
    canvas = Image.new("L", tuple(map(round, size)))
    for row, line in enumerate(lines):
        corner = margin[0] * height, (margin[1] + 1.7 * row) * height - top
        ImageDraw.Draw(canvas).text(corner, line, 255, font)
    return np.asarray(canvas) / 255


def photograph(ink, rng, blur=(0.4, 1.3), contrast=(60, 190), warp=0.12, light_on_dark=0.3):
    """`blur` is a disc's radius in pixels, and `warp` moves each corner, in heights."""
    height, width = ink.shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
    moved = corners + rng.uniform(-warp, warp, (4, 2)) * min(height, 40 * FINE)
    rows = [
        row
        for (x, y), (u, v) in zip(corners, moved, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    terms = np.linalg.solve(rows, moved.ravel())
    picture = Image.fromarray(ink.astype(np.float32))
    picture = picture.transform(
        picture.size, Image.Transform.PERSPECTIVE, terms, Image.Resampling.BILINEAR
    )
    ink = np.asarray(picture.reduce(FINE // 2))
    y, x = np.mgrid[-5:6, -5:6] / 2
    disc = np.clip((rng.uniform(*blur) - np.hypot(x, y)) * 2 + 0.5, 0, 1)
    disc = ndimage.uniform_filter1d(disc, int(rng.choice([1, 1, 3])), axis=1)
    ink = np.asarray(Image.fromarray(ndimage.convolve(ink, disc / disc.sum())).reduce(2))
    span = rng.uniform(*contrast)
    dark = rng.uniform(10, 235 - span)
    values = dark + span * (ink if rng.random() < light_on_dark else 1 - ink)
    y, x = np.mgrid[: len(ink), : ink.shape[1]] / ink.shape[1]
    spot = np.exp(-((x - rng.random()) ** 2 + y**2) / rng.uniform(0.02, 0.3))
    values *= 0.85 + rng.uniform(-0.3, 0.3) * (x - 0.5) + rng.uniform(-0.3, 0.25) * spot
    electrons = rng.uniform(4, 30)  # for each grey level
    return np.clip(rng.poisson(values * electrons) / electrons, 0, 255).astype(np.uint8)


def printed(text, path, rng, heights=(16, 40)):
    return photograph(typeset(text, font_at(path, np.exp(rng.uniform(*np.log(heights))))), rng)


def reading_of_a_meter(rng, digits):
    text = "".join(rng.choice(list("0123456789"), digits))
    point = rng.integers(max(1, digits - 3), digits + 1)
    return (text[:point] + "." + text[point:]).rstrip(".")


def display(fonts, rng, tight=False):
    """A seven-segment display and its text. A tight one is a blurred crop of about 200x30."""
    text = reading_of_a_meter(rng, rng.integers(6, 9) if tight else rng.integers(3, 8))
    text = "-" * (not tight and rng.random() < 0.2) + text
    font = font_at(
        fonts[rng.integers(len(fonts))], rng.uniform(23, 27) if tight else rng.uniform(18, 44)
    )
    margin = rng.uniform(0.05, (0.4, 0.14)) if tight else rng.uniform(0.35, (1, 0.6))
    unlit = typeset("".join("8" if c != "." else "" for c in text), font, margin)
    ink = np.maximum(typeset(text, font, margin), unlit * rng.choice([0, rng.uniform(0.04, 0.18)]))
    if tight:
        ink[: rng.integers(0, 5)] = ink[:, : rng.integers(0, 6)] = 0.8
        return photograph(ink, rng, (1.0, 2.0), (25, 90), 0.04, 0.1), text
    return photograph(
        np.pad(ink, 5 * FINE, constant_values=rng.uniform(0.4, 1)), rng, contrast=(35, 170)
    ), text


def dot_patterns(path, alphabet):
    """Each character's dots in a dot font with seven rows of capitals, as (x, y)."""
    font, inks = ImageFont.truetype(path, 200), {}
    for character in alphabet:
        inks[character] = Image.new("L", (200, 300))
        ImageDraw.Draw(inks[character]).text((20, 200), character, 255, font, anchor="ls")
    left, top, right, bottom = inks["H"].getbbox()
    pitch = (bottom - top - (right - left)) / 2  # two more rows than columns
    x, y = (
        (left + right) / 2 + pitch * np.arange(-2, 3),
        (top + bottom) / 2 + pitch * np.arange(-3, 6),
    )
    grid = np.ix_(np.rint(y).astype(int), np.rint(x).astype(int))
    return {c: np.argwhere(np.asarray(ink)[grid] > 100)[:, ::-1] for c, ink in inks.items()}


def dots_of(forms):
    """The same from forms of seven rows, each a base-32 digit."""
    rows = {c: np.array([int(row, 32) for row in form]) for c, form in forms.items()}
    return {
        c: np.argwhere(own[:, None] >> np.arange(4, -1, -1) & 1)[:, ::-1] for c, own in rows.items()
    }


def dotted(text, patterns, rng, missing=0.05):
    pitch = rng.uniform(2.6, 5.5) * FINE * np.array([rng.uniform(0.85, 1.15), 1])
    advance, radius, jitter = (
        rng.choice([6, 6.5, 7]),
        pitch[1] * rng.uniform(0.33, 0.65),
        rng.uniform(0.02, 0.1),
    )
    canvas = Image.new(
        "L", tuple(np.rint(pitch * (advance * len(text) + 8, 14)).astype(int).tolist())
    )
    for number, character in enumerate(text):
        for dot in patterns.get(character, []):
            centre = (dot + (number * advance + 5, 4) + rng.normal(0, jitter, 2)) * pitch
            if rng.random() >= missing:
                ImageDraw.Draw(canvas).circle(
                    centre.tolist(), radius * rng.uniform(0.85, 1.15), 255
                )
    return photograph(np.asarray(canvas) / 255, rng, blur=(0.4, 1.1))


def with_a_side_cut(text, place, font, rng):
    """The ink of a line, less 30 to 50% of the width of one character. None if little is lost."""
    ink = typeset(text, font)
    own = typeset(text[: place + 1], font)
    before = typeset(text[:place], font)
    own[:, : before.shape[1]] -= before
    columns = np.flatnonzero((own > 0.5).any(axis=0))[:: rng.choice([1, -1])]
    cut = columns[: round(len(columns) * rng.uniform(0.3, 0.5))]
    ink[:, cut] = 0
    return ink if own[:, cut].sum() > 0.25 * own.sum() else None
