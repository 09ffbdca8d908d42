"""The kernels of the learned models against plain NumPy."""

import numpy as np
import pytest
from scipy import ndimage

from shapesieve.core.threads import Workers
from shapesieve.edges.maps import find_edges
from shapesieve.edges.strengths import cell_strengths, line_strengths
from shapesieve.text.locate import locator
from shapesieve.text.locate.turning import middle_of, turned
from shapesieve.text.network.convolutions import Layer, backward, forward, random_weights, wire
from shapesieve.text.network.optimiser import Schedule, descend
from shapesieve.text.network.products import product
from shapesieve.text.recognise.line_fit import STRAY, CommonLine
from shapesieve.text.recognise.strips import ROWS, Strip, _straighten

LAYERS = (
    Layer(32, (4, 4), step=(2, 2)),
    Layer(64, (3, 3), step=(2, 1), padding=(0, 1)),
    Layer(32, (1, 3), spacing=(1, 2), padding=(0, 2)),
    Layer(32, (1, 1)),
)


def plain_forward(layers, weights, planes, active=None):
    values = planes.transpose(1, 2, 0).astype(float)
    for layer, matrix in zip(layers, weights, strict=True):
        values = np.pad(values, [(side, side) for side in (*layer.padding, 0)])
        reach = (np.array(layer.window) - 1) * layer.spacing + 1
        windows = np.lib.stride_tricks.sliding_window_view(values, reach, (0, 1))
        (step_y, step_x), (gap_y, gap_x) = layer.step, layer.spacing
        windows = windows[::step_y, ::step_x, :, ::gap_y, ::gap_x].transpose(0, 1, 3, 4, 2)
        values = windows.reshape(*windows.shape[:2], -1) @ matrix[:-1] + matrix[-1]
        if layer is not layers[-1]:
            values = np.maximum(values, 0) * (1 if active is None else active[..., None])
    return values


@pytest.mark.parametrize("shape", [(1, 1, 32), (7, 300, 64), (17, 5, 96)])
def test_product(rng, shape):
    left, right = rng.random(shape[:2], np.float32), rng.random(shape[1:], np.float32)
    assert np.allclose(product(left, right), left @ right, rtol=1e-4)


def test_forward_is_a_stack_of_convolutions(rng):
    weights, planes = random_weights(LAYERS, 8, rng), rng.random((8, 12, 22), np.float32)
    said = forward(weights, wire(LAYERS, planes.shape), planes)[-1]
    assert np.allclose(said, plain_forward(LAYERS, weights, planes).ravel(), atol=1e-4)


def test_sparse_forward_treats_other_cells_as_zeros(rng):
    weights, planes = random_weights(locator.LAYERS, 8, rng), rng.random((8, 14, 24), np.float32)
    active = rng.random((6, 11)) < 0.6
    said = forward(weights, wire(locator.LAYERS, planes.shape, np.nonzero(active)), planes)[-1]
    plain = plain_forward(locator.LAYERS, weights, planes, active)[active]
    assert np.allclose(said, plain.ravel(), atol=1e-4)


def test_backward_agrees_with_finite_differences(rng):
    weights, planes = random_weights(LAYERS, 8, rng), rng.random((8, 12, 22), np.float32)
    wiring = wire(LAYERS, planes.shape)
    maps = forward(weights, wiring, planes)
    upstream = rng.standard_normal(maps[-1].shape, np.float32)
    for index, gradient in enumerate(backward(weights, wiring, maps, upstream.copy())):
        nudge, losses = rng.standard_normal(gradient.shape) * 1e-7, []
        for sign in 1, -1:
            moved = [
                matrix + sign * nudge if n == index else matrix for n, matrix in enumerate(weights)
            ]
            losses.append(plain_forward(LAYERS, moved, planes).ravel() @ upstream)
        assert (gradient * nudge).sum() == pytest.approx((losses[0] - losses[1]) / 2, rel=1e-2)


def test_descent_fits_and_does_not_depend_on_threads(rng):
    start, planes = random_weights(LAYERS, 8, rng), rng.random((8, 8, 22), np.float32)
    wiring = wire(LAYERS, planes.shape)
    target = rng.standard_normal(wiring[-1].size, np.float32)

    def gradient(weights, rng):
        maps = forward(weights, wiring, planes + rng.random(planes.shape, np.float32) / 100)
        return backward(weights, wiring, maps, maps[-1] - target)

    one, two = (descend(start, gradient, Schedule(80, 1e-2), Workers(n), id) for n in (1, 2))
    assert all(map(np.array_equal, one, two))
    assert np.std(forward(one, wiring, planes)[-1] - target) < 0.3


