"""What is not text: surroundings, emblems and bars, which a reader must learn to pass over."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

Box = tuple[float, float, float, float]


def smooth_noise(
    size: tuple[int, int], grain: float, rng: np.random.Generator, stretch: float = 1
) -> np.ndarray:
    """Values around 0 with a deviation near 1 that change over `grain` pixels."""
    shape = int(size[1] / grain / stretch) + 2, int(size[0] / grain) + 2
    coarse = Image.fromarray(rng.standard_normal(shape, np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))


def to_picture(values: np.ndarray) -> Image.Image:
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def backdrop(side: int, rng: np.random.Generator) -> Image.Image:
    """Overlapping patches of the things that streets and machines are made of."""
    size = side, side
    picture = to_picture(rng.uniform(30, 200) + rng.uniform(3, 40) * smooth_noise(size, 90, rng))
    for _ in range(int(side * side / 65536 * rng.uniform(6, 36))):
        patch_size = int(np.exp(rng.uniform(3.3, 5.6))), int(np.exp(rng.uniform(2.5, 5.2)))
        patch = _PATCHES[rng.integers(len(_PATCHES))](patch_size, rng)
        mask = Image.new("L", patch_size)
        ImageDraw.Draw(mask).rounded_rectangle(
            (0, 0, *patch_size), int(rng.random() ** 2 * 0.45 * min(patch_size)), 255
        )
        angle = rng.normal(0, 5) if rng.random() < 0.75 else rng.uniform(-90, 90)
        patch, mask = (
            part.rotate(angle, Image.Resampling.BILINEAR, True) for part in (patch, mask)
        )
        picture.paste(patch, tuple(rng.integers(-60, side - 10, 2).tolist()), mask)
    return picture


def _panel(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """Paint with reflections."""
    waves = smooth_noise(size, rng.uniform(20, 120), rng, rng.uniform(0.15, 1.5))
    shine = np.tanh(waves * rng.uniform(0.3, 6)) * rng.uniform(2, 60)
    return to_picture(rng.uniform(10, 240) + shine)


def _foliage(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    grain, stretch = rng.uniform(1.3, 7), np.exp(rng.normal(0.1, 0.6))
    field = sum(smooth_noise(size, grain * 2**n, rng, stretch) * rng.random() for n in range(3))
    return to_picture(
        rng.uniform(30, 190) + np.tanh(field * rng.uniform(0.4, 3)) * rng.uniform(8, 90)
    )


def _bars(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """A fence, a grille or a row of windows."""
    picture = _panel(size, rng) if rng.random() < 0.7 else _foliage(size, rng)
    pen, grey = ImageDraw.Draw(picture), int(rng.integers(256))
    pitch, lean = rng.uniform(4, 22), rng.normal(0, 0.15) * size[1]
    weight, wobble = max(1, int(pitch * rng.uniform(0.1, 0.7))), rng.choice([0, 0.05, 0.3]) * pitch
    for x in np.arange(0, size[0], pitch) if rng.random() < 0.85 else ():
        x += rng.normal(0, wobble)
        pen.line((x, 0, x + lean, size[1]), grey, weight)
        if wobble > 0.2 * pitch:
            grey = int(np.clip(grey + rng.normal(0, 20), 0, 255))
    for y in (
        np.arange(rng.uniform(0, 9), size[1], rng.uniform(5, 40)) if rng.random() < 0.6 else ()
    ):
        pen.line((0, y, size[0], y), grey, int(rng.integers(1, 7)))
    return picture


def _tiles(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """Holes, lamps, rings or bricks in rows."""
    picture = _panel(size, rng)
    pen, grey = ImageDraw.Draw(picture), int(rng.integers(256))
    wide, tall, gap = rng.integers((4, 4, 1), (22, 26, 7)).tolist()
    radius, hollow, stagger = (
        int(rng.random() * min(wide, tall) / 2),
        rng.random() < 0.3,
        rng.choice([0, 0.5]),
    )
    for row, y in enumerate(range(2, size[1], tall + gap)):
        for x in range(int(row % 2 * stagger * wide), size[0], wide + gap):
            pen.rounded_rectangle(
                (x, y, x + wide, y + tall), radius, None if hollow else grey, grey, 2
            )
    return picture


def _things(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    picture = _panel(size, rng)
    for _ in range(int(size[0] * size[1] / rng.uniform(80, 900)) + 1):
        x, y = rng.uniform(-10, size[0]), rng.uniform(-10, size[1])
        wide, tall = np.exp(rng.uniform(0.7, 3.6, 2))
        _doodle(ImageDraw.Draw(picture), (x, y, x + wide, y + tall), int(rng.integers(256)), rng)
    return picture


_PATCHES = _panel, _panel, _foliage, _foliage, _bars, _bars, _tiles, _things, _things


def _doodle(pen: ImageDraw.ImageDraw, box: Box, grey: int, rng: np.random.Generator) -> None:
    points = (rng.random((rng.integers(3, 7), 2)) * np.subtract(box[2:], box[:2]) + box[:2]).ravel()
    kind, weight = rng.integers(5), int(rng.integers(1, 4))
    if kind == 0:
        pen.ellipse(box, grey)
    elif kind == 1:
        pen.rectangle(box, grey)
    elif kind == 2:
        pen.polygon(points.tolist(), grey)
    elif kind == 3:
        pen.line(points.tolist(), grey, weight)
    else:
        pen.arc(box, start := rng.uniform(0, 360), start + rng.uniform(60, 280), grey, weight)


def _wheelchair(pen: ImageDraw.ImageDraw, size: tuple[int, int], rng: np.random.Generator) -> None:
    """Common on plates, and much like a 6."""
    weight = max(1, round(size[1] * rng.uniform(0.05, 0.11)))

    def at(*points: float) -> list[float]:
        return ((np.reshape(points, (-1, 2)) + rng.normal(0, 0.015, 2)) * size).ravel().tolist()

    pen.ellipse(at(0.2, 0, 0.44, 0.18), 255)
    pen.line(at(0.32, 0.15, 0.36, 0.58, 0.7, 0.58, 0.85, 0.86, 1, 0.82), 255, weight)
    pen.line(at(0.34, 0.38, 0.66, 0.38), 255, weight)
    pen.arc(at(0, 0.38, 0.74, 1), rng.uniform(0, 30), rng.uniform(230, 255), 255, weight)


def emblem(
    picture: Image.Image, box: Box, ink: float, paper: float, rng: np.random.Generator
) -> None:
    """A seal, crest, star, sticker or small drawing."""
    size = max(3, int(box[2] - box[0])), max(3, int(box[3] - box[1]))
    mask, (right, bottom) = Image.new("L", size), (size[0] - 1, size[1] - 1)
    pen, kind = ImageDraw.Draw(mask), rng.integers(10)
    if kind == 0:
        pen.ellipse((0, 0, right, bottom), 255)
    elif kind == 1:
        pen.rectangle((0, 0, right, bottom), 255)
    elif kind == 2:
        pen.polygon(
            [0, 0, right, 0, right, 0.65 * bottom, right / 2, bottom, 0, 0.65 * bottom], 255
        )
    elif kind in (3, 4):
        turns = np.linspace(0, 2 * np.pi, 10, endpoint=False)
        reach = np.tile([1, 0.4], 5) if kind == 3 else rng.uniform(0.35, 1.1, 10)
        outline = (1 + reach * [np.sin(turns), -np.cos(turns)]).T * size / 2
        pen.polygon(outline.ravel().tolist(), 255)
    elif kind == 5:
        _wheelchair(pen, size, rng)
    elif kind == 6:  # a seal: a thin ring with something in it
        pen.ellipse((0, 0, right, bottom), None, 255, int(rng.integers(1, 3)))
        for _ in range(rng.integers(2, 7)):
            x, y = rng.uniform(0.15, 0.45, 2) * size
            _doodle(pen, (x, y, x + 0.45 * right, y + 0.45 * bottom), 255, rng)
    else:
        for _ in range(rng.integers(4, 16)):
            x, y = rng.uniform(0, 0.6, 2) * size
            wide, tall = rng.uniform(0.15, 0.7, 2) * size
            _doodle(pen, (x, y, x + wide, y + tall), 255, rng)
    tone = paper + (ink - paper) * min(1, rng.uniform(0.25, 1.4))
    detail = (
        np.tanh(2 * smooth_noise(size, rng.uniform(1.5, 5), rng))
        * rng.uniform(0, 0.5)
        * (kind != 5)
    )
    face = to_picture(tone + detail * (ink - paper))
    if kind < 3 and rng.random() < 0.4:  # a rim around a paler middle
        inner = mask.filter(ImageFilter.MinFilter(3)).point(lambda value: value // 2)
        face.paste(int(paper), mask=inner)
    picture.paste(face, (int(box[0]), int(box[1])), mask)
