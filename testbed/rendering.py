"""Seeded synthetic shapes and scenes with exact poses, for the benchmarks and the tests.

A figure is a list of rings, each an array of (x, y) about the origin. Rings after the first are
holes, unless they lie outside it.
"""

import math

import numpy as np
from PIL import Image, ImageChops, ImageDraw
from scipy.ndimage import gaussian_filter


def circle(radius, x=0.0, y=0.0, sides=96):
    turns = np.linspace(0, math.tau, sides, endpoint=False)
    return np.column_stack([x + radius * np.cos(turns), y + radius * np.sin(turns)])


def rectangle(width, height, x=0.0, y=0.0):
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2) + (x, y)


def gear(radius, teeth, depth):
    turns = np.linspace(0, math.tau, teeth * 12, endpoint=False)
    reach = radius - depth / 2 + depth / 2 * np.clip(2 * np.sin(turns * teeth), -1, 1)
    return [reach[:, None] * np.column_stack([np.cos(turns), np.sin(turns)]), circle(radius / 3)]


def bracket(size):
    outer = [(-50, -40), (50, -40), (50, -8), (22, 6), (-12, 6), (-12, 46), (-50, 30)]
    return [
        ring * size / 100 for ring in (np.array(outer), circle(9, -28, -16), circle(6, 28, -20))
    ]


