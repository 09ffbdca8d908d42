"""Hand frames to workers in small tasks, and take the outcomes back in order."""

import abc
import collections
import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from shapesieve.apps.batch.job import Job, Outcome
from shapesieve.core.threads import available_cores
from shapesieve.io.frames import Frame

Tag = TypeVar("Tag")

_TASKS_PER_WORKER = 3
_MOST_FRAMES_PER_TASK, _MOST_PIXELS_PER_TASK = 256, 1 << 24
_MOST_PIXELS_UNDER_WAY = 1 << 28
_PIXELS_FOR_ALL_THREADS = 1 << 25  # few such frames fit in memory, so each gets every core


class Pool(abc.ABC):
    """Somewhere to run a job."""

    workers: int
    seconds_per_task: float
    """Long enough that handing a task over costs little beside it."""

    @abc.abstractmethod
    def submit(self, frames: list[Frame], alone: bool) -> Any:
        """A future. `alone` says that this is the batch's only frame."""

    def result(self, future: Any, frames: list[Frame]) -> tuple[list[Outcome], float]:
        return future.result()

    def weight(self, frame: Frame) -> int:
        """The pixels that a frame under way costs this machine."""
        return frame.pixels

    @abc.abstractmethod
    def close(self) -> None: ...


class ThreadPool(Pool):
    seconds_per_task = 0.03

    def __init__(self, job: Job, threads: int | None) -> None:
        self._job, self.workers = job, threads or available_cores()
        self._threads = ThreadPoolExecutor(self.workers)

    def submit(self, frames: list[Frame], alone: bool) -> Future:
        if alone or self.workers == 1:  # on the caller's thread, which Ctrl-C reaches at once
            future: Future = Future()
            future.set_result(self._job.run(frames, self.workers))
            return future
        large = any(frame.pixels >= _PIXELS_FOR_ALL_THREADS for frame in frames)
        return self._threads.submit(self._job.run, frames, self.workers if large else 1)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


class _Task(NamedTuple):
    tags: list[Any]
    frames: list[Frame]
    weight: int
    future: Any


def in_order(pool: Pool, tagged: Iterable[tuple[Tag, Frame]]) -> Iterator[tuple[Tag, Outcome]]:
    """Each frame's tag and outcome. Only a few tasks are under way, so memory stays bounded."""
    rest = iter(tagged)
    first = list(itertools.islice(rest, 2))
    alone, waiting = len(first) == 1, itertools.chain(iter(first), rest)
    del first
    tasks: collections.deque[_Task] = collections.deque()
    size, more = 1, True
    while more or tasks:
        full = len(tasks) >= _TASKS_PER_WORKER * pool.workers
        full |= sum(task.weight for task in tasks) >= _MOST_PIXELS_UNDER_WAY
        if tasks and (full or not more or tasks[0].future.done()):
            task = tasks.popleft()
            outcomes, seconds = pool.result(task.future, task.frames)
            fitting = int(pool.seconds_per_task * len(outcomes) / max(seconds, 1e-6))
            size = max(1, min(fitting, 2 * size, _MOST_FRAMES_PER_TASK))
            yield from zip(task.tags, outcomes, strict=True)
            continue
        tags, frames = _take(waiting, size)
        if more := bool(frames):
            weight = sum(map(pool.weight, frames))
            tasks.append(_Task(tags, frames, weight, pool.submit(frames, alone)))


def _take(waiting: Iterator[tuple[Tag, Frame]], size: int) -> tuple[list[Tag], list[Frame]]:
    tags, frames, pixels = [], [], 0
    for tag, frame in itertools.islice(waiting, size):
        tags.append(tag)
        frames.append(frame)
        if (pixels := pixels + frame.pixels) >= _MOST_PIXELS_PER_TASK:
            break
    return tags, frames
