"""Score a model against COCO labels."""

import collections
import functools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError, ShapesieveError
from shapesieve.core.progress import Progress, silent
from shapesieve.core.threads import Workers
from shapesieve.io.archives import FilePath
from shapesieve.io.coco_labels import LabelledImage, read_coco
from shapesieve.io.frames import DecodeOptions, Frame, frames_of, position_of
from shapesieve.io.listing import Input
from shapesieve.io.resolution import DPI, checked_dpi
from shapesieve.match.matches import Matches
from shapesieve.match.model import Model
from shapesieve.match.region import prepare_region

_RECALLS = np.linspace(0, 1, 101)  # at which COCO samples the precision
_FRAMES_PER_THREAD, _MOST_PIXELS = 8, 1 << 27  # under way at once, so that memory stays flat


@dataclass(frozen=True)
class ClassScore:
    """How well one class, or all of them, was found.

    Attributes
    ----------
    label
        The class, or `"all"`.
    labelled, found, false
        How many instances the labels have, how many of those were matched, and how many matches
        have no label.
    average_precision
        COCO's, at one overlap, over the matches that the options accept. None without labels.
    """

    label: str
    labelled: int
    found: int
    false: int
    average_precision: float | None

    @property
    def precision(self) -> float | None:
        """The share of the matches that are right. None without matches."""
        return self.found / (self.found + self.false) if self.found + self.false else None

    @property
    def recall(self) -> float | None:
        """The share of the labels that were found. None without labels."""
        return self.found / self.labelled if self.labelled else None

    def to_dict(self) -> dict[str, Any]:
        """Give plain values, as `--json` prints them.

        Returns
        -------
        dict
            The attributes, with `precision` and `recall`.
        """
        return asdict(self) | {"precision": self.precision, "recall": self.recall}


class Mistake(NamedTuple):
    """A missed label or a false match, with its box `(x, y, w, h)` as in COCO."""

    image: str
    label: str
    box: list[float]


@dataclass(frozen=True)
class MatchScores:
    """What `evaluate_matches` found.

    Attributes
    ----------
    total, classes
        The counts, precision, recall and average precision of all classes, and of each.
    misses, false_matches
        Each has the `image`, `label` and `box`.
    errors
        Of images that could not be searched. Their labels count as missed.
    unknown
        Labelled categories that the model lacks. They are left out.
    images, seconds
        How many images the file lists, and how long the run took.
    """

    total: ClassScore
    classes: list[ClassScore]
    misses: list[Mistake]
    false_matches: list[Mistake]
    errors: list[str]
    unknown: list[str]
    images: int
    seconds: float

    def to_dict(self) -> dict[str, Any]:
        """Give plain values, as `--json` prints them.

        Returns
        -------
        dict
            The attributes, with each score and each mistake as a dict.
        """
        lists = {k: [m._asdict() for m in getattr(self, k)] for k in ("misses", "false_matches")}
        scores = {"total": self.total.to_dict(), "classes": [c.to_dict() for c in self.classes]}
        return vars(self) | scores | lists


