"""Folders, documents and videos in which a part moves, so that each frame can be told apart."""

import functools
import io
import json
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw
from scenery import PART, scene_of

SIZE = 128, 192


def x_of(number):
    return 50.0 + 7 * (number % 13)


@functools.cache
def shot(number):
    return scene_of(PART, [(x_of(number), 62, 25)], SIZE, noise=0)


def lot_code(text):
    label = Image.new("L", (240, 80), 220)
    ImageDraw.Draw(label).text((120, 40), text, 30, anchor="mm", font_size=34)
    return np.asarray(label)


def pictures(count):
    return [Image.fromarray(shot(number % 13)) for number in range(count)]


def folder_of(count, folder="in"):
    """Returns the names, in order."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    names = [str(Path(folder, f"{number:04}.png")) for number in range(count)]
    files = [encoded(picture, "PNG") for picture in pictures(min(count, 13))]
    for number, name in enumerate(names):
        Path(name).write_bytes(files[number % 13])
    return names


def encoded(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def document(path, count, **options):
    first, *rest = pictures(count)
    first.save(path, save_all=True, append_images=rest, **options)
    return str(path)


def video(path, count, codec="libx264", layout="yuv420p", turn=0, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=10)
        stream.height, stream.width = SIZE[::-1] if turn else SIZE
        stream.pix_fmt, stream.bit_rate = layout, 2_000_000
        if turn:
            stream.set_display_rotation(turn)
        for number in range(count):
            stored = np.ascontiguousarray(np.rot90(shot(number % 13), -turn // 90))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(stored, "gray")))
        container.mux(stream.encode())
    return str(path)


def assert_in_step(records):
    """Each record has the part where its frame has it."""
    assert records
    for number, record in enumerate(records):
        (match,) = record["matches"]
        assert abs(match["x"] - x_of(number)) < 1, (number, record)
        assert abs(match["angle"] - 25) < 2


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def contents(folder="."):
    """Every file's bytes, but for the drafts that a killed process leaves."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if not path.name.startswith(".shapesieve-")
    }
