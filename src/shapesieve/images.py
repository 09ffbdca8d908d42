"""Decode images as users have them into 8-bit grey, with transparency kept apart."""

import contextlib
import io
import os
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from shapesieve.errors import ImageError

ImageSource = str | os.PathLike[str] | bytes | np.ndarray | Image.Image

MAX_PIXELS = 500_000_000

_HEIF_SUFFIXES = {".heic", ".heif"}
IMAGE_SUFFIXES = _HEIF_SUFFIXES | {
    f".{name}"
    for name in [
        "avif",
        "bmp",
        "gif",
        "jp2",
        "jpeg",
        "jpg",
        "pbm",
        "pgm",
        "png",
        "pnm",
        "ppm",
        "tif",
        "tiff",
        "webp",
    ]
}
_DEEP_MODES = {"I", "F", "I;16", "I;16L", "I;16B", "I;16N"}
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# Pillow scales 2-bit and 4-bit grey to 0..255, but not the PNG colour key that goes with it.
_KEY_FACTORS = {"L;2": 85, "L;4": 17}
_LIMIT_LOCK = threading.Lock()
_OUTLIER_SHARE = 3e-3
_NOISE_RANGE = 12  # differences between neighbours; a range no wider than this holds only noise


class Picture(NamedTuple):
    grey: np.ndarray
    alpha: np.ndarray | None
    """Opacity in 0..255, or None where every pixel is opaque."""
    colour: np.ndarray | None = None
    """8-bit RGB, if it was asked for and the picture has it."""


def name_of(source: object, otherwise: str = "the image") -> str:
    """What an error message calls an image."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    return getattr(source, "filename", "") or otherwise


def load_picture(source: ImageSource, colour: bool = False) -> Picture:
    """Decode to upright 8-bit grey and alpha. The grey may be a view of the caller's array."""
    name = name_of(source)
    if isinstance(source, np.ndarray):
        return _from_array(source, name, colour)
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        raise ImageError(
            f"expected a path, bytes, an array or a PIL image, not {type(source).__name__}"
        )
    try:
        if isinstance(source, Image.Image):
            return _from_pillow(source, name, colour)
        try:
            return _from_file(source, name, colour)
        except Image.DecompressionBombError:
            with _our_pixel_limit():
                return _from_file(source, name, colour)
    except UnidentifiedImageError:
        raise ImageError(f"{name}: {_why_unreadable(source)}") from None
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or f"cannot decode the image ({error})"
        raise ImageError(f"{name}: {cause}") from error


def load_grey(source: ImageSource) -> np.ndarray:
    return flattened(load_picture(source))


def flattened(picture: Picture) -> np.ndarray:
    """A scene's grey. Transparent parts become white, or black behind a light picture."""
    grey, alpha, _ = picture
    if alpha is None:
        return grey
    light = alpha.any() and grey.mean(where=alpha > 0) > 170
    backdrop = Image.new("L", grey.shape[::-1], 0 if light else 255)
    return np.asarray(Image.composite(Image.fromarray(grey), backdrop, Image.fromarray(alpha)))


@contextlib.contextmanager
def _our_pixel_limit() -> Iterator[None]:
    """Pillow refuses a large drawing. Its limit is global, so it is raised for that file only."""
    with _LIMIT_LOCK:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def _check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"{name}: {width}x{height} is more than the limit of {MAX_PIXELS:,} pixels"
        )


def _from_file(source: str | os.PathLike[str] | bytes, name: str, colour: bool) -> Picture:
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    if data[4:8] == b"ftyp":
        with contextlib.suppress(ImportError):
            import pi_heif

            pi_heif.register_heif_opener()
    with Image.open(io.BytesIO(data)) as image:
        _check_size(*image.size, name)
        if image.format != "MPO" and getattr(image, "is_animated", False):  # MPO adds a preview
            warnings.warn(f"{name}: only the first of its pages or frames is used", stacklevel=1)
        return _from_pillow(image, name, colour)


