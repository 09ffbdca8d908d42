"""What a reader knows: its alphabet, its learned weights and how its text is laid out."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from shapesieve.text.network.convolutions import Weights
from shapesieve.text.recognise.class_tree import Hierarchy
from shapesieve.text.training.renderers.glyphs import Glyph, typeface_of

Kind = Literal["plate", "digits7", "dot-matrix", "print"]

MAX_CHARACTERS = 4096
_SMALL_DOUBLES = "cosuvwxz"
"""Small letters that differ from their capitals in little but size."""


class Spelling(NamedTuple):
    """Which differences between two texts count."""

    spaces: bool
    small_letters: bool
    unread: str
    twins: Mapping[str, str]
    """Characters that are often drawn alike, so that only neighbours or a pattern can decide."""


_AS_PRINTED = Spelling(spaces=True, small_letters=True, unread=" ", twins={})
_ON_PLATES = Spelling(
    spaces=False,
    small_letters=False,
    unread=" -\N{EN DASH}.\N{MIDDLE DOT}",
    twins={"O": "0", "0": "O", "I": "1", "1": "I"},
)


@dataclass(frozen=True, eq=False)
class Script:
    kind: Kind
    """Which renderings keep it from forgetting while it learns. Plates have their own layout."""
    alphabet: str
    weights: Weights
    bins: np.ndarray
    locator: Weights
    faces: tuple[Mapping[str, Glyph], ...] = ()
    """The glyphs that it was made from, if it came from fonts or samples."""

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy.of(self.weights[-1], self.bins)

    @cached_property
    def bearings(self) -> np.ndarray | None:
        """With one typeface: the advance before and after each centre, in typical widths."""
        if len(self.faces) != 1:
            return None
        glyphs = [self.faces[0][character] for character in self.alphabet]
        before = np.array([glyph.left + glyph.ink.width / 2 for glyph in glyphs])
        after = np.array([glyph.advance for glyph in glyphs]) - before
        return np.column_stack([before, after]) / typeface_of(self.faces[0]).width

    @cached_property
    def size_trust(self) -> np.ndarray:
        """How much each class says about its line's height: little, if it has a smaller double."""
        doubles = [c for c in _SMALL_DOUBLES if c in self.alphabet]
        doubles += [c.upper() for c in doubles] + ["0"] * ("o" in doubles)
        return np.array([0.03 if c in doubles else 1 for c in self.alphabet])

    @property
    def spelling(self) -> Spelling:
        return _ON_PLATES if self.kind == "plate" else _AS_PRINTED

    def readable(self, text: str) -> str:
        """The characters of a label that a reading holds: no spaces, nor a plate's dashes."""
        text = unicodedata.normalize("NFC", text if self.spelling.small_letters else text.upper())
        return "".join(c for c in text if c.isprintable() and c not in self.spelling.unread)

    def folded(self, text: str) -> str:
        """With twins made the same, for comparing."""
        twins = self.spelling.twins
        return "".join(min(c, twins.get(c, c)) for c in text) if twins else text

    def comparable(self, text: str) -> str:
        return self.folded(self.readable(text))
