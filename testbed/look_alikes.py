"""Seeded trials in which one template has true copies and look-alikes, as users report them.

Each generator takes a random generator. A trial passes if exactly the true places are found.
"""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

import shapesieve as ss
from testbed.rendering import (
    circle,
    clutter,
    cover,
    paint,
    photograph,
    places,
    random_part,
    rectangle,
    template_of,
    turned,
)

WORDS = [
    "archive",
    "backup",
    "colour",
    "export",
    "folder",
    "number",
    "option",
    "output",
    "report",
    "review",
    "value",
    "window",
]
ICONS = {
    "left": [[(0.65, 0.15), (0.3, 0.5), (0.65, 0.85)]],
    "right": [[(0.35, 0.15), (0.7, 0.5), (0.35, 0.85)]],
    "down": [[(0.15, 0.35), (0.5, 0.7), (0.85, 0.35)]],
    "tick": [[(0.1, 0.55), (0.4, 0.8), (0.9, 0.2)]],
    "menu": [[(0.1, y), (0.9, y)] for y in (0.2, 0.5, 0.8)],
    "close": [[(0.2, 0.2), (0.8, 0.8)], [(0.2, 0.8), (0.8, 0.2)]],
    "plus": [[(0.1, 0.5), (0.9, 0.5)], [(0.5, 0.1), (0.5, 0.9)]],
}
_FINE = 4


class Trial(NamedTuple):
    template: object
    image: np.ndarray
    places: list
    build: dict = {}  # noqa: RUF012
    find: dict = {}  # noqa: RUF012


def outcome(trial, within=3.0):
    """How many true places are found, how many are missed, and how many matches are false."""
    matches = ss.Model.build(trial.template, **trial.build).find(trial.image, **trial.find)
    found = sum((np.hypot(matches.x - x, matches.y - y) < within).any() for x, y in trial.places)
    return found, len(trial.places) - found, len(matches) - found


class Screen:
    """A page with lines of text above and below a grid of slots. Lengths are before the zoom."""

    def __init__(self, rng, zoom=1.0, theme=None):
        dark = ((32, 34, 38), (225, 225, 225))
        self.theme = theme or (dark if rng.random() < 0.3 else ((255, 255, 255), (25, 25, 25)))
        (self.paper, self.ink), self.zoom, self.size = self.theme, zoom, int(rng.integers(12, 17))
        self.picture = Image.new("RGB", (round(560 * zoom), round(290 * zoom)), self.paper)
        self.pen = ImageDraw.Draw(self.picture)
        for y in 16, 248, 272:
            self.text(280, y, " ".join(rng.choice(WORDS, 8)))
        self.slots = rng.permutation([(x, y) for x in (80, 210, 340, 470) for y in (70, 130, 190)])

    def text(self, x, y, text, size=None):
        font = ImageFont.load_default((size or self.size) * self.zoom)
        place = round(x * self.zoom), round(y * self.zoom)
        self.pen.text(place, text, self.ink, font, "mm")
        return self.pen.textbbox(place, text, font, "mm")

    def figure(self, x, y, width, height, draw, colour=None):
        """Stamp what `draw(pen, width, height, unit)` draws at a finer size, and return its box."""
        size = round(width * self.zoom), round(height * self.zoom)
        mask = Image.new("L", (size[0] * _FINE, size[1] * _FINE))
        draw(ImageDraw.Draw(mask), *mask.size, _FINE * self.zoom)
        left, top = round(x * self.zoom) - size[0] // 2, round(y * self.zoom) - size[1] // 2
        self.picture.paste(colour or self.ink, (left, top), mask.reduce(_FINE))
        return left, top, left + size[0], top + size[1]

    def icon(self, x, y, name, side, weight):
        def draw(pen, width, height, unit):
            for stroke in ICONS[name]:
                points = [(u * width, v * height) for u, v in stroke]
                pen.line(points, 255, round(weight * unit), joint="curve")

        return self.figure(x, y, side, side, draw)

    def frame(self, x, y, width, height, corner, weight=1.0, colour=None):
        def draw(pen, right, bottom, unit):
            box = 0, 0, right - 1, bottom - 1
            pen.rounded_rectangle(box, corner * unit, None, 255, round(weight * unit))

        return self.figure(x, y, width, height, draw, colour)

    def faded(self, share):
        return tuple(round(p + share * (i - p)) for p, i in zip(self.paper, self.ink, strict=True))

    def crop(self, box, margin):
        return np.asarray(self.picture.crop(np.add(box, [-margin] * 2 + [margin] * 2).tolist()))

    def trial(self, template, boxes, build=None, **find):
        centres = [
            ((left + right - 1) / 2, (top + bottom - 1) / 2) for left, top, right, bottom in boxes
        ]
        return Trial(
            template, np.asarray(self.picture), centres, {"angle": 0} | (build or {}), find
        )


