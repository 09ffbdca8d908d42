"""Printed labels: lines of codes on paper, plastic or metal."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from PIL import ImageDraw

from shapesieve.text.training.renderers.backdrops import smooth_noise, to_picture
from shapesieve.text.training.renderers.glyphs import HEIGHT, Typeface
from shapesieve.text.training.renderers.typesetting import (
    Sample,
    damage,
    put,
    reweighted,
    set_line,
    worn,
)

Item = TypeVar("Item")

_SIZE = 32
_COMMON_LETTERS = "eeeaaaoooiittnnssrrllhcdumwfgypbvkxzjq"


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.random() * len(items))]


def words(rng: np.random.Generator, length: int) -> str:
    """Something like a slogan, an address or a telephone number."""
    kind = rng.random()
    letters = "0123456789012345678-." if kind < 0.12 else _COMMON_LETTERS
    text = "".join(
        " " if n % 7 == 5 and rng.random() < 0.7 else pick(letters, rng) for n in range(length)
    )
    return (text.upper() if kind < 0.6 else text.title() if kind < 0.9 else text).strip()


def code(alphabet: str, length: int, rng: np.random.Generator) -> str:
    """Random characters with a space or a repeat now and then."""
    text = pick(alphabet, rng)
    for chance in rng.random(length - 1):
        text += text[-1] if chance > 0.95 else " " * int(chance < 0.12) + pick(alphabet, rng)
    return text


def surface(
    size: tuple[int, int], paper: float, contrast: float, rng: np.random.Generator
) -> Sample:
    grain = smooth_noise(size, rng.uniform(1.5, 20), rng, np.exp(rng.normal(0, 0.8)))
    return Sample(to_picture(paper + grain * contrast * 0.12 * rng.random() ** 2), [])


def label(
    face: Typeface,
    texts: Sequence[str],
    rng: np.random.Generator,
    peened: bool = False,
    least_space: float = 0.24,
) -> Sample:
    """Lines of one size, one below another. Some characters are damaged, and marked so."""
    tracking = rng.uniform(-0.02, 0.12) if rng.random() < 0.6 else 0.0
    space = tracking + least_space + face.width / HEIGHT * 1.4 * rng.random() ** 1.5
    weight, zoom = rng.uniform(-0.6, 0.8), _SIZE / HEIGHT
    lines = [reweighted(set_line(text, face, tracking, space), weight) for text in texts]
    margins, pitch = rng.uniform(0.2, (2, 1)) * _SIZE, _SIZE * rng.uniform(1.17, 2)
    extent = max(line.length for line in lines) * zoom, _SIZE + pitch * (len(lines) - 1)
    paper = rng.uniform(130, 250)
    ink, (width, height) = (
        paper * rng.uniform(0, 0.8) ** 2,
        (extent + 2 * margins).astype(int).tolist(),
    )
    sign = surface((width, height), paper, paper - ink, rng)
    relief = None
    if peened:  # a dent is lit on one side and dark on the other
        relief = int(rng.integers(-1, 2)), pick((-1, 1), rng), rng.uniform(0.4, 1)
        ink += (paper - ink) * rng.uniform(0, 0.6)
    for row, line in enumerate(lines):
        if rng.random() < 0.3:
            damage(line, int(rng.integers(len(line.marks))), rng)
        corner = margins[0], margins[1] + row * pitch
        put(
            sign, worn(line, rng) if rng.random() < 0.1 else line, corner, (zoom, zoom), ink, relief
        )
    if rng.random() < 0.2:
        ImageDraw.Draw(sign.picture).rectangle((1, 1, width - 2, height - 2), None, int(ink), 2)
    return sign
