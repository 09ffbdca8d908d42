"""What a resumed run still has to do."""

import collections
import contextlib
import stat
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shapesieve.core.errors import OptionError
from shapesieve.io.exports.records import Record
from shapesieve.io.frames import position_of
from shapesieve.io.listing import Input

Versions = dict[str, list[int]]
"""Each file's size and time of change, by its name."""


class Backlog(NamedTuple):
    inputs: list[Input]
    """Those already recorded, in that order, and then the others."""
    first: int = 0
    """The first that may have frames left."""
    position: int = 0
    """How many of its frames are recorded."""
    failures: Sequence["Failure"] = ()


class Failure(NamedTuple):
    """The frames of one input to search again: those with an error, or all if it has changed."""

    number: int
    positions: set[int]
    recorded: int
    """How many of its frames have a record of any kind."""
    changed: bool = False

    def holds(self, position: int) -> bool:
        """An error at the end may stand for all of the frames from there on."""
        return self.changed or min(position, self.recorded - 1) in self.positions


def versions_of(inputs: Iterable[Input]) -> Versions:
    versions = {}
    for entry in inputs:
        with contextlib.suppress(OSError, ValueError):
            if isinstance(entry.source, str):
                status = Path(entry.source).stat()
                if stat.S_ISREG(status.st_mode):
                    versions[entry.name] = [status.st_size, status.st_mtime_ns]
    return versions


def numbered(records: Iterable[Record]) -> Iterator[tuple[int, Record]]:
    """Each record of a journal with its input's place in the backlog."""
    number = -1
    for record in records:
        number += position_of(record) == 0
        yield number, record


def backlog_after(
    records: Iterable[Record], inputs: Sequence[Input], changed: Container[str] = ()
) -> Backlog:
    """Files may have been added since. Only the last one recorded can be unfinished."""
    places = collections.defaultdict(list)  # a file may be named twice
    for number in reversed(range(len(inputs))):
        places[inputs[number].name].append(number)
    begun, position, unfinished = list[Input](), 0, False
    failed, lengths = collections.defaultdict[int, set[int]](set), {}
    for number, record in numbered(records):
        name = record["image"]
        if number == len(begun):
            if listed := bool(places[name]):
                begun.append(inputs[places[name].pop()])
            elif "error" in record:  # a bad file that has been taken away
                begun.append(Input(name, name))
            else:
                raise OptionError(
                    f"cannot resume: {name} is recorded but is not among the inputs; name them "
                    "as in the first run"
                )
        position = position_of(record) + 1
        unfinished = listed and ("page" in record or "frame" in record)
        if listed and ("error" in record or name in changed):
            failed[number].add(position - 1)
        if number in failed:
            lengths[number] = position
    rest = sorted(number for numbers in places.values() for number in numbers)
    return Backlog(
        begun + [inputs[number] for number in rest],
        len(begun) - unfinished,
        position * unfinished,
        [Failure(n, own, lengths[n], begun[n].name in changed) for n, own in failed.items()],
    )
