"""Train the built-in readers: `python -m shapesieve.text.training.rebuild FONTS START [PART...]`.

START is a folder of reader files to go on from. A part is a reader's name, or one stage of it
such as `plate:locator`.
"""

import dataclasses
import functools
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.text import reader_file
from shapesieve.text.decode.rules import NO_RULES
from shapesieve.text.locate.candidates import LineLocator
from shapesieve.text.network.optimiser import Schedule, descend
from shapesieve.text.pipeline import Pipeline
from shapesieve.text.training.calibrating import with_fitted_decoder
from shapesieve.text.training.fitting import as_saved, fit_characters
from shapesieve.text.training.renderers import dots, segments, strokes
from shapesieve.text.training.renderers.glyphs import UMLAUTS
from shapesieve.text.training.scene_batches import scene_gradient
from shapesieve.text.training.stock import CHINESE, PRINTABLE, Stock, font_faces_in
from shapesieve.text.training.strip_batches import StripBatches


class Recipe(NamedTuple):
    alphabet: str
    close_ups: int
    characters: Schedule
    scenes: int
    locator: Schedule


RECIPES = {
    "plate": Recipe(
        strokes.ALPHABET + UMLAUTS + CHINESE,
        120_000,
        Schedule(27_000, 1.5e-3),
        14_000,
        Schedule(7000, 1.5e-3),
    ),
    "digits7": Recipe(
        segments.ALPHABET, 55_000, Schedule(11_000, 1.5e-3), 8000, Schedule(4000, 2e-3)
    ),
    "print": Recipe(PRINTABLE, 70_000, Schedule(11_000, 1.8e-3), 7000, Schedule(3000, 1.5e-3)),
    "dot-matrix": Recipe(dots.ALPHABET, 20_000, Schedule(3500, 4e-4), 4000, Schedule(2000, 1.5e-3)),
}
_TRIALS = 2500


def _report(stage: str, done: int, total: int) -> None:
    if done % 500 == 0:
        print(f"{stage}: {done} of {total} steps", file=sys.stderr)


def _characters(now: Pipeline, start: Pipeline, stock: Stock, rng: np.random.Generator) -> Pipeline:
    recipe, old = RECIPES[now.profile.name], start.model
    examples = stock.examples(now.profile.name, recipe.close_ups, rng)
    batches = StripBatches(recipe.alphabet, [(examples, 1)])
    weights, bins = fit_characters(
        old.weights, old.alphabet, batches, recipe.characters, Workers(1), _report
    )
    return now._replace(
        model=dataclasses.replace(now.model, alphabet=recipe.alphabet, weights=weights, bins=bins)
    )


def _locator(now: Pipeline, start: Pipeline, stock: Stock, rng: np.random.Generator) -> Pipeline:
    recipe = RECIPES[now.profile.name]
    gradient = functools.partial(scene_gradient, stock.scenes(now.profile.name, recipe.scenes, rng))
    stepped = functools.partial(_report, "locator", total=recipe.locator.steps)
    weights = descend(start.locator.weights, gradient, recipe.locator, Workers(1), stepped)
    return now._replace(locator=LineLocator(as_saved(weights)))


def _decoder(now: Pipeline, start: Pipeline, stock: Stock, rng: np.random.Generator) -> Pipeline:
    return with_fitted_decoder(now, [stock.scene(now.profile.name, rng) for _ in range(_TRIALS)])


STAGES = {"characters": _characters, "locator": _locator, "decoder": _decoder}


def rebuild(name: str, stage: str, fonts: Path, start: Path) -> None:
    borrowed = font_faces_in(fonts / "world", CHINESE) if name == "plate" else []
    rng, path = np.random.default_rng(list(STAGES).index(stage)), reader_file.builtin_path(name)
    stock, first = Stock(fonts, 250, rng, borrowed), reader_file.load(start / path.name)[0]
    trained = STAGES[stage](reader_file.load(path)[0], first, stock, rng)
    model = dataclasses.replace(trained.model, borrowed=tuple(borrowed[::2]))
    reader_file.save(path, trained._replace(model=model), NO_RULES)


if __name__ == "__main__":
    for part in sys.argv[3:] or RECIPES:
        name, *stages = part.split(":")
        for stage in stages or STAGES:
            rebuild(name, stage, Path(sys.argv[1]), Path(sys.argv[2]))
