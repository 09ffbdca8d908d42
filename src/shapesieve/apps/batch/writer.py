"""Write outcomes to a batch's outputs as they arrive."""

import contextlib
import heapq
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from shapesieve.apps.batch.backlog import Backlog, backlog_after, numbered, versions_of
from shapesieve.apps.batch.job import (
    YOLO_LABELS,
    YOLO_PICTURE,
    Attachment,
    Outcome,
    coco_picture,
    crop_pictures,
    drawn_picture,
)
from shapesieve.apps.batch.journal import Journal, Stream, locked
from shapesieve.apps.batch.outputs import Outputs, stems_for
from shapesieve.apps.batch.searches import Search
from shapesieve.core.errors import OptionError
from shapesieve.io.archives import FilePath, clear_drafts, identity_of, replacing, writing
from shapesieve.io.exports import tables, yolo
from shapesieve.io.exports.coco import is_as_written, write_coco
from shapesieve.io.exports.pictures import is_marked
from shapesieve.io.exports.records import Record, items_of
from shapesieve.io.frames import position_of
from shapesieve.io.listing import STANDARD_INPUT, Input


@dataclass
class Summary:
    """Counts over a whole run, including the part before it was resumed."""

    records: int = 0
    found: int = 0
    """Matches or readings."""
    failed: int = 0
    resumed: int = 0
    """The records that were there already."""
    unverified: int = 0
    """The records whose verdict is against them: not the expected text, or a failed inspection."""


def _edited(path: Path) -> OptionError:
    return OptionError(f"cannot resume: {path} has been edited, and would be written anew; move it")