def _two_zooms(rng):
    seed = rng.integers(1 << 30)
    return [Screen(np.random.default_rng(seed), z) for z in (1, rng.choice([1.25, 1.5, 1.75, 2]))]


def disabled_outline(rng):
    screen, side, weight = Screen(rng), int(rng.integers(13, 22)), rng.choice([1, 1.5, 2])
    colours = screen.faded(rng.uniform(0.6, 1)), *[screen.faded(rng.uniform(0.15, 0.3))] * 2
    boxes = [
        screen.frame(*screen.slots[n], side, side, 3, weight, c) for n, c in enumerate(colours)
    ]
    return screen.trial(screen.crop(boxes[0], 4), boxes[:1], max_colour_difference=0.1)


def equal_brightness(rng):
    luma = np.array([0.299, 0.587, 0.114])
    while True:
        paper, ink = rng.integers(0, 256, (2, 3))
        if abs((paper - ink) @ luma) < 1 and np.abs(paper - ink).max() > 80:
            break
    screen = Screen(rng, theme=(tuple(paper.tolist()), (255, 255, 255)))
    side, turns = int(rng.integers(22, 44)), np.arange(10) * np.pi / 5
    star = np.tile([0.5, 0.2], 5)[:, None] * np.column_stack([np.sin(turns), -np.cos(turns)]) + 0.5

    def draw(pen, width, *_):
        pen.polygon((star * width).ravel().tolist(), 255)

    boxes = [
        screen.figure(*slot, side, side, draw, tuple(ink.tolist())) for slot in screen.slots[:2]
    ]
    return screen.trial(screen.crop(boxes[0], 5), boxes)


def _keys(screen, width, height):
    for digit, slot in enumerate(screen.slots[:10]):
        screen.frame(*slot, width, height, 4, height / 2, screen.faded(0.07))
        screen.text(*slot, str(digit))
        yield screen.frame(*slot, width, height, 4, 1, screen.faded(0.6))


def keypad(rng):
    screen = Screen(rng)
    box = list(_keys(screen, *rng.integers((36, 28), (70, 44))))[rng.integers(10)]
    return screen.trial(screen.crop(box, 4), [box])


def keypad_as_jpeg(rng):
    trial, file = keypad(rng), io.BytesIO()
    Image.fromarray(trial.image).save(file, "JPEG", quality=int(rng.integers(75, 96)))
    return trial._replace(image=np.asarray(Image.open(file)))


def scaled_keypad(rng):
    size, digit, screens = rng.integers((36, 28), (70, 44)), rng.integers(10), _two_zooms(rng)
    small, large = (list(_keys(screen, *size))[digit] for screen in screens)
    return screens[1].trial(screens[0].crop(small, 4), [large], {"scale": (1, 2)})


def noise_patch(rng):
    image, side = rng.integers(0, 256, (200, 260, 3), np.uint8), int(rng.integers(12, 64))
    left, top = rng.integers(0, 200 - side, 2)
    centre = left + (side - 1) / 2, top + (side - 1) / 2
    return Trial(image[top : top + side, left : left + side], image, [centre], {"angle": 0})


def one_character_off(rng):
    screen, word, digits = Screen(rng), str(rng.choice(WORDS)).title(), rng.integers(0, 10, 4)
    texts = [digits, digits[:3]]
    for place in rng.choice(4, 4):
        texts.append(np.where(np.arange(4) == place, (digits + rng.integers(1, 10)) % 10, digits))
    boxes = [
        screen.text(*slot, f"{word} {''.join(map(str, text))}")
        for slot, text in zip(screen.slots, texts, strict=False)
    ]
    return screen.trial(screen.crop(boxes[0], 4), boxes[:1])


