"""Measure a model's chance matches on images that hold none of its shapes."""

import math
from collections.abc import Sequence

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.io.images import ImageSource, load_picture
from shapesieve.match.engine import Engine
from shapesieve.match.finding import FLOORS, Query, find
from shapesieve.match.verdict.rates import Calibration, Tail, rarity_of

FEWEST_IMAGES = 10

_ALLOWANCES = 1e4, 1e8, math.inf  # a small one is quicker, if it lets enough fits through


def calibrate(engine: Engine, images: Sequence[ImageSource], threads: int | None) -> Calibration:
    if len(images) < FEWEST_IMAGES:
        raise OptionError(
            f"calibration takes at least {FEWEST_IMAGES} object-free images, and is meant for 30; "
            f"got {len(images)}"
        )
    tails = []
    for floor in FLOORS:
        for allowance in _ALLOWANCES:
            query = Query(min_score=floor, false_alarms=allowance, threads=threads)
            findings = (
                find(engine, None, load_picture(image, engine.channel is not None), query)
                for image in images
            )
            parts = [(f.area, f.fits["false_alarms"][f.accepted]) for f in findings]
            rarities = np.concatenate([rarity_of(estimates, area) for area, estimates in parts])
            if len(rarities) > len(images):
                tails.append(Tail.fit(floor, rarities, len(images)))
                break
    if not tails:
        raise OptionError(
            "these images give too few chance matches to calibrate on; the model is safe on such "
            "images as it is"
        )
    return Calibration(float(np.mean([area for area, _ in parts])), tails)