def test_line_strengths_split_the_gradient_between_two_types(rng):
    grey, width = ndimage.gaussian_filter(rng.random((ROWS + 2, 50), np.float32), 1) * 900, 48
    planes = np.empty((8, ROWS, width), np.float32)
    line_strengths(grey.ravel(), ROWS, width, planes.ravel(), 0, np.empty(2 * width, np.float32))
    mask = np.outer([3, 10, 3], [-1, 0, 1]) / 32
    gradient = (ndimage.correlate(grey, mask) + 1j * ndimage.correlate(grey, mask.T))[1:-1, 1:-1]
    density = np.abs(gradient[8:24]).mean(axis=0)
    near = np.array([density[max(0, x - 16) : x + 17].mean() for x in range(width)])
    expected = gradient / (0.7 * near + 0.3 * density.mean() + 0.25 + 0.15 * np.abs(gradient))
    assert np.allclose(
        np.tensordot(np.exp(0.25j * np.pi * np.arange(8)), planes, 1), expected, atol=1e-3
    )
    assert planes.min() == 0 and np.count_nonzero(planes, axis=0).max() == 2


@pytest.mark.parametrize("shape", [(1, 1), (21, 70), (64, 129)])
def test_cell_strengths_sum_the_matchers_edges(rng, shape):
    grey = np.kron(rng.integers(0, 2, (8, 16)), np.full((9, 9), 200))[: shape[0], : shape[1]]
    pyramid = locator.reading_pyramid(grey.astype(np.uint8))
    edges = find_edges(pyramid, 0, "gradient", kept_gradient=0)
    planes = cell_strengths(pyramid, 0, 0, shape[0])
    expected = np.zeros(planes.shape, bool)
    for kind in range(8):
        y, x = np.nonzero(edges & 1 << kind)
        expected[kind, y // 4 + 1, x // 4 + 1] = True
    assert np.array_equal(planes > 0, expected)


@pytest.mark.parametrize("degrees", [0.5, 30, 90, 200])
@pytest.mark.parametrize("shape", [(1, 1), (37, 150)])
def test_turning_is_bilinear(rng, shape, degrees):
    image, spin = rng.integers(0, 256, shape, np.uint8), np.exp(1j * np.radians(degrees))
    level = turned(locator.reading_pyramid(image), complex(spin))
    y, x = np.indices(level.shape)
    points = (x + 1j * y - middle_of(level)) * spin + middle_of(image)
    places = np.array([points.imag, points.real])
    inside = (np.abs(places.T - (np.array(shape) - 1) / 2) < np.array(shape) / 2 - 0.01).all(-1).T
    plain = ndimage.map_coordinates(image.astype(float), places, order=1, mode="nearest")
    assert inside.sum() == pytest.approx(image.size, rel=0.02)
    assert np.allclose(level[inside], plain[inside], atol=0.51)


def test_straightening_is_bilinear_and_fills_the_outside_with_paper(rng):
    image = rng.integers(0, 256, (60, 90), np.uint8)
    strip = Strip.between(np.array([20, 20, 2, -16.0]), np.array([80, 35, 1, -18.0]), 1.1, 1, True)
    grey = np.empty((ROWS + 2, strip.width + 2), np.float32)
    _straighten(image.ravel(), 0, 90, 90, 60, 1.0, strip.course, True, grey.ravel())
    course = strip.at(np.arange(-1.0, strip.width + 1))
    x, y = (
        course[:, :2] + course[:, 2:] * (16.5 - np.arange(ROWS + 2))[:, None, None] / 20
    ).transpose(2, 0, 1)
    inside = (x > -0.6) & (x < 89.6) & (y > -0.6) & (y < 59.6)
    plain = 255 - ndimage.map_coordinates(image.astype(float), [y, x], order=1, mode="nearest")
    assert np.allclose(grey[inside], plain[inside], atol=0.01)
    paper = plain[inside][plain[inside] >= plain[inside].mean()].mean()
    assert not inside.all() and np.allclose(grey[~inside], paper, atol=0.1)


@pytest.mark.parametrize(("count", "stiffness"), [(1, 1e6), (7, 1e6), (30, 0.3)])
def test_the_common_line_is_reweighted_least_squares(rng, count, stiffness):
    columns, poses, weights = (
        400 * rng.random(count),
        rng.normal(0, 0.3, (count, 4)),
        rng.random(count),
    )
    line = CommonLine.through(columns, poses, weights, stiffness)
    powers = ((columns[:, None] - np.average(columns, weights=weights)) / 100) ** np.arange(3)
    for _ in range(2):
        weighted = powers.T * weights
        terms = np.linalg.solve(weighted @ powers + np.diag([0, 0.03, stiffness]), weighted @ poses)
        weights = weights / (1 + 4 * np.square((poses - powers @ terms)[:, :2] / STRAY).sum(axis=1))
    terms[1:, 2:] = terms[2, 1] = 0
    assert np.allclose(line.at(columns), powers @ terms, atol=1e-6)
