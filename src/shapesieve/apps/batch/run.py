"""`Batch`: one path for any number of inputs, on threads or on a cluster."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from shapesieve.apps.batch.backlog import Backlog
from shapesieve.apps.batch.job import Job, Outcome
from shapesieve.apps.batch.outputs import Outputs
from shapesieve.apps.batch.pools import Pool, ThreadPool, in_order
from shapesieve.apps.batch.searches import Search, search_with
from shapesieve.apps.batch.writer import Summary, Writer
from shapesieve.core.errors import OptionError
from shapesieve.core.progress import Progress
from shapesieve.core.threads import checked_threads
from shapesieve.io.archives import FilePath
from shapesieve.io.exports.records import Record
from shapesieve.io.frames import DecodeOptions, Frame, frames_of, position_of
from shapesieve.io.listing import Input, Sources, list_inputs
from shapesieve.io.resolution import DPI, checked_dpi


class Batch:
    """A model or a reader, and the inputs to run it on. Iterate over it, or `save` it.

    Iterating gives a record for each image, page or frame, in order, as `--json` prints it. A bad
    input gives a record with an `"error"`, and the run goes on.

    Parameters
    ----------
    tool
        A `Model`, an `Inspector` or a `Reader`.
    inputs
        A file, folder, glob or image, or an iterable of them. A file may be an image, a multi-page
        TIFF, a PDF or a video; `"-"` is standard input.
    dpi
        The resolution at which a PDF's pages are searched.
    threads
        How many cores to use. The default is all that the process has.
    client
        A `distributed.Client`, or a scheduler's address, to run on instead.
    send_files
        Send the files' contents to the workers, instead of their paths.
    **options
        Those of `Model.find` and `explain=True` or `at=(x, y)`; or those of `Reader.read` and
        `expect`, a text to verify.

    Examples
    --------
    >>> import shapesieve as ss
    >>> wedge = ss.from_polygon([(0, 0), (60, 0), (0, 40)])
    >>> model = ss.Model.build({"wedge": wedge}, angle=0)
    >>> for record in ss.Batch(model, [wedge.image, "absent.png"]):
    ...     print(record.get("error") or record["matches"][0]["label"])
    wedge
    absent.png: No such file or directory
    """

    def __init__(
        self,
        tool: Any,
        inputs: Sources,
        *,
        dpi: float = DPI,
        threads: int | None = None,
        client: Any = None,
        send_files: bool = False,
        **options: Any,
    ) -> None:
        self._inputs, self._dpi, self._threads = inputs, checked_dpi(dpi), checked_threads(threads)
        self._client, self._by_path = client, not send_files
        self._search = tool if isinstance(tool, Search) else search_with(tool, options)

    def __iter__(self) -> Iterator[Record]:
        job = Job(self._search)
        with contextlib.closing(self._pool(job)) as pool:
            for _, outcome in in_order(pool, self._frames(job, list_inputs(self._inputs))):
                yield outcome.record

    def save(
        self,
        jsonl: FilePath | None = None,
        *,
        csv: FilePath | None = None,
        coco: FilePath | None = None,
        yolo: FilePath | None = None,
        crops: FilePath | None = None,
        draw: FilePath | None = None,
        resume: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
        on_outcome: Callable[[Outcome], object] | None = None,
        protect: Sequence[FilePath] = (),
    ) -> Summary:
        """Run the batch, writing each result as it arrives.

        Parameters
        ----------
        jsonl, csv, coco
            Files to write.
        yolo, crops, draw
            Folders to fill. For a single image, `draw` may name the picture.
        resume
            Finish a run that was stopped, and search again what failed or has changed; or start
            it if there is none. The tool, the options and the outputs must be the same.
        overwrite
            Replace existing outputs. An input is never replaced.
        progress
            Called after each record is written, with `"searching"`, the inputs reached so far,
            and their total.
        on_outcome
            Called before that, with an object that has the `record`, a `remark` that puts its
            explanation or verdict in words, and the lines of its `log`.
        protect
            More files that no output may replace, such as the model's.

        Returns
        -------
        Summary
            The counts of `records`, of results `found`, and of the records that `failed`, were
            `resumed` or are `unverified`.
        """
        outputs = Outputs(*(Path(p) if p else None for p in (jsonl, csv, coco, yolo, crops, draw)))
        inputs = list(list_inputs(self._inputs, outputs.folders, outputs.is_output))
        writer = Writer(outputs, self._search, inputs, protect, overwrite)
        one = outputs.one_picture
        suffix = one.suffix if one else ".png" if draw else ""
        job = Job(self._search, suffix, bool(crops), bool(yolo), bool(coco))
        peeked = list(itertools.islice(self._frames(job, inputs), 2)) if one else []
        if len(peeked) > 1:
            raise OptionError("with several images, pages or frames, --draw takes a folder")
        with contextlib.closing(self._pool(job)) as pool, writer.opened(resume, {"dpi": self._dpi}):

            def outcomes(frames: Iterable[tuple[int, Frame]]) -> Iterator[tuple[int, Outcome]]:
                for number, outcome in in_order(pool, frames):
                    yield number, outcome
                    if on_outcome:
                        on_outcome(outcome)
                    if progress:
                        progress("searching", number + 1, len(writer.backlog.inputs))

            if writer.backlog.failures:
                writer.mend(outcomes(self._failed_frames(job, writer.backlog)))
            inputs, first, position, _ = writer.backlog
            frames = (
                peeked[first + position :] if one else self._frames(job, inputs, first, position)
            )
            for number, outcome in outcomes(frames):
                writer.write(number, outcome)
        return writer.summary

    def _frames(
        self, job: Job, inputs: Iterable[Input], first: int = 0, position: int = 0
    ) -> Iterator[tuple[int, Frame]]:
        decoding = DecodeOptions(self._dpi, job.colour, self._by_path)
        for number, entry in itertools.islice(enumerate(inputs), first, None):
            for frame in frames_of(entry, decoding, position if number == first else 0):
                yield number, frame

    def _failed_frames(self, job: Job, backlog: Backlog) -> Iterator[tuple[int, Frame]]:
        for failure in backlog.failures:
            entry, start = backlog.inputs[failure.number], min(failure.positions)
            for _, frame in self._frames(job, [entry], 0, start):
                if failure.holds(position := position_of(frame.place)):
                    yield failure.number, frame
                elif position > max(failure.positions):
                    break

    def _pool(self, job: Job) -> Pool:
        if self._client is None:
            return ThreadPool(job, self._threads)
        from shapesieve.apps.batch.cluster import ClusterPool

        return ClusterPool(job, self._client)
