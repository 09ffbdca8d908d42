"""A line of text straightened into a strip of a fixed height, and the layers that look along it."""

import functools
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import kernel
from shapesieve.edges.strengths import LANES, TYPES, line_strengths
from shapesieve.text.network.convolutions import Layer, Wiring, wire
from shapesieve.text.network.products import MULTIPLE

ROWS = 32
CHARACTER_ROWS = 20
STEP = 4
"""Pixels of the strip between the places at which a character is looked for."""
FIRST_PLACE = 1.5

TYPICAL_WIDTH = 11.5
"""A strip is stretched until a typical character is this wide."""
WIDEST = 14.0
UNKNOWN_STRETCH = 1.15

# What the last layer says at each place: four log odds, the pose, then a score for each class.
PRESENT, BELONGS, SPACED, DAMAGED, SHIFT, RISE, SIZE, TYPICAL, SLANT, WIDTH, CLASSES = range(11)
POSE_UNITS = np.array([2, 2, 0.1, 0.15, 0.1, 0.3], np.float32)
"""Of the outputs SHIFT to WIDTH: pixels, pixels, log, log, tangent, and typical widths."""

DESCRIPTOR = 128

_PARTS = (
    Layer(32, (4, 4), step=(2, 2)),
    Layer(64, (3, 3), step=(2, 1), padding=(0, 1)),
    Layer(64, (3, 3), step=(2, 2), padding=(0, 1)),
    Layer(128, (3, 3), padding=(0, 1)),
    Layer(128, (1, 3), padding=(0, 1)),
    Layer(DESCRIPTOR, (1, 3), spacing=(1, 2), padding=(0, 2)),
)


def strip_layers(classes: int) -> tuple[Layer, ...]:
    return *_PARTS, Layer(-(-(CLASSES + classes) // MULTIPLE) * MULTIPLE, (1, 1))


@functools.lru_cache(maxsize=64)
def strip_wiring(width: int, classes: int) -> list[Wiring]:
    return wire(strip_layers(classes), (TYPES, ROWS, width))


def stretch_for(aspect: float, widest: float = WIDEST) -> float:
    """How much to stretch characters whose typical width is `aspect` of their height.

    Wide ones are squeezed to `widest` pixels.
    """
    natural = aspect * CHARACTER_ROWS
    return min(max(TYPICAL_WIDTH / natural, min(1, widest / natural)), 2)


class Strip(NamedTuple):
    course: np.ndarray
    """The line's centre (x, y) and a character's upward side (x, y) in the image, as 3x4 terms of
    a quadratic in the column."""
    width: int
    inverted: bool

    @classmethod
    def between(
        cls, start: np.ndarray, end: np.ndarray, stretch: float, margin: float, inverted: bool
    ) -> "Strip":
        """From one (centre, upward side) to another, and `margin` character heights beyond."""
        (x, y, up_x, up_y), (run, drop, more_x, more_y) = start.tolist(), (end - start).tolist()
        length = max((run * run + drop * drop) ** 0.5, 1e-6)
        height = abs(run * (up_y + more_y / 2) - drop * (up_x + more_x / 2)) / length
        columns = length / max(height, 1e-3) * CHARACTER_ROWS * stretch
        width = int((columns + 2 * margin * CHARACTER_ROWS * stretch) / LANES + 1) * LANES
        course = np.zeros((3, 4))
        course[1] = (end - start) / columns
        course[0] = x, y, up_x, up_y
        course[0] -= course[1] * ((width - columns) / 2)
        return cls(course, width, inverted)

    def at(self, columns: np.ndarray) -> np.ndarray:
        columns = columns[:, None]
        return self.course[0] + columns * (self.course[1] + columns * self.course[2])

    @property
    def height(self) -> float:
        """Of a character in the image, half-way along."""
        return float(np.hypot(*(self.course[0, 2:] + self.course[1, 2:] * (self.width / 2))))

    @property
    def columns_per_height(self) -> float:
        return self.height / float(np.hypot(*self.course[1, :2]))


def strip_edges(
    pixels: np.ndarray,
    frame: tuple[int, int, int, int],
    octave: int,
    strip: Strip,
    planes: np.ndarray,
    start: int = 0,
) -> np.ndarray:
    """Write a strip's edges from column `start` on, and return its grey with a border of a pixel.

    `frame` is the octave's (origin, stride, width, height).
    """
    grey = np.empty((ROWS + 2) * (strip.width + 2), np.float32)
    _straighten(pixels, *frame, 0.5**octave, strip.course, strip.inverted, grey)
    line_strengths(
        grey, ROWS, strip.width, planes.ravel(), start, np.empty(2 * strip.width, np.float32)
    )
    return grey.reshape(ROWS + 2, -1)


@kernel
def _straighten(
    pixels: np.ndarray,
    origin: int,
    stride: int,
    width: int,
    height: int,
    zoom: float,
    course: np.ndarray,
    inverted: bool,
    grey: np.ndarray,
) -> None:
    """Dark on light, with a border of one pixel. What lies outside the image becomes paper.

    `pixels` holds the octave's bytes from `origin` on, `course` is a Strip's, and `grey` gets ROWS
    + 2 flat rows.
    """
    columns, inside, summed = len(grey) // (ROWS + 2), 0, 0.0
    for column in range(columns):
        u = column - 1.0
        up_x = (course[0, 2] + u * (course[1, 2] + u * course[2, 2])) * zoom / CHARACTER_ROWS
        up_y = (course[0, 3] + u * (course[1, 3] + u * course[2, 3])) * zoom / CHARACTER_ROWS
        x = (course[0, 0] + u * (course[1, 0] + u * course[2, 0]) + 0.5) * zoom - 0.5
        y = (course[0, 1] + u * (course[1, 1] + u * course[2, 1]) + 0.5) * zoom - 0.5
        x, y = x + up_x * (ROWS + 1) / 2, y + up_y * (ROWS + 1) / 2
        for at in range(column, len(grey), columns):
            value = -1.0
            if -0.6 < x < width - 0.4 and -0.6 < y < height - 0.4:
                near_x, near_y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
                left, top = int(near_x), int(near_y)
                across, down = near_x - left, near_y - top
                first = origin + top * stride + left
                right, below = int(across > 0), stride * (down > 0)
                upper = pixels[first] * (1 - across) + pixels[first + right] * across
                lower = (
                    pixels[first + below] * (1 - across) + pixels[first + below + right] * across
                )
                value = upper + (lower - upper) * down
                value = max(255 - value, 0.0) if inverted else value
                inside, summed = inside + 1, summed + value
            grey[at] = value
            x, y = x - up_x, y - up_y
    if inside < len(grey):
        mean, paper, bright = summed / max(inside, 1), 0.0, 0
        for value in grey:
            if value >= mean:
                paper, bright = paper + value, bright + 1
        for at in range(len(grey)):
            if grey[at] < 0:
                grey[at] = paper / max(bright, 1)
