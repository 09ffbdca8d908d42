"""Lindenbaum's examples, figures and simulation."""

from dataclasses import replace

import numpy as np

from benchmarks.papers.page import new_figure, picture, table
from shapesieve import bounds
from testbed.papers import simulation, table_two
from testbed.papers.shapes import MODEL, SCENE_OBJECTS, trace

EXAMPLE = bounds.Task(image_size=512, points=10_000, error=2, perimeter=400, delta=0.001)
_SCENES, _EUCLIDEAN_SCENES = 2000, 50


def sections(rng: np.random.Generator) -> list[str]:
    trials = [("fan", simulation.simulate(SCENE_OBJECTS["fan"], 1, _SCENES, rng))]
    for name, ring in SCENE_OBJECTS.items():
        trials += [(name, simulation.simulate(ring, s, _SCENES, rng)) for s in (10, 50)]
    for saliency in 1, 10:
        kite = SCENE_OBJECTS["kite"]
        trials += [
            ("kite", simulation.simulate(kite, saliency, _EUCLIDEAN_SCENES, rng, "euclidean"))
        ]
    task = next(trial.task for name, trial in trials if name == "wedge")
    return [
        "## Lindenbaum: how many points make a match reliable",
        _example(),
        _trends(task),
        _table_two(),
        _simulation(trials, rng),
    ]


def _example() -> str:
    figure = new_figure(6)
    axes, values, rows = figure.subplots(), np.linspace(0.2, 6, 120), []
    for transform in reversed(bounds.TRANSFORMS):
        sizes = [bounds.sufficient_bound(EXAMPLE, transform=transform, v=v).size for v in values]
        best = bounds.sufficient_bound(EXAMPLE, transform=transform)
        axes.plot(values, sizes, label=transform)
        axes.plot(best.v, best.size, "k.")
        rows.append((transform, f"{best.size:.2f}", f"{best.v:.3f}"))
    axes.set(xlabel="v", ylabel="sufficient size", ylim=(120, 280))
    axes.legend(loc="upper center", ncols=2)
    return f"""### Example 2 and figure 2

10,000 points of clutter in a 512 px image, an error of 2 px, a perimeter of 400 px and a confidence
of 0.999. For affine poses the paper gives 174 at v = 1.69; we get
{bounds.sufficient_size(EXAMPLE)}. The necessary size is {bounds.necessary_size(EXAMPLE)}. This
takes the [corrected formulas](bounds.md#formulas): the paper's Table 1 and Claim 4 as printed give
less.

{table(("Poses", "Sufficient size", "Best v"), rows)}

{picture(figure, "example", "The bound against its free parameter")}"""


def _trends(task: bounds.Task) -> str:
    figure = new_figure(9, 6.4)
    (effective, roc), (by_saliency, by_transform) = figure.subplots(2, 2)
    saliencies, deltas = np.logspace(0, 4, 60), np.logspace(-6, -0.5, 24)
    for coverage in 0.015, 0.02, 0.1:
        crowded = replace(EXAMPLE, similarity=0.5, coverage=coverage)
        chances = [bounds.effective_similarity(crowded, saliency=s) for s in saliencies]
        effective.semilogx(saliencies, chances, label=f"coverage {coverage}")
    effective.set(title="Figure 3", xlabel="saliency", ylabel="effective similarity")
    for points in 100, 200, 500:
        curve = bounds.roc_curve(task, points=points)
        roc.plot(curve.false_alarm_lower, curve.miss, ".-", label=f"{points} points")
    roc.set(title="Figure 5", xlabel="false alarms, lower bound", ylabel="misses")
    for saliency in 50, 20, 5, 1:
        varied = replace(task, saliency=saliency, transform="affine")
        sizes = [bounds.sufficient_bound(varied, delta=delta).size for delta in deltas]
        by_saliency.semilogx(deltas, sizes, label=f"saliency {saliency}")
    for transform in reversed(bounds.TRANSFORMS):
        sizes = [bounds.sufficient_bound(task, transform=transform, delta=d).size for d in deltas]
        by_transform.semilogx(deltas, sizes, label=transform)
    for axes, title in (by_saliency, "affine"), (by_transform, f"saliency {task.saliency}"):
        axes.set(title=f"Figure 4, {title}", xlabel="delta", ylabel="sufficient size")
        axes.set_ylim(0, 1.3 * axes.get_ylim()[1])
        axes.legend(ncols=2)
    effective.legend()
    roc.legend()
    return f"""### Figures 3 to 5

Figure 3 has the paper's parameters. Figures 4 and 5 are for our model against the wedge shown below
(similarity {task.similarity:.2f}; {task.points} points and saliency {task.saliency} unless marked).
The trends are the paper's: more objects in the scene lower the effective similarity, saliency moves
the sufficient size more than confidence does, and more points pull the ROC curve to the origin.

{picture(figure, "trends", "Effective similarity, ROC curves and sufficient sizes")}"""


