"""Draw finished results on a copy of their image."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapesieve.images import ImageSource, load_grey
from shapesieve.matching.matches import Match, Matches

# Told apart with red-green colour blindness too.
SEEN, MISSING, FRAME = (0, 220, 130), (255, 50, 200), (255, 190, 0)


def draw(image: ImageSource, matches: Matches) -> Image.Image:
    """The image in grey with each match's frame, origin, label and score.

    Outline points are green where the image shows them and magenta where it does not.
    """
    grey = load_grey(image)
    canvas = Image.fromarray(grey // 4 * 3 + 24).convert("RGB")  # dimmed, so that colours show
    pen, weight = ImageDraw.Draw(canvas), max(1, round(max(grey.shape) / 1200))
    for match, (points, seen) in zip(matches, matches.outlines(grey), strict=True):
        pen.polygon(np.rint(match.corners).ravel().tolist(), outline=FRAME, width=weight)
        for (x, y), shown in zip(np.rint(points).tolist(), seen.tolist(), strict=True):
            pen.rectangle((x, y, x + weight, y + weight), SEEN if shown else MISSING)
        _draw_origin(pen, match, weight)
    for match in matches[::-1]:
        _draw_label(pen, match, weight, canvas.size)
    return canvas


def _draw_origin(pen: ImageDraw.ImageDraw, match: Match, weight: int) -> None:
    """A dot, with a line along the template's x."""
    origin = np.array([match.x, match.y])
    tip = origin + (match.corners[1] - match.corners[0]) / 5
    pen.line([*origin, *tip], FRAME, weight)
    pen.circle((match.x, match.y), 2 * weight, FRAME)


def _draw_label(pen: ImageDraw.ImageDraw, match: Match, weight: int, size: tuple[int, int]) -> None:
    width = np.ptp(match.corners[:, 0])
    font = ImageFont.load_default(int(np.clip(width / 8, 10 * weight, 14 * weight)))
    text = " ".join(f"{match.label} {match.score:.2f}".split())
    _, _, right, bottom = pen.textbbox((0, 0), text, font)
    top_corner = match.corners[np.argmin(match.corners[:, 1] + 0.1 * match.corners[:, 0])]
    x = max(0, min(top_corner[0], size[0] - right - 2))
    y = max(0, min(top_corner[1] - bottom - 2, size[1] - bottom - 2))
    pen.rectangle((x, y, x + right + 2, y + bottom + 1), FRAME)
    pen.text((x + 1, y), text, "black", font)
