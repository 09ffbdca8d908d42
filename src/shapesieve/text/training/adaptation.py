"""Adapt a reader to labelled photographs, without forgetting what it knew."""

import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from shapesieve.core.errors import LabelError
from shapesieve.core.progress import Progress
from shapesieve.core.threads import Workers
from shapesieve.io.images import flattened, name_of
from shapesieve.io.labels import Label, blamed_on, by_image
from shapesieve.text.decode.rules import NO_RULES
from shapesieve.text.locate.row_boxes import SearchArea
from shapesieve.text.network.optimiser import Schedule
from shapesieve.text.pipeline import FoundRows, Pipeline
from shapesieve.text.recognise.character_model import MAX_CHARACTERS, CharacterModel
from shapesieve.text.training.alignment import align, cut_out
from shapesieve.text.training.faces import rendered
from shapesieve.text.training.fitting import fit_characters
from shapesieve.text.training.renderers.camera import expose
from shapesieve.text.training.renderers.samples import text_height
from shapesieve.text.training.stock import Face, Stock
from shapesieve.text.training.strip_batches import Example, StripBatches

_REHEARSALS = 2500  # renderings of what the base knows
_RATE = 3e-4
_STEPS = 120, 1500  # for few labels and for many, in each round
_FONT_STEPS, _STEPS_PER_GLYPH, _FONT_RATE = 200, 15, 1e-3
_PHOTOGRAPHS_SHARE = 0.5
_PLACED, _FOREIGN = 2.6, 4.8  # costs per character up to which a label is learned from
_READS_WELL = 0.5  # a reader that gets this share of the labels right may doubt the others
_MANY_LABELS = 12


class LabelDoubt(NamedTuple):
    """A label that looks wrong, or that could not be used."""

    label: Label
    read: str
    """What the reader sees there instead."""
    reason: str

    def __str__(self) -> str:
        return (
            f"{name_of(self.label.image, 'an image')}: labelled {self.label.text!r}, {self.reason}"
        )


class _Study(NamedTuple):
    examples: list[Example]
    cost: float
    read: str
    clashes: frozenset[str]
    right: bool


def learn(
    base: Pipeline,
    labels: Sequence[Label],
    borrowed: Sequence[Face],
    workers: Workers,
    progress: Progress,
) -> tuple[Pipeline, list[LabelDoubt]]:
    """Align and fit. If some labels could not be placed, the better reader aligns them again."""
    blanks = [label for label in labels if not label.text.strip()]
    labels = [label for label in labels if label.text.strip()]
    if not labels:
        raise LabelError("every label's text is empty, so there is nothing to learn from")
    texts = [base.model.spelling.readable(label.text) for label in labels]
    base = base._replace(
        model=dataclasses.replace(base.model, borrowed=(*base.model.borrowed, *borrowed))
    )
    rehearsals, pipeline = functools.cache(lambda: _rehearsals(base, workers, progress)), base
    if borrowed:  # first from the fonts alone, so that the new characters can be placed
        pipeline = base._replace(model=_fit(base.model, [], rehearsals(), 0, workers, progress))
    studies = _study_all(pipeline, labels, workers, progress)
    fluent = np.mean([study.right for study in studies]) >= _READS_WELL
    suspect = _suspects(studies, texts, base.model)
    for seed in range(1 if fluent or borrowed else 3):
        limit = _PLACED if fluent else _FOREIGN
        used = [
            bool(study.examples) and study.cost < limit and not wrong
            for study, wrong in zip(studies, suspect, strict=True)
        ]
        examples = [
            example
            for study, use in zip(studies, used, strict=True)
            if use
            for example in study.examples
        ]
        if not examples:
            raise LabelError(
                "no label's text was found in its image; "
                "check the labels and the base reader, or give boxes"
            )
        model = _fit(pipeline.model, examples, rehearsals(), seed, workers, progress)
        pipeline = base._replace(model=model)
        studies = _study_all(pipeline, labels, workers, progress)
    doubts = []
    for label, study, use in zip(labels, studies, used, strict=True):
        if not study.right:
            seen = f"but it reads {study.read!r}" if study.read else "but no text was found"
            doubts.append(
                LabelDoubt(label, study.read, seen + ("" if use else "; it was left out"))
            )
    # An empty text may be one that nobody has typed yet, so it is checked but not learned from.
    for label, study in zip(blanks, _study_all(pipeline, blanks, workers, progress), strict=True):
        if study.read:
            doubts.append(LabelDoubt(label, study.read, f"but it reads {study.read!r}"))
    faces = base.model.faces if model.alphabet == base.model.alphabet else ()
    return base._replace(model=dataclasses.replace(model, faces=faces)), doubts


