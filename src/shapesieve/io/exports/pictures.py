"""Rectified crops, and pictures as the bytes of a file."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from shapesieve.core.errors import ImageError
from shapesieve.io.images import ImageSource, Picture, decoded, flattened, load_picture, open_image

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".webp": "WEBP"}
FORMATS |= {".tif": "TIFF", ".tiff": "TIFF"}

_SAVING = {"PNG": {"compress_level": 1}, "JPEG": {"quality": 95}}
_MARK = "shapesieve"
_CUBIC_REACH = 3


def crops(image: ImageSource, results: Iterable[Any]) -> list[Image.Image]:
    """Each match or reading cut out and set upright, in the image's colours.

    A match's crop has its template's size and pose, so the two can be compared pixel by pixel.
    What lies outside the image is black.

    Parameters
    ----------
    image
        The path, bytes, array or PIL image that was searched.
    results
        Its matches or readings.

    Returns
    -------
    list of PIL.Image.Image
        One for each result, in the same order.

    Examples
    --------
    >>> import shapesieve as ss
    >>> wedge = ss.from_polygon([(0, 0), (60, 0), (0, 40)])
    >>> matches = ss.Model.build({"wedge": wedge}, angle=0).find(wedge.image)
    >>> [crop.size for crop in ss.crops(wedge.image, matches)]
    [(72, 52)]
    """
    pixels = visible(load_picture(image, colour=True))
    return [_crop(pixels, result) for result in results]


def visible(picture: Picture) -> np.ndarray:
    plain = picture.colour is None or picture.alpha is not None
    return flattened(picture) if plain else picture.colour  # type: ignore[return-value]


def _crop(pixels: np.ndarray, result: Any) -> Image.Image:
    corners = np.asarray(result.corners, float) + 0.5  # Pillow measures from the image's corner
    sides = corners[[1, 3]] - corners[0]
    if hasattr(result, "matrix"):
        sides = np.linalg.solve(result.matrix[:, :2], sides.T).T
    width, height = (max(1, round(length)) for length in np.hypot(*sides.T))
    last = np.array(pixels.shape[1::-1]) - 1
    left, top = (corners.min(axis=0) - _CUBIC_REACH).clip(0, last).astype(int)
    right, bottom = (corners.max(axis=0) + _CUBIC_REACH).clip(0, last).astype(int) + 1
    quad = (corners - (left, top))[[0, 3, 2, 1]].ravel().tolist()
    window = Image.fromarray(pixels[top:bottom, left:right])
    return window.transform((width, height), Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)


def encoded(picture: Image.Image, suffix: str = ".png") -> bytes:
    """It names shapesieve as its software, so that a later run knows it from the user's files."""
    file, format_ = io.BytesIO(), FORMATS[suffix.lower()]
    options: dict[str, Any] = {"exif": Image.Exif(), **_SAVING.get(format_, {})}
    options["exif"][ExifTags.Base.Software] = _MARK
    picture.save(file, format_, **options)
    return file.getvalue()


def is_marked(path: Path) -> bool:
    def software() -> object:
        with path.open("rb") as file:
            return open_image(file, str(path)).getexif().get(ExifTags.Base.Software)

    try:
        return path.is_file() and decoded(software, str(path)) == _MARK
    except ImageError:
        return False
