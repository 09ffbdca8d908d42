"""Set a line of text on a sign, and mark where each character is."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from shapesieve.text.training.renderers.glyphs import HEIGHT, Typeface

MARK = np.dtype(
    [
        ("code", "i4"),  # the code point, or 0 for a character that is not known
        ("points", "f4", (3, 2)),  # its centre, the top above that, and a typical glyph's right
        ("width", "f4"),  # over a typical glyph's
        ("spaced", "?"),  # a space, or nothing, comes before it
        ("belongs", "?"),  # it is the kind of text that the reader is for
        ("damaged", "?"),
        ("inverted", "?"),  # light on dark
    ]
)


class Sample(NamedTuple):
    """A grey picture, and the marks of each line of text in it."""

    picture: Image.Image
    lines: list[np.ndarray]


class TypesetLine(NamedTuple):
    """A line's ink, with PADDING all round its capitals."""

    ink: Image.Image
    marks: np.ndarray
    spaces: list[tuple[float, float]]
    """The middle and the width of each space."""

    @property
    def length(self) -> int:
        return self.ink.width - 2 * PADDING


PADDING = 14

_SIDES_CUT = 0.4  # of the damaged characters


def set_line(text: str, face: Typeface, tracking: float = 0, space: float = 0.6) -> TypesetLine:
    """`tracking` and `space` are in heights."""
    placed, spaces, pen, spaced = [], [], 0.0, True
    for character in text:
        if character == " ":
            spaces.append((pen + space * HEIGHT / 2, space * HEIGHT))
            pen, spaced = pen + space * HEIGHT, True
            continue
        glyph = face.glyph(character)
        placed.append((character, glyph, round(pen + glyph.left), spaced))
        pen, spaced = pen + glyph.advance + tracking * HEIGHT, False
    shift = PADDING - (0 if text[0] == " " else placed[0][2])
    end = pen if text[-1] == " " else max(x + glyph.ink.width for _, glyph, x, _ in placed)
    ink, marks = Image.new("L", (round(end) + shift + PADDING, HEIGHT + 2 * PADDING)), []
    for character, glyph, x, spaced in placed:
        ink.paste(255, (x + shift, PADDING + round(glyph.top)), glyph.ink)
        middle, level = x + shift + glyph.ink.width / 2, PADDING + HEIGHT / 2
        points = (middle, level), (middle, PADDING), (middle + face.width / 2, level)
        marks.append((ord(character), points, glyph.ink.width / face.width, spaced, 1, 0, 0))
    return TypesetLine(ink, np.array(marks, MARK), [(x + shift, w) for x, w in spaces])


def reweighted(line: TypesetLine, amount: float) -> TypesetLine:
    """Thicken the strokes, or thin them, as ink and dies do. `amount` is from -1 to 1."""
    ramp = np.clip((np.arange(256) - 128 + 75 * amount) * 2.4 + 128, 0, 255).astype(int)
    return line._replace(ink=line.ink.filter(ImageFilter.BoxBlur(1)).point(ramp.tolist()))


def worn(line: TypesetLine, rng: np.random.Generator) -> TypesetLine:
    """Let the paint fade in patches."""
    grain = rng.uniform(2, 9)
    shape = int(line.ink.height / grain) + 2, int(line.ink.width / grain) + 2
    kept = np.clip(rng.normal(rng.uniform(210, 300), 70, shape), 30, 255).astype(np.uint8)
    return line._replace(
        ink=ImageChops.multiply(line.ink, Image.fromarray(kept).resize(line.ink.size))
    )


def damage(line: TypesetLine, index: int, rng: np.random.Generator) -> None:
    """Wipe out or blot a good part of one character, if that changes it enough to count."""
    mark = line.marks[index]
    (x, y), _, (right, _) = mark["points"]
    half = (right - x) * mark["width"] + 1
    whole = round(x - half), PADDING - 4, round(x + half), PADDING + HEIGHT + 4
    before, ink = np.asarray(line.ink.crop(whole), float), line.ink.copy()
    x, y = x + rng.uniform(-0.7, 0.7) * half, y + rng.uniform(-0.4, 0.4) * HEIGHT
    wide, tall = half * rng.uniform(0.6, 2), HEIGHT * rng.uniform(0.13, 0.35)
    pen = ImageDraw.Draw(ink)
    box = max(x - wide, whole[0]), y - tall, min(x + wide, whole[2]), y + tall
    if rng.random() < _SIDES_CUT:
        side = rng.choice([0, 2])
        inner = whole[side] + (1 - side) * half * rng.uniform(0.55, 1.1)
        left, right = sorted([whole[side], inner])
        pen.rectangle((left, whole[1], right, whole[3]), 0)
    else:
        (pen.ellipse if rng.random() < 0.5 else pen.rectangle)(box, 255 * int(rng.random() < 0.4))
    if np.abs(np.asarray(ink.crop(whole)) - before).sum() > 0.25 * before.sum() > 0:
        line.ink.paste(ink)
        mark["damaged"] = True


def put(
    sign: Sample,
    line: TypesetLine,
    corner: tuple[float, float],
    zoom: tuple[float, float],
    grey: float,
    relief: tuple[int, int, float] | None = None,
) -> np.ndarray:
    """Print a line with its first capital's top left at `corner`; return its marks on the sign.

    `relief` is the offset and the strength of an embossed character's highlight and shadow.
    """
    size = [max(1, round(side * factor)) for side, factor in zip(line.ink.size, zoom, strict=True)]
    ink, scale = line.ink.resize(size, Image.Resampling.BILINEAR), np.divide(size, line.ink.size)
    x, y = np.rint(corner - PADDING * scale).astype(int).tolist()
    if relief:
        dx, dy, strength = relief
        faint = ink.point((np.arange(256) * strength).astype(int).tolist())
        sign.picture.paste(255, (x - dx, y - dy), faint)
        sign.picture.paste(0, (x + dx, y + dy), faint)
    sign.picture.paste(int(grey), (x, y), ink)
    marks = line.marks.copy()
    marks["points"] = marks["points"] * scale + (x, y)
    sign.lines.append(marks)
    return marks
