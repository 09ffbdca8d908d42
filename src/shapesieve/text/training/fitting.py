"""Fit a character model, starting from one that knows other characters."""

import numpy as np

from shapesieve.core.progress import Progress
from shapesieve.core.threads import Workers
from shapesieve.text.network.convolutions import Weights
from shapesieve.text.network.optimiser import Schedule, descend
from shapesieve.text.network.products import aligned
from shapesieve.text.recognise.class_tree import learn_bins
from shapesieve.text.recognise.strips import CLASSES, strip_layers
from shapesieve.text.training.strip_batches import StripBatches

_CHARACTERS_PER_BATCH = 100


def fit_characters(
    weights: Weights,
    known: str,
    batches: StripBatches,
    schedule: Schedule,
    workers: Workers,
    progress: Progress,
) -> tuple[Weights, np.ndarray]:
    """Weights and bins for the alphabet of `batches`, from weights for the `known` one.

    The weights are rounded as a file keeps them, so that saving changes no result.
    """
    rng, classes = np.random.default_rng(schedule.seed), len(batches.alphabet)
    start = [*weights[:-1], _last_layer(weights, known, batches, rng)]
    fitted = descend(
        start,
        batches.gradient,
        schedule,
        workers,
        lambda step: progress("learning", step, schedule.steps),
    )
    fitted = as_saved(fitted)
    count = max(schedule.steps // 50, 30 * classes // _CHARACTERS_PER_BATCH, 10)
    return fitted, learn_bins(fitted[-1], classes, batches.descriptors(fitted, count, rng)[0])


def as_saved(weights: Weights) -> Weights:
    return [aligned(matrix.astype(np.float16)) for matrix in weights]


def _last_layer(
    weights: Weights, known: str, batches: StripBatches, rng: np.random.Generator
) -> np.ndarray:
    """Known classes keep their weights. A new one starts from the mean of its descriptors."""
    old, alphabet = weights[-1], batches.alphabet
    new = np.zeros((len(old), strip_layers(len(alphabet))[-1].channels), np.float32)
    new[:, :CLASSES] = old[:, :CLASSES]
    strangers = []
    for number, character in enumerate(alphabet):
        if character in known:
            new[:, CLASSES + number] = old[:, CLASSES + known.index(character)]
        else:
            strangers.append(number)
    if strangers and known:
        count = max(6, 8 * len(alphabet) // _CHARACTERS_PER_BATCH)
        descriptors, classes = batches.descriptors(weights, count, rng)
        scores = (
            np.einsum("ik,kj->ij", descriptors, old[:-1, CLASSES : CLASSES + len(known)])
            + old[-1, CLASSES : CLASSES + len(known)]
        )
        usual, lead = descriptors.mean(axis=0), float(np.median(scores.max(axis=1)))
        for number in np.intersect1d(strangers, classes):
            own = descriptors[classes == number].mean(axis=0) - usual
            direction = own * (lead / (float(own @ own) + 1e-6))
            new[:, CLASSES + number] = [*direction, -float(direction @ usual)]
    return new
