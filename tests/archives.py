"""Folders, documents and videos in which a part moves, so that each frame can be told apart."""

import functools
import io
import json
from fractions import Fraction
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


def video(
    path,
    count,
    codec="libx264",
    layout="yuv420p",
    turn=0,
    flip=(False, False),
    size=SIZE,
    coding=None,
    stamps=None,
    **options,
):
    """Shown as its format says, each frame is a `shot`, whatever its stored `size` and pose."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=10, options=coding)
        encoder = stream.codec_context
        encoder.height, encoder.width = size[::-1] if turn % 180 else size
        encoder.pix_fmt, encoder.bit_rate, encoder.thread_count = layout, 2_000_000, 1
        if size != SIZE:
            encoder.sample_aspect_ratio = Fraction(SIZE[1] * size[0], SIZE[0] * size[1])
        if turn or any(flip):
            stream.set_display_rotation(turn, *flip)
        for number in range(count):
            shown = np.asarray(Image.fromarray(shot(number % 13)).resize(size[::-1]))
            stored = np.rot90(shown[:: -1 if flip[1] else 1, :: -1 if flip[0] else 1], -turn // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), "gray")
            frame.pts = stamps[number] if stamps else number
            container.mux(stream.encode(frame))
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
    """Every file's bytes. A run's settings lose the times at which its inputs were changed."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    found = {str(path.relative_to(folder)): path.read_bytes() for path in files}
    for name in [name for name in found if name.endswith(".run")]:
        found[name] = found[name].partition(b'"inputs"')[0]
    return found
