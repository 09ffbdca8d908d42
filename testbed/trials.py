"""Ways to try a model that both the tests and the benchmarks use."""

import copy
import dataclasses

import numpy as np

import shapesieve as ss
from shapesieve.match.search.bins import FINEST
from shapesieve.match.search.hierarchy import with_roots
from testbed.scoring import judge


def run(case):
    model = ss.Model.build(case.templates, **case.options)
    sides = {label: min(template.shape) for label, template in case.templates.items()}
    return model, judge(model.find(case.image), case.instances, sides, case.symmetries)


def agreement(model, scene):
    """The number of exhaustive matches, and those that the ordinary search lacks."""
    quick, slow = model.find(scene), model.find(scene, exhaustive=True)
    lost = [
        match
        for match in slow
        if not any(
            (quick.label == match.label) & (np.hypot(quick.x - match.x, quick.y - match.y) < 2)
        )
    ]
    return len(slow), lost


def without_merging(model):
    """The same engine, starting from the bins of single classes."""
    plain, hierarchy = copy.copy(model), model.engine.hierarchy
    roots = np.flatnonzero(hierarchy.bins["level"] == FINEST - 1)
    plain.engine = dataclasses.replace(model.engine, hierarchy=with_roots(hierarchy, roots))
    return plain