class Writer:
    def __init__(
        self,
        outputs: Outputs,
        search: Search,
        inputs: list[Input],
        protected: Sequence[FilePath],
        overwrite: bool,
    ) -> None:
        self._outputs, self._search, self._overwrite = outputs, search, overwrite
        self._sources = [*protected, *(e.name for e in inputs if isinstance(e.source, str))]
        self._listed = inputs
        self._journal: Journal | None = None
        self._csv: Stream | None = None
        self.backlog, self.summary = Backlog(inputs), Summary()
        outputs.check(self._sources)

    @contextlib.contextmanager
    def opened(self, resume: bool, decoding: dict[str, Any]) -> Iterator[None]:
        """Every refusal comes before any output is changed."""
        outputs, paths = self._outputs, self._outputs.journal
        resuming = self._may_resume(resume)
        if not resuming:
            self._check_pictures()
        with contextlib.ExitStack() as stack:
            if paths:
                journal = self._open_journal(stack, paths, resuming, decoding)
                self._start_exports(stack, journal, resuming)
            if resume or self._overwrite:
                for path in [*outputs.files, *filter(None, [outputs.one_picture])]:
                    clear_drafts(Path(os.path.realpath(path)).parent, deep=False)
                for folder in outputs.folders:
                    clear_drafts(folder, deep=True)
            yield
            if outputs.coco:
                with replacing(outputs.coco) as file:
                    write_coco(file, lambda: self._coco_images(journal), self._search.classes)

    def _open_journal(
        self,
        stack: contextlib.ExitStack,
        paths: tuple[Path, Path],
        resuming: bool,
        decoding: dict[str, Any],
    ) -> Journal:
        settings = self._search.settings() | decoding | self._outputs.settings()
        versions = versions_of(self._listed)  # before they are read, so that no change is missed
        own, *others = self._outputs.locks.items()
        for lock in [own] if resuming else [own, *others]:
            stack.enter_context(locked(*lock))
        self._journal = journal = stack.enter_context(contextlib.closing(Journal(*paths)))
        earlier = {}
        if resuming:
            earlier = journal.resume(settings)
            changed = {name for name, own in versions.items() if earlier.get(name, own) != own}
            self.backlog = backlog_after(journal.records(), self._listed, changed)
            for lock in others:
                stack.enter_context(locked(*lock))
            self._check_unedited(journal)
        else:
            journal.cut(0)
        # A file that has changed keeps its earlier version until its records are replaced.
        self._save_versions = partial(journal.save_settings, settings, earlier | versions)
        if not any(failure.changed for failure in self.backlog.failures):
            self._save_versions()
        return journal

    def write(self, number: int, outcome: Outcome) -> None:
        """`number` is the input's place in the backlog."""
        record = self._with_files_saved(number, outcome)
        if self._journal:
            self._journal.append(record)
        self._tabulate([record])

    def mend(self, retried: Iterable[tuple[int, Outcome]]) -> None:
        """Put the outcomes of a second try in the places of the errors and outdated records."""
        journal = self._journal
        assert journal
        changed = {failure.number for failure in self.backlog.failures if failure.changed}
        for number, record in numbered(journal.records()) if changed else []:
            if number in changed:
                self._remove_files(number, record)
                self.summary.resumed -= 1

        def place(entry: tuple[int, Record]) -> tuple[int, int]:
            return entry[0], position_of(entry[1])

        def mended() -> Iterator[Record]:
            new = ((number, self._with_files_saved(number, own)) for number, own in retried)
            kept = (entry for entry in numbered(journal.records()) if entry[0] not in changed)
            merged = heapq.merge(new, kept, key=place)
            for _, versions in itertools.groupby(merged, place):
                yield next(versions)[1]
            if self._csv:  # a table of the earlier records would look edited to the next run
                self._csv.cut(0)

        journal.rewrite(mended())
        self._save_versions()
        self.backlog = backlog_after(journal.records(), self._listed)
        self.summary = Summary(resumed=self.summary.resumed)
        self._tabulate_all(journal)

    def _with_files_saved(self, number: int, outcome: Outcome) -> Record:
        for attachment in outcome.attachments:
            path = self._path_for(attachment.output, attachment.name, number, outcome.record)
            self._save(path, attachment)
        return outcome.record

    def _remove_files(self, number: int, record: Record) -> None:
        """Those of an outdated record, which the new records may have no counterpart for."""
        names = [("crops", name) for name in crop_pictures(record)]
        names += [("yolo", YOLO_LABELS), ("yolo", YOLO_PICTURE), ("frames", coco_picture(record))]
        for output, name in [*names, ("draw", drawn_picture(self._search.key))]:
            if "error" not in record and getattr(self._outputs, output):
                path = self._path_for(output, name, number, record)
                ours = name == YOLO_LABELS or is_marked(path)
                if ours and identity_of(path) not in self._identities:
                    with writing(path):
                        path.unlink(missing_ok=True)

    def _coco_images(self, journal: Journal) -> Iterator[tuple[str, Record]]:
        """Each file name occurs once, as readers of COCO demand."""
        seen = set()
        for number, record in numbered(journal.records()):
            if "error" in record:
                continue
            if "page" in record or "frame" in record:
                path = self._path_for("frames", coco_picture(record), number, record)
                yield path.relative_to(self._outputs.coco.parent).as_posix(), record  # type: ignore[union-attr]
            elif (name := os.path.realpath(record["image"])) not in seen:
                seen.add(name)
                yield record["image"], record

    def _may_resume(self, resume: bool) -> bool:
        paths = self._outputs.journal
        if resume and self._overwrite:
            raise OptionError("give --resume or --overwrite, not both")
        if resume and not paths:
            raise OptionError("--resume needs --output, --csv, --coco, --yolo or --crops")
        if resume and STANDARD_INPUT in self._sources:
            raise OptionError("standard input cannot be resumed")
        # Whoever deletes the first output means to start again.
        if resume and paths and all(map(os.path.exists, (*paths, *self._outputs.files[:1]))):
            return True
        taken = self._outputs.taken()
        if resume and paths and taken == paths[0] and not paths[0].stat().st_size:
            taken = None  # stopped before its settings were written
        if taken and not self._overwrite:
            state = (
                "is from no run with these outputs" if resume else "exists; --resume continues it"
            )
            raise OptionError(f"{taken} {state}, and --overwrite replaces it")
        return False

    def _check_unedited(self, journal: Journal) -> None:
        """The table and the COCO file are written anew, which must not undo anyone's work."""
        csv, coco, columns = self._outputs.csv, self._outputs.coco, self._search.columns
        rows = (tables.csv_rows(record, columns) for record in journal.records())
        if csv and csv.exists():
            with writing(csv), csv.open("rb") as file:
                parts = itertools.chain([tables.csv_head(columns)], rows)
                if not all(part.startswith(file.read(len(part))) for part in parts):
                    raise _edited(csv)
        if coco and coco.exists():
            with writing(coco):
                if coco.stat().st_size and not is_as_written(coco):
                    raise _edited(coco)

    def _check_pictures(self) -> None:
        if one := self._outputs.one_picture:
            self._check_replaceable(one, "draw")
        elif (folder := self._outputs.draw) and folder.is_dir():
            for stem in self._stems:
                self._check_replaceable(
                    folder / drawn_picture(self._search.key).format(stem), "draw"
                )

    def _start_exports(self, stack: contextlib.ExitStack, journal: Journal, resuming: bool) -> None:
        outputs = self._outputs
        if outputs.csv:
            self._csv = stack.enter_context(contextlib.closing(Stream(outputs.csv)))
        if outputs.coco and not resuming:  # it is written last, but its name is taken now
            with contextlib.closing(Stream(outputs.coco)) as stream:
                stream.cut(0)
        if outputs.yolo and not (resuming and (outputs.yolo / "data.yaml").exists()):
            data = yolo.data_file(self._search.classes)
            self._save(outputs.yolo / "data.yaml", Attachment("yolo", "", data))
        self._tabulate_all(journal)
        self.summary.resumed = self.summary.records

    def _tabulate_all(self, journal: Journal) -> None:
        """The table follows the journal, so it is written again from that."""
        if self._csv:
            self._csv.cut(0)
            self._csv.write(tables.csv_head(self._search.columns))
        self._tabulate(journal.records())

    def _tabulate(self, records: Iterable[Record]) -> None:
        for record in records:
            self.summary.records += 1
            self.summary.found += len(items_of(record))
            self.summary.failed += "error" in record
            self.summary.unverified += "verdict" in record and not record["verdict"]["ok"]
            if self._csv:
                self._csv.write(tables.csv_rows(record, self._search.columns))

    def _path_for(self, output: str, name: str, number: int, record: Record) -> Path:
        if output == "draw" and self._outputs.one_picture:
            return self._outputs.one_picture
        stem = self._stems[number]
        for kind, digits in ("page", 4), ("frame", 6):
            if kind in record:
                stem += f".{kind}-{record[kind]:0{digits}}"
        return getattr(self._outputs, output) / name.format(stem)

    def _save(self, path: Path, attachment: Attachment) -> None:
        self._check_replaceable(path, attachment.output)
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as file:
            file.write(attachment.data)

    def _check_replaceable(self, path: Path, output: str) -> None:
        if (identity := identity_of(path)) is None:
            return
        if identity in self._identities:
            raise OptionError(f"{path} is one of the inputs; choose another name for the output")
        option = {"draw": "--draw", "frames": "--coco"}.get(output)
        if option and not self._overwrite and not is_marked(path):
            raise OptionError(
                f"{path} exists and {option} did not make it; --overwrite replaces it"
            )

    @cached_property
    def _identities(self) -> set[tuple[int, int] | None]:
        return set(map(identity_of, self._sources))

    @cached_property
    def _stems(self) -> list[str]:
        return stems_for(self.backlog.inputs)
