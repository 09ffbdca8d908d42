"""What a reader knows: its alphabet, its learned weights and how its text is laid out."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from shapesieve.lettering.glyphs import Glyph, typeface_of
from shapesieve.network.layers import Weights
from shapesieve.reading.hierarchy import Hierarchy

Kind = Literal["plate", "digits7", "dot-matrix", "print"]

MAX_CHARACTERS = 4096
_SMALL_DOUBLES = "cosuvwxz"
"""Small letters that differ from their capitals in little but size."""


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

    @cached_property
    def twins(self) -> dict[str, str]:
        """Many plates draw these alike, so only their neighbours or a pattern can decide."""
        return {"O": "0", "0": "O", "I": "1", "1": "I"} if self.kind == "plate" else {}

    def readable(self, text: str) -> str:
        """The characters of a label that a reading holds: no spaces, nor a plate's dashes."""
        text = "".join(
            c for c in unicodedata.normalize("NFC", text) if c.isprintable() and c != " "
        )
        if self.kind == "plate":
            return "".join(c for c in text.upper() if c not in "-\N{EN DASH}.\N{MIDDLE DOT}")
        return text

    def folded(self, text: str) -> str:
        """With twins made the same, for comparing."""
        return "".join(min(c, self.twins.get(c, c)) for c in text)

    def comparable(self, text: str) -> str:
        return self.folded(self.readable(text))
