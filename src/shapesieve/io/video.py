"""The frames of a video, decoded in order."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np

from shapesieve.core.errors import ImageError
from shapesieve.core.extras import optional_module
from shapesieve.io.images import Picture, load_picture

VIDEO_SUFFIXES = {".3gp", ".avi", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mjpeg", ".mjpg"}
VIDEO_SUFFIXES |= {".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm"}
VIDEO_SUFFIXES |= {".wmv", ".y4m"}

_SIGNATURE = re.compile(
    rb"....ftyp(?:iso|mp4|qt|M4V|3g|avc1|dash)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01|OggS|YUV4MPEG2"
    rb"|\x00\x00\x01\xba|G.{187}G.{187}G",
    re.DOTALL,
)
_MATROSKA_LENGTH = re.compile(rb"\x1aE\xdf\xa3.{0,99}?\x18S\x80g\x01([^\xff].{6})", re.DOTALL)

Shot = tuple[float | None, Callable[[], Picture] | ImageError]
"""Seconds from the first frame, and how to get the picture or why there is none."""


def is_video(head: bytes, name: str) -> bool:
    return name[name.rfind(".") :].lower() in VIDEO_SUFFIXES or bool(_SIGNATURE.match(head))


def video_shots(file: IO[bytes], name: str, colour: bool) -> Iterator[Shot]:
    """A frame that cannot be decoded keeps its place, and a missing end raises an error."""
    av = optional_module("av", "av", f"{name}: reading a video")
    try:
        # With no protocol allowed, a playlist under a video's name opens no other file or host.
        with av.open(file, "r", container_options={"protocol_whitelist": "none"}) as container:
            if (stream := container.streams.best("video")) is None:
                raise ImageError(f"{name}: the file holds no video")
            if stream.codec_context is None:
                raise ImageError(f"{name}: its video codec is not known")
            stream.codec_context.thread_count = 1  # the batch shares out the cores
            index = stream.index_entries
            indexed = index[-1].pos + index[-1].size if len(index) else 0
            yield from _shots(av, container, stream, name, colour)
        if max(indexed, _stated_length(file)) > file.seek(0, os.SEEK_END):
            raise ImageError(f"{name}: the video is cut short")
    except (av.FFmpegError, OSError) as error:
        raise ImageError(f"{name}: cannot decode the video ({error.strerror})") from error


def _shots(av: Any, container: Any, stream: Any, name: str, colour: bool) -> Iterator[Shot]:
    start, numbers = None, itertools.count()
    converter = av.video.reformatter.VideoReformatter()  # setting one up costs more than a frame
    rate = float(stream.average_rate or stream.guessed_rate or 25)
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames = [None]
        for frame, number in zip(frames, numbers, strict=False):
            if frame is None or frame.is_corrupt:
                yield None, ImageError(f"{name}: frame {number} is damaged")
                continue
            time = number / rate if frame.time is None else frame.time
            start = time - number / rate if start is None else start
            yield round(time - start, 6), partial(_picture, converter, frame, name, colour)
    if not next(numbers):
        raise ImageError(f"{name}: the video has no frames")


def _stated_length(file: IO[bytes]) -> int:
    """Where an AVI or Matroska file says that it ends. FFmpeg accepts an earlier end."""
    file.seek(0)
    if found := _MATROSKA_LENGTH.match(head := file.read(128)):
        return found.end() + int.from_bytes(found[1])
    end = 0
    while head.startswith(b"RIFF") and head[4:8] != b"\xff" * 4:  # a stream's length is unknown
        file.seek(end := end + 8 + int.from_bytes(head[4:8], "little"))
        head = file.read(8)
    return end


def _picture(converter: Any, frame: Any, name: str, colour: bool) -> Picture:
    def upright(layout: str) -> np.ndarray:
        pixels = converter.reformat(frame, format=layout, threads=1).to_ndarray()
        return np.rot90(pixels, round(frame.rotation / 90))

    deep = frame.format.components[0].bits > 8
    grey = load_picture(upright("gray16le" if deep else "gray"), name=name).grey
    return Picture(grey, None, upright("rgb24") if colour else None)
