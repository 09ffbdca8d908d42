"""Teach a reader the glyphs of fonts, or of one sample picture for each character."""

import dataclasses
import functools
import itertools
import os
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from shapesieve.core.errors import OptionError, ShapeError
from shapesieve.core.progress import Progress
from shapesieve.core.threads import Workers
from shapesieve.io.archives import FilePath
from shapesieve.io.images import IMAGE_SUFFIXES, ImageSource, load_grey, name_of
from shapesieve.match.shapes.fonts import open_font, require_glyphs
from shapesieve.text import reader_file
from shapesieve.text.network.optimiser import Schedule
from shapesieve.text.pipeline import Pipeline
from shapesieve.text.recognise.character_model import MAX_CHARACTERS
from shapesieve.text.training.fitting import fit_characters
from shapesieve.text.training.renderers.glyphs import (
    HEIGHT,
    Glyph,
    font_glyphs,
    recut,
    sample_glyphs,
    typeface_of,
)
from shapesieve.text.training.renderers.printing import label
from shapesieve.text.training.renderers.strokes import ALPHABET
from shapesieve.text.training.renderers.texts import code, pick
from shapesieve.text.training.renderers.typesetting import Sample
from shapesieve.text.training.stock import PRINT, PRINTABLE, Face, backdrops, close_ups
from shapesieve.text.training.strip_batches import Example, StripBatches

_SIZE = 160  # drawn larger, so that hinting does not bend the outline
_LABELS, _STEPS, _RATE = 2100, 380, 7e-4
_GLYPHS_FOR_THOSE = 100  # a larger alphabet takes longer in proportion
_PARTS = 10
_SUPPLY = 5000  # characters to draw from, so that even a small share holds each of its kind
_ACCENTED = [c for c in map(chr, range(0xC0, 0x180)) if unicodedata.decomposition(c)[:1] == "0"]
_DISTINCT = 0.25  # the share of its blurred ink by which a stranger must differ
_STRANGERS, _ACCENTS = 0.12, 0.04  # of the characters in the renderings
_DAMAGED = 0.5  # of the lines
_SHOOTING = PRINT._replace(harm=0.7, scanned=0.4)
_CONTEXT = 0.7  # where the font is known, shapes say more and neighbours need say less
_RECUT = 0.4  # of the labels; other makers cut the same font a little differently
_USUAL_PUNCTUATION = "-./:"
_FILE_NAMES = {"dot": ".", "dash": "-", "slash": "/", "colon": ":", "star": "*", "less": "<"}


def font_faces(
    fonts: FilePath | Sequence[FilePath], alphabet: str | None
) -> tuple[list[Face], str]:
    """Each font's glyphs and the alphabet. A face may hold more: strangers, which are not read."""
    paths = [fonts] if isinstance(fonts, str | os.PathLike) else list(fonts)
    if not paths:
        raise OptionError("give at least one font file")
    opened = [open_font(path, _SIZE) for path in paths]
    offered = [*PRINTABLE, "Ø", *_ACCENTED]
    shared = {c for c in offered if all(ord(c) in known for _, known in opened)}
    if alphabet is None:
        usual = ALPHABET + _USUAL_PUNCTUATION
        alphabet = "".join(c for c in usual if c in shared) or usual
    alphabet = _checked(alphabet)
    # A small stranger would teach that capitals may be small letters of a larger line.
    spare = shared - set(alphabet)
    common = [c for c in PRINTABLE + "Ø" if c in spare and not c.islower()]
    accented = [c for c in _ACCENTED if c in spare and _plain(c) in alphabet]
    faces: list[Face] = []
    for path, (font, known) in zip(paths, opened, strict=True):
        require_glyphs(path, known, alphabet)
        own = font_glyphs(font, alphabet, "".join(common + accented))
        faces.append(own)
        if blank := [c for c in alphabet if own[c].ink.getbbox() is None]:
            raise ShapeError(f"{path}: the font's glyph for {', '.join(map(repr, blank))} is blank")
    strangers = functools.reduce(lambda left, face: _distinct(face, left, alphabet), faces, common)
    return [{c: face[c] for c in [*alphabet, *strangers, *accented]} for face in faces], alphabet


def borrowed_faces(
    fonts: FilePath | Sequence[FilePath] | None, alphabet: str | None, known: str
) -> list[Face]:
    """Each font's glyphs for the characters that are not yet `known`."""
    if fonts is None and alphabet is None:
        return []
    if fonts is None or alphabet is None:
        raise OptionError("to add characters, give both fonts and the alphabet to take from them")
    faces, alphabet = font_faces(fonts, alphabet)
    new = [character for character in alphabet if character not in known]
    return [{c: face[c] for c in new} for face in faces] if new else []


def _plain(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0]


def _distinct(face: Face, strangers: list[str], alphabet: str) -> list[str]:
    """Those that a camera could tell from all of the alphabet's glyphs."""
    blurred = np.array([_blurred(face[c]) for c in alphabet])
    heights = np.array([face[c].ink.height for c in alphabet])

    def is_distinct(stranger: Glyph) -> bool:
        own, alike = _blurred(stranger), np.abs(heights - stranger.ink.height) < HEIGHT / 4
        differences = np.abs(blurred[alike] - own).sum(axis=(1, 2))
        return bool(own.any() and (differences > _DISTINCT * own.sum()).all())

    return [c for c in strangers if is_distinct(face[c])]


