"""A stack of convolutions over a map of edges, forwards and backwards."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import kernel
from shapesieve.core.vectors import load, store, where
from shapesieve.text.network.products import MULTIPLE, add_product, write_product

Weights = list[np.ndarray]
"""A float32 matrix for each layer: a row for each input in its window, then the bias."""


class Layer(NamedTuple):
    """Pairs are (down, across)."""

    channels: int
    window: tuple[int, int]
    step: tuple[int, int] = (1, 1)
    spacing: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (0, 0)
    """Zeros on each side of its input. The first layer's input brings its own."""


class Wiring(NamedTuple):
    """Where a layer reads and writes in flat maps."""

    windows: np.ndarray
    taps: np.ndarray
    weight_rows: np.ndarray
    outputs: np.ndarray
    size: int


def wire(
    layers: Sequence[Layer],
    planes: tuple[int, ...],
    cells: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[Wiring]:
    """Connect layers to an input of shape (channels, height, width).

    If the rows and columns of `cells` are given, only those are computed, and the layers' maps must
    all have one shape. The last layer's outputs are packed, one row for each cell.
    """
    channels, height, width = planes
    down, across, deep = width, 1, height * width
    wiring = []
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        (tall, wide), (step_y, step_x), (gap_y, gap_x) = layer.window, layer.step, layer.spacing
        height = (height - (tall - 1) * gap_y - 1) // step_y + 1
        width = (width - (wide - 1) * gap_x - 1) // step_x + 1
        y, x = cells or np.divmod(np.arange(height * width), width)
        windows = y * (step_y * down) + x * (step_x * across)
        taps, weight_rows = _taps(layer, channels, down, across, deep)
        channels = layer.channels
        if following:
            pad_y, pad_x = following.padding
            height, width = height + 2 * pad_y, width + 2 * pad_x
            down, across, deep = width * channels, channels, 1
            outputs, size = (y + pad_y) * down + (x + pad_x) * across, height * down
        else:
            outputs, size = np.arange(len(y)) * channels, len(y) * channels
        wiring.append(Wiring(windows, taps, weight_rows, outputs, size))
    return wiring


@functools.lru_cache(maxsize=256)
def _taps(
    layer: Layer, channels: int, down: int, across: int, deep: int
) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of a window's inputs, and of their rows of weights."""
    (tall, wide), (gap_y, gap_x) = layer.window, layer.spacing
    places = np.arange(tall)[:, None] * (gap_y * down) + np.arange(wide) * (gap_x * across)
    taps = (places[..., None] + np.arange(channels) * deep).ravel()
    return taps, np.arange(len(taps)) * layer.channels


def weight_shapes(layers: Sequence[Layer], channels: int) -> list[tuple[int, int]]:
    inputs = [channels, *(layer.channels for layer in layers)]
    return [
        (layer.window[0] * layer.window[1] * count + 1, layer.channels)
        for layer, count in zip(layers, inputs, strict=False)
    ]


def random_weights(layers: Sequence[Layer], channels: int, rng: np.random.Generator) -> Weights:
    shapes = weight_shapes(layers, channels)
    weights = [rng.normal(0, (2 / rows) ** 0.5, (rows, width)) for rows, width in shapes]
    weights[-1] *= 0.1
    return [matrix.astype(np.float32) for matrix in weights]


def forward(weights: Weights, wiring: Sequence[Wiring], planes: np.ndarray) -> list[np.ndarray]:
    """The input and each wired layer's flat map. All but the last of the weights rectify."""
    # One block: an allocator would give several back to the system, to fault them in again.
    maps, room = [planes.ravel()], np.zeros(sum(wires.size for wires in wiring), np.float32)
    for matrix, wires in zip(weights, wiring, strict=False):
        out, room = room[: wires.size], room[wires.size :]
        least = -np.inf if matrix is weights[-1] else 0.0
        reading = maps[-1], wires.windows, wires.taps, matrix.ravel(), wires.weight_rows
        write_product(*reading, matrix[-1], least, out, wires.outputs)
        maps.append(out)
    return maps


def backward(
    weights: Weights, wiring: Sequence[Wiring], maps: Sequence[np.ndarray], upstream: np.ndarray
) -> Weights:
    """The gradient of a loss for each matrix, from that `upstream`, at the last layer's outputs."""
    gradients, upstream = [], upstream.ravel()
    for index in reversed(range(len(weights))):
        matrix, wires, source = weights[index], wiring[index], maps[index]
        width, gradient = matrix.shape[1], np.zeros_like(matrix)
        _back_through_relu(
            maps[index + 1], upstream, wires.outputs, index < len(weights) - 1, gradient[-1]
        )
        reading = source, wires.taps, wires.windows, upstream, wires.outputs
        add_product(*reading, width, gradient.ravel(), wires.weight_rows)
        gradients.append(gradient)
        if index:
            before, depth = np.zeros_like(source), weights[index - 1].shape[1]
            units = np.arange(width)
            for first in range(0, len(wires.taps), depth):
                turned = matrix[first : first + depth].T.ravel()
                reading = upstream, wires.outputs, units, turned, units * depth
                add_product(*reading, depth, before, wires.windows + wires.taps[first])
            upstream = before
    return gradients[::-1]


@kernel
def _back_through_relu(
    values: np.ndarray, upstream: np.ndarray, outputs: np.ndarray, rectified: bool, bias: np.ndarray
) -> None:
    """Zero the gradient at units that were off, and sum the rest into the bias's gradient.

    `values` is a layer's flat map, `upstream` the loss's gradient at it, and `outputs` the offset
    of each place in both.
    """
    for at in outputs:
        for unit in range(0, len(bias), MULTIPLE):
            passed = load(upstream, at + unit, MULTIPLE)
            if rectified:
                passed = where(load(values, at + unit, MULTIPLE) > 0, passed, 0)
                store(upstream, at + unit, passed)
            store(bias, unit, load(bias, unit, MULTIPLE) + passed)
