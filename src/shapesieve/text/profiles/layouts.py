"""All that differs between looking for plates and looking for lines of text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.locate.row_boxes import Placed
from shapesieve.text.profiles.lines import read_lines
from shapesieve.text.profiles.plates import PlateSurvey, plate_rows, read_plates
from shapesieve.text.readings import Reading
from shapesieve.text.script import Script
from shapesieve.text.survey import Survey


class Layout(NamedTuple):
    survey: type[Survey]
    groups: Callable[[Sequence[Placed]], list[list[Placed]]]
    """The rows of each text."""
    read: Callable[[Sequence[Placed], Script, Pattern | None, int], list[Reading]]
    """Its last argument is the width of what was searched."""
    ranked: bool
    """Whether readings come best first."""


_PLATES = Layout(PlateSurvey, plate_rows, read_plates, ranked=True)
_LINES = Layout(Survey, lambda rows: [[placed] for placed in rows], read_lines, ranked=False)


def layout_of(script: Script) -> Layout:
    return _PLATES if script.kind == "plate" else _LINES
