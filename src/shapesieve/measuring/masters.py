"""The master: the template that a match was found with, as a picture to measure and compare by."""

import hashlib
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.io.images import ImageSource, load_picture
from shapesieve.match.matches import Match, Provenance
from shapesieve.match.shapes.appearance import PADDING, Appearance
from shapesieve.match.shapes.channels import grey_in
from shapesieve.match.shapes.masks import frame_of
from shapesieve.match.shapes.prototype import Prototype

Result = TypeVar("Result")

_FAINTEST_SHARE = 0.05  # of the outline's gradient
_MOST_REMEMBERED = 64


class Master:
    """Its pixels are the template's, unless a drawing was rendered finer to suit a plane."""

    def __init__(self, provenance: Provenance) -> None:
        prototype, self._channel = provenance.prototype, provenance.channel
        prototype = _with_its_scraps(prototype)
        self.outline = prototype.outline(0)
        self.zoom, self._shift = provenance.zoom, np.array(provenance.shift)
        grey = prototype.appearance.reduced(1.0).grey[PADDING:-PADDING, PADDING:-PADDING]
        if (visible := prototype.appearance.visible) is not None:  # a mask's rim is no edge
            from scipy import ndimage

            grey = grey[tuple(ndimage.distance_transform_edt(~visible, None, False, True))]
        self.grey = np.rint(grey).clip(0, 255).astype(np.uint8)
        self.digest = hashlib.sha256(self.grey.tobytes()).digest()
        """The same in every process that loads the model."""
        self.appearance = prototype.appearance
        self.faintest_gradient = _FAINTEST_SHARE * self.outline.gradient
        self._memory: dict[Hashable, Any] = {}

    def grey_of(self, image: ImageSource) -> np.ndarray:
        """An image in the channel that was searched."""
        return grey_in(self._channel, load_picture(image, colour=self._channel is not None))

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Template pixels in the master."""
        return points * self.zoom + self._shift

    def in_template(self, points: np.ndarray) -> np.ndarray:
        return (points - self._shift) / self.zoom

    def holds(self, points: np.ndarray, margin: float) -> np.ndarray:
        height, width = self.grey.shape
        beyond = np.maximum(
            np.abs(points.real - width / 2) - width / 2,
            np.abs(points.imag - height / 2) - height / 2,
        )
        return beyond < margin

    def remembered(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """What is worked out from the template alone is kept for the next match."""
        if (known := self._memory.get(key)) is None:
            if len(self._memory) >= _MOST_REMEMBERED:
                self._memory.clear()
            known = self._memory[key] = make()
        return known


def _with_its_scraps(prototype: Prototype) -> Prototype:
    """The search ignores scraps that the frame cuts through, taking them for a neighbour's.

    If the frame cuts through the rest too, they are pieces of a larger pattern, and count.
    """
    look, template = prototype.appearance, prototype.template
    if look.visible is None or template.mask is not None or template.alpha is not None:
        return prototype
    rim = frame_of(look.grey)[frame_of(look.visible)]
    if rim.size and np.ptp(rim) < np.ptp(look.grey) / 2:
        return prototype
    free = bool(prototype.reference.points["free"].all())
    return Prototype(template, Appearance(look.grey), free)


_masters: weakref.WeakKeyDictionary[Prototype, Master] = weakref.WeakKeyDictionary()


def provenance_of(match: Match) -> Provenance:
    if not isinstance(match, Match) or match._provenance is None:
        raise OptionError(
            f"expected one match, as `model.find(image)[0]`, not a {type(match).__name__}"
        )
    return match._provenance


def master_of(match: Match) -> Master:
    provenance = provenance_of(match)
    if (master := _masters.get(provenance.prototype)) is None:
        master = _masters[provenance.prototype] = Master(provenance)
    return master
