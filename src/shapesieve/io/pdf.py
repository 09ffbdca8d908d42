"""The pages of a PDF, each rendered when it is needed."""

import contextlib
import io
import math
import re
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from shapesieve.core.errors import ImageError
from shapesieve.core.extras import optional_module
from shapesieve.io.images import Picture, check_size, decoded, load_picture

_POINTS_PER_INCH = 72
_PIXELS_PER_OPENING = 1 << 28  # PDFium keeps all that it has read, so it starts afresh at times
# PDFium is not thread-safe, even with separate documents. A finaliser may run under the lock.
_LOCK = threading.RLock()


class PdfFile:
    """Stays open while any of its pages is under way, since opening takes longer for late ones."""

    def __init__(self, file: Path | IO[bytes], name: str) -> None:
        self.file, self._name = file, name
        self._opened: list[Any] = []
        self._rendered = 0
        weakref.finalize(self, _close, self._opened)

    def __reduce__(self) -> tuple[Any, ...]:
        return PdfFile, (self.file, self._name)

    def page_areas(self, dpi: float) -> list[int]:
        """Each page's pixels at the usual unit, or 0 for a damaged page, which fails later."""
        with self._document() as (_, document):
            areas = [0] * len(document)
            for index in range(len(areas)):
                with contextlib.suppress(RuntimeError):
                    areas[index] = math.prod(_size_at(document.get_page_size(index), dpi))
            return areas

    def pixels(self, index: int, dpi: float, name: str) -> Any:
        with self._document() as (pdfium, document), contextlib.closing(document[index]) as page:
            size = _size_at(page.get_size(), dpi * _user_unit(pdfium, document, index))
            check_size(*size, f"{name} at {dpi:g} dpi")
            self._rendered += math.prod(size)
            # `page.render` rounds sizes up, which stretches a scan by a pixel.
            raw = pdfium.raw
            bitmap = pdfium.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGR, rev_byteorder=True)
            with contextlib.closing(bitmap):
                bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
                how = bitmap, page, 0, 0, *size, 0, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
                raw.FPDF_RenderPageBitmap(*how)
                if document.formenv:
                    raw.FPDF_FFLDraw(document.formenv, *how)
                return bitmap.to_numpy()  # Python owns this buffer

    @contextlib.contextmanager
    def _document(self) -> Iterator[tuple[Any, Any]]:
        pdfium = optional_module("pypdfium2", "pypdfium2", f"{self._name}: reading a PDF")
        with _LOCK:
            if self._rendered > _PIXELS_PER_OPENING:
                _close(self._opened)
                self._rendered = 0
            if not self._opened:
                try:
                    self._opened.append(pdfium.PdfDocument(self.file))
                except pdfium.PdfiumError as error:
                    raise ImageError(f"{self._name}: cannot open the PDF ({error})") from error
                self._opened[0].init_forms()  # or filled-in fields would be blank
            yield pdfium, self._opened[0]


class PdfPage(NamedTuple):
    pdf: PdfFile
    number: int
    """From 1."""
    dpi: float

    def render(self, name: str, colour: bool) -> Picture:
        name = f"{name}, page {self.number}"
        pixels = decoded(lambda: self.pdf.pixels(self.number - 1, self.dpi, name), name)
        return load_picture(pixels, colour, name)


def _close(documents: list[Any]) -> None:
    with _LOCK:
        while documents:
            documents.pop().close()


def _size_at(points: tuple[float, float], dpi: float) -> tuple[int, int]:
    width, height = (max(1, round(side * dpi / _POINTS_PER_INCH)) for side in points)
    return width, height


def _user_unit(pdfium: Any, document: Any, index: int) -> float:
    """The page's unit in points. PDFium does not tell, but writes it plainly in a page's copy."""
    with contextlib.closing(pdfium.PdfDocument.new()) as copy:
        try:
            copy.import_pages(document, [index])
        except pdfium.PdfiumError:  # its resources are damaged, and it may still render
            return 1.0
        copy.save(file := io.BytesIO())
    data = file.getvalue()
    found = re.search(rb"/Type/Page/UserUnit ([\d.]+)( 0 R)?", data)  # the keys are sorted
    if found and found[2]:
        found = re.search(rb"\n%b 0 obj\s+([\d.]+)" % found[1], data)
    return (found and float(found[1])) or 1.0
