"""Train the built-in models again: `python -m shapesieve.text.training.rebuild FONTS [PART...]`."""

import functools
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.edges.strengths import TYPES
from shapesieve.text import reader_file
from shapesieve.text.locate import locator
from shapesieve.text.network.convolutions import random_weights
from shapesieve.text.network.optimiser import Schedule, descend
from shapesieve.text.recognise.strips import strip_layers
from shapesieve.text.training.fitting import fit_characters
from shapesieve.text.training.renderers import dots, segments, strokes
from shapesieve.text.training.scene_batches import scene_gradient
from shapesieve.text.training.stock import PRINTABLE, Stock
from shapesieve.text.training.strip_batches import StripBatches


class Recipe(NamedTuple):
    samples: int
    schedule: Schedule
    alphabet: str = ""
    base: str | None = None


RECIPES = {
    "locator": Recipe(30_000, Schedule(20_000, 3e-3)),
    "plate": Recipe(150_000, Schedule(14_000, 2.5e-3), strokes.ALPHABET),
    "print": Recipe(70_000, Schedule(8000, 2.5e-3), PRINTABLE),
    "digits7": Recipe(45_000, Schedule(3500, 1.5e-3), segments.ALPHABET, "print"),
    "dot-matrix": Recipe(90_000, Schedule(11_000, 2e-3), dots.ALPHABET, "print"),
}


def rebuild(part: str, fonts: Path) -> None:
    def progress(_stage: str, done: int, total: int) -> None:
        if done % 500 == 0:
            print(f"{part}: {done} of {total} steps", file=sys.stderr)

    (samples, schedule, alphabet, base), rng = RECIPES[part], np.random.default_rng(0)
    stock, workers = Stock(fonts, 400, rng), Workers(1)
    if part == "locator":
        gradient = functools.partial(scene_gradient, stock.scenes(samples, rng))
        start = random_weights(locator.LAYERS, TYPES, rng)
        weights = descend(
            start, gradient, schedule, workers, lambda step: progress("", step, schedule.steps)
        )
        reader_file.save_trained(part, weights)
        return
    batches = StripBatches(alphabet, [(stock.examples(part, samples, rng), 1)])
    if base:
        model = reader_file.builtin(base).model
        start, known = model.weights, model.alphabet
    else:
        start, known = random_weights(strip_layers(len(alphabet)), TYPES, rng), alphabet
    weights, bins = fit_characters(start, known, batches, schedule, workers, progress)
    reader_file.save_trained(part, weights, alphabet, bins)


if __name__ == "__main__":
    for name in sys.argv[2:] or RECIPES:
        rebuild(name, Path(sys.argv[1]))
