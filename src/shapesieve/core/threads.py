"""Threads and the deadline for one search."""

import copy
import math
import numbers
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from shapesieve.core.errors import OptionError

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
        if timeout is not None and not (isinstance(timeout, numbers.Real) and float(timeout) >= 0):
            raise OptionError(f"timeout must be a number of 0 or more, not {timeout!r}")
        self._expired = [False]  # shared with its parts
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout

    @property
    def timed_out(self) -> bool:
        return self._expired[0]

    def out_of_time(self) -> bool:
        """Ask before a piece of work; a yes marks the result as partial."""
        if time.monotonic() > self._deadline:
            self._expired[0] = True
        return self.timed_out

    def part(self, parts: int) -> "Workers":
        """The threads for each of that many tasks that run side by side, with the same deadline."""
        part = copy.copy(self)
        part.threads = max(1, self.threads // parts)
        return part

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], small: bool = False
    ) -> list[Result]:
        """`small` says that all of the work takes less time than starting threads would save."""
        if small or self.threads == 1 or len(tasks) < 2:
            return [work(task) for task in tasks]
        # The caller works too. An executor would add two hand-overs to a task of a millisecond.
        results: list[Any] = [None] * len(tasks)
        numbers, faults = iter(range(len(tasks))), list[BaseException]()

        def drain() -> None:
            try:
                while not faults and (number := next(numbers, None)) is not None:
                    results[number] = work(tasks[number])
            except BaseException as fault:
                faults.append(fault)

        helpers = [threading.Thread(target=drain) for _ in range(min(self.threads, len(tasks)) - 1)]
        for helper in helpers:
            helper.start()
        drain()
        for helper in helpers:
            helper.join()
        if faults:
            raise faults[0]
        return results

    def over_rows(
        self, work: Callable[[int, int], None], height: int, width: int, multiple: int = 1
    ) -> None:
        """Call `work(top, bottom)` on bands that cover an image, each starting on a multiple."""
        bands = max(1, min(self.threads, height * width // _PIXELS_PER_BAND))
        rows = math.ceil(height / bands / multiple) * multiple
        self.map(lambda top: work(top, min(top + rows, height)), range(0, height, rows))
