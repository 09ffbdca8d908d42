"""The frames of a video, decoded in order."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np

from shapesieve.core.errors import ImageError
from shapesieve.core.extras import optional_module
from shapesieve.io.images import Picture, check_size, load_picture
from shapesieve.io.timeline import Timeline

VIDEO_SUFFIXES = {".3gp", ".avi", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mjpeg", ".mjpg"}
VIDEO_SUFFIXES |= {".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm"}
VIDEO_SUFFIXES |= {".wmv", ".y4m"}

_SIGNATURE = re.compile(
    rb"....ftyp(?:iso|mp4|qt|M4V|3g|avc1|dash)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01|OggS|YUV4MPEG2"
    rb"|\x00\x00\x01\xba|G.{187}G.{187}G",
    re.DOTALL,
)
_MATROSKA_LENGTH = re.compile(rb"\x1aE\xdf\xa3.{0,99}?\x18S\x80g\x01([^\xff].{6})", re.DOTALL)
_ONE_FIELD = 0.6  # a pixel narrower than this is from a picture with every other line left out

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
            timeline, screen = Timeline(av, container, stream, file), _Screen(av, stream)
            number = -1
            for number, (time, frame) in enumerate(timeline):
                if frame is None:
                    yield None, ImageError(f"{name}: frame {number} is damaged")
                else:
                    yield round(time, 6), partial(screen.picture, frame, name, colour)
        if max(indexed, _stated_length(file)) > file.seek(0, os.SEEK_END):
            raise ImageError(f"{name}: the video is cut short")
        if number < 0:
            raise ImageError(f"{name}: the video has no frames that can be decoded")
        if timeline.demuxer.ended_early:
            raise ImageError(f"{name}: the video is damaged, and some frames are missing")
    except (av.FFmpegError, OSError) as error:
        raise ImageError(f"{name}: cannot decode the video ({error.strerror})") from error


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


class _Screen:
    """Shows frames as a player does: with square pixels, and turned or mirrored."""

    def __init__(self, av: Any, stream: Any) -> None:
        self._converter = av.video.reformatter.VideoReformatter()  # costs more than a frame
        self._codec = stream.codec_context
        # The container's word overrides the codec's, which may change along the way.
        stated = stream.sample_aspect_ratio
        self._aspect = stated if stated != self._codec.sample_aspect_ratio else None
        self._matrices: dict[float, list[int]] = {}

    def picture(self, frame: Any, name: str, colour: bool) -> Picture:
        aspect = float(self._aspect or self._codec.sample_aspect_ratio or 1)
        lines = 2 if aspect < _ONE_FIELD else 1
        width, height = max(1, round(frame.width * aspect * lines)), frame.height * lines
        check_size(width, height, name)

        def shown(layout: str) -> np.ndarray:
            method = None if (width, height) == (frame.width, frame.height) else "BICUBIC"
            converted = self._converter.reformat(
                frame, width, height, layout, interpolation=method, threads=1
            )
            return self._upright(converted.to_ndarray(), frame)

        deep = frame.format.components[0].bits > 8
        grey = load_picture(shown("gray16le" if deep else "gray"), name=name).grey
        return Picture(grey, None, shown("rgb24") if colour else None)

    def _upright(self, pixels: np.ndarray, frame: Any) -> np.ndarray:
        """The display matrix takes (x, y) to (a x + c y, b x + d y)."""
        if frame.rotation not in self._matrices:  # side data keeps a frame until Python collects it
            data = frame.side_data.get("DISPLAYMATRIX")
            matrix = [1, 0, 0, 0, 1] if data is None else np.frombuffer(data, np.int32).tolist()
            self._matrices[frame.rotation] = matrix[:5]
        a, b, _, c, d = self._matrices[frame.rotation]
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