def _table_two() -> str:
    pairs = [(row, table_two.recompute(row)) for row in table_two.PRINTED]
    header = "Object", "Poses", "Distractors", "Saliency", "delta"
    rows = [
        (
            *(paper.name, paper.transform, paper.distractors, paper.saliency, paper.delta),
            f"{paper.effective_similarity:.3f} / {ours.effective_similarity:.3f}",
            f"{paper.necessary} / {ours.necessary}",
            f"{paper.sufficient} / {ours.sufficient}",
        )
        for paper, ours in pairs
    ]
    exact = sum(paper.necessary == ours.necessary for paper, ours in pairs)
    translation, euclidean = (
        max(abs(a.sufficient - b.sufficient) for a, b in pairs if a.transform == transform)
        for transform in ("translation", "euclidean")
    )
    return f"""### Table 2

Each pair is paper / ours. The paper gives neither its shapes nor its number of points. 500 points
is inferred from the necessary sizes, and the band's area and the coverage are fitted, so agreement
in the effective similarity is no independent check. Both sizes use the printed effective
similarity.

{table((*header, "Effective similarity", "Necessary", "Sufficient"), rows)}

**Differences.** The necessary size is exact in {exact} of {len(pairs)} rows. The sufficient size is
within {translation} for translations and {euclidean} for Euclidean poses: the paper's column comes
from a refined bound that it does not state."""


def _simulation(trials: list[tuple[str, simulation.Trial]], rng: np.random.Generator) -> str:
    rows, measured = [], []
    for name, trial in trials:
        task = trial.task
        delta = 0.01 if task.transform == "translation" else 0.1
        shares = f"{task.similarity:.3f}", f"{task.effective_similarity:.3f}"
        rows.append((name, task.transform, task.saliency, delta, *shares, *trial.sizes(delta)))
        measured.append((task.effective_similarity, *trial.sizes(delta)))
    chance, necessary, actual, sufficient = np.array(measured).T
    between = (necessary - simulation.SLACK <= actual) & (actual <= sufficient)
    figure = new_figure(6)
    axes = figure.subplots()
    axes.plot(chance, sufficient, "v", label="sufficient")
    axes.plot(chance, actual, "ko", fillstyle="none", markersize=9, label="actual")
    axes.plot(chance, necessary, "^", markersize=4, label="necessary")
    axes.set(xlabel="effective similarity", ylabel="points")
    axes.legend()
    header = "Scene", "Poses", "Saliency", "delta", "Similarity", "Effective"
    return f"""### Simulation and figure 8

Each scene has {simulation.POINTS} points from the mixed model round one wrong object, with an error
of {simulation.ERROR} px. A Hough transform with 1 px steps finds the model's best pose. The
*actual* size is the lowest threshold that fewer than delta of the scenes reach: {_SCENES} scenes a
row for translations and {_EUCLIDEAN_SCENES} for Euclidean poses. Scenes with distractors are not
simulated.

{_scenes(rng)}

{table((*header, "Necessary", "Actual", "Sufficient"), rows)}

{picture(figure, "simulation", "Necessary, actual and sufficient sizes")}

In {between.sum()} of {len(between)} rows the actual size lies between the necessary size less
{simulation.SLACK} and the sufficient one. The sufficient size is {min(sufficient / actual):.1f} to
{max(sufficient / actual):.1f} times the actual one. The slack is there because the effective
similarity is itself an upper bound, and the similarity and the actual size are both sampled."""


def _scenes(rng: np.random.Generator) -> str:
    figure, model, error = new_figure(9, 2.5), trace(MODEL)[0], simulation.ERROR
    for axes, (name, ring) in zip(figure.subplots(1, 4), SCENE_OBJECTS.items(), strict=True):
        placed = trace(ring)[0] + simulation.PLACE
        source = bounds.MixedModel(
            [placed], image_size=simulation.IMAGE_SIZE, error=error, saliency=50
        )
        found = bounds.similarity(model, placed, error=error, angle=(0, 0))
        axes.plot(*source.draw(simulation.POINTS, rng).T, "k.", markersize=2)
        axes.fill(*np.add(MODEL, (found.x, found.y)).T, fill=False, edgecolor="C3")
        axes.set(title=name, xlim=(170, 350), ylim=(350, 170), xticks=[], yticks=[], aspect=1)
    caption = (
        "The middle of a scene of each object at saliency 50, with the model where it fits best"
    )
    return f"{picture(figure, 'scenes', caption)}\n\n*{caption}.*"
