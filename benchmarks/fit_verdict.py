"""Fit the weights in `match/verdict/parameters.py` to generated scenes, and print them.

A fit is refused when its weighted differences pass `max_clutter`. The weights minimise a logistic
loss of that decision. A prior holds each near a first guess where the scenes leave it open.
"""

import argparse
import math
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import shapesieve as ss
from shapesieve.io.images import load_picture
from shapesieve.match.defaults import MAX_CLUTTER
from shapesieve.match.finding import Query, find
from shapesieve.match.verdict.parameters import DIFFERENCES, WEIGHTS
from testbed import generators, look_alikes

# How much of each difference would alone make another shape.
GUESSES = MAX_CLUTTER / np.array(
    [3, 0.012, 0.055, 0.55, 0.8, 0.18, 0.12, 0.24, 0.12, 0.05, 0.005, 0.08]
)
SOFTNESS, PRIOR = 0.04, 0.25  # of the decision, in clutter; and of a weight's logarithm
SCENES = (
    generators.bin_of_parts,
    generators.fixture,
    partial(generators.drawing, height=1400, width=1700),
)


def labelled(model, image, truths, **options):
    """The differences of each fit that wins its place, and whether it lies on one of the truths."""
    finding = find(model.engine, None, load_picture(image, colour=True), Query(**options))
    winners = finding.select(finding.fits["kept"] != 0)
    for match, fit in zip(winners.matches(), winners.fits, strict=True):
        near = (
            math.dist((match.x, match.y), place) < 6
            for label, *place in truths
            if label == match.label
        )
        yield fit["differences"], any(near)


def examples(rng, draws):
    for _ in range(draws):
        for kind in look_alikes.KINDS:
            trial = kind(rng)
            model = ss.Model.build({"shape": trial.template}, **trial.build)
            yield from labelled(
                model, trial.image, [("shape", *p) for p in trial.places], **trial.find
            )
        for generate in SCENES:
            case = generate(rng)
            truths = [(each["label"], each["x"], each["y"]) for each in case.instances]
            yield from labelled(ss.Model.build(case.templates, **case.options), case.image, truths)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--draws", type=int, default=10)
    args = parser.parse_args()
    differences, true = map(
        np.array, zip(*examples(np.random.default_rng(args.seed), args.draws), strict=True)
    )

    def loss(logs):
        margins = (MAX_CLUTTER - differences @ (GUESSES * np.exp(logs))) / SOFTNESS
        # One fit in twenty is taken to be beyond any weights, so that it cannot drag them along.
        right = 0.05 + 0.95 * expit(np.where(true, margins, -margins))
        return -np.log(right).sum() / args.draws + (logs**2).sum() / (2 * PRIOR**2)

    fitted = GUESSES * np.exp(minimize(loss, np.zeros(len(GUESSES))).x)
    for name, weight in zip(DIFFERENCES, fitted, strict=True):
        print(f'    "{name}": {float(f"{weight:.2g}")},')
    for name, weights in ("shipped", WEIGHTS), ("fitted", fitted):
        accepted = differences @ weights <= MAX_CLUTTER
        counts = (f"{accepted[own].sum()} of {own.sum()}" for own in (true, ~true))
        print(f"{name} weights accept {next(counts)} true fits, and {next(counts)} others")


if __name__ == "__main__":
    main()
