"""Find a square grid of dots or a chessboard, of any size and with any part of it out of sight.

The matcher proposes marks. Nine that form a block start the grid, which then grows outwards from
where its own perspective expects the next marks.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from shapesieve.core.projection import CalibrationError, Projection
from shapesieve.core.threads import Workers
from shapesieve.io.images import Picture
from shapesieve.match.engine import Engine
from shapesieve.match.finding import Query, find
from shapesieve.match.planes.lens_fit import View, fit_lens, homography_of, ideal_lens
from shapesieve.match.planes.marks import Kind, blur_for, centre_marks, ideal_patches, ovality
from shapesieve.match.search.poses import PoseRange
from shapesieve.match.shapes.sources import collect

_KINDS: tuple[Kind, ...] = "dots", "chessboard"
_BLOCK = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)], float)
_SMALLEST_SIDE, _MOST_PIXELS = 60, 3_200_000  # of a reduced image that is searched
_TRIES = 12
_SLACK = 0.2  # of the pitch, between where a mark is expected and where it is
_LIKE_THE_IDEAL, _LIKE_THE_SEED = 0.8, 0.9  # correlations
_MOST_OVALITY = 0.06
_STRAY, _LEAST_STRAY = 8.0, 0.01  # times the median error, and of the pitch
_MOST_RESIDUAL = 0.03  # of the pitch


class _Seed(NamedTuple):
    likeness: float
    kind: Kind
    pixels: np.ndarray
    """Of the marks of `_BLOCK`."""
    patch: np.ndarray
    smooth: np.ndarray


def find_grid(grey: np.ndarray, name: str) -> View:
    """The marks, with their places in pitches: x to the right and y down from the top left one."""
    lens = ideal_lens(np.zeros(2), np.array(grey.shape[::-1]) - 1.0)
    grids = [_grown(seed, lens) for seed in _seeds(grey, lens)]
    if not grids:
        raise CalibrationError(
            f"{name}: no grid was found; it needs at least 3x3 round dots at one pitch, or 4x4 "
            "chessboard squares, 12 or more pixels apart and at most 100 across the image"
        )
    pixels, places = max(grids, key=lambda grid: len(grid.pixels))
    return View(pixels, places - places.min(axis=0))


def _seeds(grey: np.ndarray, lens: np.ndarray) -> Iterator[_Seed]:
    """The best block at each size. Between dots there are saddles, and a square is a rough dot."""
    from scipy import ndimage

    image, seeds = Image.fromarray(grey), list[_Seed]()
    smoothed = functools.cache(lambda blur: ndimage.gaussian_filter(grey, blur, output=np.float32))
    for octave in reversed(range(int(math.log2(max(1, min(grey.shape) / _SMALLEST_SIDE))) + 1)):
        if (reduced := np.asarray(image.reduce(1 << octave))).size > _MOST_PIXELS:
            break
        for kind in _KINDS:
            for block in _blocks((_proposals(kind, reduced) + 0.5) * (1 << octave) - 0.5):
                smooth = smoothed(blur_for(math.dist(*block[4:6])))
                if seed := _checked_seed(kind, block, smooth, lens):
                    seeds.append(seed)
                    break
    if seeds:
        kind = max(seeds, key=lambda seed: seed.likeness).kind
        pitches = {
            round(2 * math.log2(math.dist(*s.pixels[4:6]))): s for s in seeds if s.kind == kind
        }
        yield from pitches.values()


@functools.cache
def _engine(kind: Kind) -> Engine:
    y, x = np.mgrid[-9:10, -9:10]
    if kind == "dots":
        picture = (np.hypot(x, y) - 6).clip(-0.5, 0.5)
        poses = PoseRange((0, 0), (0.6, 1.4), (0.6, 1.6), (-25, 25), polarity="either")
    else:
        picture = (np.sign(x) * np.sign(y) / 2)[3:-3, 3:-3]
        poses = PoseRange(shear=(-30, 30))
    templates = collect(np.rint(127.5 + 200 * picture).astype(np.uint8))
    return Engine.prepare(templates, poses, "gradient", Workers(1))


def _proposals(kind: Kind, grey: np.ndarray) -> np.ndarray:
    query = Query(min_score=0.7, false_alarms=math.inf, max_clutter=math.inf)
    finding = find(_engine(kind), None, Picture(grey, None), query)
    matches = finding.select(finding.accepted).matches()
    return np.column_stack([matches.x, matches.y])


def _blocks(points: np.ndarray) -> Iterator[np.ndarray]:
    """Some sets of nine points that lie as `_BLOCK` does, upright and the most regular first."""
    from scipy.spatial import KDTree

    if len(points) < len(_BLOCK):
        return
    tree = KDTree(points)
    steps = (points[tree.query(points, range(2, 8))[1]] - points[:, None]) @ [1, 1j]
    aslant = np.abs(np.sin(np.angle(steps * steps[:, :1].conj()))) > 0.6
    first, second = steps[:, 0], steps[np.arange(len(steps)), aslant.argmax(axis=1)]
    level = np.abs(np.cos(np.angle(first))) > np.abs(np.cos(np.angle(second)))
    right, down = np.where(level, first, second), np.where(level, second, first)
    right = np.where(right.real < 0, -right, right)
    down = np.where((down * right.conj()).imag < 0, -down, down)
    expected = (points @ [1, 1j])[:, None] + np.column_stack([right, down]) @ _BLOCK.T
    gaps, members = tree.query(np.dstack([expected.real, expected.imag]))
    slack = np.where(aslant.any(axis=1), gaps.max(axis=1) / np.abs(first).clip(1), 1)
    for index in np.argsort(slack)[:_TRIES]:
        if slack[index] < 1.5 * _SLACK:
            yield points[members[index]]


def _checked_seed(
    kind: Kind, block: np.ndarray, smooth: np.ndarray, lens: np.ndarray
) -> _Seed | None:
    straightened = Projection(np.eye(3), lens).to_world
    for _ in range(2):
        try:
            projection = Projection(homography_of(_BLOCK, straightened(block)), lens)
        except CalibrationError:
            return None
        places, patches = centre_marks(smooth, projection, _BLOCK)
        block, patches = projection.to_image(places), patches * _polarities(kind, _BLOCK)
        likeness = np.abs(patches @ ideal_patches(kind).T).max(axis=1).min()
        if likeness < _LIKE_THE_IDEAL:
            return None
    patch = patches.mean(axis=0) / np.linalg.norm(patches.mean(axis=0))
    if (patches @ patch).min() < _LIKE_THE_SEED or (
        kind == "dots" and ovality(patch) > _MOST_OVALITY
    ):
        return None
    if np.abs(places - _BLOCK).max() > _MOST_RESIDUAL:
        return None
    return _Seed(likeness, kind, block, patch, smooth)


def _polarities(kind: Kind, places: np.ndarray) -> np.ndarray:
    return (-1.0) ** ((kind == "chessboard") * places.sum(axis=1, keepdims=True))


def _grown(seed: _Seed, lens: np.ndarray) -> View:
    grid = View(seed.pixels, _BLOCK)
    while True:
        projection = fit_lens([grid], lens, models=1).projections[0]
        known = grid.world @ [1, 1j]
        beside = np.setdiff1d(known[:, None] + _BLOCK @ [1, 1j], known)
        new = _sighted(seed, projection, np.column_stack([beside.real, beside.imag]))
        if not len(new.pixels):
            break
        grid = View(*map(np.concatenate, zip(grid, new, strict=True)))
    # Centred again now that the perspective is known, and without the soiled or half-hidden ones.
    grid = _sighted(seed, fit_lens([grid], lens).projections[0], grid.world)
    placed = fit_lens([grid], lens).projections[0].to_image(grid.world)
    errors = np.hypot(*(placed - grid.pixels).T) / math.dist(*seed.pixels[4:6])
    kept = errors < max(_LEAST_STRAY, _STRAY * np.median(errors))
    return View(grid.pixels[kept], grid.world[kept])


def _sighted(seed: _Seed, projection: Projection, expected: np.ndarray) -> View:
    places, patches = centre_marks(seed.smooth, projection, expected)
    found = (patches * _polarities(seed.kind, expected)) @ seed.patch > _LIKE_THE_SEED
    found &= np.abs(places - expected).max(axis=1) < _SLACK
    return View(projection.to_image(places[found]), expected[found])
