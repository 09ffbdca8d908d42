"""A regular expression that a reading must match, asked about prefixes during the search."""

import math

import regex

from shapesieve.core.errors import OptionError

MAX_LENGTH = 2000
MAX_REPEATS = 10_000

_PATIENCE = 0.5  # seconds for one match; only a pattern that backtracks without end needs them


class Pattern:
    def __init__(self, source: str) -> None:
        if not isinstance(source, str) or not source:
            raise OptionError(f"pattern must be a regular expression as text, not {source!r}")
        if len(source) > MAX_LENGTH:
            raise OptionError(f"the pattern is longer than the limit of {MAX_LENGTH:,} characters")
        counts = regex.findall(r"(\)?)\s*\{\s*(\d+)", source)
        nested = math.prod(int(count) or 1 for group, count in counts if group)
        if (
            nested * max((int(count) for group, count in counts if not group), default=1)
            > MAX_REPEATS
        ):
            raise OptionError(f"the pattern repeats more than the limit of {MAX_REPEATS:,} times")
        try:
            self._compiled = regex.compile(source)
        except (regex.error, RecursionError) as error:
            raise OptionError(f"pattern {source!r} is no regular expression: {error}") from None
        self.source = source
        self.finds_fields = bool(self._compiled.groupindex)
        """With named groups it may match a part of a line."""

    def fields(self, text: str) -> dict[str, str]:
        match = self._compiled.fullmatch(text)
        return (
            {name: own for name, own in match.groupdict().items() if own is not None}
            if match
            else {}
        )

    def allows(self, text: str, whole: bool) -> bool:
        """Whether the text matches or, if it is not `whole`, could go on to match."""
        try:
            return bool(self._compiled.fullmatch(text, partial=not whole, timeout=_PATIENCE))
        except TimeoutError:
            raise OptionError(f"pattern {self.source!r} takes too long to match") from None
