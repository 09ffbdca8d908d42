"""A prototype: one appearance of a class, with its outline at every size that a search needs."""

import math
from functools import cached_property

import numpy as np

from shapesieve.core.errors import ShapeError
from shapesieve.match.shapes.appearance import Appearance, appearances
from shapesieve.match.shapes.body import Body, body_of
from shapesieve.match.shapes.masks import frame_of
from shapesieve.match.shapes.template import Template
from shapesieve.match.shapes.tracing import Outline, trace

RUNGS = 28
"""Outlines come on a ladder of sizes; on rung `k` a cell is `2 ** (k / 2)` template pixels."""

MIN_POINTS = 8

# What a shape must keep, in cells, on the coarsest octave that searches for it (Amit §VI-F).
_COARSE_RADIUS, _COARSE_THICKNESS, _COARSE_POINTS = 10.0, 4.0, 36
_DETAIL_PER_OCTAVE = 1.2
_DETAIL_WITHOUT_POLARITY = 0.3  # such features fire twice as often on clutter
_DETAIL_OF_LINES = 1.25  # thin strokes fade into whatever lies behind them
_COARSE_GRADIENT_SHARE = 0.22
_LARGEST_COARSE_RADIUS = 120.0
_REFERENCE_SIDE = 256
_SLIDING, _ROUND_SHARE = 0.2, 0.75
_INNER_SHARE, _INNER_AREA, _TIGHT_SHARE = 0.15, 0.3, 0.4


class Prototype:
    def __init__(self, template: Template, appearance: Appearance, free: bool) -> None:
        """`free` lets every edge have either polarity."""
        self.template, self.appearance, self._free = template, appearance, free
        self._outlines: dict[int, Outline] = {}

    def outline(self, rung: int) -> Outline:
        if rung not in self._outlines:
            outline = self._outlines[rung] = trace(self.appearance, 2 ** (rung / 2))
            if self._free:
                outline.points["free"] = outline.every_point["free"] = 1
        return self._outlines[rung]

    @cached_property
    def reference(self) -> Outline:
        """The finest outline of moderate size, from which the shape's measures are taken."""
        rung = 2 * max(0, math.ceil(math.log2(max(self.appearance.grey.shape) / _REFERENCE_SIDE)))
        while rung and len(self.outline(rung).points) < _REFERENCE_SIDE:
            rung -= 2
        return self.outline(rung)

    @cached_property
    def body(self) -> Body:
        return body_of(self.appearance, self.reference)

    @cached_property
    def anchor(self) -> tuple[float, float]:
        """The outline's centroid in template pixels."""
        points = self.reference.every_point
        weight = points["gradient"] ** 2 / np.maximum(np.abs(points["nx"]), np.abs(points["ny"]))
        weight = np.minimum(
            weight, 0.3 * self.reference.gradient**2 * weight / points["gradient"] ** 2
        )
        x, y = (float(np.average(points[axis], weights=weight)) for axis in "xy")
        return x, y

    @cached_property
    def offsets(self) -> np.ndarray:
        """The reference points about the anchor, as rows of (x, y)."""
        points = self.reference.points
        return np.column_stack([points["x"], points["y"]]) - self.anchor

    @cached_property
    def landmarks(self) -> np.ndarray:
        """The origin, pixel (0, 0) and the four corners, about the anchor."""
        bottom, right = (side - 0.5 for side in self.template.grey.shape)
        corners = (-0.5, -0.5), (right, -0.5), (right, bottom), (-0.5, bottom)
        return np.array([self.template.origin, (0, 0), *corners]) - self.anchor

    @cached_property
    def radius(self) -> float:
        return max(1.0, float(np.hypot(*self.offsets.T).max()))

    @cached_property
    def nearly_round(self) -> bool:
        """Whether most of the outline slides along itself when the shape turns."""
        (x, y), points = self.offsets.T, self.reference.points
        across = np.abs(y * points["nx"] - x * points["ny"]) / self.radius
        return bool(np.mean(across < _SLIDING) > _ROUND_SHARE)

    @cached_property
    def free_share(self) -> float:
        return float(self.reference.points["free"].mean())

    def smallest_log_scale(self, octave: int) -> float:
        """From which scale on the search may start at an octave.

        High octaves are cheap to scan, so there a shape keeps more detail and fewer bins survive.
        """
        radius = _COARSE_RADIUS * _DETAIL_PER_OCTAVE ** (octave - 1)
        radius *= 1 + _DETAIL_WITHOUT_POLARITY * self.free_share
        radius *= _DETAIL_OF_LINES if self.body.line_art else 1
        return math.log(2**octave / min(self._coarsest_cell, self.radius / radius))

    @cached_property
    def _coarsest_cell(self) -> float:
        """The most template pixels that one pixel of the search may cover."""
        turns = np.linspace(0, np.pi, 36, endpoint=False)
        thickness = np.ptp(self.offsets @ [np.cos(turns), np.sin(turns)], axis=0).min()
        finest = self.radius / _LARGEST_COARSE_RADIUS
        cell = min(self.radius / _COARSE_RADIUS, thickness / _COARSE_THICKNESS)
        while cell > max(finest, 1.2):
            outline = self.outline(int(2 * math.log2(cell)))
            faded = outline.gradient < _COARSE_GRADIENT_SHARE * self.reference.gradient
            if len(outline.points) >= _COARSE_POINTS and not faded:
                break
            cell /= math.sqrt(2)
        return max(cell, finest, 0.5)


def prototypes_of(template: Template, free: bool) -> list[Prototype]:
    cut_out, picture = (a and Prototype(template, a, free) for a in appearances(template))
    if cut_out is None and picture and (mask := template.mask) is not None and mask.any():
        # A mask drawn tightly around a part leaves few edges, and is itself the outline.
        tight = Prototype(template, Appearance(template.grey, None, mask.astype(np.uint8)), free)
        if (
            frame_of(mask).mean() < 0.5
            and len(tight.reference.points)
            and picture.reference.length
            < _TIGHT_SHARE * min(tight.reference.length, math.tau * tight.radius)
        ):
            cut_out = tight
    if cut_out and picture and not _is_a_shape(picture, cut_out):
        picture = None
    usable = [p for p in (cut_out, picture) if p and len(p.reference.points) >= MIN_POINTS]
    if usable:
        return usable
    shown = template.grey if template.mask is None else template.grey[template.mask]
    if template.alpha is not None or shown.size == 0 or shown.min() == shown.max():
        raise ShapeError(
            f"{template.name}: the template is flat, all of one colour, so it has no outline to "
            "search for; crop it with a few pixels of background around the shape"
        )
    return [Prototype(template, Appearance(template.grey, template.mask, featureless=True), free)]


def _is_a_shape(inner: Prototype, cut_out: Prototype) -> bool:
    """Whether what a cut-out shows inside could be the shape, and not just its holes or print."""
    if inner.reference.length < max(_INNER_SHARE * cut_out.reference.length, MIN_POINTS):
        return False
    alpha = cut_out.template.alpha
    if alpha is None or frame_of(alpha).mean() > alpha.max() / 2:
        return True
    own, whole = (np.linalg.det(np.cov(p.offsets.T)) for p in (inner, cut_out))
    return bool(own > _INNER_AREA**2 * whole)
