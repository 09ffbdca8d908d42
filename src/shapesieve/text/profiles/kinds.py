"""One profile for each kind of text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.locate.row_boxes import Placed
from shapesieve.text.profiles.faint import check_segments, check_stems, trust_ink
from shapesieve.text.profiles.lines import read_lines, single_rows
from shapesieve.text.profiles.plates import PlateSurvey, plate_rows, read_plates
from shapesieve.text.readings import Reading
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import InkCheck
from shapesieve.text.spelling import AS_PRINTED, ON_PLATES, Spelling
from shapesieve.text.survey import Survey


class Profile(NamedTuple):
    """All that differs between kinds of text. The defaults are those of printed lines."""

    name: str
    """Of its built-in reader, and of the renderings that keep a learning reader from forgetting."""
    spelling: Spelling = AS_PRINTED
    survey: type[Survey] = Survey
    check_ink: InkCheck = trust_ink
    groups: Callable[[Sequence[Placed]], list[list[Placed]]] = single_rows
    """The rows of each text."""
    read: Callable[[Sequence[Placed], CharacterModel, Pattern | None, int], list[Reading]] = (
        read_lines
    )
    """Its last argument is the width of what was searched."""
    ranked: bool = False
    """Whether readings come best first."""


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("plate", ON_PLATES, PlateSurvey, check_stems, plate_rows, read_plates, ranked=True),
        Profile("digits7", check_ink=check_segments),
        Profile("dot-matrix"),
        Profile("print"),
    )
}
