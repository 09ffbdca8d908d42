"""Text for a terminal."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any

from shapesieve.core.errors import OutputError

_SECONDS_BEFORE_A_BAR = 0.3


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


def show(text: str = "", end: str = "\n") -> None:
    """Print at once. Only a reader that has gone, as `head` does, raises no OutputError."""
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting would fail too
        if isinstance(error, BrokenPipeError):
            raise
        raise OutputError(f"standard output: cannot be written ({error.strerror})") from error


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives `advance(stage, done, total)`. A terminal shows a bar if the work lasts."""
    start, bar, calls = time.monotonic(), None, 0

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal bar, calls
        calls += 1
        if bar is None and sys.stderr.isatty() and time.monotonic() > start + _SECONDS_BEFORE_A_BAR:
            bar = stack.enter_context(_bar())
        if bar is not None:
            text = stage or (f"{calls:,} frames" if calls > done else "")
            bar.update(bar.task_ids[0], completed=done, total=total, description=text)

    with contextlib.ExitStack() as stack:
        yield advance


def _bar() -> Any:
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(
            stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False
        ),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # piped results must stay on standard output
    )
    bar.add_task("", total=None)
    return bar


def announce_compiling() -> None:
    """Say so, once, if a kernel has to be compiled instead of loaded."""
    from numba.core import event

    class Announcer(event.Listener):
        told = False

        def on_start(self, _event: Any) -> None:
            if not self.told:
                tell("compiling for this processor; that takes up to a minute, and only once")
            self.told = True

        def on_end(self, _event: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
