"""Text for a terminal."""

import sys
from collections.abc import Container, Sequence
from typing import Any


def printable(text: str) -> str:
    """Labels and file names must not reach a terminal as control codes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def table(rows: Sequence[Sequence[str]], left: Container[int]) -> str:
    """Aligned columns, to the right but for those in `left`. Nothing is wrapped or cut."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if n in left else '>'}{width}" for n, width in enumerate(widths)]
    return "\n".join("  ".join(["", *map(format, row, formats)]).rstrip() for row in rows)


def tell(message: str) -> None:
    print(f"shapesieve: {printable(message)}", file=sys.stderr)


def announce_compiling() -> None:
    """Say so, once, if a kernel has to be compiled instead of loaded."""
    from numba.core import event

    class Announcer(event.Listener):
        told = False

        def on_start(self, _event: Any) -> None:
            if not self.told:
                tell("compiling for this processor; that takes up to half a minute, and only once")
            self.told = True

        def on_end(self, _event: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
