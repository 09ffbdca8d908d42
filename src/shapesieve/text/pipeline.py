"""The way through for one image: locate, follow, lay out, interpret."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.core.threads import Workers
from shapesieve.match.region import RegionSource, parse_region
from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.locate.candidates import LineLocator, turns_for
from shapesieve.text.locate.locator import reading_pyramid
from shapesieve.text.locate.row_boxes import Placed, RowBox
from shapesieve.text.profiles.kinds import Profile
from shapesieve.text.readings import Readings
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.class_tree import LEVELS
from shapesieve.text.recognise.rows import RowRecogniser

_CONTEXT = 0.2  # of a region's shorter side, looked at around it


class FoundRows(NamedTuple):
    rows: list[Placed]
    width: int
    """Of the image or region."""
    tallies: np.ndarray
    partial: bool


class Pipeline(NamedTuple):
    """A kind of text, and the two learned stages that read it."""

    profile: Profile
    locator: LineLocator
    model: CharacterModel

    def rows_in(
        self,
        grey: np.ndarray,
        region: RegionSource | None = None,
        angle: Sequence[float] | float | None = None,
        timeout: float | None = None,
        threads: int | None = None,
        exhaustive: bool = False,
    ) -> FoundRows:
        """The rows of characters whose centres are in the region."""
        workers = Workers(threads, timeout)
        turns, tallies = turns_for(_checked_angle(angle)), np.zeros((LEVELS, 2), np.int64)
        part = None if region is None else parse_region(region, *grey.shape)
        if part:
            if not part.area:
                return FoundRows([], 0, tallies, False)
            window = part.surroundings(
                _CONTEXT * min(part.right - part.left, part.bottom - part.top), 1
            )
            grey = grey[window]
        hierarchy = self.model.hierarchy.flattened() if exhaustive else self.model.hierarchy
        recogniser = RowRecogniser(
            self.model, hierarchy, reading_pyramid(grey), tallies, self.profile.check_ink
        )
        rows = self.profile.survey(self.locator, recogniser).rows(turns, workers)
        if not part:
            return FoundRows(rows, grey.shape[1], tallies, workers.timed_out)
        inside = []
        for row, _ in rows:
            row.strip.course[0, :2] += window[1].start, window[0].start
            centres = row.frames()[0]
            if (row := row.only(part.holds(centres.real, centres.imag))).evidence > 0.5:
                inside.append((row, RowBox.of(row)))
        return FoundRows(inside, part.right - part.left, tallies, workers.timed_out)

    def readings_of(self, found: FoundRows, pattern: Pattern | None) -> Readings:
        readings = self.profile.read(found.rows, self.model, pattern, found.width)
        return Readings(readings, found.partial, found.tallies)


def _checked_angle(angle: Sequence[float] | float | None) -> tuple[float, float] | None:
    if angle is None:
        return None
    try:
        low, high = np.broadcast_to(np.asarray_chkfinite(angle, float), 2).tolist()
    except (TypeError, ValueError):
        raise OptionError(
            f"angle must be degrees, as a number or (low, high), not {angle!r}"
        ) from None
    return low, high
