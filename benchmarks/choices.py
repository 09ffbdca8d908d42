"""Two of the paper's choices against the defaults: its edge operator, and eq 10's thresholds."""

import copy
import dataclasses

import numpy as np

import shapesieve as ss
from shapesieve.core.threads import Workers
from shapesieve.match.search.background import background_moments
from shapesieve.match.search.bins import FINEST, UPPER_SLACK
from testbed.rendering import (
    clutter,
    cluttered_scene,
    paint,
    photograph,
    places,
    random_part,
    template_of,
)
from testbed.scoring import judge
from testbed.trials import without_merging

SIZE = 64


def with_background_thresholds(model, scene, deviations):
    """Each coarse test's threshold becomes its mean on this image plus so many deviations."""
    engine, changed = model.engine, copy.copy(model)
    bins = engine.hierarchy.bins.copy()
    coarse = np.flatnonzero(bins["level"] == FINEST - 1)
    spread = engine.spread(engine.pyramid(scene), Workers())
    mean, deviation = background_moments(engine.hierarchy, spread, coarse)
    thresholds = np.minimum(mean + deviations * deviation, bins["features"][coarse])
    bins["whole_count"][coarse] = thresholds / (0.6 * UPPER_SLACK)
    changed.engine = dataclasses.replace(engine, hierarchy=engine.hierarchy._replace(bins=bins))
    return changed


def report(name, models, scenes):
    found = survivors = 0
    for model, (scene, instances) in zip(models, scenes, strict=True):
        matches = model.find(scene)
        found += judge(matches, instances, dict.fromkeys(model.labels, SIZE), {}).found
        survivors += matches.levels[-2].survivors
    print(f"| {name} | {found}/{sum(len(instances) for _, instances in scenes)} | {survivors:,} |")


def faint_scene(rng, figures):
    canvas, instances = 0.3 * clutter(rng, 600, 800), []
    for x, y in places(rng, 600, 800, 110, 30):
        label, angle = str(rng.choice(list(figures))), rng.uniform(-180, 180)
        paint(canvas, figures[label], x, y, angle, grey=75)
        instances.append({"label": label, "x": x, "y": y, "angle": angle})
    return photograph(canvas, rng, noise=4, blur=1.5), instances


def main():
    rng = np.random.default_rng(4)
    figures = {str(number): random_part(rng, SIZE) for number in range(5)}
    templates = {label: template_of(figure) for label, figure in figures.items()}
    scenes = [cluttered_scene(rng, figures, 600, 800, 30, (0.2, 0.35)) for _ in range(6)]
    scenes += [faint_scene(rng, figures) for _ in range(3)]
    print("| Choice | Found | Coarse survivors |\n|---|---|---|")
    model = without_merging(ss.Model.build(templates))
    report("Defaults", [model] * len(scenes), scenes)
    paper = without_merging(ss.Model.build(templates, edges="comparison"))
    report("Six-comparison edges", [paper] * len(scenes), scenes)
    for factor in 1.1, 1.2, 1.3:
        raised = without_merging(ss.Model.build(templates))
        bins = raised.engine.hierarchy.bins
        bins["whole_count"][bins["level"] == FINEST - 1] *= factor
        report(f"Default thresholds times {factor}", [raised] * len(scenes), scenes)
    for deviations in 5, 6, 7, 8:
        models = [with_background_thresholds(model, scene, deviations) for scene, _ in scenes]
        report(f"Eq 10 thresholds, m = {deviations}", models, scenes)


if __name__ == "__main__":
    main()
