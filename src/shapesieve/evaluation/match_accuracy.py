"""Score a model against COCO labels."""

import collections
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapesieve.apps.batch.run import DPI, Batch
from shapesieve.apps.batch.searches import FindShapes, Look
from shapesieve.core.errors import OptionError
from shapesieve.io.archives import FilePath
from shapesieve.io.coco_labels import LabelledImage, read_coco
from shapesieve.io.exports.records import Record, corners_of
from shapesieve.io.frames import position_of
from shapesieve.io.images import Picture
from shapesieve.match.model import Model

_RECALLS = np.linspace(0, 1, 101)  # at which COCO samples the precision


@dataclass(frozen=True)
class ClassScore:
    label: str
    labelled: int
    found: int
    false: int
    average_precision: float | None
    """COCO's, at one overlap, over the matches that the options accept. None without labels."""

    @property
    def precision(self) -> float | None:
        return self.found / (self.found + self.false) if self.found + self.false else None

    @property
    def recall(self) -> float | None:
        return self.found / self.labelled if self.labelled else None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"precision": self.precision, "recall": self.recall}


class Mistake(NamedTuple):
    image: str
    label: str
    box: list[float]
    """`(x, y, w, h)`, as in COCO."""


@dataclass(frozen=True)
class MatchScores:
    total: ClassScore
    classes: list[ClassScore]
    misses: list[Mistake]
    false_matches: list[Mistake]
    errors: list[str]
    """Of images that could not be searched. Their labels count as missed."""
    unknown: list[str]
    """Labelled categories that the model lacks. They are left out."""
    images: int
    seconds: float

    def to_dict(self) -> dict[str, Any]:
        lists = {k: [m._asdict() for m in getattr(self, k)] for k in ("misses", "false_matches")}
        scores = {"total": self.total.to_dict(), "classes": [c.to_dict() for c in self.classes]}
        return vars(self) | scores | lists


class _FindWithBoxes(FindShapes):
    def look(self, picture: Picture, threads: int | None) -> Look:
        look = super().look(picture, threads)
        return look._replace(fields={"boxes": look.results.boxes.tolist()})


def evaluate_matches(
    model: Model,
    labels: FilePath,
    *,
    images: FilePath | None = None,
    iou: float = 0.5,
    dpi: float = DPI,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> MatchScores:
    """Search the images of a COCO file, and compare the matches with its boxes.

    A match is right if a label of its class overlaps it by `iou`. Either the upright box around
    its outline or that around its template may do so, since people draw both kinds. `images` is
    the folder of the files, by default that of the labels. `options` are those of `Model.find`.
    """
    if not 0 < iou <= 1:
        raise OptionError(f"iou must be above 0 and at most 1, not {iou!r}")
    start, data = time.perf_counter(), read_coco(Path(labels), Path(images) if images else None)
    named = {truth.label for image in data for truth in image.truths}
    if named and named.isdisjoint(model.labels):
        raise OptionError(
            f"{labels}: none of its categories ({', '.join(sorted(named)[:5])}) is a class of the "
            f"model ({', '.join(model.labels[:5])}); name the shapes with LABEL=FILE"
        )
    waiting = collections.defaultdict(list)
    for image in data:
        waiting[str(image.path), position_of(image.place)].append(image)
    files = list(dict.fromkeys(str(image.path) for image in data))
    tally = _Tally(model.labels, iou)
    for record in Batch(_FindWithBoxes(model, options), files, threads=threads, dpi=dpi):
        for image in waiting.pop((record["image"], position_of(record)), []):
            tally.add(image, record)
        if progress:
            progress(len(data) - len(waiting), len(data))
    for image in (image for left in waiting.values() for image in left):
        tally.add(image, {"error": f"{image.path}: it lacks a labelled page or frame"})
    return tally.scores(sorted(named - set(model.labels)), len(data), time.perf_counter() - start)


class _Tally:
    def __init__(self, classes: Sequence[str], iou: float) -> None:
        self._iou, self._labelled = iou, dict.fromkeys(classes, 0)
        self._verdicts: dict[str, list[tuple[float, bool]]] = {label: [] for label in classes}
        self._misses: list[Mistake] = []
        self._false: list[Mistake] = []
        self._errors: list[str] = []

    def add(self, image: LabelledImage, record: Record) -> None:
        """The best match chooses first, and each label is taken once."""
        self._errors += [record["error"]] if "error" in record else []
        truths = [truth for truth in image.truths if truth.label in self._labelled]
        boxes = np.array([truth.box for truth in truths]).reshape(-1, 4)
        labels = np.array([truth.label for truth in truths], object)
        crowd = np.array([truth.crowd for truth in truths], bool)
        free = ~crowd
        for match, tight in zip(record.get("matches", []), record.get("boxes", []), strict=True):
            corners, label = corners_of(match), match["label"]
            own = np.array([np.add(tight, 0.5), [*corners.min(axis=0), *corners.max(axis=0)]])
            own = own.clip(0, [*image.size, *image.size])
            overlaps = _overlaps(own, boxes, crowd).max(axis=0) * (labels == label)
            if hit := bool((overlaps * free >= self._iou).any()):
                free[(overlaps * free).argmax()] = False
            elif (overlaps * crowd >= self._iou).any():
                continue
            else:
                box = [*own[0, :2].tolist(), *(own[0, 2:] - own[0, :2]).tolist()]
                self._false.append(Mistake(str(image.path), label, box))
            self._verdicts[label].append((match["score"], hit))
        for truth, missed in zip(truths, free, strict=True):
            self._labelled[truth.label] += not truth.crowd
            self._misses += [Mistake(str(image.path), truth.label, truth.box)] if missed else []

    def scores(self, unknown: list[str], images: int, seconds: float) -> MatchScores:
        classes = [_class_score(k, count, self._verdicts[k]) for k, count in self._labelled.items()]
        precisions = [c.average_precision for c in classes if c.average_precision is not None]
        labelled, found = sum(c.labelled for c in classes), sum(c.found for c in classes)
        mean = float(np.mean(precisions)) if precisions else None
        total = ClassScore("all", labelled, found, len(self._false), mean)
        lists = self._misses, self._false, self._errors, unknown
        return MatchScores(total, classes, *lists, images, seconds)


def _overlaps(own: np.ndarray, boxes: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    """Intersection over union, by row of `own`; for a crowd, over the match's area alone."""
    low, high = own[:, None, :2], own[:, None, 2:]
    sides = np.minimum(high, boxes[:, :2] + boxes[:, 2:]) - np.maximum(low, boxes[:, :2])
    shared, area = sides.clip(0).prod(axis=2), (high - low).prod(axis=2)
    return shared / np.where(crowd, area, area + boxes[:, 2:].prod(axis=1) - shared).clip(1e-9)


def _class_score(label: str, labelled: int, verdicts: list[tuple[float, bool]]) -> ClassScore:
    hits = np.array([hit for _, hit in sorted(verdicts, key=lambda verdict: -verdict[0])], bool)
    found, average = np.cumsum(hits), None
    if labelled:
        precision = np.append(found / np.arange(1, len(hits) + 1), 0)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        average = float(envelope[np.searchsorted(found / labelled, _RECALLS)].mean())
    return ClassScore(label, labelled, int(hits.sum()), int((~hits).sum()), average)
