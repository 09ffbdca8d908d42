"""Decode images as users have them into 8-bit grey, with transparency kept apart."""

import contextlib
import io
import os
import struct
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from shapesieve.core.errors import ImageError
from shapesieve.io import tiff

Result = TypeVar("Result")

MAX_PIXELS = 500_000_000

_HEIF_SUFFIXES = {".heic", ".heif", ".hif"}
IMAGE_SUFFIXES = _HEIF_SUFFIXES | {".jfif", ".jpe", ".jpeg", ".jpg", ".j2k", ".jp2", ".avif"}
IMAGE_SUFFIXES |= {".apng", ".bmp", ".gif", ".png", ".tga", ".tif", ".tiff", ".webp"}
IMAGE_SUFFIXES |= {".pbm", ".pgm", ".pnm", ".ppm"}
# What Pillow's decoders raise on a damaged file.
_DAMAGE = OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, RuntimeError
_BUFFER = 1 << 18  # each read of a file hands Python's lock to another thread
_STRIP_PIXELS = 1 << 19  # converted at a time, so that a large image is never copied whole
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


ImageSource = str | os.PathLike[str] | bytes | np.ndarray | Image.Image | Picture


def name_of(source: object, otherwise: str = "the image") -> str:
    """What an error message calls an image."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    return getattr(source, "filename", "") or otherwise


def load_picture(source: ImageSource, colour: bool = False, name: str | None = None) -> Picture:
    """Decode to upright 8-bit grey and alpha. The grey may be a view of the caller's array."""
    name = name or name_of(source)
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source, name, colour)
    if isinstance(source, Image.Image):
        return decoded(lambda: _from_pillow(source, name, colour), name)
    if not isinstance(source, str | os.PathLike | bytes):
        raise ImageError(
            f"expected a path, bytes, an array or a PIL image, not {type(source).__name__}"
        )
    return decoded(lambda: _from_file(source, name, colour), name)


def decoded(step: Callable[[], Result], name: str) -> Result:
    """Run a step of decoding under our pixel limit, with any fault of the file as an ImageError."""
    try:
        try:
            return step()
        except Image.DecompressionBombError:
            with _our_pixel_limit():
                return step()
    except Image.DecompressionBombError:
        raise ImageError(f"{name}: larger than the limit of {MAX_PIXELS:,} pixels") from None
    except MemoryError:
        raise ImageError(f"{name}: not enough memory to decode it") from None
    except (*_DAMAGE, struct.error, ArithmeticError) as error:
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


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"{name}: {width}x{height} is more than the limit of {MAX_PIXELS:,} pixels"
        )


def open_image(file: IO[bytes], name: str) -> Image.Image:
    """Read the header. Call it through `decoded`."""
    file.seek(0)
    head = file.read(12)
    if head[4:8] == b"ftyp":
        with contextlib.suppress(ImportError):
            import pi_heif

            pi_heif.register_heif_opener()
    try:
        return Image.open(file)
    except UnidentifiedImageError:
        raise ImageError(f"{name}: {_why_unreadable(head, name)}") from None


def stored_size(source: ImageSource) -> tuple[int, ...]:
    """The width and height before any EXIF turn, or nothing if only decoding would tell."""
    if isinstance(source, np.ndarray | Image.Image):
        return source.size if isinstance(source, Image.Image) else source.shape[1::-1]
    if not isinstance(source, str | os.PathLike | bytes):
        return ()
    if not isinstance(source, bytes) and not os.path.isfile(source):  # noqa: PTH113 (never raises)
        return ()

    def size() -> tuple[int, int]:
        with _as_file(source) as file:
            return open_image(file, name_of(source)).size

    return decoded(size, name_of(source))


def _as_file(source: str | os.PathLike[str] | bytes) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb", _BUFFER)  # noqa: PTH123


def has_several_pictures(image: Image.Image) -> bool:
    """An MPO's further pictures are previews, and a PSD's are its layers."""
    animated = image.format not in ("MPO", "PSD") and getattr(image, "is_animated", False)
    return animated or tiff.stacked_slices(image) > 1


def _from_file(source: str | os.PathLike[str] | bytes, name: str, colour: bool) -> Picture:
    with _as_file(source) as file:
        image = open_image(file if file.seekable() else io.BytesIO(file.read()), name)
        if has_several_pictures(image):
            warnings.warn(
                f"{name}: only the first of its pages or frames is used; a Batch takes them all",
                stacklevel=1,
            )
        return _from_pillow(image, name, colour)


def _why_unreadable(head: bytes, name: str) -> str:
    if not head:
        return "the file is empty"
    if head.startswith(b"%PDF"):
        return "a PDF is not one image; search its pages with a Batch"
    if name == "-" and head.isascii():
        return "standard input is text, not an image; give a list of names with --files-from -"
    if head[8:11] in (b"hei", b"mif") or Path(name).suffix.lower() in _HEIF_SUFFIXES:
        return "damaged, or HEIF support is missing (pip install pi-heif)"
    return "not an image in a known format, or damaged"


def _from_pillow(image: Image.Image, name: str, colour: bool) -> Picture:
    size = tiff.square_pixel_size(image)
    check_size(*size, name)
    stretched = size != image.size
    picture = _as_stored(image, name, colour)
    if not stretched:
        return picture
    grey, alpha, rgb = (
        None if layer is None else np.asarray(Image.fromarray(layer).resize(size))
        for layer in picture
    )
    return Picture(np.asarray(grey), alpha, rgb)