def evaluate_matches(
    model: Model,
    labels: FilePath,
    *,
    images: FilePath | None = None,
    iou: float = 0.5,
    dpi: float = DPI,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> MatchScores:
    """Search the images of a COCO file, and compare the matches with its boxes.

    A match is right if a label of its class overlaps it by `iou`. Either the upright box around
    its outline or that around its template may do so, since people draw both kinds.

    Parameters
    ----------
    model
        Its classes are compared by name with the file's categories.
    labels
        The COCO file.
    images
        The folder of the images. By default they are sought beside the labels, and in `images`.
    iou
        The least intersection over union of a match's box and a label's.
    dpi
        The resolution at which a PDF's pages are searched.
    threads
        How many cores to use. The default is all that the process has.
    progress
        Called as `progress("searching", done, total)`, counting images.
    **options
        Those of `Model.find`.

    Returns
    -------
    MatchScores
        Precision, recall and average precision for each class, and every mistake.

    Examples
    --------
    >>> import shapesieve as ss
    >>> model = ss.Model.build("examples/shapes")
    >>> _ = ss.Batch(model, "examples/scene.png").save(coco="labels.json")
    >>> total = ss.evaluate_matches(model, "labels.json").total
    >>> total.found, total.false, total.recall
    (6, 0, 1.0)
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
    search, workers = _FrameSearch(model, options), Workers(threads)
    decoding = DecodeOptions(checked_dpi(dpi), search.colour, by_path=True)
    frames = (
        frame
        for file in dict.fromkeys(file for file, _ in waiting)
        for frame in frames_of(Input(file, file), decoding)
        if (file, position_of(frame.place)) in waiting
    )
    tally, report = _Tally(model.labels, iou), progress or silent
    for frame, result in search.over(frames, workers):
        for image in waiting.pop((frame.name, position_of(frame.place)), []):
            tally.add(image, result)
            report("searching", tally.images, len(data))
    for image in (image for left in waiting.values() for image in left):
        tally.add(image, f"{image.path}: it lacks a labelled page or frame")
        report("searching", tally.images, len(data))
    return tally.scores(sorted(named - set(model.labels)), time.perf_counter() - start)


class _FrameSearch:
    def __init__(self, model: Model, options: dict[str, Any]) -> None:
        self._model, self._options = model, {k: v for k, v in options.items() if v is not None}
        if "region" in self._options:
            self._options["region"] = prepare_region(self._options["region"])
        self.colour = "max_colour_difference" in self._options or model.needs_colour
        unplaced = {k: v for k, v in self._options.items() if k != "region"}
        model.find(np.zeros((8, 8), np.uint8), **unplaced)  # a bad option fails now

    def over(
        self, frames: Iterable[Frame], workers: Workers
    ) -> Iterator[tuple[Frame, Matches | str]]:
        """Each frame in order, with its matches or why it has none."""
        for group in _groups(frames, _FRAMES_PER_THREAD * workers.threads):
            find = functools.partial(self._find, threads=workers.part(len(group)).threads)
            yield from zip(group, workers.map(find, group), strict=True)

    def _find(self, frame: Frame, threads: int) -> Matches | str:
        try:
            return self._model.find(frame.load(self.colour), **self._options, threads=threads)
        except ShapesieveError as error:
            return f"{frame.name}: {str(error).removeprefix(f'{frame.name}: ')}"
        except MemoryError:
            return f"{frame.name}: not enough memory to search it"


def _groups(frames: Iterable[Frame], size: int) -> Iterator[list[Frame]]:
    group, pixels = [], 0
    for frame in frames:
        group.append(frame)
        if (pixels := pixels + frame.pixels) >= _MOST_PIXELS or len(group) == size:
            yield group
            group, pixels = [], 0
    if group:
        yield group


class _Tally:
    def __init__(self, classes: Sequence[str], iou: float) -> None:
        self._iou, self._labelled = iou, dict.fromkeys(classes, 0)
        self._verdicts: dict[str, list[tuple[float, bool]]] = {label: [] for label in classes}
        self._misses: list[Mistake] = []
        self._false: list[Mistake] = []
        self._errors: list[str] = []
        self.images = 0

    def add(self, image: LabelledImage, result: Matches | str) -> None:
        """The best match chooses first, and each label is taken once."""
        self.images += 1
        self._errors += [result] if isinstance(result, str) else []
        truths = [truth for truth in image.truths if truth.label in self._labelled]
        boxes = np.array([truth.box for truth in truths]).reshape(-1, 4)
        labels = np.array([truth.label for truth in truths], object)
        crowd = np.array([truth.crowd for truth in truths], bool)
        free = ~crowd
        for match, tight in (
            [] if isinstance(result, str) else zip(result, result.boxes, strict=True)
        ):
            corners, label = np.array(match.corners), match.label
            # COCO measures from the image's corner, not from its first pixel's centre.
            own = np.array([tight, [*corners.min(axis=0), *corners.max(axis=0)]]) + 0.5
            own = own.clip(0, [*image.size, *image.size])
            overlaps = _overlaps(own, boxes, crowd).max(axis=0) * (labels == label)
            if hit := bool((overlaps * free >= self._iou).any()):
                free[(overlaps * free).argmax()] = False
            elif (overlaps * crowd >= self._iou).any():
                continue
            else:
                box = [*own[0, :2].tolist(), *(own[0, 2:] - own[0, :2]).tolist()]
                self._false.append(Mistake(str(image.path), label, box))
            self._verdicts[label].append((match.score, hit))
        for truth, missed in zip(truths, free, strict=True):
            self._labelled[truth.label] += not truth.crowd
            self._misses += [Mistake(str(image.path), truth.label, truth.box)] if missed else []

    def scores(self, unknown: list[str], seconds: float) -> MatchScores:
        classes = [_class_score(k, count, self._verdicts[k]) for k, count in self._labelled.items()]
        precisions = [c.average_precision for c in classes if c.average_precision is not None]
        labelled, found = sum(c.labelled for c in classes), sum(c.found for c in classes)
        mean = float(np.mean(precisions)) if precisions else None
        total = ClassScore("all", labelled, found, len(self._false), mean)
        lists = self._misses, self._false, self._errors, unknown
        return MatchScores(total, classes, *lists, self.images, seconds)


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