def _blurred(glyph: Glyph) -> np.ndarray:
    canvas = Image.new("L", (2 * HEIGHT, 2 * HEIGHT))
    canvas.paste(glyph.ink, (HEIGHT - glyph.ink.width // 2, HEIGHT // 2 + round(glyph.top)))
    return np.asarray(canvas.filter(ImageFilter.BoxBlur(2)).reduce(2), np.float32)


def sample_face(samples: Mapping[str, ImageSource] | FilePath) -> tuple[list[Face], str]:
    if isinstance(samples, str | os.PathLike):
        if not Path(samples).is_dir():
            raise ShapeError(f"{samples}: not a folder")
        paths = [
            p
            for p in sorted(Path(samples).iterdir())
            if p.suffix.lower() in IMAGE_SUFFIXES and p.name[0] != "."
        ]
        samples = {_FILE_NAMES.get(path.stem.lower(), path.stem): path for path in paths}
    pictures = {}
    for name, source in samples.items():
        character = unicodedata.normalize("NFC", str(name))
        if len(character) != 1 or character.isspace():
            raise ShapeError(
                f"{name_of(source, 'a sample')}: its name must be one character, not {name!r}"
            )
        pictures[character] = load_grey(source)
        if np.ptp(pictures[character]) < 8:
            raise ShapeError(f"{name_of(source, f'the sample of {name!r}')}: the picture is blank")
    alphabet = _checked("".join(pictures))
    face = sample_glyphs(pictures)
    if odd := [c for c, glyph in face.items() if max(glyph.ink.size) > 4 * HEIGHT]:
        raise ShapeError(
            f"the sample of {odd[0]!r} is far larger than the others; give all at one scale"
        )
    return [face], alphabet


def _checked(alphabet: str) -> str:
    if not isinstance(alphabet, str):
        raise OptionError(f"alphabet must be a string of characters, not {alphabet!r}")
    alphabet = "".join(dict.fromkeys("".join(unicodedata.normalize("NFC", alphabet).split())))
    if not 0 < len(alphabet) <= MAX_CHARACTERS:
        raise OptionError(
            f"an alphabet has 1 to {MAX_CHARACTERS:,} characters, not {len(alphabet):,}"
        )
    return alphabet


def rendered(
    faces: Sequence[Face], alphabet: str, labels: int, workers: Workers, progress: Progress
) -> list[Example]:
    """Strangers are marked as damaged, so that none passes for the nearest character."""
    strangers = [c for c in faces[0] if c not in alphabet]
    accented = [c for c in strangers if c in _ACCENTED]
    plain = {ord(c): ord(_plain(c)) for c in accented}
    others = [c for c in strangers if c not in accented]
    others += 2 * [c for c in others if c in ALPHABET]  # the likeliest to be printed
    length = max(_SUPPLY, 20 * len(alphabet))
    supply = alphabet * (length // len(alphabet))
    for characters, share in (others, _STRANGERS), (accented, _ACCENTS):
        supply += "".join(itertools.islice(itertools.cycle(characters), round(share * length)))
    small = "".join(c for c in alphabet if c.islower())
    supplies = [supply] * 9 + [3 * small + alphabet] * 9 * bool(small)  # words are mostly small
    if {"O", "0"} <= set(alphabet):  # the base takes any ring among digits for a zero
        supplies.append("OOO00" + "".join(c for c in alphabet if c.isdigit()))
    typefaces = [typeface_of(face, alphabet) for face in faces]

    def make(rng: np.random.Generator) -> Sample:
        own, rows = pick(supplies, rng), range(pick((1, 1, 2), rng))
        texts, face = [code(own, int(rng.integers(2, 14)), rng) for _ in rows], pick(typefaces, rng)
        return label(
            recut(face, rng) if rng.random() < _RECUT else face, texts, rng, damaged=_DAMAGED
        )

    rng, done = np.random.default_rng(0), iter(range(1, _PARTS + 1))
    surroundings = backdrops(8, rng)

    def render(rng: np.random.Generator) -> list[Example]:
        examples = close_ups(make, labels // _PARTS, surroundings, _SHOOTING, rng)
        for example in examples:
            codes = example.marks["code"]
            example.marks["damaged"] |= np.isin(codes, list(map(ord, strangers)))
            codes[:] = [plain.get(code, code) for code in codes.tolist()]
        progress("rendering", next(done), _PARTS)
        return examples

    return [example for part in workers.map(render, rng.spawn(_PARTS)) for example in part]


def pipeline_for(
    faces: Sequence[Face], alphabet: str, workers: Workers, progress: Progress
) -> Pipeline:
    pipeline = reader_file.builtin("print")
    base = pipeline.model
    effort = max(1, len(alphabet) * len(faces) ** 0.5 / _GLYPHS_FOR_THOSE)
    batches = StripBatches(
        alphabet, [(rendered(faces, alphabet, int(_LABELS * effort), workers, progress), 1)]
    )
    schedule = Schedule(int(_STEPS * effort), _RATE)
    weights, bins = fit_characters(
        base.weights, base.alphabet, batches, schedule, workers, progress
    )
    model = dataclasses.replace(
        base,
        alphabet=alphabet,
        weights=weights,
        bins=bins,
        steps=base.steps * _CONTEXT,
        faces=tuple({c: face[c] for c in alphabet} for face in faces),
    )
    return pipeline._replace(model=model)
