"""Which differences between two texts count."""

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple


class Spelling(NamedTuple):
    spaces: bool
    small_letters: bool
    unread: str
    twins: Mapping[str, str]
    """Characters that are often drawn alike, so that only neighbours or a pattern can decide."""
    marked_zeros: bool = False
    """Whether a zero that cannot be an O shows that the printer slashes or dots its zeros."""

    def readable(self, text: str) -> str:
        """The characters of a label that a reading holds: no spaces, nor a plate's dashes."""
        text = unicodedata.normalize("NFC", text if self.small_letters else text.upper())
        return "".join(c for c in text if c.isprintable() and c not in self.unread)

    def folded(self, text: str) -> str:
        """With twins made the same, for comparing."""
        return "".join(min(c, self.twins.get(c, c)) for c in text) if self.twins else text

    def comparable(self, text: str) -> str:
        return self.folded(self.readable(text))


AS_PRINTED = Spelling(spaces=True, small_letters=True, unread=" ", twins={})
IN_DOTS = AS_PRINTED._replace(marked_zeros=True)
ON_PLATES = Spelling(
    spaces=False,
    small_letters=False,
    unread=" -\N{EN DASH}.\N{MIDDLE DOT}",
    twins={"O": "0", "0": "O", "I": "1", "1": "I"},
)
