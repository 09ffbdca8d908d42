"""Paste each shape into the samples, or onto noise, and see whether the model finds it."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter

from shapesieve.match import defaults
from shapesieve.match.model import Model
from shapesieve.match.shapes.appearance import PADDING
from shapesieve.match.shapes.body import BODY
from shapesieve.match.shapes.prototype import Prototype

TRIALS = 8

_NOISE = 5.0


def trials_passed(
    model: Model,
    prototype: Prototype,
    greys: Sequence[np.ndarray],
    pixels: float,
    rng: np.random.Generator,
) -> int:
    """How many whole instances get the right label, in a search as large as `pixels`."""
    picture, cover = _cut_out(prototype)
    cell, passed = prototype.reference.cell, 0
    for _ in range(TRIALS):
        angle, log_scale, _, _ = rng.uniform(*model.engine.poses.limits)
        scale = math.exp(log_scale)
        side = math.ceil(math.hypot(*picture.size) * cell * scale) + 16
        backdrop = _backdrop(greys, side, picture, rng)
        cos, sin = math.cos(angle) / (cell * scale), math.sin(angle) / (cell * scale)
        x, y = side / 2 + rng.uniform(-2, 2, 2)
        back = cos, -sin, picture.width / 2 - cos * x + sin * y
        back += sin, cos, picture.height / 2 - sin * x - cos * y  # type: ignore[assignment]
        stamp, mask = (
            layer.transform((side, side), Image.Transform.AFFINE, back, Image.Resampling.BICUBIC)
            for layer in (picture, cover)
        )
        scene = np.asarray(Image.composite(stamp, backdrop, mask)) + rng.normal(
            0, _NOISE, (side, side)
        )
        allowed = defaults.FALSE_ALARMS * min(1.0, side * side / pixels)
        matches = model.find(np.rint(scene).clip(0, 255).astype(np.uint8), false_alarms=allowed)
        central = np.hypot(*(matches.corners.mean(axis=1) - (x, y)).T) < side / 4
        passed += prototype.template.label in matches.label[central]
    return passed


def _cut_out(prototype: Prototype) -> tuple[Image.Image, Image.Image]:
    """The shape's picture, and a mask of its body with a rim of its own background."""
    grey = prototype.appearance.reduced(prototype.reference.cell).grey
    cover = (prototype.body.cells & BODY != 0).astype(np.uint8) * 255
    points = prototype.reference.points
    rows, columns = (
        ((points[axis] + 0.5) / prototype.reference.cell + PADDING).astype(int) for axis in "yx"
    )
    cover[rows, columns] = 255
    soft = Image.fromarray(cover).filter(ImageFilter.MaxFilter(5)).filter(ImageFilter.BoxBlur(1))
    return Image.fromarray(np.rint(grey).clip(0, 255).astype(np.uint8)), soft


def _backdrop(
    greys: Sequence[np.ndarray], side: int, picture: Image.Image, rng: np.random.Generator
) -> Image.Image:
    if not greys:
        return Image.new("L", (side, side), picture.getpixel((0, 0)))
    grey = greys[int(rng.integers(len(greys)))]
    top, left = (rng.integers(max(1, length - side + 1)) for length in grey.shape)
    part = grey[top : top + side, left : left + side]
    return Image.fromarray(np.pad(part, [(0, side - length) for length in part.shape], "edge"))
