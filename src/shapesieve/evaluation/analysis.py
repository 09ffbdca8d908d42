"""For each class: its symmetry, its closest rival, the evidence it needs and has, and a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from shapesieve import bounds
from shapesieve.core.errors import OptionError
from shapesieve.evaluation.conditions import Conditions, conditions_of, search_margins
from shapesieve.evaluation.trials import TRIALS, trials_passed
from shapesieve.io.images import ImageSource
from shapesieve.match.model import Model
from shapesieve.match.search.poses import PoseRange
from shapesieve.match.shapes.prototype import MIN_POINTS, Prototype
from shapesieve.match.shapes.sources import expand_images
from shapesieve.match.shapes.symmetry import symmetry_order

MAX_PROTOTYPES = 150
NO_ADVICE = "Nothing to change."

Verdict = Literal["reliable", "ambiguous pose", "confusable", "weak"]

_ERROR_PX = 1.5
_RADIUS_PX = 24  # outlines are compared where the median shape is once to twice this large
_LIKE_DIRECTIONS = 60 / 360  # the share of clutter that is within 30° of an outline's direction
_CONFUSABLE = 0.8
_SLOW_MARGIN = 2.0


@dataclass(frozen=True)
class ClassReport:
    """How well one class can be found and told apart.

    Attributes
    ----------
    label
        The class.
    symmetry
        How many turns leave it unchanged; 0 if it is round.
    rival
        The most confusable class. Its own label stands for itself at a wrong pose.
    similarity
        The share of outline that the two have in common, averaged both ways.
    rival_angle
        Degrees by which it turns to lie on the rival.
    needed_in_clutter
        Edge points proven enough to rule out clutter, under Lindenbaum's model.
    needed
        The same, to rule out every other class and wrong pose too.
    on_offer
        Edge points that a true instance reaches 99 times in 100, under that model.
    found, trials
        Measured: `found` of `trials` pasted instances got the right label.
    search_margin
        Measured: the coarse tests' thresholds, in standard deviations over the background.
    verdict, advice
        `"reliable"`, `"ambiguous pose"`, `"confusable"` or `"weak"`, and what to change.
    task
        What `bounds` was asked.
    overlay
        Its outline laid on the rival's, and the rival's.
    """

    label: str
    symmetry: int
    rival: str
    similarity: float
    rival_angle: float
    needed_in_clutter: int
    needed: int
    on_offer: int
    found: int
    trials: int
    search_margin: float | None
    verdict: Verdict
    advice: str
    task: bounds.Task = field(repr=False)
    overlay: tuple[np.ndarray, np.ndarray] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Give plain values, as `--json` prints them.

        Returns
        -------
        dict
            The attributes, without `task` and `overlay`.
        """
        return {
            name: value for name, value in vars(self).items() if name not in ("task", "overlay")
        }


@dataclass(frozen=True)
class Analysis:
    """What `analyze` found.

    Attributes
    ----------
    classes
        A `ClassReport` for each class.
    conditions
        The image size, clutter and visible share that were measured or assumed.
    tree
        The top of the search's hierarchy, as text.
    """

    classes: list[ClassReport]
    conditions: Conditions
    tree: str


def analyze(model: Model, images: ImageSource | Sequence[ImageSource] = ()) -> Analysis:
    """Say how well each class can be found and told apart.

    A class with several prototypes is judged by its weakest.

    Parameters
    ----------
    model
        It may have at most 150 templates, since every pair is compared.
    images
        Sample images or their folder. Without them, a usual amount of clutter is assumed.

    Returns
    -------
    Analysis
        For each class its symmetry, its closest rival, the evidence that it needs and has, and a
        verdict.

    Examples
    --------
    >>> import shapesieve as ss
    >>> model = ss.Model.build(ss.from_polygon([(0, 0), (60, 0), (60, 60), (0, 60)]))
    >>> ss.analyze(model).classes[0].symmetry
    4
    """
    engine, prototypes = model.engine, model.engine.prototypes
    if len(prototypes) > MAX_PROTOTYPES:
        raise OptionError(
            f"analysis compares every pair, so it takes at most {MAX_PROTOTYPES} templates; "
            f"this model has {len(prototypes)}"
        )
    greys = [engine.grey(image) for image in expand_images(images)]
    zoom = math.sqrt(math.prod(model.engine.poses.scale))
    octave = max(0, int(math.log2(np.median([p.radius for p in prototypes]) * zoom / _RADIUS_PX)))
    conditions = conditions_of(model, greys, octave)
    margins = (
        np.median([search_margins(engine, grey) for grey in greys[:3]], axis=0) if greys else None
    )
    comparison = _Comparison(prototypes, model.engine.poses, 2**octave / zoom)
    rng = np.random.default_rng(0)
    reports: dict[str, ClassReport] = {}
    for index, prototype in enumerate(prototypes):
        task = _task(comparison, index, conditions, octave, model.engine.poses)
        found = trials_passed(model, prototype, greys, conditions.pixels, rng)
        report = _report(
            comparison, index, task, found, None if margins is None else float(margins[index])
        )
        pair = reports.setdefault(report.label, report), report
        reports[report.label] = min(pair, key=lambda r: (r.found, r.on_offer - r.needed))
    return Analysis(list(reports.values()), conditions, model.tree(200))


