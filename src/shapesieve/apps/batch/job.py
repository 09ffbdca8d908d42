"""The work of one worker: from frames to records, and the files that go with them."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from shapesieve.apps.batch.searches import Look, Search
from shapesieve.core.errors import ShapesieveError
from shapesieve.io.exports import pictures, yolo
from shapesieve.io.exports.records import Record, class_of, items_of
from shapesieve.io.frames import Frame
from shapesieve.io.images import Picture

YOLO_LABELS, YOLO_PICTURE = "labels/{}.txt", "images/{}.png"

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


def drawn_picture(key: str) -> str:
    return f"{{}}-{key}.png"


def crop_pictures(record: Record) -> list[str]:
    words = (re.sub(r"[^\w.]", "_", item.get("text", class_of(item))) for item in items_of(record))
    return [f"{{}}-{number}-{word[:_LABEL_LENGTH]}.png" for number, word in enumerate(words, 1)]


def coco_picture(record: Record) -> str:
    """A long video's frames would take many times the room without loss."""
    return "{}.jpg" if "frame" in record else "{}.png"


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
    coco: bool = False

    @property
    def colour(self) -> bool:
        return self.search.colour or self.crops or self.yolo or self.coco

    def run(self, frames: Sequence[Frame], threads: int | None) -> tuple[list[Outcome], float]:
        """The outcomes, and the seconds that they took."""
        start = time.perf_counter()
        return [self._outcome(frame, threads) for frame in frames], time.perf_counter() - start

    def _outcome(self, frame: Frame, threads: int | None) -> Outcome:
        try:
            picture = frame.load(self.colour)
            look = self.search.look(picture, threads)
            record = {"image": frame.name, **frame.place}
            if self.coco:
                record["height"], record["width"] = picture.grey.shape
            record[self.search.key] = [result.to_dict() for result in look.results]
            record |= ({"partial": True} if look.results.partial else {}) | look.fields
            files = self._attachments(picture, look, record)
            if self.coco and frame.place:
                name = coco_picture(record)
                image = Image.fromarray(pictures.visible(picture))
                files.append(Attachment("frames", name, pictures.encoded(image, Path(name).suffix)))
            return Outcome(record, look.remark, look.log, files)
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
            data = pictures.encoded(draw(picture, shown), self.draw)
            files.append(Attachment("draw", drawn_picture(self.search.key), data))
        if self.crops:
            crops = zip(crop_pictures(record), pictures.crops(picture, look.results), strict=True)
            files += [Attachment("crops", name, pictures.encoded(crop)) for name, crop in crops]
        if self.yolo:
            height, width = picture.grey.shape
            labels = yolo.label_file(record, (width, height), self.search.classes)
            image = pictures.encoded(Image.fromarray(pictures.visible(picture)))
            files.append(Attachment("yolo", YOLO_LABELS, labels))
            files.append(Attachment("yolo", YOLO_PICTURE, image))
        return files
