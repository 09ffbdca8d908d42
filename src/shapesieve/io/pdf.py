"""The pages of a PDF, each rendered when it is needed."""

import contextlib
import math
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from shapesieve.core.errors import ImageError
from shapesieve.core.extras import optional_module
from shapesieve.io.images import Picture, check_size, decoded, load_picture

_POINTS_PER_INCH = 72
_LOCK = threading.Lock()  # PDFium is not thread-safe, even with separate documents


class PdfPage(NamedTuple):
    file: Path | IO[bytes]
    number: int
    """From 1."""
    dpi: float

    def render(self, name: str, colour: bool) -> Picture:
        name = f"{name}, page {self.number}"
        return load_picture(decoded(lambda: self._pixels(name), name), colour, name)

    def _pixels(self, name: str) -> Any:
        with _document(self.file, name) as document:
            page = document[self.number - 1]
            check_size(*_size_at(page.get_size(), self.dpi), f"{name} at {self.dpi:g} dpi")
            bitmap = page.render(self.dpi / _POINTS_PER_INCH, rev_byteorder=True)
            with contextlib.closing(bitmap):
                return bitmap.to_numpy()  # Python owns this buffer


def page_areas(file: Path | IO[bytes], name: str, dpi: float) -> list[int]:
    """Each page's pixels, or 0 for a damaged page, which will fail when it is rendered."""
    with _document(file, name) as document:
        areas = [0] * len(document)
        for index in range(len(areas)):
            with contextlib.suppress(RuntimeError):
                areas[index] = math.prod(_size_at(document.get_page_size(index), dpi))
        return areas


def _size_at(points: tuple[float, float], dpi: float) -> tuple[int, int]:
    width, height = (math.ceil(side * (dpi / _POINTS_PER_INCH)) for side in points)
    return width, height


@contextlib.contextmanager
def _document(file: Path | IO[bytes], name: str) -> Iterator[Any]:
    pdfium = optional_module("pypdfium2", "pypdfium2", f"{name}: reading a PDF")
    with _LOCK:
        try:
            document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            raise ImageError(f"{name}: cannot open the PDF ({error})") from error
        with contextlib.closing(document):
            document.init_forms()  # or filled-in fields would be blank
            yield document
