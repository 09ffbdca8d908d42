"""Similarity of outlines, against a plain measurement on a fine grid."""

import itertools
import math
from typing import Any

import numpy as np
import pytest
from scipy.spatial import KDTree

from shapesieve import bounds
from shapesieve.bounds import overlap
from shapesieve.bounds.bands import as_complex, turn
from shapesieve.bounds.outline import PreparedOutline
from shapesieve.core.errors import OptionError
from testbed.papers.shapes import MODEL, SCENE_OBJECTS, letter_a, trace
from testbed.rendering import circle, random_part, rectangle, turned

Traced = tuple[np.ndarray, np.ndarray]


def plain_overlap(
    model: Traced, scene: Traced, matrix: np.ndarray, error: float, tolerance: float = 180
) -> float:
    linear = matrix[:, :2]
    points, normals = model[0] @ linear.T + matrix[:, 2], model[1] @ linear.T
    normals = normals / np.hypot(*normals.T)[:, None]
    axis = np.arange(-1, 1, 0.006) * (np.ptp(points, axis=0).max() + error)
    grid = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2) @ turned(20) + points.mean(axis=0)
    distances, nearest = KDTree(points).query(grid, distance_upper_bound=error)
    places, owners = grid[distances < error], nearest[distances < error]
    close = np.abs(as_complex(places)[:, None] - as_complex(scene[0])) < error
    alike = normals[owners] @ scene[1].T >= math.cos(math.radians(tolerance)) - 1e-9
    return float((close & alike).any(axis=1).mean())


def displacement(points: np.ndarray, found: bounds.Similarity, angle: float = 0) -> float:
    centre = points.mean(axis=0)
    moved = points @ found.matrix[:, :2].T + found.matrix[:, 2]
    return float(np.hypot(*(moved - (points - centre) @ turned(angle).T - centre).T).max())


def test_band_area_of_a_circle_and_of_a_point() -> None:
    assert bounds.band_area(trace(circle(40))[0], 3) == pytest.approx(math.tau * 40 * 6, 0.01)
    assert bounds.band_area([(1, 2)] * 3, 2) == pytest.approx(4 * math.pi, 0.01)


@pytest.mark.parametrize(("size", "scale"), [(50, 1.0), (50, 1.2), (600, 1.0)])
def test_a_moved_copy_is_found_with_its_pose(
    rng: np.random.Generator, size: float, scale: float
) -> None:
    figure = [ring + 30 for ring in random_part(rng, size)]
    model = trace(*figure)
    copy = trace(*(ring @ turned(70, scale).T + (11, -40) for ring in figure))
    order = rng.permutation(len(copy[0]))
    found = bounds.similarity(
        model[0],
        copy[0][order],
        error=1.5,
        normals=(model[1], copy[1][order]),
        scale=(1 / scale, scale**2),
    )
    assert found.value > 0.96
    assert found[1:] == pytest.approx((11, -40, 70, scale), abs=0.4)
    assert found.matrix[:, :2] == pytest.approx(turned(70, scale), abs=0.01)


@pytest.mark.parametrize("directed", [False, True])
def test_every_entry_is_the_overlap_at_its_pose(rng: np.random.Generator, directed: bool) -> None:
    shapes = [trace(*random_part(rng, 50)), trace(*letter_a(50, 8)), trace(rectangle(50, 20))]
    points, normals = zip(*shapes, strict=True)
    matrix = bounds.similarity_matrix(
        points, error=2, precision=5, normals=normals if directed else None, scale=(0.9, 1.1)
    )
    for row, column in itertools.product(range(3), repeat=2):
        found = matrix.pair(row, column)
        # Directions are binned, which blurs the tolerance of 30 degrees by half a bin.
        strict, lenient = (
            plain_overlap(shapes[row], shapes[column], found.matrix, 2, tolerance)
            for tolerance in ((24, 36) if directed else (180, 180))
        )
        assert strict - 0.02 <= found.value <= lenient + 0.02
        assert 0.9 - 1e-9 <= found.scale <= 1.1 + 1e-9
    assert all(displacement(points[i], matrix.pair(i, i)) > 5 for i in range(3))
    assert matrix.total == pytest.approx(matrix.values.max(axis=1))


def test_the_search_is_as_good_as_an_exhaustive_one(rng: np.random.Generator) -> None:
    shapes = [trace(*random_part(rng, 40))[0] for _ in range(3)]
    found = bounds.similarity_matrix(shapes, error=2, precision=4).values
    for row, points in enumerate(shapes):
        recogniser = bounds.Recogniser(points, error=2, transform="euclidean", step=0.5)
        other = shapes[row - 1] + 50
        source = bounds.MixedModel([other], image_size=100, error=2, saliency=math.inf)
        share = recogniser.best(source.draw(2000, rng)).support / 2000
        exhaustive = share * bounds.band_area(other, 2) / bounds.band_area(points, 2)
        assert found[row, row - 1] == pytest.approx(exhaustive, abs=0.04)


