"""What the recogniser knows: an alphabet, and the weights that score it along a strip."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapesieve.text.network.convolutions import Weights
from shapesieve.text.recognise.class_tree import ClassTree
from shapesieve.text.spelling import Spelling
from shapesieve.text.training.renderers.glyphs import Glyph, typeface_of

MAX_CHARACTERS = 4096
_SMALL_DOUBLES = "cosuvwxz"
"""Small letters that differ from their capitals in little but size."""


@dataclass(frozen=True, eq=False)
class CharacterModel:
    spelling: Spelling
    alphabet: str
    weights: Weights
    bins: np.ndarray
    steps: np.ndarray
    """How kinds of character follow one another; see `decode.context`."""
    calibration: np.ndarray
    """The terms of `decode.confidence`."""
    faces: tuple[Mapping[str, Glyph], ...] = ()
    """The glyphs that it was made from, if it came from fonts or samples."""
    borrowed: tuple[Mapping[str, Glyph], ...] = ()
    """Faces of its characters that the renderers cannot draw, so that learning keeps them."""

    @cached_property
    def hierarchy(self) -> ClassTree:
        return ClassTree.of(self.weights[-1], self.bins)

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
