"""The renderings from which the built-in models learn."""

import functools
import string
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFont

from shapesieve.text.training.renderers import (
    counters,
    dots,
    licence_plates,
    printing,
    samples,
    segments,
    strokes,
    texts,
)
from shapesieve.text.training.renderers.backdrops import backdrop
from shapesieve.text.training.renderers.camera import inverted
from shapesieve.text.training.renderers.glyphs import (
    Glyph,
    Typeface,
    borrowing,
    font_glyphs,
    typeface_of,
)
from shapesieve.text.training.renderers.samples import Shooting, SignMaker
from shapesieve.text.training.renderers.texts import pick
from shapesieve.text.training.renderers.typesetting import Sample
from shapesieve.text.training.scene_batches import SceneExample
from shapesieve.text.training.strip_batches import Example, examples_in

Face = Mapping[str, Glyph]

PRINTABLE = string.digits + string.ascii_letters + string.punctuation
CHINESE = licence_plates.PROVINCES + licence_plates.SUFFIXES

PRINT = Shooting((12, 28), 0.8, 0.2, 0.2)
_WHEELS = Shooting((14, 30), 1.2, 0.5)

_STRANGERS = "БГДЖИЛПФЦЧШЭЮЯΔΘΛΞΣΨΩあさすぬねのふほみむもゆれ가거나다더라마머바서아오자하호까지"
"""Letters of other scripts. A reader learns to see them, and to say that it cannot read them."""
_FIRST_IDEOGRAPH, _IDEOGRAPH_HEIGHTS = 0x3000, (11, 26)  # a smaller one is only a blot
_BARE_SHARE, _STRANGE_SHARE, _GUEST_SHARE = 0.07, 0.03, 0.5


def backdrops(count: int, rng: np.random.Generator) -> list[Image.Image]:
    return [backdrop(480, rng) for _ in range(count)]


def close_ups(
    make: SignMaker,
    count: int,
    surroundings: Sequence[Image.Image],
    shooting: Shooting,
    rng: np.random.Generator,
) -> list[Example]:
    examples = []
    for chance in rng.random(count):
        if chance < _BARE_SHARE:
            examples += examples_in(samples.bare_clutter(surroundings, rng), rng)
        else:
            examples += examples_in(samples.close_up(make(rng), surroundings, shooting, rng), rng)
    return examples


def font_faces_in(folder: Path, characters: str, pattern: str = "*") -> list[Face]:
    paths = sorted(folder.glob(pattern))
    return [font_glyphs(ImageFont.truetype(path, 160), characters) for path in paths]


def _with_strangers_marked(sign: Sample) -> Sample:
    for marks in sign.lines:
        marks["damaged"] |= np.isin(marks["code"], list(map(ord, _STRANGERS)))
    return sign