def test_reference_polygons() -> None:
    model, other = trace(MODEL)[0], trace(SCENE_OBJECTS["fan"])[0]
    found = bounds.similarity(model, other, error=5, angle=(0, 0))
    assert found.value == pytest.approx(0.769, abs=0.015)
    assert found[1:] == pytest.approx((0, 0, 0, 1), abs=0.5)
    assert bounds.band_area(model, 5) / 512**2 == pytest.approx(0.01210, 0.01)
    assert bounds.band_area(other, 5) / 512**2 == pytest.approx(0.01119, 0.01)


def test_a_line_slides_along_itself_by_the_precision() -> None:
    line = np.column_stack([np.arange(100.0), np.zeros(100)])
    found = bounds.self_similarity(line, error=2, precision=20, angle=(-45, 45))
    assert found.value == pytest.approx(1 - 20 / 102, abs=0.02)
    assert abs(found.x) == pytest.approx(20, abs=0.5)


def test_symmetric_poses_are_wrong_unless_declared() -> None:
    box, disc = trace(rectangle(60, 30, 7, 9))[0], trace(circle(25))[0]
    half_turn = bounds.self_similarity(box, error=1.5, precision=6)
    assert half_turn.value > 0.96 and abs(half_turn.angle) > 179
    declared = bounds.self_similarity(box, error=1.5, precision=6, symmetry=2)
    assert declared.value < 0.75
    assert min(displacement(box, declared, angle) for angle in (0, 180)) > 6
    assert bounds.self_similarity(disc, error=1.5, precision=6).value > 0.96
    assert bounds.self_similarity(disc, error=1.5, precision=6, symmetry=0).value < 0.4


def test_normals_and_angles_restrict_the_overlap() -> None:
    points, normals = trace(MODEL)
    opposed: dict[str, Any] = dict(error=2, normals=(normals, -normals), angle=(-20, 20))
    assert bounds.similarity(points, points, **opposed).value < 0.5
    assert bounds.similarity(points, points, **opposed, signed=False).value > 0.96
    behind = bounds.similarity(points, points @ turned(-170).T, error=2, angle=(160, 200))
    assert behind.angle == pytest.approx(-170, abs=0.5)


def test_single_points_compare() -> None:
    matrix = bounds.similarity_matrix([[(0, 0)], [(5, 5)]], error=1, precision=3)
    assert matrix.values == pytest.approx(1 - np.eye(2), abs=0.07)


def test_votes_match_a_plain_count(rng: np.random.Generator) -> None:
    points, normals = map(as_complex, trace(*random_part(rng, 30)))
    outline = PreparedOutline(points, normals, math.radians(30), signed=True)
    voters, (columns, rows, starts) = outline.samples(2.0, 100), outline.targets(2.0)
    slices, side, peaks = np.array([(0.0, 0.0, 0.0), (1.0, 0.1, 0.0)]), 61, np.empty((2, 1, 3))
    targets = (rows * side + columns).astype(np.int32)
    overlap.vote(voters, targets, starts, 2.0, slices, np.empty(side**2, np.uint8), peaks)
    for (angle, log_scale, _), ((x, y, votes),) in zip(slices, peaks, strict=True):
        places = np.round((voters.x + 1j * voters.y) * math.exp(log_scale) * turn(angle) / 2)
        turns = voters.directions / overlap.DIRECTION_UNITS - angle / math.tau
        bins = np.floor(turns * overlap.DIRECTIONS + 0.5).astype(int) % overlap.DIRECTIONS
        shifts = np.concatenate(
            [
                (columns + 1j * rows)[starts[direction] : starts[direction + 1]] - place
                for place, direction in zip(places, bins, strict=True)
            ]
        )
        assert votes == np.unique(shifts, return_counts=True)[1].max()
        assert votes == np.sum(shifts == complex(x, y) / 2)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("outlines", []),
        ("outlines", [np.zeros((0, 2))]),
        ("outlines", [[1, 2, 3]]),
        ("outlines", [[(0, math.nan)]]),
        ("outlines", [[(0, 0), (1e6, 0)]]),
        ("normals", []),
        ("normals", [MODEL[1:]]),
        ("normals", [0 * MODEL]),
        ("error", 0.1),
        ("precision", 0),
        ("angle", (10, -10)),
        ("angle", 5),
        ("scale", (0, 1)),
        ("symmetries", [1, 2]),
        ("symmetries", [-1]),
        ("tolerance", 1),
        ("effort", 0),
    ],
)
def test_bad_options_are_named(name: str, value: Any) -> None:
    options: dict[str, Any] = {"outlines": [MODEL], "error": 2, "precision": 4, name: value}
    with pytest.raises(OptionError, match=name.removesuffix("ies")):
        bounds.similarity_matrix(**options)
