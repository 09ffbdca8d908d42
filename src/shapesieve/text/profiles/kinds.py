"""One profile for each kind of text."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.io.images import Picture
from shapesieve.text.decode.confidence import Proposal
from shapesieve.text.decode.rules import Rules
from shapesieve.text.locate.row_boxes import Placed, SearchArea
from shapesieve.text.profiles.displays import display_grey, number_prior
from shapesieve.text.profiles.faint import check_segments, trust_ink
from shapesieve.text.profiles.lines import read_lines, single_rows
from shapesieve.text.profiles.plates import PlateSurvey, plate_rows, read_plates
from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import InkCheck
from shapesieve.text.recognise.strips import WIDEST
from shapesieve.text.spelling import AS_PRINTED, IN_DOTS, ON_PLATES, Spelling
from shapesieve.text.survey import LineSurvey


class Profile(NamedTuple):
    """All that differs between kinds of text. The defaults are those of printed lines."""

    name: str
    """Of its built-in reader, and of the renderings that keep a learning reader from forgetting."""
    spelling: Spelling = AS_PRINTED
    survey: type[LineSurvey] = LineSurvey
    check_ink: InkCheck = trust_ink
    groups: Callable[[Sequence[Placed]], list[list[Placed]]] = single_rows
    """The rows of each text."""
    read: Callable[[Sequence[Placed], CharacterModel, Rules, SearchArea], list[Proposal]] = (
        read_lines
    )
    ranked: bool = False
    """Whether readings come best first."""
    one_size: bool = False
    """Whether all characters of a row are of one height."""
    widest: float = WIDEST
    """Wider characters are squeezed to this many pixels of a strip."""
    has_countries: bool = False
    enhance: Callable[[Picture], np.ndarray] | None = None
    """Another grey of the image, for when the plain one gives nothing sure."""


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            "plate",
            ON_PLATES,
            PlateSurvey,
            groups=plate_rows,
            read=read_plates,
            ranked=True,
            one_size=True,
            has_countries=True,
        ),
        Profile(
            "digits7",
            check_ink=check_segments,
            read=functools.partial(read_lines, prior=number_prior),
            widest=21,  # squeezed further, a point is lost between its neighbours
            enhance=display_grey,
        ),
        Profile("dot-matrix", IN_DOTS),
        Profile("print"),
    )
}
