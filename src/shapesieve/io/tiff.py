"""What a TIFF's tags say and Pillow leaves to its caller."""

import re
from typing import Any

import numpy as np
from PIL import ExifTags, Image

_TAG = ExifTags.Base
_SIGNED = 2
_MOST_STRETCH = 4.5  # a fax's is at most 408 to 98; more is a filler value


def _tags(image: Image.Image) -> Any:
    return getattr(image, "tag_v2", {})


def true_samples(values: np.ndarray, image: Image.Image) -> np.ndarray:
    """Pillow takes all 8-bit samples as unsigned, and all 32-bit ones as signed."""
    if not (tags := _tags(image)):
        return values
    signed = _SIGNED in tags.get(_TAG.SampleFormat, ())
    if signed and values.dtype == np.uint8:
        return values ^ np.uint8(128)
    return values.view(np.uint32) if not signed and values.dtype == np.int32 else values


def is_negative(image: Image.Image) -> bool:
    """Whether zero is white. Pillow has turned that round for up to 8 bits."""
    return image.mode != "L" and _tags(image).get(_TAG.PhotometricInterpretation) == 0


def square_pixel_size(image: Image.Image) -> tuple[int, int]:
    """The upright size with the coarser axis stretched. Ask before loading, which drops a tag."""
    tags, (width, height) = _tags(image), image.size
    across, down = (float(tags.get(tag) or 0) for tag in (_TAG.XResolution, _TAG.YResolution))
    if tags.get(_TAG.Orientation, 1) in (5, 6, 7, 8):
        across, down = down, across
    if not (across > 0 and down > 0 and 1.01 < max(across / down, down / across) < _MOST_STRETCH):
        return width, height
    return round(width * max(1, down / across)), round(height * max(1, across / down))


def stacked_slices(image: Image.Image) -> int:
    """How many slices follow each other under one header, as ImageJ may store them; else 1."""
    tags = _tags(image)
    found = re.match(r"ImageJ=.*?\bimages=(\d+)", str(tags.get(_TAG.ImageDescription)), re.DOTALL)
    plain = tags.get(_TAG.Compression, 1) == 1 and not getattr(image, "is_animated", False)
    return max(1, int(found[1])) if found and plain else 1


def seek_slice(image: Any, index: int) -> int:
    """Point a newly opened stack at one slice, and give the offset at which that ends."""
    size = sum(image.tag_v2[_TAG.StripByteCounts])
    bits = sum(image.tag_v2.get(_TAG.BitsPerSample, (1,)))
    size = min(size, -(-image.width * bits // 8) * image.height)  # some count the whole stack
    image.tile = [tile._replace(offset=tile.offset + index * size) for tile in image.tile]
    return image.tile[0].offset + size