class _Comparison:
    """Every outline against every other, in pixels of `cell` template pixels."""

    def __init__(self, prototypes: Sequence[Prototype], poses: PoseRange, cell: float) -> None:
        self.labels = np.array([p.template.label for p in prototypes], object)
        self.symmetries = [symmetry_order(prototype) for prototype in prototypes]
        rung = max(0, round(2 * math.log2(cell)))
        own = [
            o.points if len((o := p.outline(rung)).points) >= MIN_POINTS else p.reference.points
            for p in prototypes
        ]
        self.outlines = [np.column_stack([p["x"], p["y"]]).astype(float) / cell for p in own]
        self.lengths = [p.reference.length / cell for p in prototypes]
        self.signed = poses.polarity == "same" and not any(p["free"].any() for p in own)
        turn, growth = math.degrees(np.ptp(poses.limits[:, 0])), poses.scale[1] / poses.scale[0]
        self.matrix = bounds.similarity_matrix(
            self.outlines,
            error=_ERROR_PX,
            precision=max(
                4 * _ERROR_PX, 0.4 * float(np.median([p.radius for p in prototypes])) / cell
            ),
            normals=[np.column_stack([p["nx"], p["ny"]]) for p in own],
            symmetries=self.symmetries,
            angle=(-turn, turn),
            scale=(1 / min(growth, 2), min(growth, 2)),
            signed=self.signed,
        )
        siblings = (self.labels[:, None] == self.labels) & ~np.eye(len(prototypes), dtype=bool)
        self.values = np.where(siblings, 0, self.matrix.values)

    def rival(self, index: int) -> tuple[int, float]:
        """The competition tells a shape from one that contains it, so overlap must be mutual."""
        mutual = (self.values[index] + self.values[:, index]) / 2
        return int(mutual.argmax()), float(mutual.max())


def _task(
    comparison: _Comparison, index: int, conditions: Conditions, octave: int, poses: PoseRange
) -> bounds.Task:
    length, band = comparison.lengths[index], 2 * _ERROR_PX * comparison.lengths[index]
    area = max(conditions.pixels / 4**octave, 4 * band)
    clutter = conditions.clutter * _LIKE_DIRECTIONS * (1 if comparison.signed else 2)
    transform: bounds.Transform = "translation" if poses.angle[0] == poses.angle[1] else "euclidean"
    if poses.scale[0] != poses.scale[1] or not poses.rigid_or_scaled:
        transform = "similarity" if poses.rigid_or_scaled else "affine"
    return bounds.Task(
        image_size=math.sqrt(area),
        points=math.ceil(clutter * area + conditions.visible * length),
        error=_ERROR_PX,
        perimeter=length,
        transform=transform,
        saliency=1 + conditions.visible * length / band / clutter,
        similarity=min(1.0, float(comparison.values[index].max())),
        objects=len(comparison.labels),
    )


def _report(
    comparison: _Comparison, index: int, task: bounds.Task, found: int, margin: float | None
) -> ClassReport:
    rival, similarity = comparison.rival(index)
    pose, name = comparison.matrix.pair(index, rival), comparison.labels[rival]
    sizes, in_clutter = bounds.assess(task), bounds.assess(replace(task, similarity=0))
    orders = comparison.symmetries[index], comparison.symmetries[rival]
    period = 360 / (math.lcm(*orders) or 3600)  # turns that either shape's symmetry undoes
    turn = period / 2 - (period / 2 - pose.angle) % period
    verdict: Verdict
    if similarity >= _CONFUSABLE and rival != index:
        verdict = "confusable"
        advice = f"It differs little from {name}. Check each match's margin, or image it larger."
        if abs(turn) > 20:
            advice = f"Turned by {turn:.0f}° it is much like {name}. Narrow the angle range."
    elif not in_clutter.feasible or found < 0.8 * TRIALS:
        verdict = "weak"
        advice = "Clutter can hide or imitate it. Include more outline, or narrow the ranges."
    elif similarity >= _CONFUSABLE:
        verdict = "ambiguous pose"
        how = f"turned by {turn:.0f}°" if abs(turn) > 10 else "shifted"
        advice = f"It nearly fits itself when {how}. Keep what tells the poses apart in view."
    else:
        verdict, advice = "reliable", NO_ADVICE
    if margin is not None and margin < _SLOW_MARGIN:
        advice = advice.removeprefix(NO_ADVICE) + " Its search is slow here; set a region."
    placed = comparison.outlines[index] @ pose.matrix[:, :2].T + pose.matrix[:, 2]
    return ClassReport(
        label=comparison.labels[index],
        symmetry=comparison.symmetries[index],
        rival=name,
        similarity=similarity,
        rival_angle=turn,
        needed_in_clutter=in_clutter.sufficient,
        needed=sizes.sufficient,
        on_offer=sizes.largest_safe,
        found=found,
        trials=TRIALS,
        search_margin=margin,
        verdict=verdict,
        advice=advice.strip(),
        task=task,
        overlay=(placed, comparison.outlines[rival]),
    )
