"""Try an image's candidate lines best first, and keep the rows that no better one overlaps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shapesieve.reading.candidates import Candidate, candidates, whole_crop
from shapesieve.reading.rows import Follower, Row
from shapesieve.workers import Workers

_LEAST_PROMISE = {True: 0.004, False: 0.12}  # for plates, and for other text
_PROMISE_BESIDE_A_PLATE = 0.15
_FRUITLESS_TRIES = 10  # among weak candidates for a plate
_SURE_POLARITY, _SURELY_A_PLATE = 0.9, 0.7
_SOLID = 3.0  # characters' worth of evidence


class Band(NamedTuple):
    """The rectangle that a row covers, as x + iy."""

    centre: complex
    along: complex
    length: float
    height: float

    @classmethod
    def of(cls, row: Row) -> "Band":
        centres, tops, rights = (
            part[row.weights > 0.3 * row.weights.max()] for part in row.frames()
        )
        start, end = centres[0] - rights[0], centres[-1] + rights[-1]
        length = max(abs(end - start), 1e-6)
        return cls(
            (start + end) / 2, (end - start) / length, length, 2 * float(np.abs(tops).mean())
        )

    def adorns(self, serial: "Band") -> bool:
        """Whether this is smaller text on the plate, or on the frame, of a serial."""
        offset = (self.centre - serial.centre) / serial.along / serial.height
        near = abs(offset.imag) < 1.7 and abs(offset.real) < serial.length / serial.height / 2 + 1.5
        return near and self.height < 0.8 * serial.height


class Bands:
    def __init__(self) -> None:
        self._all = np.empty((0, 4), complex)

    def add(self, band: Band) -> None:
        self._all = np.vstack([self._all, band])

    def cover(
        self, points: np.ndarray, along: complex | None = None, height: float = 0
    ) -> np.ndarray:
        """Which points lie in a band. With `along`, only bands of that direction and size count."""
        centres, directions, lengths, heights = self._all.T
        local = (points[:, None] - centres) * directions.conj()
        inside = (2 * np.abs(local.real) < lengths.real + heights.real) & (
            2 * np.abs(local.imag) < heights.real
        )
        if along is not None:
            inside &= ((directions.conj() * along).real > 0.7 * abs(along)) & (
                1.6 * heights.real > height
            )
        return inside.any(axis=1)


def survey(follower: Follower, turns: list[float], workers: Workers) -> list[tuple[Row, Band]]:
    rows = _tried(follower, candidates(follower.script, follower.pyramid, turns, workers), workers)
    _, _, width, height, _ = follower.pyramid.octaves.item(0)
    if turns == [0] and not any(row.evidence * row.belongs > _SOLID for row, _ in rows):
        rows += _tried(follower, whole_crop(width, height), workers, weed=False)
    kept, taken = [], Bands()
    for row, band in sorted(
        rows, key=lambda pair: -pair[0].evidence * pair[0].belongs * pair[1].height ** 0.5
    ):
        if row.weights @ taken.cover(row.frames()[0]) < 0.35 * row.evidence:
            kept.append((row, band))
            taken.add(band)
    return kept


def _tried(
    follower: Follower, lines: Iterable[Candidate], workers: Workers, weed: bool = True
) -> list[tuple[Row, Band]]:
    plates, rows, read, fruitless = follower.script.kind == "plate", [], Bands(), 0
    least = _LEAST_PROMISE[plates] if weed else 0
    serials: list[Band] = []
    for line in lines:
        weak = plates and line.promise < _PROMISE_BESIDE_A_PLATE
        if (
            line.promise < least
            or (weak and fruitless >= _FRUITLESS_TRIES)
            or workers.out_of_time()
        ):
            break
        along = line.end - line.start
        if read.cover(line.start + along * np.array([0.15, 0.5, 0.85]), along, abs(line.up)).all():
            continue
        band = Band(
            (line.start + line.end) / 2, along / abs(along), abs(along), 1.15 * abs(line.up)
        )
        if line.plate < _SURELY_A_PLATE and any(map(band.adorns, serials)):
            continue
        first = follower.look(line.strip(line.inverted > 0.5), line.plate)
        sure = max(line.inverted, 1 - line.inverted) > _SURE_POLARITY
        if first.evidence < _SOLID + 1 and not (sure and (weak or first.evidence > _SOLID)):
            other = follower.look(line.strip(line.inverted <= 0.5), line.plate)
            first = max(first, other, key=lambda row: row.evidence)
        row = follower.follow(first, 1.5 if plates else 0.7) if first.belongs > 0.1 else None
        if row is None or row.evidence < 0.5:
            fruitless += 1
            continue
        rows.append((row, Band.of(row)))
        if row.evidence > 0.7 * np.count_nonzero(row.weights > 0.1):
            read.add(rows[-1][1])
        if plates and row.evidence * row.belongs > _SOLID + 1:
            least = _PROMISE_BESIDE_A_PLATE
            serials.append(rows[-1][1])
    return rows