def scaled_icon_colour(rng):
    names, side, screens = rng.permutation(list(ICONS)), rng.integers(14, 22), _two_zooms(rng)
    small, large = (
        [screen.icon(*screen.slots[n], name, side, 2) for n, name in enumerate(names)][0]  # noqa: RUF015
        for screen in screens
    )
    options = {"scale": (1, 2)}
    return screens[1].trial(screens[0].crop(small, 4), [large], options, max_colour_difference=0.1)


def scaled_label(rng):
    word = str(rng.choice(["Billing", "Settings", "Profile", "Log out", "Search", "Help", "Print"]))
    screens = _two_zooms(rng)
    small, large = (screen.text(*screen.slots[0], word) for screen in screens)
    return screens[1].trial(screens[0].crop(small, 4), [large], {"scale": (1, 2)})


def tight_crop(rng):
    screen, side = Screen(rng), int(rng.integers(13, 22))
    corner = rng.choice([2, side / 2])
    boxes = [screen.frame(x - 30, y, side, side, corner) for x, y in screen.slots[:2]]
    for x, y in screen.slots[:2]:
        screen.text(x + 10, y, str(rng.choice(WORDS)))
    return screen.trial(screen.crop(boxes[0], 0), boxes)


def tiny_icon(rng):
    screen, name, side = Screen(rng), rng.choice(["down", "right", "tick"]), rng.integers(8, 12)
    for slot in screen.slots[:3]:
        screen.frame(*slot, 110, 26, 3)
        screen.text(*slot, str(rng.choice(WORDS)))
    boxes = [screen.icon(x - 43, y, name, side, 1.25) for x, y in screen.slots[:3]]
    return screen.trial(screen.crop(boxes[0], 2), boxes)


def _texture(rng, shape, mean, swing, grain):
    field = gaussian_filter(rng.normal(size=shape), grain)
    return mean + swing * field / field.std()


def _rounded(width, height, radius):
    ring = circle(radius)
    return ring + np.sign(ring + 1e-9) * (width / 2 - radius, height / 2 - radius)


def fiducial_among_pads(rng):
    radius, canvas = rng.uniform(11, 18), np.full((280, 560), 60.0)
    metal = _texture(rng, canvas.shape, 188, 7, 2)
    spots = places(rng, *canvas.shape, 90, 13)
    paint(canvas, [circle(radius)], *spots[0], grey=metal)
    for spot in spots[1:]:
        pad = [
            [_rounded(2 * radius, 2 * radius, rng.uniform(0.2, 0.5) * radius)],
            [_rounded(rng.uniform(2.8, 4) * radius, 2 * radius, radius)],
            [circle(radius), circle(rng.uniform(0.3, 0.5) * radius)],
        ][rng.integers(3)]
        paint(canvas, pad, *spot, grey=metal)
    image = photograph(canvas, rng, 3, 0.8)
    return Trial(template_of([circle(radius)], 190, 60), image, spots[:1].tolist())


def _holes(rng, behind):
    radius, canvas = int(rng.integers(20, 36)), np.full((200, 560), 150.0)
    spots = [(55.0 + 90 * n, float(rng.integers(110, 130))) for n in range(6)]
    for spot in spots:
        paint(canvas, [circle(radius)], *spot, grey=behind)
    for x in range(25, 560, 50):
        paint(canvas, [rectangle(14, 26)], x, 35, grey=100)
    return radius, photograph(canvas, rng, 3, 0.8), spots


def sprocket_holes(rng):
    behind = _texture(rng, (200, 560), 80, rng.uniform(18, 32), rng.uniform(1.3, 2.2))
    radius, image, spots = _holes(rng, behind)
    (x, y), reach = map(int, spots[0]), radius + 8
    return Trial(image[y - reach : y + reach + 1, x - reach : x + reach + 1], image, spots)


def drawn_hole(rng):
    behind = [_texture(rng, (200, 560), 60, 30, 2), clutter(rng, 200, 560, 4000) * 0.6]
    radius, image, spots = _holes(rng, behind[rng.integers(2)])
    return Trial(ss.from_polygon(circle(radius)), image, spots)


