"""Write records as a COCO data set, without holding them in memory."""

import itertools
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from shapesieve.io.exports.records import Record, class_of, corners_of, items_of, score_of

_ATTRIBUTES = "text", "x", "y", "angle", "scale", "false_alarms"


def write_coco(
    file: IO[bytes],
    images: Callable[[], Iterable[tuple[str, Record]]],
    classes: Sequence[str],
) -> None:
    """`images` is called twice, for each picture's file name and its record with a size."""
    numbers = {name: number for number, name in enumerate(classes, 1)}
    ids = itertools.count(1)
    sections: dict[str, Iterable[dict[str, Any]]] = {
        "categories": ({"id": n, "name": name, "supercategory": ""} for name, n in numbers.items()),
        "images": (_image(number, *entry) for number, entry in enumerate(images(), 1)),
        "annotations": (
            {"id": next(ids), "image_id": number, "category_id": numbers[class_of(item)]}
            | _annotation(item, record)
            for number, (_, record) in enumerate(images(), 1)
            for item in items_of(record)
        ),
    }
    checksum = 0
    for part in _parts(sections):
        file.write(data := part.encode())
        checksum = zlib.crc32(data, checksum)
    file.write(_ending(checksum))


def is_as_written(path: Path) -> bool:
    """Whether nobody has changed the file since `write_coco`, for example to correct labels."""
    checksum, last = 0, b""
    with path.open("rb") as file:
        for line in file:
            checksum, last = zlib.crc32(last, checksum), line
    return last == _ending(checksum)


def _parts(sections: dict[str, Iterable[dict[str, Any]]]) -> Iterator[str]:
    yield '{"licenses": [],\n'
    for name, entries in sections.items():
        yield f'"{name}": ['
        for number, entry in enumerate(entries):
            yield f"{',' if number else ''}\n{json.dumps(entry)}"
        yield "],\n"


def _ending(checksum: int) -> bytes:
    return f'"info": {{"description": "shapesieve", "crc32": "{checksum:08x}"}}}}\n'.encode()


def _image(number: int, name: str, record: Record) -> dict[str, Any]:
    fields = "width", "height", "page", "frame", "time", "partial"
    entry = {"id": number, "file_name": name}
    entry |= {"source": record["image"]} if name != record["image"] else {}
    return entry | {field: record[field] for field in fields if field in record}


def _annotation(item: dict[str, Any], record: Record) -> dict[str, Any]:
    corners = corners_of(item)
    inside = corners.clip(0, (record["width"], record["height"]))
    x, y = corners.T
    return {
        "bbox": np.append(inside.min(axis=0), np.ptp(inside, axis=0)).round(3).tolist(),
        "segmentation": [corners.round(3).ravel().tolist()],
        "area": round(abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2, 3),
        "iscrowd": 0,
        "score": score_of(item),
        "attributes": {name: item[name] for name in _ATTRIBUTES if name in item},
    }
