import numpy as np
import pytest
import twins

from shapesieve.core.compiler import kernel
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import load, store
from shapesieve.edges.layers import SPREADS, LayerPlan
from shapesieve.edges.maps import find_edges
from shapesieve.edges.operators import comparison_edges, gradient_edges, scratch_for
from shapesieve.edges.probe import probe
from shapesieve.edges.pyramid import build_pyramid, octave_view
from shapesieve.edges.spreading import spread_edges
from testbed.rendering import clutter, photograph

SIZES = [(1, 1), (2, 70), (19, 33), (13, 65)]


def edges_of(grey, operator="gradient", min_gradient=3.0):
    pyramid = build_pyramid(grey, 1, min_gradient)
    pyramid.octaves["min_gradient"] = min_gradient
    return find_edges(pyramid, 0, operator)


@pytest.mark.parametrize("size", [*SIZES, (131, 257)])
def test_octaves_are_block_averages(rng, size):
    grey = rng.integers(0, 256, size, np.uint8)
    pyramid = build_pyramid(grey, 4, 2.5)
    for octave in range(4):
        assert np.array_equal(octave_view(pyramid, octave), grey)
        grey = twins.halve(grey)


@pytest.mark.parametrize("noise", [4, 10])
def test_the_threshold_follows_the_noise(rng, noise):
    pyramid = build_pyramid(photograph(np.full((200, 200), 120.0), rng, noise), 2, 2.5)
    assert pyramid.octaves["min_gradient"][0] == pytest.approx(noise, rel=0.2)
    assert pyramid.octaves["min_gradient"][1] < 0.7 * noise


@kernel
def compare(pixels, octave, edges, gradients, origin, stride, top, bottom, _rows):
    comparison_edges(pixels, octave, edges, gradients, origin, stride, top, bottom)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("operator", "twin"),
    [(gradient_edges, twins.gradient_edges), (compare, twins.comparison_edges)],
)
def test_operators_match_their_twins(rng, size, operator, twin):
    for grey in rng.integers(0, 256, size, np.uint8), 255 * rng.integers(0, 2, size, np.uint8):
        pixels, octaves = build_pyramid(grey, 1, 3.0)
        octaves["min_gradient"] = 3
        maps = np.zeros((2, size[0] * 128), np.uint8)
        operator(pixels, octaves[0], *maps, 0, 128, 0, size[0], scratch_for(size[1]))
        assert np.array_equal(maps[0].reshape(-1, 128)[:, : size[1]], twin(grey, 3))


@pytest.mark.parametrize("operator", ["gradient", "comparison"])
@pytest.mark.parametrize("profile", [(0, 0, 0, 50, 100, 100, 100), (0, 0, 0, 100, 100, 100, 100)])
def test_a_step_gives_one_edge_even_where_differences_tie(operator, profile):
    grey = np.tile(np.array(profile, np.uint8), (40, 1))
    assert np.count_nonzero(edges_of(grey, operator)[4] & 1) == 1
    assert np.count_nonzero(edges_of(100 - grey, operator)[4] & 16) == 1
    assert np.count_nonzero(edges_of(grey.T, operator)[:, 4] & 4) == 1


def test_texture_is_thinned_and_a_strong_edge_in_it_stays(rng):
    canvas = np.full((64, 64), 80.0)
    canvas[:, 40:] = 160
    grey = photograph(canvas, rng, noise=10)
    edges = edges_of(grey, min_gradient=1.0)
    assert np.mean(edges > 0) < 0.3 < 0.5 < np.mean(twins.gradient_edges(grey, 1.0) > 0)
    assert (edges[:, 39:41] & 1).any(axis=1).all()


def test_even_steep_noise_leaves_most_pixels_without_an_edge(rng):
    grey = rng.integers(0, 256, (32, 64), np.uint8)
    assert 0.2 < np.mean(edges_of(grey) > 0) < 0.45 < np.mean(twins.gradient_edges(grey, 3) > 0)


@pytest.mark.parametrize("size", [(1, 1), (16, 64), (53, 70)])
def test_spread_edges_match_their_twin(rng, size):
    grey = photograph(clutter(rng, *size, 6000), rng, 2)
    pyramid = build_pyramid(grey, 1, 2.5)
    edges = find_edges(pyramid, 0, "gradient")
    planes = twins.leaning(edges, grey, pyramid.octaves["min_gradient"][0])
    plans = [LayerPlan(0, width, 9, sheets=range(3)) for width in SPREADS]
    spread = spread_edges(pyramid, plans, "gradient", Workers(1))
    assert planes.any() or grey.size == 1
    for layer, width in enumerate(SPREADS):
        assert np.array_equal(spread.planes(layer), twins.spread(planes, width))


def test_each_edge_leans_one_way_or_both_and_the_halves_are_sparser(rng):
    pyramid = build_pyramid(photograph(clutter(rng, 200, 200, 4000), rng, 1), 1, 2.5)
    back, on, _ = np.split(
        spread_edges(pyramid, [LayerPlan(0, 2, 9)], "gradient", Workers(1)).planes(0), 3
    )
    edges = np.unpackbits(find_edges(pyramid, 0, "gradient")[None], axis=0, bitorder="little")
    assert np.array_equal(back | on, twins.spread(edges > 0, 2))
    assert max(back.sum(), on.sum()) < 0.8 * (back | on).sum()


def test_layers_do_not_depend_on_threads_or_on_what_their_memory_held(rng):
    plans = [LayerPlan(0, 6, 20), LayerPlan(1, 3, 70)]
    pyramid = build_pyramid(rng.integers(0, 256, (2100, 1030), np.uint8), 2, 2.5)
    cells = spread_edges(pyramid, plans, "gradient", Workers(1)).cells
    expected, cells[:] = cells.copy(), 255
    del cells
    assert np.array_equal(spread_edges(pyramid, plans, "gradient", Workers(2)).cells, expected)


@kernel
def probe_offsets(pixels, octave, x, y, nx, ny, offsets, gradients):
    free = load(x, 0, 16) * 0
    seen = probe(
        pixels, octave, load(x, 0, 16), load(y, 0, 16), load(nx, 0, 16), load(ny, 0, 16), free
    )
    store(offsets, 0, seen.offset)
    store(gradients, 0, seen.gradient)


def test_the_probe_matches_its_twin_up_to_the_frame(rng):
    grey = rng.integers(0, 256, (9, 12), np.uint8)
    pixels, octaves = build_pyramid(grey, 1, 0)
    octaves["min_gradient"] = 0
    for _ in range(20):
        turn = rng.uniform(0, 7, 16)
        points = np.float32(
            [rng.uniform(-0.9, 11.9, 16), rng.uniform(-0.9, 8.9, 16), np.cos(turn), np.sin(turn)]
        )
        offsets, gradients = np.empty((2, 16), np.float32)
        probe_offsets(pixels, octaves[0], *points, offsets, gradients)
        for point, offset, gradient in zip(points.T, offsets, gradients, strict=True):
            if (expected := twins.edge_near(grey, *point)) is not None:
                assert gradient > 0
                assert offset == pytest.approx(expected, abs=1e-4)
            else:
                assert gradient < 0.04
