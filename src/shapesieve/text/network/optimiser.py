"""Fit weights by gradient descent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.text.network.convolutions import Weights
from shapesieve.text.network.products import aligned, product

Gradient = Callable[[Weights, np.random.Generator], Weights]
"""Draws a batch of examples and gives the loss's gradient on it."""

_SHARDS = 2  # fixed, so that the result does not depend on the number of threads
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
_DECAY = 0.02
_WARM_UP = 0.03


class Schedule(NamedTuple):
    steps: int
    rate: float
    seed: int = 0


def descend(
    start: Weights,
    gradient: Gradient,
    schedule: Schedule,
    workers: Workers,
    stepped: Callable[[int], object],
) -> Weights:
    """Adam for the last layer and the biases, and orthogonalised momentum (Muon) for the rest."""
    weights = [aligned(matrix) for matrix in start]
    means, squares = ([np.zeros_like(matrix) for matrix in weights] for _ in range(2))
    generators = np.random.default_rng(schedule.seed).spawn(_SHARDS)
    for step in range(schedule.steps):
        shards = workers.map(lambda rng: gradient(weights, rng), generators)
        done = (step + 0.5) / schedule.steps
        rate = schedule.rate * min(done / _WARM_UP, 1, 1.4 * (1 - done))

        def update(
            index: int, shards: list[Weights] = shards, rate: float = rate, step: int = step
        ) -> None:
            matrix, mean, square = weights[index], means[index], squares[index]
            summed = np.sum([shard[index] for shard in shards], axis=0)
            mean += (1 - _MOMENTUM) * (summed - mean)
            adam = np.s_[:] if matrix is weights[-1] else np.s_[-1:]
            square[adam] += (1 - _SQUARES_MOMENTUM) * (summed[adam] ** 2 - square[adam])
            spread = np.sqrt(square[adam] / (1 - _SQUARES_MOMENTUM ** (step + 1)))
            matrix[adam] -= rate * mean[adam] / (spread + 1e-8)
            if matrix is not weights[-1]:
                ahead = (_MOMENTUM * mean + (1 - _MOMENTUM) * summed)[:-1]
                matrix[:-1] -= rate * 0.2 * len(ahead) ** 0.5 * _orthogonalised(ahead)
            matrix *= 1 - rate * _DECAY

        workers.map(update, range(len(weights)))
        stepped(step + 1)
    return weights


def _orthogonalised(tall: np.ndarray) -> np.ndarray:
    """Bring the singular values near 1 by Newton-Schulz steps, taken on the small Gram matrix."""
    tall = tall / (np.sqrt(np.square(tall).sum()) + np.float32(1e-12))
    gram, identity = product(tall.T, tall), np.eye(tall.shape[1], dtype=np.float32)
    total = identity
    for _ in range(4):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * product(gram, gram)
        total, gram = product(total, factor), product(factor, product(gram, factor))
    return product(tall, total)
