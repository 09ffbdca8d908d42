"""Try an image's candidate lines best first, and keep the rows that no better one overlaps."""

import itertools
from collections.abc import Iterator

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.text.locate.candidates import Candidate, LineLocator, whole_crop
from shapesieve.text.locate.coverage import Coverage
from shapesieve.text.locate.row_boxes import Placed, RowBox, RowBoxes, SearchArea
from shapesieve.text.recognise.rows import FOREIGN, Row, RowRecogniser

_LEAST_PROMISE = 0.12
_LONE, _BESIDE = 1.5, (1.0, 1.0)  # a lone character this near a row is a piece of it, seen askew
_SURE_POLARITY = 0.9
_ENOUGH_FOR_A_POLARITY = 3.0


class LineSurvey:
    """The search of one image for lines of text. Evidence is in characters' worth."""

    least_evidence, solid_evidence = 0.7, 3.0
    located_upside_down = True

    def __init__(self, locator: LineLocator, recogniser: RowRecogniser, view: SearchArea) -> None:
        self._locator, self._recogniser = locator, recogniser
        self._rows, self._coverage = list[Placed](), Coverage()
        self._view = view
        self._solid: list[RowBox] = []
        """Of the rows that are surely the wanted kind of text."""

    def rows(self, turns: list[float], workers: Workers) -> list[Placed]:
        pyramid = self._recogniser.pyramid
        lines = self._locator.lines(pyramid, turns, workers, self.located_upside_down)
        for line in self._worth_trying([line for line in lines if self._view.is_near(line.box)]):
            if workers.out_of_time():
                break
            self._attempt(line)
        if turns == [0] and not self._solid and not workers.out_of_time():
            for line in whole_crop(self._view):
                self._attempt(line)
        return [
            self._confirmed(row)
            if self._is_worth_confirming(row) and not workers.out_of_time()
            else (row, box)
            for row, box in _without_overlaps(self._rows)
        ]

    def _is_worth_confirming(self, row: Row) -> bool:
        return row.is_doubtful and row.belongs > FOREIGN and row.evidence > self.least_evidence

    def _confirmed(self, row: Row) -> Placed:
        row = self._recogniser.look_again(row)
        return row, RowBox.of(row)

    def _worth_trying(self, lines: list[Candidate]) -> Iterator[Candidate]:
        ranked = sorted(lines, key=lambda line: -line.promise)
        return itertools.takewhile(lambda line: line.promise >= _LEAST_PROMISE, ranked)

    def _attempt(self, line: Candidate, least: float | None = None) -> Placed | None:
        """Follow a line, and give its row if that is solid."""
        if self._rows and self._explained(line):
            return None
        first = self._first_look(line)
        if first.belongs < 0.1:
            return None
        row = self._recogniser.follow(first, least or self.least_evidence, self._is_known)
        if row is None or row.evidence < 0.5:
            return None
        self._rows.append((row, box := RowBox.of(row)))
        if row.evidence <= 0.7 * np.count_nonzero(row.weights > 0.1):
            return None
        solid = row.evidence * row.belongs > self.solid_evidence and row.belongs > 0.6
        self._coverage.add(box, solid, upright=row.evidence > 8 and row.belongs > 0.9)
        if not solid:
            return None
        self._solid.append(box)
        return row, box

    def _explained(self, line: Candidate) -> bool:
        return self._coverage.holds(line.box)

    def _is_known(self, row: Row) -> bool:
        return bool(self._solid) and self._coverage.holds(RowBox.of(row), solidly=True)

    def _first_look(self, line: Candidate) -> Row:
        """In the likelier polarity, and in the other too if that shows little."""
        first = self._recogniser.look(line.strip(line.inverted > 0.5), line.plate)
        sure = max(line.inverted, 1 - line.inverted) > _SURE_POLARITY
        if first.evidence > _ENOUGH_FOR_A_POLARITY + (not sure) or (sure and self._is_weak(line)):
            return first
        other = self._recogniser.look(line.strip(line.inverted <= 0.5), line.plate)
        return max(first, other, key=lambda row: row.evidence)

    def _is_weak(self, line: Candidate) -> bool:
        """Whether it is worth one look at the most."""
        return False


def _without_overlaps(rows: list[Placed]) -> list[Placed]:
    if len(rows) < 2:
        return rows
    kept, taken = [], RowBoxes()
    for row, box in sorted(
        rows, key=lambda own: -own[0].evidence * own[0].belongs * own[1].height ** 0.5
    ):
        reach = (0.5, 0.5) if row.evidence > _LONE else _BESIDE
        if row.weights @ taken.hold(row.frames()[0], reach).any(axis=1) < 0.35 * row.evidence:
            kept.append((row, box))
            taken.add(box)
    return kept
