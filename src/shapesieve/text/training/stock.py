"""The renderings from which the built-in models learn."""

import functools
import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFont

from shapesieve.text.training.renderers import (
    dots,
    licence_plates,
    printing,
    samples,
    segments,
    strokes,
)
from shapesieve.text.training.renderers.backdrops import backdrop
from shapesieve.text.training.renderers.glyphs import Typeface, font_glyphs, typeface_of
from shapesieve.text.training.renderers.printing import pick
from shapesieve.text.training.renderers.typesetting import Sample
from shapesieve.text.training.scene_batches import SceneExample
from shapesieve.text.training.strip_batches import Example, examples_in

PRINTABLE = string.digits + string.ascii_letters + string.punctuation

PRINT = samples.Shooting((13, 28), 0.7, 0.2)

_BARE_SHARE = 0.07


def backdrops(count: int, rng: np.random.Generator) -> list[Image.Image]:
    return [backdrop(480, rng) for _ in range(count)]


def close_ups(
    make: samples.SignMaker,
    count: int,
    surroundings: Sequence[Image.Image],
    shooting: samples.Shooting,
    rng: np.random.Generator,
) -> list[Example]:
    examples = []
    for chance in rng.random(count):
        if chance < _BARE_SHARE:
            examples += examples_in(samples.bare_clutter(surroundings, rng), rng)
        else:
            examples += examples_in(samples.close_up(make(rng), surroundings, shooting, rng), rng)
    return examples


def printed_label(faces: Sequence[Typeface], alphabet: str, rng: np.random.Generator) -> Sample:
    rows = range(pick((1, 1, 2), rng))
    texts = [printing.code(alphabet, int(rng.integers(2, 14)), rng) for _ in rows]
    return printing.label(pick(faces, rng), texts, rng)


class Stock:
    """Typefaces and backdrops. Without a folder of fonts it has only the drawn letterforms."""

    def __init__(self, fonts: Path | None, variety: int, rng: np.random.Generator) -> None:
        self._fonts, self.backdrops = fonts, backdrops(variety, rng)
        self._drawn = [strokes.drawn_typeface(rng) for _ in range(3 * variety)]
        self._plate_fonts = self._faces("plate", strokes.ALPHABET)

    def _faces(self, folder: str, alphabet: str) -> list[Typeface]:
        paths = sorted(self._fonts.glob(f"{folder}/*")) if self._fonts else []
        return [typeface_of(font_glyphs(ImageFont.truetype(path, 160), alphabet)) for path in paths]

    @functools.cached_property
    def _print_fonts(self) -> list[Typeface]:
        if self._fonts:
            return self._faces("plate", PRINTABLE) + 2 * self._faces("other", PRINTABLE)
        return [typeface_of(font_glyphs(ImageFont.load_default(160), PRINTABLE))]  # type: ignore[arg-type]

    def _among_words(self, make: samples.SignMaker, share: float) -> samples.SignMaker:
        """A reader must learn that other text is none of its business."""
        return lambda rng: (
            samples.signwriting(self._print_fonts, rng) if rng.random() < share else make(rng)
        )

    def plate(self, rng: np.random.Generator) -> Sample:
        return self._among_words(self._plate, 0.06)(rng)

    def _plate(self, rng: np.random.Generator) -> Sample:
        faces = self._plate_fonts if self._plate_fonts and rng.random() < 0.45 else self._drawn
        return licence_plates.plate(pick(faces, rng), self._print_fonts, rng)

    def print(self, rng: np.random.Generator) -> Sample:
        kind = rng.random()
        if kind < 0.25:
            return segments.display(rng) if kind < 0.1 else dots.dotted_label(rng)
        alphabet = PRINTABLE if kind < 0.6 else 2 * strokes.ALPHABET + "-./:<"
        return printed_label(self._print_fonts, alphabet, rng)

    def examples(self, kind: str, count: int, rng: np.random.Generator) -> list[Example]:
        make, shooting = {
            "plate": (self.plate, samples.Shooting((10.5, 30), 1.0, 0.12)),
            "print": (self.print, PRINT),
            "digits7": (
                self._among_words(segments.display, 0.12),
                samples.Shooting((12, 30), 1.15, 0.4),
            ),
            "dot-matrix": (
                self._among_words(dots.dotted_label, 0.04),
                PRINT._replace(heights=(14, 30)),
            ),
        }[kind]
        return close_ups(make, count, self.backdrops, shooting, rng)

    def scenes(self, count: int, rng: np.random.Generator) -> list[SceneExample]:
        words = functools.partial(samples.signwriting, self._print_fonts)
        signs: list[samples.SignMaker] = [self.plate] * 3 + [self.print] * 2
        signs += [words] * 2
        return [
            SceneExample.of(samples.scene(signs, self.backdrops, 256, rng)) for _ in range(count)
        ]
