"""Try an image's candidate lines best first, and keep the rows that no better one overlaps."""

import numpy as np

from shapesieve.reading.bands import Band, Bands, Placed
from shapesieve.reading.candidates import Candidate, candidates, whole_crop
from shapesieve.reading.rows import Follower, Row
from shapesieve.workers import Workers

# The least promise that is tried: for text, for a first plate, and for more plates.
_TEXT, _FIRST_PLATE, _MORE_PLATES = 0.12, 0.08, 0.4
_WEAK_TRIES = 10  # for a first plate
_SURE_POLARITY, _SURELY_A_PLATE = 0.9, 0.92
_SHORT_ROW = 5.6
_SOLID = 3.0  # characters' worth of evidence


def survey(follower: Follower, turns: list[float], workers: Workers) -> list[Placed]:
    search, weak_tries = _Search(follower), 0
    for line in candidates(follower.script, follower.pyramid, turns, workers):
        least = _TEXT
        if search.for_plates:
            weak_tries += line.promise < _MORE_PLATES
            least = (
                _MORE_PLATES
                if len(search.solid.heights) or weak_tries > _WEAK_TRIES
                else _FIRST_PLATE
            )
        if line.promise < least or workers.out_of_time():
            break
        search.attempt(line)
    if turns == [0] and not len(search.solid.heights) and not workers.out_of_time():
        for line in whole_crop(*follower.pyramid.octaves.item(0)[2:4]):
            search.attempt(line)
    return _without_overlaps(search.rows)


class _Search:
    def __init__(self, follower: Follower) -> None:
        self._follower, self.for_plates = follower, follower.script.kind == "plate"
        self.rows: list[Placed] = []
        self._read, self._is_a_crop = Bands(), False
        self.solid = Bands()
        """Rows that are surely the wanted kind of text."""

    def attempt(self, line: Candidate, above_a_row: bool = False) -> None:
        if self.rows and self._explained(line):
            return
        first = self._first_look(line)
        if first.belongs < 0.1:
            return
        row = self._follower.follow(first, 1.5 if self.for_plates and not above_a_row else 0.7)
        if row is None or row.evidence < 0.5:
            return
        self.rows.append((row, band := Band.of(row)))
        if row.evidence > 0.7 * np.count_nonzero(row.weights > 0.1):
            self._read.add(band)
            if row.evidence * row.belongs > _SOLID + self.for_plates and row.belongs > 0.6:
                self.solid.add(band)
                self._is_a_crop |= 2 * band.length > self._follower.pyramid.octaves.item(0)[2]
                if self.for_plates and row.evidence < _SHORT_ROW and not above_a_row:
                    self.attempt(_above(band, row), above_a_row=True)

    def _explained(self, line: Candidate) -> bool:
        """Whether it lies along a row that was read, across solid rows, or on a plate's slogan."""
        run = line.end - line.start
        band = Band(line.start + run / 2, run / abs(run), abs(run), 1.15 * abs(line.up))
        points = line.start + run * np.array([0.15, 0.5, 0.85])
        alike = (self._read.turned_from(band) > 0.7) & (self._read.heights > 0.55 * band.height)
        if (self._read.hold(points) & alike).any(axis=1).all():
            return True
        across = np.abs(self.solid.turned_from(band)) < 0.95
        if (self.solid.hold(points, (0.5, 1)) & across).any(axis=1).all():
            return True
        doubtful = line.plate < _SURELY_A_PLATE or self._is_a_crop
        return self.for_plates and doubtful and bool(self.solid.adorned_by(band).any())

    def _first_look(self, line: Candidate) -> Row:
        """In the likelier polarity, and in the other too if that shows little."""
        first = self._follower.look(line.strip(line.inverted > 0.5), line.plate)
        sure = max(line.inverted, 1 - line.inverted) > _SURE_POLARITY
        weak = self.for_plates and line.promise < _MORE_PLATES
        if first.evidence > _SOLID + (not sure) or (sure and weak):
            return first
        other = self._follower.look(line.strip(line.inverted <= 0.5), line.plate)
        return max(first, other, key=lambda row: row.evidence)


def _above(band: Band, row: Row) -> Candidate:
    """Where a top row would be. The locator misses one of a single character."""
    up, half = -1j * band.along * band.height, band.along * band.length / 4
    middle = band.centre + 1.3 * up
    return Candidate(0, middle - half, middle + half, up, float(row.strip.inverted), row.plate)


def _without_overlaps(rows: list[Placed]) -> list[Placed]:
    if len(rows) < 2:
        return rows
    kept, taken = [], Bands()
    for row, band in sorted(
        rows, key=lambda own: -own[0].evidence * own[0].belongs * own[1].height ** 0.5
    ):
        if row.weights @ taken.hold(row.frames()[0]).any(axis=1) < 0.35 * row.evidence:
            kept.append((row, band))
            taken.add(band)
    return kept
