"""Draw finished results on a copy of their image."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapesieve.io.images import ImageSource, load_grey
from shapesieve.match.matches import Match, Matches
from shapesieve.measuring.inspector import Inspection
from shapesieve.text.readings import Reading
from shapesieve.text.verification import Verdict

# Told apart with red-green colour blindness too.
SEEN, MISSING, FRAME = (0, 220, 130), (255, 50, 200), (255, 190, 0)

_SURE = 0.8
_font = cache(ImageFont.load_default)


def draw(
    image: ImageSource, results: Matches | Inspection | Sequence[Reading] | Verdict
) -> Image.Image:
    """The image in grey with matches, an inspection, readings or a verdict on it.

    A match has its frame, origin, label and score; outline points are green where the image shows
    them and magenta where it does not. A reading has its text and confidence, and a box for each
    character: green, or magenta if it is unsure or a verdict faults it. An inspected part has its
    frame and its gauges' edges, green if they pass and magenta if not, and a box on each defect.

    Parameters
    ----------
    image
        The image that was searched, in any form that `Model.find` takes. It is not changed.
    results
        From `Model.find`, `Inspector.inspect`, `Reader.read` or `Reader.verify`.

    Returns
    -------
    PIL.Image.Image
        An RGB picture of the image's size.

    Examples
    --------
    >>> import shapesieve as ss
    >>> matches = ss.Model.build("examples/shapes").find("examples/scene.png")
    >>> picture = ss.draw("examples/scene.png", matches)
    >>> picture.mode
    'RGB'
    >>> picture.save("found.png")
    """
    grey = load_grey(image)
    if isinstance(results, Inspection):
        return _draw_inspection(grey, results)
    if not isinstance(results, Matches):
        return _draw_readings(grey, results)
    canvas, pen, weight = _canvas(grey)
    for match, (points, seen) in zip(results, results.outlines(grey), strict=True):
        pen.polygon(np.rint(match.corners).ravel().tolist(), outline=FRAME, width=weight)
        for (x, y), shown in zip(np.rint(points).tolist(), seen.tolist(), strict=True):
            pen.rectangle((x, y, x + weight, y + weight), SEEN if shown else MISSING)
        _draw_origin(pen, match, weight)
    for match in results[::-1]:
        _draw_label(pen, f"{match.label} {match.score:.2f}", match.corners, weight, canvas.size)
    return canvas


def _canvas(grey: np.ndarray) -> tuple[Image.Image, ImageDraw.ImageDraw, int]:
    canvas = Image.fromarray(grey // 4 * 3 + 24).convert("RGB")  # dimmed, so that colours show
    return canvas, ImageDraw.Draw(canvas), max(1, round(max(grey.shape) / 1200))


def _draw_inspection(grey: np.ndarray, inspection: Inspection) -> Image.Image:
    canvas, pen, weight = _canvas(grey)
    for part in inspection.parts:
        corners = np.rint(part.match.corners).ravel().tolist()
        pen.polygon(corners, outline=SEEN if part.ok else MISSING, width=weight)
        for own in sorted(part.measurements.values(), key=lambda own: not own.ok):
            for x, y in np.rint(own.points).tolist():
                pen.rectangle((x, y, x + weight, y + weight), SEEN if own.ok else MISSING)
        for defect in part.defects:
            box = np.add(defect.box, 3 * weight * np.array([-1, -1, 1, 1])).tolist()
            pen.rectangle(box, outline=MISSING, width=2 * weight)
    for part in reversed(inspection.parts):
        text = f"{part.match.label}: " + (f"fail, {part.faults[0]}" if part.faults else "pass")
        _draw_label(pen, text, part.match.corners, weight, canvas.size)
    title = ": ".join(["PASS" if inspection.ok else "FAIL", *inspection.faults])
    _draw_label(pen, title, np.array([(0, 0), (canvas.width, 0)]), weight, canvas.size)
    return canvas


def _draw_readings(grey: np.ndarray, results: Sequence[Reading] | Verdict) -> Image.Image:
    canvas, pen, weight = _canvas(grey)
    readings, faults = (
        (results.readings, results.faults) if isinstance(results, Verdict) else (results, [])
    )
    for reading in readings:
        for character in reading.characters:
            colour = SEEN if character.score > _SURE else MISSING
            pen.polygon(np.rint(character.corners).ravel().tolist(), outline=colour, width=weight)
    for fault in faults:
        if fault.corners is not None:
            pen.polygon(np.rint(fault.corners).ravel().tolist(), outline=MISSING, width=2 * weight)
    for reading in reversed(readings):
        text = f"{reading.text}  ({reading.confidence:.2f})"
        _draw_label(pen, text, reading.corners - (0, 2), weight, canvas.size)
    return canvas


def _draw_origin(pen: ImageDraw.ImageDraw, match: Match, weight: int) -> None:
    """A dot, with a line along the template's x."""
    origin = np.array([match.x, match.y])
    tip = origin + (match.corners[1] - match.corners[0]) / 5
    pen.line([*origin, *tip], FRAME, weight)
    pen.circle((match.x, match.y), 2 * weight, FRAME)


def _draw_label(
    pen: ImageDraw.ImageDraw, text: str, corners: np.ndarray, weight: int, size: tuple[int, int]
) -> None:
    font = _font(int(np.clip(np.ptp(corners[:, 0]) / 8, 10 * weight, 14 * weight)))
    text = " ".join(text.split())
    _, _, right, bottom = pen.textbbox((0, 0), text, font)
    top_corner = corners[np.argmin(corners[:, 1] + 0.1 * corners[:, 0])]
    x = max(0, min(top_corner[0], size[0] - right - 2))
    y = max(0, min(top_corner[1] - bottom - 2, size[1] - bottom - 2))
    pen.rectangle((x, y, x + right + 2, y + bottom + 1), FRAME)
    pen.text((x + 1, y), text, "black", font)