class Stock:
    """Typefaces and backdrops. Without a folder of fonts it has only the drawn letterforms.

    `borrowed` holds faces for a reader's characters that these lack.
    """

    def __init__(
        self,
        fonts: Path | None,
        variety: int,
        rng: np.random.Generator,
        borrowed: Sequence[Face] = (),
    ) -> None:
        self._fonts, self.backdrops = fonts, backdrops(variety, rng)
        self._drawn = [strokes.drawn_typeface(rng) for _ in range(3 * variety)]
        self._plate_fonts = self._faces("plate", strokes.ALPHABET)
        self._chinese = [face for face in borrowed if face.keys() == set(CHINESE)] or [{}]
        self._guests = [face for face in borrowed if face.keys() != set(CHINESE)]
        self._strangers = font_faces_in(fonts / "world", _STRANGERS, "wqy*") if fonts else []

    def _faces(self, folder: str, alphabet: str) -> list[Typeface]:
        faces = font_faces_in(self._fonts / folder, alphabet) if self._fonts else []
        return list(map(typeface_of, faces))

    @functools.cached_property
    def _print_fonts(self) -> list[Typeface]:
        if self._fonts:
            return self._faces("plate", PRINTABLE) + 2 * self._faces("other", PRINTABLE)
        return [typeface_of(font_glyphs(ImageFont.load_default(160), PRINTABLE))]  # type: ignore[arg-type]

    def _visitors(self, rng: np.random.Generator) -> Face:
        """Now and then, glyphs of another script: the reader's own, or strangers."""
        if self._guests and rng.random() < _GUEST_SHARE:
            return pick(self._guests, rng)
        return (
            pick(self._strangers, rng) if self._strangers and rng.random() < _STRANGE_SHARE else {}
        )

    def _other_text(self, rng: np.random.Generator) -> Sample:
        """A reader must learn that other text is none of its business."""
        return (samples.overlay if rng.random() < 0.25 else samples.signwriting)(
            self._print_fonts, rng
        )

    def _serial_face(self, rng: np.random.Generator) -> Typeface:
        return pick(
            self._plate_fonts if self._plate_fonts and rng.random() < 0.5 else self._drawn, rng
        )

    def plate(self, rng: np.random.Generator) -> Sample:
        visitors = self._visitors(rng)
        borrowed, guests = visitors or pick(self._chinese, rng), "".join(visitors)
        crowd = 3 if self._guests else 1  # new characters have only seconds to be learned in
        sign = licence_plates.plate(
            self._serial_face(rng), self._print_fonts, borrowed, guests, crowd, rng
        )
        return _with_strangers_marked(sign)

    def _guest_label(self, rng: np.random.Generator) -> Sample | None:
        """Now and then, for a kind of text that has no place for them, the guests on their own."""
        if not self._guests or rng.random() > _GUEST_SHARE / 2:
            return None
        face = pick(self._guests, rng)
        return printing.label(typeface_of(face), [texts.code("".join(face), 6, rng)], rng)

    def display(self, rng: np.random.Generator) -> Sample:
        return self._guest_label(rng) or segments.display(self._print_fonts, rng)

    def dots(self, rng: np.random.Generator) -> Sample:
        return self._guest_label(rng) or dots.dotted_label(rng, markings=0.06)

    def print(self, rng: np.random.Generator) -> Sample:
        kind = rng.random()
        if kind < 0.3:
            return self.display(rng) if kind < 0.03 else dots.dotted_label(rng, markings=0.6)
        if kind < 0.34:
            return counters.counter(self._serial_face(rng), int(rng.integers(3, 8)), rng)
        face, visitors = pick(self._print_fonts, rng), self._visitors(rng)
        lines = [self._printed_text(rng) for _ in range(pick((1, 1, 2), rng))]
        if visitors:
            face = borrowing(face, visitors, rng.uniform(1, 1.5), rng)
            lines[0] += pick(("", " "), rng) + texts.code("".join(visitors), 3, rng)
        face = dots.screened(face, rng) if kind < 0.44 else face
        return _with_strangers_marked(printing.label(face, lines, rng))

    def _printed_text(self, rng: np.random.Generator) -> str:
        kind, length = rng.random(), int(rng.integers(2, 14))
        if kind < 0.6:
            return texts.marking(rng) if kind < 0.48 else texts.words(rng, length)
        return texts.code(PRINTABLE if kind < 0.78 else 2 * strokes.ALPHABET + "-./:<", length, rng)

    def _kind(self, kind: str) -> tuple[SignMaker, Shooting, float]:
        """Its signs, how they are photographed, and the share of other text among them."""
        return {
            "plate": (self.plate, Shooting((8, 30), 1.0, 0.2), 0.06),
            "print": (self.print, PRINT._replace(harm=0.9, scanned=0.1), 0),
            "digits7": (self.display, Shooting((14, 30), 0.9, 0.45), 0.08),
            "dot-matrix": (self.dots, Shooting((14, 30), 0.7, 0.2), 0.04),
        }[kind]

    def close_up(self, kind: str, rng: np.random.Generator) -> Sample:
        (make, shooting, others), chance = self._kind(kind), rng.random()
        if chance < _BARE_SHARE:
            return samples.bare_clutter(self.backdrops, rng)
        if kind == "print" and chance > 0.85:
            return samples.cut_out(counters.counter(self._serial_face(rng), 1, rng), _WHEELS, rng)
        sign = self._other_text(rng) if rng.random() < others else make(rng)
        if any((marks["code"] > _FIRST_IDEOGRAPH).any() for marks in sign.lines):
            shooting = shooting._replace(heights=_IDEOGRAPH_HEIGHTS, cropped=0.4, harm=0.9)
        return samples.close_up(sign, self.backdrops, shooting, rng)

    def examples(self, kind: str, count: int, rng: np.random.Generator) -> list[Example]:
        return [own for _ in range(count) for own in examples_in(self.close_up(kind, rng), rng)]

    def scene(self, kind: str, rng: np.random.Generator) -> Sample:
        """A kind's signs among other text, or one of them close up, in either polarity."""
        if rng.random() < 0.45:
            sample = self.close_up(kind, rng)
            return inverted(sample) if rng.random() < 0.35 else sample
        signs = [self._kind(kind)[0]] * 5 + [self._other_text] * 3
        return samples.scene(signs, self.backdrops, 256, rng)

    def scenes(self, kind: str, count: int, rng: np.random.Generator) -> list[SceneExample]:
        return [SceneExample.of(self.scene(kind, rng)) for _ in range(count)]
