"""Learn a reader from the corrections, and measure it on images that were left out."""

import hashlib
import logging
import math
import secrets
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csgraph

import shapesieve as ss
from shapesieve.apps.studio.folder import KEPT, Folder
from shapesieve.apps.studio.readers import Readers
from shapesieve.apps.studio.work import Accuracy, Correction, DoubtedLabel, Lesson, ReadingSetup
from shapesieve.core.progress import Progress

LEFT_OUT_SHARE = 0.25


class _StoppedError(Exception):
    pass


def images_to_leave_out(corrections: Sequence[Correction]) -> list[str]:
    """About a quarter of the images. Those that share a text go together, unless all of them do.

    The order comes from the names, so that the same corrections give the same split.
    """
    images = sorted(
        {c.image for c in corrections}, key=lambda n: hashlib.sha256(n.encode()).digest()
    )
    nodes: dict[object, int] = {image: number for number, image in enumerate(images)}
    ends = [
        (nodes[c.image], nodes.setdefault(("text", "".join(c.text.split())), len(nodes)))
        for c in corrections
    ]
    links = coo_array((np.ones(len(ends)), np.transpose(ends)), shape=(len(nodes), len(nodes)))
    groups: dict[int, list[str]] = {}
    for image, group in zip(images, csgraph.connected_components(links)[1], strict=False):
        groups.setdefault(group, []).append(image)
    left_out: list[str] = []
    for members in groups.values():
        wanted = len(left_out) < LEFT_OUT_SHARE * len(images)
        if wanted and 2 * (len(left_out) + len(members)) <= len(images):
            left_out += members
    return left_out or images[: min(len(images) // 2, math.ceil(LEFT_OUT_SHARE * len(images)))]


class Learner:
    """Runs one job at a time, in the background, so that it outlasts a reload of the page."""

    def __init__(self, folder: Folder, readers: Readers) -> None:
        self._folder, self._readers = folder, readers
        self._lock = threading.Lock()
        self.job: dict[str, Any] = {}
        """Its progress, and at last its `lesson` or `error`. A job that was replaced stops."""

    def start(
        self, reading: ReadingSetup, corrections: list[Correction], use_left_out: bool
    ) -> None:
        if not corrections:
            raise ss.OptionError("Correct or confirm some readings first.")
        with self._lock:
            if self.job.get("learning"):
                raise ss.OptionError("The studio is already learning.")
            job = self.job = {"learning": True, "stage": "starting", "done": 0, "total": 0}

        def report(stage: str, done: int, total: int) -> None:
            if self.job is not job:
                raise _StoppedError
            job.update(stage=stage, done=done, total=total)

        def run() -> None:
            outcome: dict[str, Any] = {}
            try:
                outcome["lesson"] = self._learn(reading, corrections, use_left_out, report)
            except (ss.ShapesieveError, OSError) as error:
                outcome["error"] = self._folder.describe(error)
            except _StoppedError:
                pass
            except Exception:
                logging.getLogger(__name__).exception("learning failed")
                outcome["error"] = "Learning failed. The studio's terminal has the details."
            job.update(outcome, learning=False, stage=None)

        threading.Thread(target=run, daemon=True).start()

    def end(self) -> None:
        """Stop the job, or forget its outcome."""
        self.job = {}

    def _learn(
        self,
        reading: ReadingSetup,
        corrections: list[Correction],
        use_left_out: bool,
        report: Progress,
    ) -> Lesson:
        # An earlier lesson may have seen the images that are now left out, so it is no base.
        base = self._readers.reader(reading.model_copy(update={"learned": None}))
        left_out = images_to_leave_out(corrections)
        paths = {own.image: self._folder.file(own.image).path for own in corrections}
        taught: list[ss.Label] = []
        tested: list[ss.Label] = []
        for own in corrections:
            label = ss.Label(paths[own.image], own.text, own.box if own.drawn else None)
            (tested if own.image in left_out else taught).append(label)
        reader = ss.Reader.learn(taught, base, progress=report)
        texts_shared = bool({own.text for own in taught} & {own.text for own in tested})
        before = after = None
        if tested:
            as_read = [label._replace(box=reading.scan.region) for label in tested]
            before, after = (_accuracy(own, as_read, report) for own in (base, reader))
        if tested and use_left_out:
            taught += tested
            reader = ss.Reader.learn(taught, base, progress=report)
        name = f"reader-{secrets.token_hex(6)}.sieve"
        # The page's pattern is applied when reading, so that it can be taken away again.
        own_pattern = self._readers.reader(ReadingSetup(reader=reading.reader)).pattern
        reader.with_pattern(own_pattern).save(self._folder.kept(name))
        images = {str(path): image for image, path in paths.items()}
        return Lesson(
            file=f"{KEPT}/{name}",
            base=reading.reader,
            learned_from=len(taught),
            left_out=tuple(left_out),
            texts_shared=texts_shared,
            before=before,
            after=after,
            doubts=tuple(
                DoubtedLabel(image=images[str(label.image)], text=label.text, reason=reason)
                for label, _, reason in reader.doubts
            ),
        )


def _accuracy(reader: "ss.Reader", labels: list["ss.Label"], report: Progress) -> Accuracy:
    result = ss.evaluate(reader, labels, use_boxes=True, progress=report)
    return Accuracy(strings=result.string_accuracy, characters=result.character_accuracy)
