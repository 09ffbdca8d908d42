"""Fit the decoder's terms to what a trained reader makes of fresh renderings."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from shapesieve.io.images import Picture
from shapesieve.text.decode.confidence import UNCALIBRATED, chance_of
from shapesieve.text.decode.context import learn_steps
from shapesieve.text.decode.rules import NO_RULES
from shapesieve.text.pipeline import FoundRows, Pipeline
from shapesieve.text.readings import Reading
from shapesieve.text.training.renderers.samples import text_height
from shapesieve.text.training.renderers.typesetting import Sample

_LEGIBLE = 12  # pixels
_STRAYS = 0.01  # renderings whose label the picture does not bear out


def with_fitted_decoder(pipeline: Pipeline, scenes: Sequence[Sample]) -> Pipeline:
    def having(**terms: np.ndarray) -> Pipeline:
        return pipeline._replace(model=dataclasses.replace(pipeline.model, **terms))  # type: ignore[arg-type]

    wanted = [marks for scene in scenes for marks in scene.lines if marks["belongs"][0]]
    # The formats of plates say much the same again.
    steps = learn_steps(map(_text_of, wanted)) * (0.5 if pipeline.profile.has_countries else 1)
    pipeline = having(steps=steps, calibration=UNCALIBRATED)
    seen = [(s, pipeline.rows_in(Picture(np.array(s.picture), None), threads=1)) for s in scenes]
    return having(calibration=_calibration(pipeline, seen))


def _text_of(marks: np.ndarray) -> str:
    return "".join(" " * spaced + chr(code) for code, spaced in marks[["code", "spaced"]].tolist())


def _lines_under(reading: Reading, scene: Sample) -> list[np.ndarray]:
    """The wanted lines on which a reading's characters lie."""
    centres = np.array([character.corners.mean(axis=0) for character in reading.characters])
    return [
        marks
        for marks in scene.lines
        if marks["belongs"][0]
        and np.linalg.norm(marks["points"][:, :1] - centres, axis=2).min()
        < 0.35 * text_height(marks)
    ]


def _is_sound(marks: np.ndarray, scene: Sample) -> bool:
    centres = marks["points"][:, 0]
    inside = (centres > 2).all() and (centres < np.subtract(scene.picture.size, 2)).all()
    return bool(inside and text_height(marks) > _LEGIBLE and not marks["damaged"].any())


def _calibration(pipeline: Pipeline, seen: Sequence[tuple[Sample, FoundRows]]) -> np.ndarray:
    """The terms under which the rights and wrongs among sound, wanted lines are likeliest."""
    comparable, shares, rights = pipeline.model.spelling.comparable, [], []
    for scene, found in seen:
        for reading, *_ in pipeline.proposals(found, NO_RULES):
            lines = _lines_under(reading, scene)
            if lines and all(_is_sound(marks, scene) for marks in lines):
                shares.append(reading.confidence)
                rights.append(comparable(reading.text) == comparable("".join(map(_text_of, lines))))

    def loss(terms: np.ndarray) -> float:
        chances = chance_of(np.array(shares), terms).clip(_STRAYS, 1 - _STRAYS)
        return -float(np.log(np.where(rights, chances, 1 - chances)).sum())

    return minimize(loss, UNCALIBRATED, method="Nelder-Mead").x
