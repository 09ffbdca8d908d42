"""Plain plates and codes for the reading tests, drawn without the readers' own renderer."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from testbed.code_scenes import font_at


def plate(text, height=40, dark=False):
    """Condensed characters on a framed plate. Rows are separated by a newline."""
    font, rows = font_at(None, 20), text.split("\n")
    width = int(max(map(font.getlength, rows))) + 16 * len(max(rows, key=len)) + 60
    sign = Image.new("L", (width, 105 * len(rows) + 25), 225)
    pen = ImageDraw.Draw(sign)
    for number, row in enumerate(rows):
        x = (width - font.getlength(row) - 16 * (len(row) - 1)) / 2
        for character in row:
            pen.text((x, 105 + 105 * number), character, 25, font, anchor="ls", stroke_width=2)
            x += font.getlength(character) + 16
    pen.rectangle((0, 0, sign.width - 1, sign.height - 1), None, 15, 6)
    sign = sign.resize((int(sign.width * height / 84 * 0.72), int(sign.height * height / 84)))
    return sign.point(lambda value: 255 - value) if dark else sign


def street(*placed, size=(640, 480), seed=0):
    """Signs on a shaded ground. Each is (picture, centre) or (picture, centre, degrees)."""
    rng = np.random.default_rng(seed)
    scene = Image.fromarray(rng.integers(60, 150, (6, 8), np.uint8)).resize(size)
    for sign, (x, y), *turn in placed:
        parts = sign, Image.new("L", sign.size, 255)
        sign, mask = (part.rotate(sum(turn), Image.Resampling.BICUBIC, True) for part in parts)
        scene.paste(sign, (x - sign.width // 2, y - sign.height // 2), mask)
    grey = np.asarray(scene.filter(ImageFilter.GaussianBlur(0.6))) + rng.normal(0, 2, size[::-1])
    return grey.clip(0, 255).astype(np.uint8)