def _why_unreadable(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        if Path(source).stat().st_size == 0:
            return "the file is empty"
        if Path(source).suffix.lower() in _HEIF_SUFFIXES:
            return "damaged, or HEIF support is missing (pip install pi-heif)"
    return "not an image in a known format, or damaged"


def _from_pillow(image: Image.Image, name: str, colour: bool) -> Picture:
    tiles = getattr(image, "tile", None)
    key_factor = _KEY_FACTORS.get(str(tiles[0][3]), 1) if tiles else 1
    image = ImageOps.exif_transpose(image)
    key = image.info.get("transparency")
    if image.mode == "L" or image.mode in _DEEP_MODES:
        values = np.asarray(image)
        grey = _from_array(values, name).grey
        return Picture(grey, None if key is None else _opacity(values != key * key_factor))
    if image.mode == "LAB":
        return _from_array(np.asarray(image.getchannel("L")), name)
    if image.has_transparency_data:
        return _from_array(np.asarray(image.convert("RGBA")), name, colour)
    return _from_array(np.asarray(image.convert("RGB" if colour else "L")), name, colour)


def _from_array(array: np.ndarray, name: str, colour: bool = False) -> Picture:
    if array.dtype.kind not in "buif":
        raise ImageError(f"{name}: pixels must be real numbers, not {array.dtype}")
    if array.ndim not in (2, 3) or array.size == 0 or (array.ndim == 3 and array.shape[2] > 4):
        raise ImageError(
            f"{name}: expected an array of shape (height, width) or (height, width, 1 to 4), "
            f"not {array.shape}"
        )
    _check_size(array.shape[1], array.shape[0], name)
    if array.ndim == 2:
        return Picture(_eight_bits(array), None)
    alpha = _opacity(array[..., -1]) if array.shape[2] in (2, 4) else None
    if array.shape[2] < 3:
        grey = array[..., 0]
    elif array.dtype == np.uint8:
        grey = np.asarray(Image.fromarray(array).convert("L"))
    else:
        grey = array[..., :3].astype(np.float32) @ LUMA
    if alpha is not None and alpha.any() and grey.dtype != np.uint8:
        grey = np.where(alpha > 0, grey, grey[alpha > 0][0])  # hidden pixels must not set the range
    rgb = _eight_bits(array[..., :3]) if colour and array.shape[2] > 2 else None
    return Picture(_eight_bits(grey), alpha, rgb)


def _opacity(channel: np.ndarray) -> np.ndarray | None:
    if channel.min() == channel.max():  # screen grabbers often fill the channel with zeros
        return None
    if channel.dtype == np.uint8:
        return channel
    values = np.nan_to_num(channel.astype(np.float32)).clip(0)
    return np.rint(values * (255 / (values.max() or 1))).astype(np.uint8)


def _eight_bits(values: np.ndarray) -> np.ndarray:
    """Stretch deep pixels over 0..255, so that dim 12-bit data keeps its contrast."""
    if values.dtype == np.uint8:
        return values
    if values.dtype == bool:
        return values.astype(np.uint8) * np.uint8(255)
    values = values.astype(np.float64 if values.itemsize > 4 else np.float32)
    finite = np.isfinite(values)
    known = values.ravel() if finite.all() else values[finite]
    if known.size == 0:
        return np.zeros(values.shape, np.uint8)
    low, high = _useful_range(values, known)
    if (native := _eight_bit_unit(known, low, high)) is not None:
        low, high = 0.0, 255 * native
    values = np.nan_to_num(values, copy=False, nan=low).clip(low, high)
    values -= low
    values *= 255 / (high - low or 1)
    return np.rint(values, out=values).astype(np.uint8)


def _useful_range(values: np.ndarray, known: np.ndarray) -> tuple[float, float]:
    """The range of the values, less highlights, hot pixels or fill that would flatten the rest."""
    low, high = float(known.min()), float(known.max())
    sample = known[:: max(1, known.size // 200_000) | 1]
    sample = sample[(sample > low) & (sample < high)]
    if sample.size < 100:
        return low, high
    inner_low, inner_high = map(float, np.quantile(sample, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE]))
    span = inner_high - inner_low
    rows = np.nan_to_num(values[:: max(1, len(values) // 64)], posinf=0, neginf=0)
    if span <= _NOISE_RANGE * np.median(np.abs(rows - np.roll(rows, 1, axis=1))):
        return low, high  # the outliers are the picture
    return max(low, inner_low - span), min(high, inner_high + span)


def _eight_bit_unit(known: np.ndarray, low: float, high: float) -> float | None:
    """The size of a grey level, if these are 8-bit pixels in a wider type.

    They then give exactly the result of the 8-bit image.
    """
    sample = known[:: max(1, known.size // 4096) | 1].astype(np.float64)
    for unit in (1 / 255, 1.0, 257.0):
        levels = sample / unit
        fits = low >= 0 and high / unit < 255.01 and (high - low) / unit > 8
        if fits and np.abs(levels - np.rint(levels)).max() < 0.01:
            return unit
    return None
