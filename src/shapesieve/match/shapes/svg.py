"""What an SVG file shows: lines, a solid shape, a picture, or a filled and outlined part."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageFilter, ImageOps

from shapesieve.core.errors import ShapeError
from shapesieve.match.shapes.polygons import MARGIN, bounded_part, symbol_and_part
from shapesieve.match.shapes.svg_rendering import SvgPage
from shapesieve.match.shapes.template import Shape

_THICKEST_LINE_PX = 4
_ONE_COLOUR = 32  # grey levels
_SAME_COLOUR = 8
_LIGHT, _PAPER_WHITE = 230, 250


def svg_shapes(path: Path, pixels_per_unit: float, filled: bool | None) -> list[Shape]:
    page = SvgPage(path, pixels_per_unit)
    drawn = page.render("own")
    if _is_plain_linework(page, drawn):  # which needs no further large renderings
        lines = ImageOps.expand(drawn, MARGIN * page.fine)
        symbol = _silhouette(lines, page.fine)
        return symbol_and_part(symbol, _ink(lines), page.fine, filled, str(path))
    backdrop = _backdrop(drawn, page.fine)
    if backdrop is not None:
        layers = _layers(page, None, backdrop)
        if _ink(layers[1]).any():
            shapes = _shapes(*layers, page.fine, filled, str(path))
            if min(backdrop) >= _PAPER_WHITE:
                return shapes
            # A coloured rectangle may as well be the part, or a sign.
            return _shapes(*_layers(page, drawn, None), page.fine, filled, str(path)) + shapes
    return _shapes(*_layers(page, drawn, None), page.fine, filled, str(path))


def _is_plain_linework(page: SvgPage, drawn: Image.Image) -> bool:
    """Whether it is only lines, and none of them is too thin to show."""
    if page.is_paper or not _is_thin(_ink(drawn), page.fine):
        return False
    seen = drawn.getchannel("A").reduce(page.fine).filter(ImageFilter.MaxFilter(3))
    thin = _ink(page.render("thin", fine=1))
    return bool(thin.any() and (np.asarray(seen)[thin] > 127).all())


def _backdrop(drawn: Image.Image, fine: int) -> tuple[int, ...] | None:
    """The colour of a rectangle that lies behind all else, and reaches a corner of the page."""
    box = drawn.getchannel("A").point(lambda alpha: 255 * (alpha == 255)).getbbox()
    if box is None:
        return None
    margins = min(box[0], drawn.width - box[2]), min(box[1], drawn.height - box[3])
    pixels = np.asarray(drawn.crop(box))
    if max(margins) > 2 * fine or np.mean(pixels[..., 3] == 255) < 0.95:
        return None
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    white = rim[rim.min(axis=1) >= _LIGHT]
    if len(white) > 0.05 * len(rim):  # a part may touch the edges of a tight page
        return tuple(np.median(white[:, :3], axis=0).astype(int).tolist())
    # Holes in a coloured rectangle make it a part.
    whole = (rim == rim[0]).all() and pixels[..., 3].min() == 255
    return tuple(rim[0, :3].tolist()) if whole else None


def _layers(
    page: SvgPage, drawn: Image.Image | None, backdrop: tuple[int, ...] | None
) -> tuple[Image.Image, Image.Image, Image.Image]:
    """The drawing as it is, with no stroke under a pixel wide, and with no strokes."""
    smooth = backdrop is None  # smooth edges would keep a fringe of the backdrop
    layers = [drawn or page.render("own", smooth)]
    layers += [page.render("thin", smooth), page.render("none", smooth)]
    if backdrop is not None:
        plain = Image.new("RGBA", layers[0].size, (*backdrop, 255))
        for layer in layers:
            layer.paste((0, 0, 0, 0), mask=Image.fromarray(_change(layer, plain) <= _SAME_COLOUR))
    own, thin, bare = layers
    lost = Image.fromarray(_change(thin, bare) // 2 > _change(own, bare))
    layers[1] = Image.composite(thin, own, lost)
    box = layers[1].getbbox() if page.is_paper else None
    if box is not None:
        spare_x, spare_y = (box[0] - box[2]) % page.fine, (box[1] - box[3]) % page.fine
        left, top = box[0] - spare_x // 2, box[1] - spare_y // 2
        box = left, top, left + box[2] - box[0] + spare_x, top + box[3] - box[1] + spare_y
    own, bold, bare = (ImageOps.expand(one.crop(box), MARGIN * page.fine) for one in layers)
    return own, bold, bare


def _shapes(
    own: Image.Image,
    bold: Image.Image,
    bare: Image.Image,
    fine: int,
    filled: bool | None,
    name: str,
) -> list[Shape]:
    from scipy import ndimage

    ink = _ink(bold)
    if not ink.any():
        raise ShapeError(f"{name}: the drawing is empty")
    if _is_thin(ink, fine):
        return symbol_and_part(_silhouette(bold, fine), ink, fine, filled, name)
    # A hairline around a fill would only make it larger.
    shown = bold if (ink & ~ndimage.maximum_filter(_ink(own), fine + 3)).any() else own
    fills = np.asarray(bare.getchannel("A")) > 0
    if np.ptp(np.asarray(bold.convert("L"))[ink]) <= _ONE_COLOUR:
        if filled and not fills.any():
            return symbol_and_part(_silhouette(shown, fine), ink, fine, filled, name)
        return [Shape(_silhouette(shown, fine), polarity="any")]
    picture = shown.reduce(fine)
    change = _change(bold, bare)
    strokes = change > max(_ONE_COLOUR, change.max() // 4)
    if not strokes.any() or not (filled or _is_thin(strokes, fine)):
        return [Shape(picture, polarity="any" if filled else "either")]
    as_drawn = Shape(picture, polarity="either")
    if filled is False:
        lines = Image.fromarray(~strokes).convert("L").reduce(fine)
        return [as_drawn, Shape(lines, polarity="either")]
    ink = strokes | (ndimage.maximum_filter(fills, 3) & ~fills)
    part = bounded_part(ink, fine) or Shape(_silhouette(bare, fine), polarity="any")
    return [part] if filled else [as_drawn, part]


def _change(one: Image.Image, other: Image.Image) -> np.ndarray:
    """The largest difference in any channel, with colours weighted by their opacity."""
    first, *others = ImageChops.difference(one.convert("RGBa"), other.convert("RGBa")).split()
    for channel in others:
        first = ImageChops.lighter(first, channel)
    return np.asarray(first)


def _ink(layer: Image.Image) -> np.ndarray:
    alpha = np.asarray(layer.getchannel("A"))
    return alpha > alpha.max() // 2


def _is_thin(ink: np.ndarray, fine: int) -> bool:
    rim = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return bool(2 * np.count_nonzero(ink) <= _THICKEST_LINE_PX * fine * rim)


def _silhouette(layer: Image.Image, fine: int) -> Image.Image:
    return ImageOps.invert(layer.reduce(fine).getchannel("A"))
