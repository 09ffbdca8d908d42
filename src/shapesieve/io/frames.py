"""Split an input into frames: an image, or each page or frame of a file that has several."""

import contextlib
import io
import itertools
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from PIL import Image

from shapesieve.core.errors import ImageError, ShapesieveError
from shapesieve.io.images import (
    ImageSource,
    Picture,
    decoded,
    has_several_pictures,
    load_picture,
    open_image,
)
from shapesieve.io.listing import STANDARD_INPUT, Input
from shapesieve.io.pdf import PdfFile, PdfPage
from shapesieve.io.tiff import seek_slice, stacked_slices
from shapesieve.io.video import Shot, is_video, video_shots

_ANIMATED = {"AVIF", "FLI", "GIF", "PNG", "WEBP"}
_HEAD = 1024  # a PDF's signature may come this late


class Frame(NamedTuple):
    name: str
    place: dict[str, Any]
    """Nothing, or `page` from 1, or `frame` from 0 with its `time` in seconds."""
    source: ImageSource | PdfPage | ShapesieveError
    pixels: int = 0

    @property
    def path(self) -> Path | None:
        """The file that `load` will open, if any."""
        file = self.source.pdf.file if isinstance(self.source, PdfPage) else self.source
        return file if isinstance(file, Path) else None

    def load(self, colour: bool) -> Picture:
        if isinstance(self.source, ShapesieveError):
            raise self.source
        if isinstance(self.source, PdfPage):
            return self.source.render(self.name, colour)
        return load_picture(self.source, colour, self.name)


class DecodeOptions(NamedTuple):
    """How inputs are to be decoded."""

    dpi: float
    colour: bool
    by_path: bool
    """Whether a frame may leave its file for the worker to open."""


def position_of(place: dict[str, Any]) -> int:
    """How many frames of the same input come before this one."""
    return place["page"] - 1 if "page" in place else place.get("frame", 0)


def frames_of(entry: Input, how: DecodeOptions, start: int = 0) -> Iterator[Frame]:
    """The frames from position `start` on. A fault becomes a frame whose source is the error."""
    name, source, _ = entry
    place: dict[str, Any] = {}
    try:
        if not isinstance(source, str | bytes):
            yield from [_in_memory(name, source, how)][start:]
            return
        with contextlib.ExitStack() as stack:
            file, path = decoded(lambda: _opened(source, stack), name)
            for frame in _split(file, path if how.by_path else None, name, how, start):
                if position_of(place := frame.place) >= start:
                    yield frame
    except ShapesieveError as error:
        place = {key: place[key] + 1 for key in ("page", "frame") if key in place}
        if position_of(place) >= start:
            yield Frame(name, place, error)


def _in_memory(name: str, source: ImageSource | ImageError, how: DecodeOptions) -> Frame:
    if isinstance(source, ImageError):
        raise source
    picture = load_picture(source, how.colour, name)
    return Frame(name, {}, picture, picture.grey.size)


def _opened(source: str | bytes, stack: contextlib.ExitStack) -> tuple[IO[bytes], Path | None]:
    if isinstance(source, bytes):
        return io.BytesIO(source), None
    if source == STANDARD_INPUT:
        stream: IO[bytes] = sys.stdin.buffer
    else:
        path = Path(source).absolute()
        stream = stack.enter_context(path.open("rb"))
        if path.is_file():
            return stream, path
    # Decoders seek, and a pipe cannot.
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy, None


def _split(
    file: IO[bytes], path: Path | None, name: str, how: DecodeOptions, start: int
) -> Iterator[Frame]:
    head = decoded(lambda: file.read(_HEAD), name)
    file.seek(0)
    if head.startswith(b"%PDF") or (b"%PDF" in head and name.lower().endswith(".pdf")):
        return _pdf_pages(path or file, name, how, start)
    if head and is_video(head, name):
        return _numbered(video_shots(file, name, how.colour), name, "frame", start)
    image = decoded(lambda: open_image(file, name), name)
    if (slices := decoded(lambda: stacked_slices(image), name)) > 1:
        return _numbered(_slice_shots(file, slices, name, how.colour), name, "page", start)
    if decoded(lambda: has_several_pictures(image), name):
        kind = "frame" if image.format in _ANIMATED else "page"
        return _numbered(_image_shots(image, name, how.colour), name, kind, start)
    file.seek(0)
    return iter([Frame(name, {}, path or decoded(file.read, name), image.width * image.height)])


def _pdf_pages(
    file: Path | IO[bytes], name: str, how: DecodeOptions, start: int
) -> Iterator[Frame]:
    pdf = PdfFile(file, name)
    for number, pixels in enumerate(pdf.page_areas(how.dpi), 1):
        page = PdfPage(pdf, number, how.dpi)
        if isinstance(file, Path) or number <= start:
            yield Frame(name, {"page": number}, page, pixels)
        else:
            yield _loaded(name, {"page": number}, partial(page.render, name, how.colour))


def _image_shots(image: Image.Image, name: str, colour: bool) -> Iterator[Shot]:
    """These are decoded here, in order: seeking one page reads through all before it."""

    def advance(index: int) -> bool:
        with contextlib.suppress(EOFError):
            image.seek(index)
            return True
        return False

    time = 0.0
    for index in itertools.count():
        if not decoded(partial(advance, index), name):
            if image.format == "TIFF" and image.tag_v2.next != 0:  # type: ignore[attr-defined]
                raise ImageError(f"{name}: the file is cut short or damaged after page {index}")
            return
        if image.format not in _ANIMATED:
            yield None, partial(load_picture, image, colour, name)
            continue
        decoded(image.load, name)  # a frame is painted over the last, and loading sets its duration
        yield round(time, 6), partial(load_picture, image, colour, name)
        time += image.info.get("duration", 0) / 1000


def _slice_shots(file: IO[bytes], count: int, name: str, colour: bool) -> Iterator[Shot]:
    length = file.seek(0, io.SEEK_END)
    for index in range(count):
        image = decoded(lambda: open_image(file, name), name)
        if decoded(partial(seek_slice, image, index), name) > length:
            raise ImageError(f"{name}: the file is cut short after page {index}")
        yield None, partial(load_picture, image, colour, name)


def _numbered(shots: Iterator[Shot], name: str, kind: str, start: int) -> Iterator[Frame]:
    for position, (time, load) in enumerate(shots):
        place: dict[str, Any] = {kind: position + (kind == "page")}
        place |= {} if time is None else {"time": time}
        if isinstance(load, ImageError):
            yield Frame(name, place, load)
        else:
            yield _loaded(name, place, load) if position >= start else Frame(name, place, b"")


def _loaded(name: str, place: dict[str, Any], load: Any) -> Frame:
    try:
        picture = decoded(load, name)
    except ImageError as error:
        return Frame(name, place, error)
    return Frame(name, place, picture, picture.grey.size)
