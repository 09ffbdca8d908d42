"""An inspection station: a tilted camera with barrel distortion, over grids and machined plates.

Things are drawn from their signed distances, so their sizes in millimetres are exact.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import shapesieve as ss
from testbed.rendering import photograph, turned

BORES = {"left": (-14.0, -4.0, 4.0), "middle": (2.0, 5.0, 2.5), "right": (15.0, -3.0, 3.0)}
"""Of the plate: x, y and radius in millimetres."""
HALF_WIDTH, HALF_HEIGHT, CHAMFER = 25.0, 15.0, 10.0


@dataclass(frozen=True)
class Station:
    """Millimetres have their origin under the image's centre, with x right and y down."""

    tilt: float = 25.0
    barrel: float = 0.06
    """By what share the image's corners are drawn in."""
    pixel: float = 0.2
    """Millimetres for a pixel at the centre, along the axis of the tilt."""
    size: tuple[int, int] = (640, 480)
    axis: float = 20.0

    def to_world(self, pixels):
        """The lens is off centre, and follows the division model, unlike the product's."""
        focal, centre = 1.3 * self.size[0], (np.array(self.size) - 1) / 2 + (5, -3)
        offsets = np.asarray(pixels, float) - centre
        squares = (offsets**2).sum(axis=-1, keepdims=True) / (math.hypot(*self.size) / 2) ** 2
        rays = offsets / (1 - self.barrel * squares) @ turned(self.axis) / focal
        cos, sin = math.cos(math.radians(self.tilt)), math.sin(math.radians(self.tilt))
        on_plane = rays * (cos, 1) / (cos + sin * rays[..., 1:]) * focal * self.pixel
        return on_plane @ turned(self.axis).T

    @cached_property
    def _world(self):
        return self.to_world(np.indices(self.size).T)

    def share(self, distance, x=0.0, y=0.0, angle=0.0):
        """How much of each pixel a thing covers, whose `distance(x, y)` is negative inside."""
        distances = distance(*np.moveaxis((self._world - (x, y)) @ turned(angle), -1, 0))
        slopes = np.hypot(*np.gradient(distances)).clip(0.3 * self.pixel)
        return (0.5 - distances / slopes).clip(0, 1)

    def view(self, rng, distance, *pose, noise=2.0, blur=0.7, greys=(50, 200)):
        canvas = greys[0] + (greys[1] - greys[0]) * self.share(distance, *pose)
        return photograph(canvas, rng, noise, blur)


def dots(pitch=10.0, columns=11, rows=9, radius=0.25):
    def distance(x, y):
        dx, dy = (_from_nearest(v / pitch, count) for v, count in ((x, columns), (y, rows)))
        return pitch * (np.hypot(dx, dy) - radius)

    return distance


def _from_nearest(value, count):
    value = value + (count - 1) / 2
    return value - np.rint(value).clip(0, count - 1)


def chessboard(pitch=10.0, columns=10, rows=8):
    """With that many squares."""

    def distance(x, y):
        u, v = x / pitch + columns / 2, y / pitch + rows / 2
        inside = np.minimum(np.abs(u - np.rint(u)), np.abs(v - np.rint(v)))
        squares = np.where((np.floor(u) + np.floor(v)) % 2, inside, -inside)
        return np.maximum(pitch * squares, box(x, y, pitch * columns / 2, pitch * rows / 2))

    return distance


def box(x, y, half_width, half_height):
    return np.maximum(np.abs(x) - half_width, np.abs(y) - half_height)


def plate(bores=BORES, half_height=HALF_HEIGHT, holes=(), lumps=()):
    """With one corner cut off at 45°. `holes` and `lumps` are discs of missing and extra metal."""

    def distance(x, y):
        chamfer = (x + y - HALF_WIDTH - HALF_HEIGHT + CHAMFER) / math.sqrt(2)
        result = np.maximum(box(x, y, HALF_WIDTH, half_height), chamfer)
        for cx, cy, radius in *bores.values(), *holes:
            result = np.maximum(result, radius - np.hypot(x - cx, y - cy))
        for cx, cy, radius in lumps:
            result = np.minimum(result, np.hypot(x - cx, y - cy) - radius)
        return result

    return distance


def plate_template(pixel=0.2, margin=10):
    """The plate from straight above, and the map from its millimetres to that picture's pixels."""
    size = [round(2 * half / pixel) + 2 * margin for half in (HALF_WIDTH, HALF_HEIGHT)]
    centre = (np.array(size) - 1) / 2
    x, y = ((np.indices(size).T - centre) * pixel).transpose(2, 0, 1)
    canvas = 50 + 150 * (0.5 - plate()(x, y) / pixel).clip(0, 1)
    return photograph(canvas, blur=0.7), lambda x, y: tuple(centre + np.array([x, y]) / pixel)


def relit(rng, picture, noise=5.0):
    """Another exposure and gamma, with a slope in the light, a vignette and noise."""
    y, x = np.ogrid[-1 : 1 : picture.shape[0] * 1j, -1 : 1 : picture.shape[1] * 1j]
    light = 1 + rng.uniform(-0.25, 0.25) * x + rng.uniform(-0.25, 0.25) * y
    light = light * (1 - rng.uniform(0, 0.2) * (x * x + y * y)) * rng.uniform(0.5, 1.2)
    canvas = 255 * (light * picture / 255) ** rng.uniform(0.7, 1.4) + rng.uniform(-10, 25)
    return photograph(canvas, rng, noise)


def plate_gauges(at, pixel=0.2):
    """Ten gauges on `plate_template`, whose map is `at`. Their nominal values are the true ones."""
    bores = {
        name: ss.Diameter(at(x, y), radius / pixel, nominal=2 * radius, tolerance=0.05)
        for name, (x, y, radius) in BORES.items()
    }
    top, left = ss.Edge(at(-20, -15), at(20, -15)), ss.Edge(at(-25, -12), at(-25, 12))
    chamfer = ss.Edge(at(16, 14), at(24, 6))
    return bores | {
        "height": ss.Width(at(0, -15), at(0, 15), nominal=30, tolerance=0.05),
        "length": ss.Width(at(-25, 0), at(25, 0), nominal=50, tolerance=0.05),
        "wall": ss.Width(at(-25, -4), at(-18, -4), nominal=7, tolerance=0.05),
        "centres": ss.Distance(
            bores["left"], bores["right"], nominal=math.hypot(29, 1), tolerance=0.05
        ),
        "from top": ss.Distance(bores["middle"], top, nominal=20, tolerance=0.05),
        "corner": ss.Angle(top, left, nominal=90, tolerance=0.3),
        "chamfer": ss.Angle(top, chamfer, nominal=45, tolerance=0.3),
    }