def _parts(rng, figure, poses, finish=None):
    size = 2 * np.hypot(*figure[0].T).max()
    canvas = _texture(rng, (int(1.4 * size), int(1.4 * size * len(poses))), 55, 5, 8)
    spots = [((n + 0.5) * 1.4 * size, 0.7 * size) for n in range(len(poses))]
    for spot, pose in zip(spots, poses, strict=True):
        paint(canvas, figure, *spot, *pose, grey=_texture(rng, canvas.shape, 180, 8, 10))
        if finish:
            finish(canvas, spot, pose[0])
    return Trial(template_of(figure), photograph(canvas, rng, 3, 0.7), spots)


def marked_part(rng):
    """A plate with glare, scratches and a lot code."""
    width, height = rng.uniform((110, 70), (220, 110))
    figure = [_rounded(width, height, 8), *(circle(7, s * (width / 2 - 16), -12) for s in (-1, 1))]
    figure.append(circle(4, width / 2 - 16, 18))

    def mark(canvas, spot, angle):
        code = Image.new("L", canvas.shape[::-1])
        font = ImageFont.load_default(rng.uniform(0.09, 0.12) * width)
        ImageDraw.Draw(code).text(spot, f"LOT {rng.integers(1000, 9999)}", 255, font, "mm")
        ink = np.asarray(code.rotate(angle, Image.BICUBIC, center=spot)) / 255
        canvas += ink * (rng.uniform(30, 100) - canvas)
        for _ in range(3):
            scratch, place = [rectangle(rng.uniform(15, 50), 1.2)], spot + rng.uniform(-18, 18, 2)
            paint(canvas, scratch, *place, rng.uniform(0, 180), grey=rng.choice([90, 250]))
        (x, y), (rows, columns) = spot + rng.uniform(-30, 30, 2), np.indices(canvas.shape)
        canvas += 90 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / rng.uniform(100, 900))

    return _parts(rng, figure, [(angle,) for angle in rng.uniform(-180, 180, 3)], mark)


def resized_part(rng):
    figure = random_part(rng, rng.uniform(50, 260))
    return _parts(
        rng, figure, [(rng.uniform(-180, 180), size) for size in (0.95, 0.975, 1.03, 1.05)]
    )


def covered_part(rng):
    figure = [random_part(rng, 80), [rectangle(70, 40)], [circle(30)]][rng.integers(3)]

    def hide(canvas, spot, angle):
        grey = rng.choice([10, 55, 120, 180, 250])
        cover(canvas, rng, figure, *spot, turned(angle), rng.uniform(0.1, 0.3), grey)

    return _parts(rng, figure, [(rng.uniform(-180, 180),)], hide)


def perforated_bar(rng):
    length = rng.choice([120, 240, 400, 500, 1000])
    bar, canvas = rectangle(length, 40), np.full((260, length + 100), 50.0)
    holes = [circle(9, x) for x in np.arange(20 - length / 2, length / 2 - 15, 30)]
    spots = [(length / 2 + 50.3, y) for y in (70.4, 190.2)]
    for spot, figure in zip(spots, ([bar], [bar, *holes]), strict=True):
        paint(canvas, figure, *spot, rng.uniform(-2, 2))
    return Trial(template_of([bar]), photograph(canvas, rng, 3, 0.7), spots[:1])


def elliptical_dots(rng):
    """Each dot may be found or not, as its squash allows, but never twice."""
    radius, canvas = rng.uniform(10, 25), np.full((200, 560), 220.0)
    spots = places(rng, *canvas.shape, 80, 10)
    for spot in spots:
        dot = [circle(radius) * (1, rng.uniform(0.9, 1))]
        paint(canvas, dot, *spot, rng.uniform(0, 180), rng.uniform(0.9, 1.1), grey=30)
    template = template_of([circle(radius)], 30, 220)
    return Trial(template, photograph(canvas, rng, 3, 0.7), spots.tolist(), {"scale": (0.7, 1.2)})


KINDS = [
    disabled_outline,
    equal_brightness,
    fiducial_among_pads,
    keypad,
    noise_patch,
    one_character_off,
    scaled_icon_colour,
    scaled_label,
    sprocket_holes,
    tight_crop,
    tiny_icon,
    keypad_as_jpeg,
    scaled_keypad,
    drawn_hole,
    marked_part,
    resized_part,
    covered_part,
    perforated_bar,
    elliptical_dots,
]
