"""Fit a lens, and a homography for each view, to points whose places on a plane are known."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.core.projection import (
    CX,
    CY,
    FX,
    FY,
    K1,
    K2,
    K3,
    LENS_SIZE,
    P1,
    P2,
    S1,
    S2,
    S3,
    S4,
    CalibrationError,
    Projection,
    project,
)

_MODELS = [K1], [K1, K2, CX, CY], [K1, K2, CX, CY, K3, P1, P2, S1, S2, S3, S4, FY]
"""Ever richer lenses, for ever more points."""

# How far real lenses stray from an ideal one, with the image's corners at a radius of 1.
_USUAL = {K1: 0.3, K2: 0.3, K3: 0.15, P1: 0.01, P2: 0.01} | dict.fromkeys([S1, S2, S3, S4], 0.03)
_USUAL_SHARE = {CX: 0.2, CY: 0.2, FY: 0.05}  # of the focal length
_CHANCE = 0.01
_EXACT_PX = 1e-4
_FLATTEST = 4e-3


class View(NamedTuple):
    """Rows of (x, y) that belong together."""

    pixels: np.ndarray
    world: np.ndarray


class LensFit(NamedTuple):
    projections: list[Projection]
    residual: float
    """The RMS distance in pixels between the points and their projections."""


def ideal_lens(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """One without distortion, centred on a box of pixels."""
    lens = np.zeros(LENS_SIZE)
    lens[[FX, FY]], lens[[CX, CY]] = math.dist(low, high) / 2, (low + high) / 2
    return lens


def fit_lens(views: Sequence[View], ideal: np.ndarray, models: int = len(_MODELS)) -> LensFit:
    """The richest of the first `models` lenses that the points can fix.

    If they show no distortion it has none, since its terms would only follow their noise.
    """
    from scipy.special import chdtri

    plain = best = fit_homographies(views, ideal)
    distorted = False
    for free in _MODELS[:models]:
        spare = sum(view.pixels.size - 8 for view in views) - len(free)
        if spare < 3 * len(free) or best.residual < _EXACT_PX:
            break
        for _ in range(2):  # the priors weigh by the noise, which the first round reveals
            best = _refined(views, best, ideal, free)
        evidence = 2 * spare * math.log(plain.residual / max(best.residual, _EXACT_PX / 2))
        distorted |= evidence > chdtri(len(free), _CHANCE)
    return best if distorted else plain


def fit_homographies(views: Sequence[View], lens: np.ndarray) -> LensFit:
    straightened = Projection(np.eye(3), lens).to_world
    starts = [Projection(homography_of(v.world, straightened(v.pixels)), lens) for v in views]
    return _refined(views, LensFit(starts, 0.0), lens, [])


def homography_of(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """By the direct linear transform, with a positive divisor at the source points."""
    if not np.isfinite(target).all():
        raise CalibrationError("some points lie where the camera's distortion cannot be undone")
    (source, into_source), (target, into_target) = _normalised(source), _normalised(target)
    for points in source, target:
        strengths = np.linalg.svd(_equations(points, points), compute_uv=False)
        if strengths[7] < _FLATTEST * strengths[0]:
            raise CalibrationError(
                "the points are collinear or repeated; a plane needs four of which no three lie "
                "on a line"
            )
    equations = _equations(source, target)
    matrix = np.linalg.eigh(equations.T @ equations)[1][:, 0].reshape(3, 3)
    divisors = source @ matrix[2]
    if divisors.min() * divisors.max() <= 0:
        raise CalibrationError(
            "no view of a plane shows the points like this; are both lists in the same order?"
        )
    return np.linalg.solve(into_target, matrix / divisors.mean()) @ into_source


def _normalised(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Homogeneous points of unit spread about zero, and the matrix that makes them so."""
    middle = points.mean(axis=0)
    factor = 1 / (np.std(points - middle) or 1)
    matrix = np.array(
        [[factor, 0, -factor * middle[0]], [0, factor, -factor * middle[1]], [0, 0, 1]]
    )
    return np.column_stack([(points - middle) * factor, np.ones(len(points))]), matrix


def _equations(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    zero, x, y = np.zeros_like(source), target[:, :1], target[:, 1:2]
    return np.block([[source, zero, -x * source], [zero, source, -y * source]])


def _refined(views: Sequence[View], start: LensFit, ideal: np.ndarray, free: list[int]) -> LensFit:
    """Least squares in pixels, over the homographies and the `free` terms of the lens."""
    from scipy.optimize import least_squares

    points, frames = zip(*(_normalised(view.world) for view in views), strict=True)
    usual = np.array([_USUAL.get(term) or _USUAL_SHARE[term] * ideal[FX] for term in free])
    matrices = [
        p.homography @ np.linalg.inv(f) for p, f in zip(start.projections, frames, strict=True)
    ]

    def unpacked(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lens = ideal.copy()
        lens[free] += usual * numbers[: len(free)]
        entries = np.column_stack([numbers[len(free) :].reshape(-1, 8), np.ones(len(views))])
        return lens, entries.reshape(-1, 3, 3)

    def errors(numbers: np.ndarray) -> np.ndarray:
        (lens, homographies), parts = unpacked(numbers), [start.residual * numbers[: len(free)]]
        for view, own, homography in zip(views, points, homographies, strict=True):
            project(homography, lens, placed := own[:, :2].copy())
            parts.append((placed - view.pixels).ravel())
        return np.concatenate(parts)

    strayed = (start.projections[0].lens - ideal)[free] / usual
    first = np.concatenate([strayed, *((m / m[2, 2]).ravel()[:8] for m in matrices)])
    solution = least_squares(errors, first, x_scale="jac", max_nfev=60)
    lens, homographies = unpacked(solution.x)
    return LensFit(
        [Projection(h @ frame, lens) for h, frame in zip(homographies, frames, strict=True)],
        math.sqrt(2 * np.mean(solution.fun[len(free) :] ** 2)),
    )
