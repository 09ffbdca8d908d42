"""YOLO's oriented boxes: a class number and four corners, as shares of the image's size."""

import json
from collections.abc import Sequence

from shapesieve.io.exports.records import Record, class_of, corners_of, items_of


def label_file(record: Record, size: tuple[int, int], classes: Sequence[str]) -> bytes:
    lines = []
    for item in items_of(record):
        shares = (corners_of(item) / size).clip(0, 1)  # trainers refuse a corner outside the image
        numbers = " ".join(f"{share:.6f}" for share in shares.ravel())
        lines.append(f"{classes.index(class_of(item))} {numbers}\n")
    return "".join(lines).encode()


def data_file(classes: Sequence[str]) -> bytes:
    """`data.yaml`. A JSON string is a YAML one, and keeps a label such as `no` or `007` text."""
    names = "".join(f"  {number}: {_quoted(name)}\n" for number, name in enumerate(classes))
    return f"train: images\nval: images\nnc: {len(classes)}\nnames:\n{names}".encode()


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())
