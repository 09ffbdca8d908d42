"""The way through for one image: locate, follow, lay out, interpret."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.core.threads import Workers
from shapesieve.io.images import ImageSource, Picture, flattened, load_picture
from shapesieve.match.region import Region, RegionSource, parse_region
from shapesieve.text.decode.confidence import Proposal
from shapesieve.text.decode.rules import NO_RULES, Rules
from shapesieve.text.locate.candidates import LineLocator, turns_for
from shapesieve.text.locate.locator import reading_pyramid
from shapesieve.text.locate.row_boxes import Placed, RowBox, SearchArea
from shapesieve.text.profiles.kinds import Profile
from shapesieve.text.readings import Reading, Readings
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.class_tree import LEVELS
from shapesieve.text.recognise.rows import RowRecogniser

_SURE = 0.95
_GRID = 32  # a region's surroundings keep the whole image's cells in the finer octaves


class FoundRows(NamedTuple):
    rows: list[Placed]
    view: SearchArea
    tallies: np.ndarray
    partial: bool


class Pipeline(NamedTuple):
    """A kind of text, and the two learned stages that read it."""

    profile: Profile
    locator: LineLocator
    model: CharacterModel

    def load(self, image: ImageSource) -> Picture:
        return load_picture(image, colour=self.profile.enhance is not None)

    def rows_in(
        self,
        picture: Picture,
        region: RegionSource | None = None,
        angle: Sequence[float] | float | None = None,
        timeout: float | None = None,
        threads: int | None = None,
        exhaustive: bool = False,
    ) -> FoundRows:
        """The rows of characters whose centres are in the region."""
        workers, (height, width) = Workers(threads, timeout), picture.grey.shape
        turns, tallies = turns_for(_checked_angle(angle)), np.zeros((LEVELS, 2), np.int64)
        part = (
            Region(0, 0, width, height) if region is None else parse_region(region, height, width)
        )
        view = SearchArea(part.left, part.top, part.right - part.left, part.bottom - part.top)
        if not part.area:
            return FoundRows([], view, tallies, False)
        hierarchy = self.model.hierarchy.flattened() if exhaustive else self.model.hierarchy

        def search(
            box: Region, context: float, grey_of: Callable[[Picture], np.ndarray]
        ) -> list[Placed]:
            window = box.surroundings(context, _GRID if context else 1)
            cut = Picture(*(own if own is None else own[window] for own in picture))  # type: ignore[arg-type]
            top, left, pyramid = window[0].start, window[1].start, reading_pyramid(grey_of(cut))
            recogniser = RowRecogniser(
                self.model,
                hierarchy,
                pyramid,
                tallies,
                self.profile.check_ink,
                self.profile.one_size,
                self.profile.widest,
            )
            local = SearchArea(
                box.left - left, box.top - top, box.right - box.left, box.bottom - box.top
            )
            rows = self.profile.survey(self.locator, recogniser, local).rows(turns, workers)
            return _within(rows, part, left, top) if region is not None or left or top else rows

        side = min(view.width, view.height)
        found = FoundRows(
            search(part, min(side, 0.2 * side + 100), flattened), view, tallies, False
        )
        if self.profile.enhance and not workers.out_of_time():
            found = self._improved(
                found, part, functools.partial(search, context=0, grey_of=self.profile.enhance)
            )
        return found._replace(partial=workers.timed_out)

    def _improved(
        self, found: FoundRows, part: Region, search: Callable[[Region], list[Placed]]
    ) -> FoundRows:
        """Search again around the doubtful readings or, if there is no reading, everywhere."""
        readings = self.readings_of(found, NO_RULES)
        doubtful = [reading for reading in readings if reading.confidence < _SURE]
        if (readings and not doubtful) or any(row.switched_off for row, _ in found.rows):
            return found
        if any(len(reading.characters) > 1 for reading in readings):
            part = _around(doubtful, part)
        centres = np.array([box.centre for _, box in found.rows], complex)
        elsewhere = itertools.compress(found.rows, ~part.holds(centres.real, centres.imag))
        other = found._replace(rows=[*elsewhere, *search(part)])
        return other if _worth(self.readings_of(other, NO_RULES)) > _worth(readings) else found

    def proposals(self, found: FoundRows, rules: Rules) -> list[Proposal]:
        return self.profile.read(found.rows, self.model, rules, found.view)

    def readings_of(self, found: FoundRows, rules: Rules) -> Readings:
        readings = [own.calibrated(self.model.calibration) for own in self.proposals(found, rules)]
        return Readings(readings, found.partial, found.tallies)


def _worth(readings: Sequence[Reading]) -> float:
    """About how many characters are sure."""
    return sum(2 * character.score - 1 for own in readings for character in own.characters)


def _around(readings: Sequence[Reading], part: Region) -> Region:
    """Their box, with room for characters that were missed at the ends."""
    corners = np.array([reading.corners for reading in readings])
    height = np.linalg.norm(corners[:, 3] - corners[:, 0], axis=1).max()
    reach = height * np.array([3, 0.6])
    low = np.maximum(corners.min(axis=(0, 1)) - reach, part[:2]).astype(int)
    high = np.minimum(corners.max(axis=(0, 1)) + reach, part[2:4]).astype(int)
    return Region(*low.tolist(), *np.maximum(high, low + 1).tolist())


def _within(rows: Sequence[Placed], part: Region, left: int, top: int) -> list[Placed]:
    """Move rows from a window's pixels to the image's, and keep what lies in the region."""
    inside = []
    for row, _ in rows:
        row.strip.course[0, :2] += left, top
        centres = row.frames()[0]
        if (row := row.only(part.holds(centres.real, centres.imag))).evidence > 0.5:
            inside.append((row, RowBox.of(row)))
    return inside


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
