"""Each stage of a search beside its limit: one pass over the pixels, or the counting rate."""

import time
from collections import defaultdict
from functools import partial
from unittest import mock

import numpy as np

import shapesieve as ss
from benchmarks.classes import hundred_classes
from benchmarks.timing import side_by_side
from shapesieve.core.threads import Workers
from shapesieve.match import engine
from shapesieve.match.search.bins import FINEST
from shapesieve.match.search.lattice import LATTICE_FEATURES
from shapesieve.match.search.walk import search
from testbed.generators import bin_of_parts, drawing
from testbed.trials import without_merging

STAGES = "build_pyramid", "spread_edges", "search", "verify", "compete"


def stage_times(model, image):
    """The least time in ms of each stage, and of the whole search."""
    runs = []

    def timed(name, stage, *arguments):
        start = time.perf_counter()
        result = stage(*arguments)
        runs[-1][name] += 1000 * (time.perf_counter() - start)
        return result

    clocks = {name: partial(timed, name, getattr(engine, name)) for name in STAGES}
    with mock.patch.multiple(engine, **clocks):
        for _ in range(15):
            runs.append(defaultdict(float))
            timed("all", lambda: list(model.find(image, threads=1)))
    return {name: min(run[name] for run in runs) for name in runs[0]}


def lattice_rate(model, image):
    """Features counted in a second, with a threshold so high that next to nothing survives."""
    own, workers = without_merging(model).engine, Workers(1)
    job = partial(search, own.hierarchy, own.spread(own.pyramid(image), workers), 1, False, workers)
    return job().tallies[FINEST - 1, 0] * LATTICE_FEATURES / side_by_side(job)[0] * 1000


def main():
    rng = np.random.default_rng(11)
    cases = {"Bin": bin_of_parts(rng), "Drawing": drawing(rng), "100 classes": hundred_classes()}
    for name, case in cases.items():
        model, image = ss.Model.build(case.templates, **case.options), case.image
        times, levels = stage_times(model, image), model.find(image).levels
        (one_pass,) = side_by_side(partial(np.copyto, np.empty_like(image), image), seconds=0.2)
        print(f"{name}: {times['all']:.2f} ms; one pass over the pixels takes {one_pass:.3f} ms")
        for stage in STAGES:
            print(f"    {stage}: {times[stage]:.2f} ms, {times[stage] / one_pass:.0f} passes")
        print(f"    the rest: {times['all'] - sum(times[stage] for stage in STAGES):.2f} ms")
        rate = lattice_rate(model, image)
        counted = sum(level.tests for level in levels[:-1]) * LATTICE_FEATURES
        print(
            f"    the lattice alone counts {rate / 1e9:.0f} G features a second; "
            f"with its survivors, {counted / times['search'] / 1e6:.0f} G"
        )


if __name__ == "__main__":
    main()
