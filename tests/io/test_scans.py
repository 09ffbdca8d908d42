"""TIFF and PDF pages are as their formats say that they look."""

import io
import pickle
import struct
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from archives import SIZE, assert_in_step, document, encoded, shot
from PIL import Image

import shapesieve as ss
from shapesieve.io import pdf
from shapesieve.io.frames import DecodeOptions, frames_of
from shapesieve.io.images import load_grey
from shapesieve.io.listing import Input

pytestmark = pytest.mark.usefixtures("workplace")


def tiff(values, photometric=1, description=""):
    """One header for the values, which may be a stack. Pillow writes few of these kinds."""
    order, text = values.dtype.str[0].replace("|", "<"), description.encode().ljust(64, b"\0")
    height, width = values.shape[-2:]
    tags = {256: width, 257: height, 258: 8 * values.itemsize, 262: photometric, 270: 8, 273: 200}
    tags |= {278: height, 279: height * width * values.itemsize}
    tags |= {339: "uif".index(values.dtype.kind) + 1}
    entries = [
        struct.pack(f"{order}HHII", tag, *((2, 64) if tag == 270 else (4, 1)), value)
        for tag, value in tags.items()
    ]
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 72) + text
    head += struct.pack(f"{order}H", len(entries)) + b"".join(entries)
    return head.ljust(200, b"\0") + values.tobytes()


@pytest.mark.parametrize("kind", ["u1", "i1", "<u2", "<i2", ">i2", "<u4", "<i4", ">i4"])
def test_samples_over_their_whole_range(kind):
    grey, limits = np.arange(256).reshape(16, 16), np.iinfo(kind)
    values = (grey * ((limits.max - limits.min) // 255) + limits.min).astype(kind)
    assert (load_grey(tiff(values)) == grey).all()


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("<u2", 65535), ("<f4", 1)])
def test_white_is_zero(kind, white):
    values = ((255 - shot(0)) * (white / 255)).round(6).astype(kind)
    assert (load_grey(tiff(values, photometric=0)) == shot(0)).all()


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("dpi", [(200, 100), (100, 200), (204, 196)])
def test_a_fax_gets_square_pixels(part_model, dpi, turned):
    size = [round(side * own / max(dpi)) for side, own in zip(SIZE[::-1], dpi, strict=True)]
    page = Image.fromarray(np.asarray(Image.fromarray(shot(0)).resize(size)) > 125)
    if turned:
        page, dpi = page.transpose(Image.Transpose.ROTATE_90), dpi[::-1]
    fax = encoded(page, "TIFF", compression="group4", dpi=dpi, tiffinfo={274: 6 if turned else 1})
    assert load_grey(fax).shape == SIZE
    assert_in_step(list(ss.Batch(part_model, fax)))


@pytest.mark.parametrize("kind", ["u1", ">u2"])
def test_every_slice_of_an_imagej_stack(part_model, kind):
    slices = np.array([shot(number) for number in range(5)], kind)
    stack = tiff(slices, description="ImageJ=1.54f\nimages=5\nslices=5\n")
    found = list(ss.Batch(part_model, stack))
    assert [record["page"] for record in found] == [1, 2, 3, 4, 5]
    assert_in_step(found)
    cut = ss.Batch(part_model, stack[: len(stack) // 2])
    assert [(r["page"], "error" in r) for r in cut] == [(1, False), (2, False), (3, True)]
    with pytest.warns(UserWarning, match="only the first"):
        part_model.find(stack)


def pages(path, dpi=200):
    return list(frames_of(Input(path, path), DecodeOptions(dpi, colour=True, by_path=True)))


@pytest.mark.parametrize("dpi", [96, 150, 200, 204, 300])
def test_a_scan_in_a_pdf_keeps_its_pixels_and_colours(dpi):
    scan = Image.new("RGB", (640, 480), (250, 120, 0))
    scan.save("a.pdf", resolution=dpi)
    picture = pages("a.pdf", dpi)[0].load(colour=True)
    assert picture.colour.shape == (480, 640, 3)
    assert picture.colour[9, 9] == pytest.approx((250, 120, 0), abs=4)


@pytest.mark.parametrize("unit", ["2.5", "5 0 R"])
def test_each_page_has_its_own_user_unit(unit):
    page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 40 20]{}>>"
    objects = "<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 2/Kids[3 0 R 4 0 R]>>"
    objects += page.format(f"/UserUnit {unit}"), page.format(""), "2.5"
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    Path("a.pdf").write_text(f"%PDF-1.6\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    assert [page.load(False).grey.shape for page in pages("a.pdf", 72)] == [(50, 100), (20, 40)]


def test_a_pdf_is_not_opened_for_each_page(part_model, monkeypatch):
    opened, usual = [], pypdfium2.PdfDocument.__init__

    def counted(self, source, *rest, **options):
        usual(self, source, *rest, **options)
        if isinstance(source, Path | io.IOBase):
            opened.append(self)

    monkeypatch.setattr(pypdfium2.PdfDocument, "__init__", counted)
    assert_in_step(list(ss.Batch(part_model, document("a.pdf", 6, resolution=200), threads=2)))
    assert [one.raw for one in opened] == [None]  # and it is closed
    monkeypatch.setattr(pdf, "_PIXELS_PER_OPENING", 2.5 * shot(0).size)
    sent = pickle.loads(pickle.dumps(pages("a.pdf")))
    opened.clear()
    assert ([page.load(False).grey.shape for page in sent], len(opened)) == ([SIZE] * 6, 2)