def _as_stored(image: Image.Image, name: str, colour: bool) -> Picture:
    tiles = getattr(image, "tile", None)
    key_factor = _KEY_FACTORS.get(str(tiles[0][3]), 1) if tiles else 1
    image.load()
    tagged = image
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    key = image.info.get("transparency")
    if image.mode == "L" or image.mode in _DEEP_MODES:
        values = _pixels(image)
        grey = _from_array(tiff.true_samples(values, tagged), name).grey
        grey = ~grey if tiff.is_negative(tagged) else grey
        return Picture(grey, None if key is None else _opacity(values != key * key_factor))
    if image.mode == "LAB":
        return _from_array(np.asarray(image.getchannel("L")), name)
    if image.has_transparency_data:
        return _from_array(_pixels(image, "RGBA", "RGBA" if colour else "LA"), name, colour)
    return _from_array(_pixels(image, "RGB" if colour else "L"), name, colour)


def _pixels(image: Image.Image, *modes: str) -> np.ndarray:
    """The image as an array, after conversion to each of the modes in turn."""

    def convert(part: Image.Image) -> np.ndarray:
        for mode in modes:
            part = part if part.mode == mode else part.convert(mode)
        return np.asarray(part)

    width, height = image.size
    if width * height <= 4 * _STRIP_PIXELS:
        return convert(image)
    return _by_strips(lambda top, end: convert(image.crop((0, top, width, end))), height, width)


def _by_strips(convert: Callable[[int, int], np.ndarray], height: int, width: int) -> np.ndarray:
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        strip = convert(top, min(top + rows, height))
        if top == 0:
            whole = np.empty((height, *strip.shape[1:]), strip.dtype)
        whole[top : top + rows] = strip
    return whole


@np.errstate(over="ignore", invalid="ignore")  # the largest floats mark missing data
def _from_array(array: np.ndarray, name: str, colour: bool = False) -> Picture:
    if array.dtype.kind not in "buif":
        raise ImageError(f"{name}: pixels must be real numbers, not {array.dtype}")
    if array.ndim not in (2, 3) or array.size == 0 or (array.ndim == 3 and array.shape[2] > 4):
        raise ImageError(
            f"{name}: expected an array of shape (height, width) or (height, width, 1 to 4), "
            f"not {array.shape}"
        )
    check_size(array.shape[1], array.shape[0], name)
    if array.ndim == 2:
        return Picture(_eight_bits(array), None)
    alpha = _opacity(array[..., -1]) if array.shape[2] in (2, 4) else None
    if array.shape[2] < 3:
        grey = array[..., 0]
    elif array.dtype == np.uint8:
        grey = _by_strips(lambda top, end: _luma(array[top:end]), *array.shape[:2])
    else:
        grey = _by_strips(lambda top, end: _deep_luma(array[top:end]), *array.shape[:2])
    if alpha is not None and alpha.any() and grey.dtype != np.uint8:
        grey = np.where(alpha > 0, grey, grey[alpha > 0][0])  # hidden pixels must not set the range
    rgb = _eight_bits(array[..., :3]) if colour and array.shape[2] > 2 else None
    return Picture(_eight_bits(grey), alpha, rgb)


def _luma(colours: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(colours).convert("L"))


def _deep_luma(colours: np.ndarray) -> np.ndarray:
    """Channel by channel, since a matrix product rounds differently for each layout."""
    red, green, blue = (colours[..., k].astype(np.float32) * LUMA[k] for k in range(3))
    return red + green + blue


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
    real: type = np.float64 if values.itemsize > 4 else np.float32
    whole_numbers = values.dtype.kind != "f"
    finite = whole_numbers or np.isfinite(values)
    known = values.ravel() if np.all(finite) else values[finite]
    if known.size == 0:
        return np.zeros(values.shape, np.uint8)
    low, high = _useful_range(values, known)
    if (native := _eight_bit_unit(known, low, high)) is not None:
        low, high = 0.0, 255 * native
    factor = 255 / (high - low or 1)
    if not 1e-30 < factor < 1e30:  # float32 would overflow
        real = np.float64

    def stretch(top: int, end: int) -> np.ndarray:
        strip: np.ndarray = values[top:end].astype(real)
        if not whole_numbers:
            np.nan_to_num(strip, copy=False, nan=low)
        strip.clip(low, high, out=strip)
        strip -= low
        strip *= factor
        return np.rint(strip, out=strip).astype(np.uint8)

    return _by_strips(stretch, len(values), values[0].size)


def _useful_range(values: np.ndarray, known: np.ndarray) -> tuple[float, float]:
    """The range of the values, less highlights, hot pixels or fill that would flatten the rest."""
    low, high = float(known.min()), float(known.max())
    sample = known[:: max(1, known.size // 30_000) | 1].astype(np.float64)
    sample = sample[(sample > low) & (sample < high)]
    if sample.size < 100:
        return low, high
    inner_low, inner_high = map(float, np.quantile(sample, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE]))
    span = inner_high - inner_low
    rows = np.nan_to_num(
        values[:: max(1, len(values) // 64)].astype(np.float64), posinf=0, neginf=0
    )
    if span <= _NOISE_RANGE * np.median(np.abs(rows - np.roll(rows, 1, axis=1))):
        return low, high  # the outliers are the picture
    return max(low, inner_low - span), min(high, inner_high + span)


def _eight_bit_unit(known: np.ndarray, low: float, high: float) -> float | None:
    """The size of a grey level, if these are 8-bit pixels in a wider type.

    They then give exactly the result of the 8-bit image.
    """
    sample = known[:: max(1, known.size // 4096) | 1].astype(np.float64)
    for unit in (1 / 255, 1.0, 257.0):
        fits = low >= 0 and high / unit < 255.01 and (high - low) / unit > 8
        if fits and np.abs(sample / unit - np.rint(sample / unit)).max() < 0.01:
            return unit
    return None