def _suspects(studies: Sequence[_Study], texts: Sequence[str], model: CharacterModel) -> list[bool]:
    """Labels that are out of order, or alone in contradicting a sure character.

    A clash that recurs is a letterform to learn. So is any, if labels are few or clashes common.
    """
    clashes = Counter(pair for study in studies for pair in study.clashes)
    rare = len(studies) >= _MANY_LABELS and sum(bool(s.clashes) for s in studies) < len(studies) / 4
    suspects = []
    for study, text in zip(studies, texts, strict=True):
        shuffled = sorted(model.spelling.comparable(study.read)) == sorted(
            model.spelling.folded(text)
        )
        alone = any(clashes[pair] == 1 for pair in study.clashes)
        suspects.append(not study.right and (shuffled or (rare and alone)))
    return suspects


def _study_all(
    pipeline: Pipeline, labels: Sequence[Label], workers: Workers, progress: Progress
) -> list[_Study]:
    groups, done = by_image(labels, and_box=True), itertools.count(1)

    def study(group: list[int]) -> list[tuple[int, _Study]]:
        image, _, box = labels[group[0]]
        picture = pipeline.load(image)
        grey = flattened(picture)
        with blamed_on(image):
            found = pipeline.rows_in(picture, box, threads=1)
        studies = [(number, _study(pipeline, labels[number], grey, found)) for number in group]
        progress("aligning", next(done), len(groups))
        return studies

    studies = dict(itertools.chain(*workers.map(study, groups)))
    return [studies[number] for number in range(len(labels))]


def _study(pipeline: Pipeline, label: Label, grey: np.ndarray, found: FoundRows) -> _Study:
    model = pipeline.model
    words = [model.spelling.readable(word) for word in label.text.split()]
    if not words:
        read = _first_text(found, pipeline)
        return _Study([], np.inf, read, frozenset(), not read)
    text, spaced = "".join(words), [n == 0 for word in words for n in range(len(word))]
    if not text:
        raise LabelError(
            f"{name_of(label.image)}: the label {label.text!r} holds no character to read"
        )
    alignment = align(text, spaced, found.rows, pipeline)
    if alignment is None:
        return _Study([], np.inf, "", frozenset(), False)
    own = [placed for placed in found.rows if placed[0] in alignment.rows]
    read = _first_text(found._replace(rows=own, view=SearchArea(0, 0, 0, 0)), pipeline)
    examples = [cut_out(grey, marks) for marks in alignment.marks or []]
    return _Study(
        examples,
        alignment.cost,
        read,
        alignment.clashes,
        model.spelling.comparable(read) == model.spelling.folded(text),
    )


def _first_text(found: FoundRows, pipeline: Pipeline) -> str:
    return next((reading.text for reading in pipeline.readings_of(found, NO_RULES)), "")


def _rehearsals(base: Pipeline, workers: Workers, progress: Progress) -> list[Example]:
    model = base.model
    if model.faces:
        faces = [
            {**face, **{c: g for own in model.borrowed for c, g in own.items()}}
            for face in model.faces
        ]
        return rendered(faces, "".join(faces[0]), _REHEARSALS, workers, progress)
    rng, examples, parts = np.random.default_rng(1), [], 10
    stock = Stock(None, 20, rng, model.borrowed)
    for part in range(parts):
        examples += stock.examples(base.profile.name, _REHEARSALS // parts, rng)
        progress("rendering", part + 1, parts)
    return examples


def _fit(
    model: CharacterModel,
    examples: list[Example],
    rehearsals: list[Example],
    seed: int,
    workers: Workers,
    progress: Progress,
) -> CharacterModel:
    taught = (chr(code) for example in examples for code in example.marks["code"].tolist())
    drawn = (character for face in model.borrowed for character in face)
    alphabet, rng = (
        "".join(dict.fromkeys([*model.alphabet, *drawn, *taught])),
        np.random.default_rng(seed),
    )
    if len(alphabet) > MAX_CHARACTERS:
        raise LabelError(f"the labels hold more than the limit of {MAX_CHARACTERS:,} characters")
    worse = [
        example._replace(
            grey=np.array(
                expose(Image.fromarray(example.grey), text_height(example.marks), 0.6, rng)
            )
        )
        for example in examples * max(1, min(10, 1500 // (len(examples) or 1)))
    ]
    share = _PHOTOGRAPHS_SHARE * min(1, 0.3 + len(examples) / 50)
    batches = StripBatches(
        alphabet, [(examples, share / 2), (worse, share / 2), (rehearsals, 1 - share)]
    )
    schedule = Schedule(int(np.clip(3 * len(examples), *_STEPS)), _RATE, seed)
    if not examples:
        added = len(alphabet) - len(model.alphabet)
        schedule = Schedule(_FONT_STEPS + _STEPS_PER_GLYPH * added, _FONT_RATE)
    weights, bins = fit_characters(
        model.weights, model.alphabet, batches, schedule, workers, progress
    )
    return dataclasses.replace(model, alphabet=alphabet, weights=weights, bins=bins)
