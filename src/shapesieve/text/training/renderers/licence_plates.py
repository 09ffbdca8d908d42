"""Licence plates in the common layouts, with their seals, stickers, slogans and frames."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from shapesieve.text.training.renderers.backdrops import emblem, smooth_noise, to_picture
from shapesieve.text.training.renderers.camera import inverted, paste
from shapesieve.text.training.renderers.glyphs import (
    HEIGHT,
    UMLAUTS,
    Glyph,
    Typeface,
    borrowing,
    with_short_letters,
    with_umlauts,
)
from shapesieve.text.training.renderers.texts import pick, serial, words
from shapesieve.text.training.renderers.typesetting import (
    Sample,
    TypesetLine,
    put,
    reweighted,
    set_line,
    worn,
)

PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
SUFFIXES = "学警挂港澳"
"""Of Chinese learners, police, trailers, and cars from Hong Kong and Macao."""

_SIZE = 32  # the height of the serial's characters
_ZOOM = _SIZE / HEIGHT


@dataclass
class _Workshop:
    face: Typeface
    small_faces: Sequence[Typeface]
    ink: float
    paper: float
    rng: np.random.Generator
    guests: str
    """Characters beyond 0-9 and A-Z, of which a serial takes one or two if there are any."""
    crowd: int
    """Times as many as that."""

    def between(self, low: float, high: float) -> float:
        """A length, given in character heights."""
        return self.rng.uniform(low, high) * _SIZE

    def line(
        self, length: int, spaces: float, aspect: tuple[float, float]
    ) -> tuple[TypesetLine, float]:
        """A serial, and the horizontal zoom that gives its characters such an aspect."""
        rng, stretch = self.rng, self.rng.uniform(*aspect) * HEIGHT / self.face.width
        space = rng.uniform(0.2, 0.7) if rng.random() < 0.75 else rng.uniform(0.7, 1.5)
        text = list(serial(rng, length, spaces))
        for _ in range(pick((1, 1, 2), rng) * self.crowd if self.guests else 0):
            text[pick((0, int(rng.integers(len(text)))), rng)] = pick(self.guests, rng)
        line = set_line("".join(text), self.face, rng.uniform(-0.02, 0.09), space / stretch)
        line = reweighted(line, rng.uniform(-0.6, 0.9))
        return worn(line, rng) if rng.random() < 0.15 else line, stretch * _ZOOM

    def blank(self, width: float, height: float, decorated: bool) -> Sample:
        rng, size, contrast = self.rng, (int(width), int(height)), self.paper - self.ink
        values = self.paper + 0.04 * contrast * rng.random() * smooth_noise(
            size, rng.uniform(3, 30), rng
        )
        if decorated and rng.random() < 0.5:  # a landscape or a wash
            field = smooth_noise(size, rng.uniform(8, 40), rng) * rng.uniform(0.05, 0.5)
            field = (
                field
                + np.linspace(-1, 1, size[1])[:, None] * pick((-1, 1), rng)
                - rng.uniform(0.1, 0.8)
            )
            values = values - (1 + np.tanh(field * rng.uniform(2, 25))) * contrast * rng.uniform(
                0.05, 0.33
            )
        sign = Sample(to_picture(values), [])
        if decorated and rng.random() < 0.4:  # a pale picture behind the serial
            x, half = width * rng.uniform(0.3, 0.7), self.between(0.35, 0.9)
            box = x - half, height / 2 - half, x + half, height / 2 + half
            emblem(
                sign.picture, box, self.paper - contrast * rng.uniform(0.2, 0.65), self.paper, rng
            )
        if rng.random() < 0.6:
            inset, rim = int(rng.integers(0, 3)), int(self.ink + contrast * rng.uniform(0, 0.6))
            box = inset, inset, size[0] - 1 - inset, size[1] - 1 - inset
            ImageDraw.Draw(sign.picture).rounded_rectangle(
                box, 4, None, rim, int(rng.integers(1, 3))
            )
        return sign

    def stamp(self, sign: Sample, line: TypesetLine, zoom: float, x: float, y: float) -> None:
        rng = self.rng
        relief = int(rng.integers(-1, 2)), pick((-1, 1, 1, 2), rng), rng.uniform(0.1, 0.7)
        for middle, width in line.spaces:
            self.divider(
                sign, x + (middle - (line.ink.width - line.length) / 2) * zoom, y, width * zoom
            )
        put(sign, line, (x, y), (zoom, _ZOOM), self.ink, relief if rng.random() < 0.5 else None)

    def divider(self, sign: Sample, x: float, top: float, room: float) -> None:
        """Between groups: nothing, a dash or dot, an emblem, two seals, or small letters."""
        rng, kind, y = (
            self.rng,
            pick((0, 1, 2, 2, 3, 3, 4, 5, 6, 7, 7, 8), self.rng),
            top + _SIZE / 2,
        )
        half = room * rng.uniform(0.3, 0.52)
        if kind < 2:
            wide, tall = min(half, self.between(0.06, 0.2)), self.between(0.04, 0.09)
            y += self.between(-0.05, 0.12)
            ImageDraw.Draw(sign.picture).rectangle(
                (x - wide, y - tall, x + wide, y + tall), int(self.ink)
            )
        if kind == 8:  # a full stop
            reach, y = min(half, self.between(0.06, 0.11)), top + 0.9 * _SIZE
            ImageDraw.Draw(sign.picture).ellipse(
                (x - reach, y - reach, x + reach, y + reach), int(self.ink)
            )
        if kind in (2, 3):
            tall = min(half * np.exp(rng.uniform(-0.1, 1.1)), self.between(0.45, 0.65))
            emblem(
                sign.picture, (x - half, y - tall, x + half, y + tall), self.ink, self.paper, rng
            )
        if kind in (1, 4):
            for level in (0.25, 0.78) if kind == 4 or rng.random() < 0.4 else (0.17,):
                y, reach = top + level * _SIZE, min(half, self.between(0.13, 0.25))
                emblem(
                    sign.picture,
                    (x - reach, y - reach, x + reach, y + reach),
                    self.ink,
                    self.paper,
                    rng,
                )
        if kind == 5 and room > 0.33 * _SIZE:
            rows = pick((2, 2, 3), rng)
            for row in range(rows):
                letter, zoom = (
                    set_line(pick(string.ascii_uppercase, rng), self.face),
                    _ZOOM * 0.92 / rows,
                )
                across = max(zoom, min(1.5 * half / self.face.width, 2 * zoom))
                corner = x - letter.length * across / 2, top + row * _SIZE * 1.05 / rows
                put(
                    Sample(sign.picture, []),
                    reweighted(letter, 1),
                    corner,
                    (across, zoom),
                    self.ink,
                )
        if kind == 6 and room > 0.7 * _SIZE:
            self.slogan(
                Sample(sign.picture, []),
                x,
                top + self.between(0.15, 0.3),
                self.between(0.2, 0.4),
                2 * half,
                self.ink,
            )
            emblem(sign.picture, (x - half, y, x + half, top + _SIZE), self.ink, self.paper, rng)

    def slogan(
        self, sign: Sample, x: float, y: float, size: float, room: float, grey: float
    ) -> None:
        """Small text centred on (x, y)."""
        rng, zoom = self.rng, size / HEIGHT
        text = words(rng, int(np.clip(room / size * rng.uniform(0.6, 1.3), 2, 22)))
        line = set_line(text, pick(self.small_faces, rng), rng.uniform(0, 0.2))
        across = min(zoom * rng.uniform(0.9, 1.5), room / line.length)
        marks = put(sign, line, (x - line.length * across / 2, y - size / 2), (across, zoom), grey)
        marks["belongs"], marks["inverted"] = False, grey > 150

    def bolt(self, sign: Sample, x: float, y: float) -> None:
        wide, tall = self.between(0.05, 0.15), self.between(0.04, 0.11)
        grey = self.ink if self.rng.random() < 0.6 else self.rng.uniform(0, 255)
        ImageDraw.Draw(sign.picture).ellipse((x - wide, y - tall, x + wide, y + tall), int(grey))

    def american(self) -> Sample:
        rng = self.rng
        line, zoom = self.line(pick((3, 4, 5, 6, 6, 6, 6, 7, 7, 7, 7, 8), rng), 0.4, (0.34, 0.56))
        beside = self.between(0.35, 1.2) if rng.random() < 0.5 else 0
        height, length = self.between(1.9, 2.6), line.length * zoom
        width = max(length + beside + self.between(0.15, 0.7), 1.85 * height)
        sign, y = self.blank(width, height, True), (height - _SIZE) * rng.uniform(0.45, 0.65)
        on_left = rng.random() < 0.75
        x = (width - length - beside) / 2 + beside * on_left
        if beside:
            middle = x - beside / 2 - 2 if on_left else x + length + beside / 2 + 2
            if rng.random() < 0.5:
                self.divider(sign, middle, y, beside)
            else:
                box = (
                    middle - beside / 2,
                    y - self.between(-0.2, 0.3),
                    middle + beside / 2,
                    y + self.between(0.8, 1.3),
                )
                emblem(sign.picture, box, self.ink, self.paper, rng)
        for level, room in (y / 2, y), ((y + _SIZE + height) / 2, height - y - _SIZE):
            if rng.random() < 0.9:
                grey = self.ink + rng.uniform(0, 0.5) * (self.paper - self.ink)
                self.slogan(
                    sign,
                    width / 2,
                    level,
                    room * rng.uniform(0.3, 0.75),
                    width * rng.uniform(0.45, 0.85),
                    grey,
                )
            for side in 0.1, 0.9:
                if rng.random() < 0.35:
                    box = (
                        (side - 0.075) * width,
                        level - room * 0.38,
                        (side + 0.075) * width,
                        level + room * 0.38,
                    )
                    emblem(sign.picture, box, self.ink, self.paper, rng)
                self.bolt(sign, width * (0.5 + (side - 0.5) * 0.72), level)
        self.stamp(sign, line, zoom, x, y)
        return sign

    def european(self) -> Sample:
        rng = self.rng
        line, zoom = self.line(pick((4, 5, 6, 7, 7, 7, 8, 8, 9, 10, 10, 11), rng), 0.6, (0.4, 0.72))
        band = self.between(0.35, 0.65) if rng.random() < 0.65 else 0
        header = self.between(0.3, 0.6) if rng.random() < 0.25 else 0
        height, side = self.between(1.2, 1.55), self.between(0.08, 0.5)
        width = line.length * zoom + band + 2 * side
        sign, y = self.blank(width, height + header, False), header + (height - _SIZE) / 2
        grey = self.ink
        if band:
            if rng.random() < 0.7:
                shade = self.ink + rng.uniform(0, 0.6) * (self.paper - self.ink)
                sign.picture.paste(int(shade), (0, 0, int(band), sign.picture.height))
                grey = self.paper
            box = 0.15 * band, y, 0.85 * band, y + 0.45 * _SIZE
            emblem(sign.picture, box, grey, (self.ink + self.paper) / 2, rng)
            self.slogan(
                Sample(sign.picture, []), band / 2, y + 0.85 * _SIZE, 0.28 * _SIZE, 0.8 * band, grey
            )
        if header:
            self.slogan(sign, width / 2, y * 0.55, header * 0.55, 0.6 * width, self.ink)
        self.stamp(sign, line, zoom, band + side, y)
        for _ in range(pick((0, 0, 2, 4), rng)):
            self.bolt(
                sign, width * rng.uniform(0.1, 0.9), y + _SIZE * pick((-0.1, 0.5, 1, 1.1), rng)
            )
        return sign

    def chinese(self) -> Sample:
        """A province, a letter, a dot and five or six characters, evenly spaced between rivets."""
        rng, aspect = self.rng, self.rng.uniform(0.44, 0.58)
        rest = [
            pick(5 * string.digits + string.ascii_uppercase, rng)
            for _ in range(pick((5, 5, 5, 6), rng))
        ]
        if rng.random() < 0.12:
            rest[-1] = pick(SUFFIXES, rng)
        text = f"{pick(PROVINCES, rng)}{pick(string.ascii_uppercase, rng)} {''.join(rest)}"
        cell = self.face.width * rng.uniform(1.17, 1.33)
        face = Typeface(
            lambda c: (own := self.face.glyph(c))._replace(
                left=(cell - own.ink.width) / 2, advance=cell
            ),
            self.face.width,
        )
        line = set_line(text, face, 0, rng.uniform(0.4, 0.6) * self.face.width / HEIGHT)
        line, zoom = reweighted(line, rng.uniform(-0.5, 0.9)), aspect * _SIZE / self.face.width
        side, y = self.between(0.12, 0.25), self.between(0.2, 0.32)
        width = line.length * zoom + 2 * side
        sign = self.blank(width, _SIZE + 2 * y, False)
        marks = put(sign, line, (side, y), (zoom, _ZOOM), self.ink)
        x, reach = marks["points"][1:3, 0, 0].mean(), self.between(0.04, 0.08)
        ImageDraw.Draw(sign.picture).circle((x, y + _SIZE / 2), reach, int(self.ink))
        for share in 0.22, 0.78:
            for level in 0.5 * y, _SIZE + 1.5 * y:
                self.bolt(sign, share * width, level)
        return sign

    def two_rows(self) -> Sample:
        rng, aspect = self.rng, self.rng.uniform(0.42, 0.8)
        rows = [
            self.line(int(rng.integers(low, low + 4)), 0.35, (aspect, aspect)) for low in (1, 3)
        ]
        gap, margin = self.between(0.12, 0.45), self.between(0.12, 0.45)
        width = max(line.length * zoom for line, zoom in rows) + self.between(0.3, 1.2)
        sign = self.blank(width, 2 * (_SIZE + margin) + gap, False)
        for row, (line, zoom) in enumerate(rows):
            x = (width - line.length * zoom) * rng.uniform(0.35, 0.65)
            self.stamp(sign, line, zoom, x, margin + row * (_SIZE + gap))
        return sign

    def framed(self, plate: Sample) -> Sample:
        rng, (width, height) = self.rng, plate.picture.size
        grey = int(rng.uniform(0, 70) if rng.random() < 0.7 else rng.uniform(70, 255))
        side, below = int(self.between(0.05, 0.35)), int(self.between(0, 0.45))
        sign = Sample(Image.new("L", (width + 2 * side, height + 2 * side + below), grey), [])
        paste(sign, plate, None, (side, side))
        if below > 0.2 * _SIZE:
            level = height + side + (side + below) / 2
            self.slogan(
                sign, side + width / 2, level, (side + below) * 0.7, width, 255 * (grey < 128)
            )
        if rng.random() < 0.3:
            return sign._replace(
                picture=ImageOps.expand(ImageOps.crop(sign.picture, 2), 2, int(rng.integers(256)))
            )
        return sign


def plate(
    face: Typeface,
    small_faces: Sequence[Typeface],
    borrowed: Mapping[str, Glyph],
    guests: str,
    crowd: int,
    rng: np.random.Generator,
) -> Sample:
    """`borrowed` has the glyphs of `guests`, and perhaps those of Chinese plates."""
    paper, kind = rng.uniform(150, 250), rng.random()
    face = borrowing(
        with_umlauts(face, rng), borrowed, rng.uniform(0.92, 1.22 if crowd == 1 else 1.9), rng
    )
    shop = _Workshop(
        face, small_faces, paper * rng.uniform(0, 0.75) ** 2, paper, rng, guests, crowd
    )
    layouts = [shop.american] * 10 + [shop.european] * 7 + [shop.two_rows] * 2
    if not guests and kind < 0.04:
        shop.guests, layouts = UMLAUTS, [shop.european]
    elif 0.04 < kind < 0.06:
        shop.face, layouts = with_short_letters(face), [shop.european]
    elif not guests and kind < 0.31 and borrowed.keys() >= set(PROVINCES + SUFFIXES):
        layouts = [shop.chinese]
    sign = pick(layouts, rng)()
    for _ in range(pick((0, 0, 0, 0, 1, 3), rng)):  # dirt and scratches
        x, y = rng.random(2) * sign.picture.size
        wide, tall = rng.normal(0, 7, 2)
        grey = int(rng.uniform(shop.ink, paper))
        ImageDraw.Draw(sign.picture).line((x, y, x + wide, y + tall), grey, int(rng.integers(1, 4)))
    sign = shop.framed(sign) if rng.random() < 0.65 else sign
    # Light characters bloom where dark ones would thin.
    return inverted(sign) if rng.random() < (0.7 if layouts == [shop.chinese] else 0.1) else sign
