"""The work of one worker: from frames to records, and the files that go with them."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from shapesieve.apps.batch.searches import Look, Search
from shapesieve.core.errors import ShapesieveError
from shapesieve.io.exports import pictures, yolo
from shapesieve.io.exports.records import Record, class_of, items_of
from shapesieve.io.frames import Frame
from shapesieve.io.images import Picture

_LABEL_LENGTH = 16  # in a file's name


class Attachment(NamedTuple):
    """A file that a worker has made, for the caller's process to write."""

    output: str
    name: str
    """Within the output's folder, with `{}` for the frame's own name."""
    data: bytes


class Outcome(NamedTuple):
    record: Record
    remark: str = ""
    log: Sequence[str] = ()
    attachments: Sequence[Attachment] = ()


def failure(frame: Frame, cause: str) -> Outcome:
    message = cause if cause.startswith(frame.name) else f"{frame.name}: {cause}"
    return Outcome({"image": frame.name, **frame.place, "error": message})


@dataclass(frozen=True)
class Job:
    """It travels to each worker once."""

    search: Search
    draw: str = ""
    """The suffix of the annotated pictures, if they are wanted."""
    crops: bool = False
    yolo: bool = False
    sizes: bool = False

    @property
    def colour(self) -> bool:
        return self.search.colour or self.crops or self.yolo

    def run(self, frames: Sequence[Frame], threads: int | None) -> tuple[list[Outcome], float]:
        """The outcomes, and the seconds that they took."""
        start = time.perf_counter()
        return [self._outcome(frame, threads) for frame in frames], time.perf_counter() - start

    def _outcome(self, frame: Frame, threads: int | None) -> Outcome:
        try:
            picture = frame.load(self.colour)
            look = self.search.look(picture, threads)
            record = {"image": frame.name, **frame.place}
            if self.sizes:
                record["height"], record["width"] = picture.grey.shape
            record[self.search.key] = [result.to_dict() for result in look.results]
            record |= ({"partial": True} if look.results.partial else {}) | look.fields
            return Outcome(record, look.remark, look.log, self._attachments(picture, look, record))
        except ShapesieveError as error:
            return failure(frame, str(error))
        except MemoryError:
            return failure(frame, "not enough memory to search it")

    def _attachments(self, picture: Picture, look: Look, record: Record) -> list[Attachment]:
        files = []
        if self.draw:
            from shapesieve.apps.drawing import (
                draw,  # it brings the reader, which `find` does not need
            )

            shown = look.results if look.shown is None else look.shown
            data = pictures.encoded(draw(picture, shown), self.draw, marked=True)
            files.append(Attachment("draw", f"{{}}-{self.search.key}.png", data))
        for number, crop in enumerate(pictures.crops(picture, look.results) if self.crops else []):
            item = items_of(record)[number]
            word = re.sub(r"[^\w.]", "_", item.get("text", class_of(item)))[:_LABEL_LENGTH]
            files.append(
                Attachment("crops", f"{{}}-{number + 1}-{word}.png", pictures.encoded(crop))
            )
        if self.yolo:
            height, width = picture.grey.shape
            labels = yolo.label_file(record, (width, height), self.search.classes)
            image = pictures.encoded(Image.fromarray(pictures.visible(picture)))
            files.append(Attachment("yolo", "labels/{}.txt", labels))
            files.append(Attachment("yolo", "images/{}.png", image))
        return files
