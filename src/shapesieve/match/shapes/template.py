"""What the user gives for a shape, and the decoded form that a model keeps."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from shapesieve.core.errors import ShapeError
from shapesieve.io.images import ImageSource, load_picture, name_of, stored_size
from shapesieve.match.shapes.masks import all_around, is_traced

Polarity = Literal["same", "either", "any"]
POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
"""From the strictest to the loosest."""

MAX_TEMPLATE_SIDE = 8192
MIN_TEMPLATE_SIDE = 3
_FARTHEST_ORIGIN = 1_000_000


@dataclass(frozen=True, eq=False)
class Shape:
    """A template picture with its options.

    Parameters
    ----------
    image
        A path, bytes, array or PIL image.
    mask
        A picture of the same size that is zero, black or transparent where the template is to be
        ignored.
    origin
        The `(x, y)` in template pixels whose position a match reports. The default is the centre.
    polarity
        As in `Model.build`, for this shape alone. The looser of the two applies.
    usual_score
        What a wholly visible instance is sure to score. The class's thresholds scale with it.
    """

    image: ImageSource
    mask: ImageSource | None = None
    origin: tuple[float, float] | None = None
    polarity: Polarity = "same"
    usual_score: float = 1.0


@dataclass(frozen=True, eq=False)
class SourceDrawing:
    """What a template was drawn from, so that it can be drawn again to suit a plane."""

    paths: tuple[list[np.ndarray], ...]
    """The fields of a `Linework`."""
    pixels_per_unit: float
    line_width: float
    filled: bool


@dataclass(frozen=True, eq=False)
class DrawnShape(Shape):
    drawing: SourceDrawing | None = None


@dataclass(frozen=True, eq=False)
class Template:
    """One decoded picture of a class. Hidden pixels are zero, so a model file leaks none."""

    label: str
    grey: np.ndarray
    alpha: np.ndarray | None
    mask: np.ndarray | None
    colour: np.ndarray | None
    origin: tuple[float, float]
    polarity: Polarity
    usual_score: float
    name: str
    """What an error message calls it."""
    drawing: SourceDrawing | None = None

    def __post_init__(self) -> None:
        height, width = self.grey.shape
        _check_sides(width, height, self.name)
        for layer in self.alpha, self.mask:
            if layer is not None and layer.shape != self.grey.shape:
                raise ShapeError(
                    f"{self.name}: the template is {width}x{height} but its mask is "
                    f"{layer.shape[1]}x{layer.shape[0]}"
                )
        if not all(abs(number) <= _FARTHEST_ORIGIN for number in self.origin):
            raise ShapeError(
                f"{self.name}: the origin must be finite and within {_FARTHEST_ORIGIN:,} pixels, "
                f"not {self.origin}"
            )
        if self.polarity not in POLARITIES:
            raise ShapeError(
                f"{self.name}: polarity must be one of {POLARITIES}, not {self.polarity!r}"
            )
        if not 0.5 <= self.usual_score <= 1:
            raise ShapeError(f"{self.name}: usual_score must be 0.5 to 1, not {self.usual_score}")

    def polarity_within(self, model: Polarity) -> Polarity:
        return max(self.polarity, model, key=POLARITIES.index)


def _check_sides(width: int, height: int, name: str) -> None:
    if not MIN_TEMPLATE_SIDE <= min(height, width) <= max(height, width) <= MAX_TEMPLATE_SIDE:
        raise ShapeError(
            f"{name}: a template's sides must be {MIN_TEMPLATE_SIDE} to {MAX_TEMPLATE_SIDE} "
            f"pixels, not {width}x{height}"
        )


def decode(label: str, shape: Shape) -> Template:
    name = name_of(shape.image, f"shape {label!r}")
    if len(size := stored_size(shape.image)) == 2 and max(size) > MAX_TEMPLATE_SIDE:
        _check_sides(size[0], size[1], name)  # before seconds go into decoding it
    grey, alpha, colour = load_picture(shape.image, colour=True)
    mask = None if shape.mask is None else load_mask(shape.mask)
    if alpha is None and mask is not None and mask.shape == grey.shape and is_traced(grey, mask):
        # Not quite opaque at the rim, or it could be taken for an eraser's work.
        alpha, mask = mask * np.uint8(254) + all_around(mask), None
    height, width = grey.shape
    try:
        x, y = map(
            float, ((width - 1) / 2, (height - 1) / 2) if shape.origin is None else shape.origin
        )
    except (TypeError, ValueError):
        raise ShapeError(f"{name}: the origin must be (x, y), not {shape.origin!r}") from None
    if colour is not None and (colour == colour[..., :1]).all():
        colour = None
    alpha, colour = (None if layer is None else layer.copy() for layer in (alpha, colour))
    template = Template(
        label,
        grey.copy(),
        alpha,
        mask,
        colour,
        (x, y),
        shape.polarity,
        float(shape.usual_score),
        name,
        shape.drawing if isinstance(shape, DrawnShape) else None,
    )
    for layer in alpha, mask:
        for picture in template.grey, colour:
            if layer is not None and picture is not None:
                picture[layer == 0] = 0
    return template


def load_mask(source: ImageSource) -> np.ndarray:
    """True where a picture is light and opaque. Halfway is the cut, so JPEG specks do no harm."""
    grey, alpha, _ = load_picture(source)
    if alpha is not None:
        painted = grey[alpha > 127]
        if painted.size == 0 or np.ptp(painted) < 128:  # one colour, painted on transparency
            return alpha > 127
        return (alpha > 127) & (grey > 127)
    if grey.min() == grey.max() and isinstance(source, np.ndarray):
        return np.full(grey.shape, source.flat[0] != 0)
    return grey > grey.max() // 2
