"""Decoded images, and the pictures that the page shows.

The browser never decodes a user's file itself, so it shows what the search sees.
"""

import base64
import colorsys
import hashlib
import io
import math

import numpy as np
from PIL import Image

import shapesieve as ss
from shapesieve.apps.studio.folder import KEPT, File, Folder
from shapesieve.apps.studio.memo import remembered
from shapesieve.apps.studio.work import Box
from shapesieve.io.archives import replacing

_DECODED_BYTES = 1 << 30
_SHOWN_SIDE, _SHOWN_PIXELS = 16_384, 64e6  # browsers fail on larger pictures
_SMALL_SIDE = 256


class Pictures:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._decoded = remembered(_decode, _DECODED_BYTES, lambda pixels: pixels.nbytes)
        self._thumbnail = remembered(self._shrink, 2000)

    def pixels(self, name: str, colour: bool = False) -> np.ndarray:
        return self._decoded(self._folder.file(name), colour)

    def view(self, name: str) -> bytes:
        picture = self._opaque(self._folder.file(name))
        excess = max(picture.size) / _SHOWN_SIDE, math.sqrt(math.prod(picture.size) / _SHOWN_PIXELS)
        return png(picture.reduce(math.ceil(max(excess))), compress_level=0)

    def thumbnail(self, name: str) -> bytes:
        return self._thumbnail(self._folder.file(name))

    def keep_crop(self, name: str, box: Box | None) -> dict[str, object]:
        """Copy the part of a box that is in the image, or the whole image, to a kept file."""
        pixels = self.pixels(name, colour=True)
        x, y, width, height = box or (0, 0, *pixels.shape[1::-1])
        left, top = max(0, x), max(0, y)
        crop = pixels[top : max(0, y + height), left : max(0, x + width)]
        if not crop.size:
            raise ss.OptionError("The box is outside the image.")
        data = png(Image.fromarray(crop))
        file_name = f"crop-{hashlib.sha256(data).hexdigest()[:20]}.png"
        with replacing(self._folder.kept(file_name)) as file:
            file.write(data)
        return {"crop": f"{KEPT}/{file_name}", "box": (left, top, *crop.shape[1::-1])}

    def _opaque(self, file: File) -> Image.Image:
        pixels = self._decoded(file, True)
        clear = pixels.ndim == 3 and pixels.shape[2] != 3
        return Image.fromarray(self._decoded(file, False) if clear else pixels)

    def _shrink(self, file: File) -> bytes:
        return _small_png(self._opaque(file))


def _decode(file: File, colour: bool) -> np.ndarray:
    return ss.load_image(file.path, colour=colour)


def png(picture: Image.Image, compress_level: int = 1) -> bytes:
    picture.save(data := io.BytesIO(), "PNG", compress_level=compress_level)
    return data.getvalue()


def _small_png(picture: Image.Image) -> bytes:
    picture.thumbnail((_SMALL_SIDE, _SMALL_SIDE))
    return png(picture)


def _address(data: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def template_address(pixels: np.ndarray) -> str:
    return _address(_small_png(Image.fromarray(pixels)))


def edge_map_address(types: np.ndarray) -> str:
    """Edges on black, with the hue for their direction."""
    directions = np.exp(1j * np.pi / 4 * np.arange(8))
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    hues = np.angle(bits @ directions) / (2 * np.pi) % 1
    palette = np.array([colorsys.hsv_to_rgb(hue, 0.65, 255) for hue in hues], np.uint8)
    palette[0] = 0
    picture = Image.fromarray(types).convert("P")
    picture.putpalette(palette.tobytes())
    return _address(png(picture))


def flat(points: np.ndarray) -> list[float]:
    """Rows of (x, y) as one short list for the page."""
    return points.astype(float).round(1).ravel().tolist()
