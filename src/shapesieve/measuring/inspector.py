"""`Inspector`: a pass or a fail for each part in an image, and for the image."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.io.images import ImageSource, Picture, load_picture
from shapesieve.match.matches import Match, Matches
from shapesieve.match.model import Model
from shapesieve.measuring import tolerances
from shapesieve.measuring.defect_search import Defect, Variation, check_tolerances, defects
from shapesieve.measuring.measurements import Measurement, measure

_OVERHANG_PX = 2


@dataclass(frozen=True, eq=False)
class InspectedPart:
    """One inspected match."""

    match: Match
    measurements: dict[str, Measurement]
    defects: list[Defect]
    faults: list[str]
    """Why it fails, in words."""

    @property
    def ok(self) -> bool:
        return not self.faults

    def to_dict(self) -> dict[str, Any]:
        """The match's fields and these, ready for JSON."""
        return self.match.to_dict() | {
            "ok": self.ok,
            "faults": self.faults,
            "measurements": {name: own.to_dict() for name, own in self.measurements.items()},
            "defects": [defect.to_dict() for defect in self.defects],
        }


@dataclass(frozen=True, eq=False)
class Inspection:
    """One inspected image. It is true if it is `ok`."""

    matches: Matches
    parts: list[InspectedPart]
    """One for each match."""
    faults: list[str]
    """Those of the image as a whole, such as a missing part."""

    @property
    def ok(self) -> bool:
        """Whether the expected parts are there, and all of them pass."""
        return not self.faults and all(part.ok for part in self.parts)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = ["PASS" if self.ok else "FAIL", *self.faults]
        for number, part in enumerate(self.parts, 1):
            lines += [f"part {number}: {fault}" for fault in part.faults]
        return "\n".join(lines)


class Inspector:
    """Finds a model's parts, applies its gauges and looks for defects. `Batch` takes one too.

    A part fails if a gauge is out of tolerance or hidden, if it has a defect, or if it is cut off
    by the image's frame. An image fails if a part does, or if a part is missing.

    Parameters
    ----------
    model
        With its plane and gauges, if any.
    good
        A `Variation` of good parts, as for `defects`.
    count
        How many parts an image must hold. The default is one or more.
    check_defects
        False leaves the verdict to the gauges, as for shiny or overlapping parts.
    jitter, min_contrast, min_area
        As for `defects`.

    Examples
    --------
    >>> import shapesieve as ss
    >>> inspector = ss.Inspector(ss.Model.build("examples/inspection/plate.png"))
    >>> print(inspector.inspect("examples/inspection/grid.png"))
    FAIL
    no part was found
    """

    def __init__(
        self,
        model: Model,
        good: Variation | None = None,
        *,
        count: int | None = None,
        check_defects: bool = True,
        jitter: float = tolerances.JITTER,
        min_contrast: float = tolerances.MIN_CONTRAST,
        min_area: float = tolerances.MIN_AREA,
    ) -> None:
        if not isinstance(model, Model):
            raise OptionError(f"an inspector takes a Model, not {type(model).__name__}")
        if count is not None and not (isinstance(count, numbers.Integral) and count >= 1):
            raise OptionError(f"count must be a whole number of 1 or more, not {count!r}")
        check_tolerances(good, jitter, min_contrast, min_area)
        self.model, self.good, self.count, self.check_defects = model, good, count, check_defects
        self.tolerances = {"jitter": jitter, "min_contrast": min_contrast, "min_area": min_area}

    def inspect(self, image: ImageSource, **options: Any) -> Inspection:
        """Inspect one image.

        Parameters
        ----------
        image
            A path, bytes, an array or a PIL image.
        **options
            Those of `Model.find`. `max_clutter` is open by default, so that a badly marked part
            is found and fails.

        Returns
        -------
        Inspection
        """
        picture = load_picture(image, self.model.needs_colour or "max_colour_difference" in options)
        options.setdefault("max_clutter", math.inf)
        matches = self.model.find(picture, **options)
        faults = []
        if self.count is None and not len(matches):
            faults.append("no part was found")
        elif self.count not in (None, len(matches)):
            faults.append(f"found {len(matches)} where {self.count} should be")
        if matches.partial:
            faults.append("the search ran out of time")
        parts = [self._part(picture, *own) for own in zip(matches, matches.boxes, strict=True)]
        return Inspection(matches, parts, faults)

    def _part(self, picture: Picture, match: Match, box: np.ndarray) -> InspectedPart:
        gauges = self.model.gauges.get(match.label, {})
        measurements = measure(picture, match, gauges)
        faults = [
            f"{name} is {own}"
            + ("" if own.hidden else ", not {:g} to {:g}".format(*gauges[name].limits))
            for name, own in measurements.items()
            if not own.ok
        ]
        found = (
            defects(self.model, picture, match, self.good, **self.tolerances)
            if self.check_defects
            else []
        )
        if found:
            first, more = found[0], f", and {len(found) - 1} more" * (len(found) > 1)
            faults.append(
                f"{first.area:.0f} px {first.kind} at ({first.x:.0f}, {first.y:.0f}){more}"
            )
        if max(*-box[:2], *(box[2:] + 1 - picture.grey.shape[::-1])) > _OVERHANG_PX:
            faults.append("it is cut off by the image's frame")
        return InspectedPart(match, measurements, found, faults)