def random_part(rng, size):
    """A flat part with straight and curved sides and up to two holes, `size` pixels across."""
    corners = rng.integers(7, 13)
    turns = (np.arange(corners) + rng.uniform(-0.35, 0.35, corners)) * math.tau / corners
    reach = rng.permutation(np.linspace(0.42, 1.1, corners))
    points = reach[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    outer = []
    for index, point in enumerate(points):
        if rng.random() < 0.5:
            outer.append(point)
            continue
        start, end = (point + points[index - 1]) / 2, (point + points[(index + 1) % corners]) / 2
        outer += [
            (1 - t) ** 2 * start + 2 * t * (1 - t) * point + t * t * end
            for t in np.linspace(0, 1, 9)
        ]
    side = rng.uniform(0, math.tau)
    holes = [
        circle(rng.uniform(0.09, 0.14), sign * 0.17 * math.cos(side), sign * 0.17 * math.sin(side))
        for sign in (1, -1)[: rng.integers(3)]
    ]
    low, high = np.min(outer, axis=0), np.max(outer, axis=0)
    return [
        (ring - (low + high) / 2) * size / max(high - low) for ring in (np.array(outer), *holes)
    ]


def turned(angle, scale=1.0):
    """The 2x2 map for an angle in degrees, counter-clockwise on screen."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return scale * np.array([[cos, sin], [-sin, cos]])


def coverage(figure, x, y, linear, shape, fine=8):
    """The slices of an image that a figure touches, and the share of each pixel that it covers."""
    rings = [ring @ linear.T + (x, y) for ring in figure]
    points = np.concatenate(rings)
    left, top = np.clip(np.floor(points.min(axis=0)).astype(int) - 1, 0, np.array(shape[::-1]) - 1)
    right, bottom = np.clip(np.ceil(points.max(axis=0)).astype(int) + 2, 1, shape[::-1])
    size = int(right - left) * fine, int(bottom - top) * fine
    drawn = Image.new("1", size)
    for ring in rings:
        layer = Image.new("1", size)
        vertices = np.floor((ring - (left, top) + 0.5) * fine).astype(int)
        ImageDraw.Draw(layer).polygon(vertices.ravel().tolist(), fill=1)
        drawn = ImageChops.logical_xor(drawn, layer)
    return (slice(top, bottom), slice(left, right)), np.asarray(
        drawn.convert("L").reduce(fine)
    ) / 255


def paint(canvas, figure, x, y, angle=0.0, scale=1.0, grey=200, linear=None, fine=8):
    """Draw on a float image. `grey` is a number or a whole image."""
    linear = turned(angle, scale) if linear is None else linear
    window, share = coverage(figure, x, y, linear, canvas.shape, fine)
    canvas[window] += share * (np.broadcast_to(grey, canvas.shape)[window] - canvas[window])
    return window, share


def photograph(canvas, rng=None, noise=0.0, blur=0.0):
    picture = gaussian_filter(canvas, blur) if blur else canvas
    if noise:
        picture = picture + rng.normal(0, noise, canvas.shape)
    return np.rint(picture).clip(0, 255).astype(np.uint8)


def template_of(figure, grey=200, background=50, margin=6, fine=8):
    """A picture whose centre is the figure's origin."""
    width, height = 2 * (np.ceil(np.abs(np.concatenate(figure)).max(axis=0)).astype(int) + margin)
    canvas = np.full((height, width), float(background))
    paint(canvas, figure, (width - 1) / 2, (height - 1) / 2, grey=grey, fine=fine)
    return photograph(canvas)


def clutter(rng, height, width, pieces_per_megapixel=1500):
    """Overlapping bars, discs, rings and polygons of every grey."""
    canvas = np.full((height, width), 100.0)
    for _ in range(round(height * width * pieces_per_megapixel / 1e6)):
        size = rng.uniform(12, 70)
        figure = [
            [rectangle(1.5 * size, rng.uniform(2, 9))],
            [circle(size / 3)],
            [circle(size / 2.5), circle(size / 4)],
            [rng.uniform(-0.6, 0.6, (rng.integers(3, 6), 2)) * size],
        ][rng.integers(4)]
        x, y, angle = rng.uniform(0, width), rng.uniform(0, height), rng.uniform(0, 360)
        paint(canvas, figure, x, y, angle, grey=rng.uniform(20, 190), fine=3)
    return canvas


def places(rng, height, width, pitch, count):
    """Up to `count` jittered points of a grid, at least about `pitch` apart."""
    grid = [
        (x, y)
        for x in np.arange(pitch / 2, width - pitch / 2 + 1, pitch)
        for y in np.arange(pitch / 2, height - pitch / 2 + 1, pitch)
    ]
    chosen = rng.permutation(grid)[:count]
    return chosen + rng.uniform(-4, 4, chosen.shape)


def cover(canvas, rng, figure, x, y, linear, share, grey):
    """Hide `share` of a figure's outline behind a straight-edged patch."""
    points = np.concatenate([evenly(ring) for ring in figure]) @ linear.T
    angle = rng.uniform(0, 360)
    direction = turned(angle)[:, 0]
    along = points @ direction
    start = np.quantile(along, 1 - share)
    depth, breadth = along.max() + 5 - start, 2 * np.hypot(*points.T).max() + 10
    paint(canvas, [rectangle(depth, breadth, start + depth / 2)], x, y, angle, grey=grey)


def evenly(ring):
    closed = np.vstack([ring, ring[:1]])
    run = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(closed, axis=0).T))])
    return np.column_stack([np.interp(np.arange(0, run[-1]), run, axis) for axis in closed.T])


def cluttered_scene(rng, figures, height, width, count, hidden=(0, 0), scale=(1, 1)):
    """Light figures at any angle on clutter. Returns the image and the true instances."""
    canvas, instances = clutter(rng, height, width), []
    reach = max(np.hypot(*np.concatenate(figure).T).max() for figure in figures.values())
    for x, y in places(rng, height, width, 2.6 * reach * scale[1], count):
        label = list(figures)[rng.integers(len(figures))]
        angle, size = rng.uniform(-180, 180), rng.uniform(*scale)
        paint(canvas, figures[label], x, y, angle, size, grey=rng.uniform(215, 245))
        if hidden[1]:
            share, grey = rng.uniform(*hidden), rng.uniform(20, 190)
            cover(canvas, rng, figures[label], x, y, turned(angle, size), share, grey)
        instances.append({"label": label, "x": x, "y": y, "angle": angle, "scale": size})
    return photograph(canvas, rng, noise=3, blur=0.6), instances
