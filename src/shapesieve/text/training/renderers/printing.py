"""Printed labels: lines of codes on paper, plastic or metal."""

from collections.abc import Sequence

import numpy as np
from PIL import ImageDraw

from shapesieve.text.training.renderers.backdrops import smooth_noise, to_picture
from shapesieve.text.training.renderers.glyphs import HEIGHT, Typeface
from shapesieve.text.training.renderers.texts import pick
from shapesieve.text.training.renderers.typesetting import (
    Sample,
    damage,
    put,
    reweighted,
    set_line,
    worn,
)

_SIZE = 32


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
    damaged: float = 0.25,
) -> Sample:
    """Lines of one size, one below another. A share have a `damaged` character, marked so."""
    tracking = rng.uniform(-0.02, 0.12) if rng.random() < 0.6 else 0.0
    space = tracking + least_space + face.width / HEIGHT * 1.4 * rng.random() ** 1.5
    weight, zoom = rng.uniform(-0.6, 0.8), _SIZE / HEIGHT
    across = zoom * np.exp(rng.normal(0, 0.17) * (rng.random() < 0.6))
    lines = [reweighted(set_line(text, face, tracking, space), weight) for text in texts]
    if rng.random() < 0.15:  # too much ink
        lines = [reweighted(line, 1) for line in lines]
    margins, pitch = rng.uniform(0.2, (2, 1)) * _SIZE, _SIZE * rng.uniform(1.17, 2)
    extent = max(line.length for line in lines) * across, _SIZE + pitch * (len(lines) - 1)
    paper = rng.uniform(130, 250)
    ink, (width, height) = (
        paper * rng.uniform(0, 0.8) ** 2,
        (extent + 2 * margins).astype(int).tolist(),
    )
    sign = surface((width, height), paper, paper - ink, rng)
    if rng.random() < 0.15:  # artwork or creases under the print
        folds = smooth_noise((width, height), rng.uniform(8, 40), rng, np.exp(rng.normal(0, 0.5)))
        shade = (
            np.tanh(folds * rng.uniform(1, 12))
            if rng.random() < 0.6
            else -2 * np.exp(-(folds**2) * 60)
        )
        depth = (paper - ink) * rng.uniform(0.05, 0.25)
        sign = sign._replace(picture=to_picture(np.asarray(sign.picture) + depth * shade))
    relief = None
    if peened:  # a dent is lit on one side and dark on the other
        relief = int(rng.integers(-1, 2)), pick((-1, 1), rng), rng.uniform(0.4, 1)
        ink += (paper - ink) * rng.uniform(0, 0.6)
    for row, line in enumerate(lines):
        if rng.random() < damaged:
            damage(line, int(rng.integers(len(line.marks))), rng)
        corner = margins[0], margins[1] + row * pitch
        put(
            sign,
            worn(line, rng) if rng.random() < 0.1 else line,
            corner,
            (across, zoom),
            ink,
            relief,
        )
    if rng.random() < 0.2:
        ImageDraw.Draw(sign.picture).rectangle((1, 1, width - 2, height - 2), None, int(ink), 2)
    return sign
