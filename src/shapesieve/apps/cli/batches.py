"""What `find`, `read` and `inspect` share: their inputs, outputs and display."""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.apps.cli.messages import printable, progress_bar, show, table, tell

FAILED, WRONG_USAGE, NOT_VERIFIED, INTERRUPTED = 1, 2, 3, 130
"""The command's exit statuses."""

Flag = Annotated[bool, Parameter(show_default=False)]
Box = Annotated[tuple[int, int, int, int] | None, Parameter(metavar="X Y W H")]
Images = Annotated[list[str] | None, Parameter(metavar="IMAGE...")]


@Parameter(name="*", group="Batches and outputs")
@dataclass(frozen=True)
class BatchOptions:
    """
    Parameters
    ----------
    json
        Print one line of JSON for each image, page or frame.
    output
        A JSON Lines file to write.
    csv
        A table to write, with a row for each result.
    coco
        A COCO file to write.
    yolo
        A folder for a YOLO data set of oriented boxes.
    crops
        A folder for each result, cut out and set upright.
    draw
        A picture to draw the results on, or a folder for several images.
    resume
        Finish a run that was stopped, and search again what failed or has changed.
    overwrite
        Replace existing outputs.
    files_from
        A file that lists more inputs, one a line; - is standard input.
    dpi
        The resolution at which a PDF's pages are searched.
    threads
        How many cores to use. The default is all.
    cluster
        The address of a Dask scheduler to run on.
    send_files
        Send the files' contents to the cluster, for workers that cannot open them.
    """

    json: Flag = False
    output: Annotated[Path | None, Parameter(alias="-o")] = None
    csv: Path | None = None
    coco: Path | None = None
    yolo: Path | None = None
    crops: Path | None = None
    draw: Path | None = None
    resume: Flag = False
    overwrite: Flag = False
    files_from: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None
    dpi: float = 200
    threads: int | None = None
    cluster: Annotated[str | None, Parameter(metavar="ADDRESS")] = None
    send_files: Flag = False


NO_BATCH_OPTIONS = BatchOptions()


@dataclass(frozen=True)
class Display:
    """How a command's results look in a terminal."""

    singular: str
    plural: str
    columns: dict[str, str]
    """Each field's format. The first is text."""
    key: str = ""
    """Of the results in a record, if it is not the plural."""
    rejecting: bool = False
    """Whether a verdict against an image sets the exit status."""

    def count(self, number: int) -> str:
        return f"{number or 'no'} {self.singular if number == 1 else self.plural}"

    def text(self, record: dict[str, Any], remark: str) -> str:
        items, title = record[self.key or self.plural], printable(record["image"])
        title += "".join(f", {key} {record[key]}" for key in ("page", "frame") if key in record)
        title += f" at {record['time']:.3f} s" if "time" in record else ""
        lines = [
            f"{title}: {self.count(len(items))}{' before the timeout' * ('partial' in record)}"
        ]
        if items:
            rows = [self._cells(item) for item in items]
            names = list(dict.fromkeys(name for row in rows for name in row))
            lines.append(
                table([names, *([row.get(n, "") for n in names] for row in rows)], left=[0])
            )
        return "\n".join(lines + [f"  {printable(line)}" for line in remark.splitlines()])

    def _cells(self, item: dict[str, Any]) -> dict[str, str]:
        cells = {name: format(item[name], form) for name, form in self.columns.items()}
        cells |= {
            f"world {axis}": f"{value:z.2f}" for axis, value in (item.get("world") or {}).items()
        }
        for name, own in item.get("measurements", {}).items():
            cells[f"{name} ({own['unit']})"] = "hidden" if own["hidden"] else f"{own['value']:.3f}"
        return cells | ({"result": "pass" if item["ok"] else "fail"} if "ok" in item else {})


def named_inputs(images: Sequence[str] | None, batch: BatchOptions) -> list[str]:
    if batch.files_from is None:
        if not images:
            raise ss.OptionError("name an image, folder, PDF or video, or - for standard input")
        return list(images)
    try:
        piped = str(batch.files_from) == "-"
        data = sys.stdin.buffer.read() if piped else batch.files_from.read_bytes()
        return [*(images or []), *filter(None, data.decode("utf-8-sig").splitlines())]
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise ss.OptionError(f"{batch.files_from}: {cause}") from error


def run_batch(
    tool: Any,
    inputs: list[str],
    options: dict[str, Any],
    batch: BatchOptions,
    display: Display,
    protect: Sequence[Path],
) -> int:
    """Returns the exit status."""
    files = batch.output or batch.csv or batch.coco
    work = ss.Batch(
        tool,
        inputs,
        dpi=batch.dpi,
        threads=batch.threads,
        client=batch.cluster,
        send_files=batch.send_files,
        **options,
    )
    exports = {name: getattr(batch, name) for name in ("csv", "coco", "yolo", "crops", "draw")}
    resumable = bool(files or batch.yolo or batch.crops)
    with _advice(resumable), progress_bar() as advance:

        def report(outcome: Any) -> None:
            record = outcome.record
            if "error" in record:
                tell(f"error: {record['error']}")
            if batch.json:
                show(json.dumps(record))
            elif not files and "error" not in record:
                show(display.text(record, outcome.remark))
            for line in outcome.log:
                tell(line)

        summary = work.save(
            batch.output,
            **exports,
            resume=batch.resume,
            overwrite=batch.overwrite,
            progress=lambda _, done, total: advance("", done, total),
            on_outcome=report,
            protect=[*protect, *filter(None, [batch.files_from])],
        )
    if resumable:
        earlier = f" ({summary.resumed} from before)" if summary.resumed else ""
        records = f"{summary.records} record{'s' * (summary.records != 1)}{earlier}"
        against = "rejected" if display.rejecting else "not verified"
        faults = f"{summary.unverified} {against}; " * bool(summary.unverified)
        faults += f"{summary.failed or 'none'} failed"
        tell(f"{display.count(summary.found)} in {records}; {faults}")
    unverified = summary.unverified or (display.rejecting and not summary.records)
    return FAILED if summary.failed else NOT_VERIFIED if unverified else 0


@contextlib.contextmanager
def _advice(resumable: bool) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, ss.OutputError, ss.ClusterError):
        if resumable:
            tell("stopped; the same command with --resume goes on from here")
        raise
