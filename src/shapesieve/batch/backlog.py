"""What a resumed run still has to do."""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shapesieve.errors import OptionError
from shapesieve.exports.records import Record
from shapesieve.inputs.frames import position_of
from shapesieve.inputs.listing import Input


class Backlog(NamedTuple):
    inputs: list[Input]
    """Those already recorded, in that order, and then the others."""
    first: int
    """The first that may have frames left."""
    position: int
    """How many of its frames are recorded."""


def backlog_after(records: Iterable[Record], inputs: Sequence[Input]) -> Backlog:
    """Files may have been added since. Only the last one recorded can be unfinished."""
    places = collections.defaultdict(list)  # a file may be named twice
    for number in reversed(range(len(inputs))):
        places[inputs[number].name].append(number)
    begun, position, unfinished = [], 0, False
    for record in records:
        name = record["image"]
        if position_of(record) == 0:
            if listed := bool(places[name]):
                begun.append(inputs[places[name].pop()])
            elif "error" in record:  # a bad file that has been taken away
                begun.append(Input(name, name))
            else:
                raise OptionError(
                    f"cannot resume: {name} is recorded but is not among the inputs; name them "
                    "as in the first run"
                )
        position, unfinished = position_of(record) + 1, "page" in record or "frame" in record
        unfinished = unfinished and listed
    rest = sorted(number for numbers in places.values() for number in numbers)
    ordered = begun + [inputs[number] for number in rest]
    return Backlog(ordered, len(begun) - unfinished, position * unfinished)
