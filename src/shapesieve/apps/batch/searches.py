"""What a batch does with each picture: find shapes, inspect parts, or read strings."""

import abc
import copy
import hashlib
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.io.exports import tables
from shapesieve.io.images import Picture
from shapesieve.match.finding import Query
from shapesieve.match.model import Model
from shapesieve.match.region import prepare_region

_BLANK = Picture(np.zeros((8, 8), np.uint8), None)


class Look(NamedTuple):
    results: Any
    """Matches or readings."""
    fields: dict[str, Any]
    """For the record, beside the results."""
    remark: str = ""
    """Those fields in words."""
    log: Sequence[str] = ()
    shown: Any = None
    """What to draw in place of the results."""


class Search(abc.ABC):
    key: str
    """Of the results in a record."""
    colour = False

    def __init__(self, tool: Any, options: dict[str, Any]) -> None:
        self.tool, self.options = tool, {k: v for k, v in options.items() if v is not None}
        if "region" in self.options:
            self.options["region"] = prepare_region(self.options["region"])

    @property
    def classes(self) -> list[str]:
        return ["text"]

    @property
    def columns(self) -> tuple[str, ...]:
        """Of a table of its records."""
        return tables.headings(self.key)

    @abc.abstractmethod
    def look(self, picture: Picture, threads: int | None) -> Look: ...

    def settings(self) -> dict[str, Any]:
        """All that decides the results, as plain values."""
        with tempfile.TemporaryDirectory() as folder:
            self.tool.save(path := Path(folder, "tool"))
            with np.load(path) as arrays:
                digest = _digest(*(arrays[name] for name in sorted(arrays)))
        options = json.dumps(self.options, default=_plain)
        return {"model" if self.key == "matches" else "reader": digest, **json.loads(options)}


def search_with(tool: Any, options: dict[str, Any]) -> Search:
    if isinstance(tool, Model):
        return FindShapes(tool, options)
    if hasattr(tool, "inspect"):
        return InspectParts(tool, options)
    if isinstance(tool, str | os.PathLike) or not hasattr(tool, "verify"):
        raise OptionError(
            f"a batch takes a Model, an Inspector or a Reader, not {type(tool).__name__}"
        )
    return ReadStrings(tool, options)


class FindShapes(Search):
    key = "matches"

    def __init__(self, model: Model, options: dict[str, Any]) -> None:
        if options.get("plane"):
            model, options = model.with_plane(options["plane"]), options | {"plane": None}
        usual: Any = vars(Query()) | {"explain": False}  # naming a default changes nothing
        super().__init__(
            model, {k: v for k, v in options.items() if not np.array_equal(v, usual.get(k))}
        )
        self.colour = "max_colour_difference" in self.options or model.needs_colour
        self._levels = self.options.pop("levels", False)
        self._find = {k: v for k, v in self.options.items() if k not in ("explain", "at")}
        # A bad option fails now.
        self.tool.with_plane(None).find(_BLANK, **self._find | {"region": None})

    @property
    def classes(self) -> list[str]:
        return self.tool.labels

    @property
    def columns(self) -> tuple[str, ...]:
        return tables.headings(self.key, tables.WORLD if self.tool.plane else ())

    def look(self, picture: Picture, threads: int | None) -> Look:
        matches, at = self.tool.find(picture, **self._find, threads=threads), self.options.get("at")
        log = [
            f"{level.name}: {level.tests:,} tests, {level.survivors:,} survivors"
            for level in (matches.levels if self._levels else [])
        ]
        if at is None and not self.options.get("explain"):
            return Look(matches, {}, log=log)
        miss = self.tool.explain(picture, at=at, **self._find, threads=threads)
        return Look(matches, {"explanation": miss.to_dict()}, f"Explanation: {miss}", log)


class InspectParts(FindShapes):
    def __init__(self, inspector: Any, options: dict[str, Any]) -> None:
        super().__init__(inspector.model, options)
        self._inspector = copy.copy(inspector)
        self._inspector.model = self.tool
        if "max_clutter" in options:  # its default is not that of `find`
            self._find["max_clutter"] = self.options["max_clutter"] = options["max_clutter"]

    @property
    def columns(self) -> tuple[str, ...]:
        gauges = dict.fromkeys(name for own in self.tool.gauges.values() for name in own)
        world = tables.WORLD if self.tool.plane else ()
        return tables.headings(self.key, (*world, *tables.inspection_headings(gauges)))

    def look(self, picture: Picture, threads: int | None) -> Look:
        result = self._inspector.inspect(picture, **self._find, threads=threads)
        verdict = {"ok": result.ok, "faults": result.faults}
        fields = {self.key: [part.to_dict() for part in result.parts], "verdict": verdict}
        return Look(result.matches, fields, str(result), shown=result)

    def settings(self) -> dict[str, Any]:
        own = self._inspector
        good = own.good and _digest(*(bound for span in own.good.spans.values() for bound in span))
        checks = {"good": good, "count": own.count, "check_defects": own.check_defects}
        return super().settings() | checks | own.tolerances


class ReadStrings(Search):
    key = "readings"

    def __init__(self, reader: Any, options: dict[str, Any]) -> None:
        super().__init__(reader, options)
        self.colour = reader.uses_colour
        self._read = {k: v for k, v in self.options.items() if k != "expect"}
        self._look(_BLANK, self._read | {"region": None})  # a bad option fails now

    def look(self, picture: Picture, threads: int | None) -> Look:
        return self._look(picture, self._read | {"threads": threads})

    def _look(self, picture: Picture, options: dict[str, Any]) -> Look:
        if "expect" not in self.options:
            return Look(self.tool.read(picture, **options), {})
        readings, verdict = self.tool.read_and_verify(picture, self.options["expect"], **options)
        return Look(readings, {"verdict": verdict.to_dict()}, f"Verdict: {verdict}", shown=verdict)


def _plain(value: Any) -> Any:
    return _digest(value) if np.ndim(value) > 1 else np.asarray(value).tolist()


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
