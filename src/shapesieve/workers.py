"""Threads and the deadline for one search."""

import math
import numbers
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from shapesieve.errors import OptionError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Starting a thread costs as much as the edges of this many pixels.
_PIXELS_PER_BAND = 1 << 20


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def checked_threads(threads: int | None) -> int | None:
    if threads is not None and not (isinstance(threads, numbers.Integral) and threads >= 1):
        raise OptionError(f"threads must be a whole number of 1 or more, not {threads!r}")
    return threads


class Workers:
    """Runs kernels on threads that end with the call, so that a fork inherits none."""

    def __init__(self, threads: int | None = None, timeout: float | None = None) -> None:
        self.threads = checked_threads(threads) or available_cores()
        self.timed_out = False
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout

    def out_of_time(self) -> bool:
        """Ask before a piece of work; a yes marks the result as partial."""
        self.timed_out = time.monotonic() > self._deadline
        return self.timed_out

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], small: bool = False
    ) -> list[Result]:
        """`small` says that all of the work takes less time than starting threads would save."""
        if small or self.threads == 1 or len(tasks) < 2:
            return [work(task) for task in tasks]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, tasks))

    def over_rows(
        self, work: Callable[[int, int], None], height: int, width: int, multiple: int = 1
    ) -> None:
        """Call `work(top, bottom)` on bands that cover an image, each starting on a multiple."""
        bands = max(1, min(self.threads, height * width // _PIXELS_PER_BAND))
        rows = math.ceil(height / bands / multiple) * multiple
        self.map(lambda top: work(top, min(top + rows, height)), range(0, height, rows))
