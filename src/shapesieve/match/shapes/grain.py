"""Tell a template's texture from its outline.

Grain, or what shows through a hole, is never the same twice. Where a clear outline surrounds it, it
is left out of the shape.
"""

import math

import numpy as np

_REACH = 6  # cells to each side, within which texture has hardly a calm cell, and no one direction
_CALM, _CALM_SHARE, _COHERENT = 0.13, 0.22, 0.7
_CLEAR = 0.7
_TURNS = np.linspace(0, math.tau, 16, endpoint=False)


def in_grain(
    points: np.ndarray, cells: tuple[np.ndarray, ...], gradients: np.ndarray, noise: float
) -> np.ndarray:
    """Which edge points, in those rows and columns of a map of gradients x + iy, are grain."""

    def around(values: np.ndarray) -> np.ndarray:
        side, sums = (
            2 * _REACH + 1,
            np.pad(values, (_REACH + 1, _REACH), "edge").cumsum(0).cumsum(1),
        )
        boxes = (
            sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]
        )
        return boxes[cells] / side**2

    calm = max(_CALM * typical_gradient(points["gradient"]), noise)
    rough = around(np.abs(gradients) < calm) < _CALM_SHARE
    typical = typical_gradient(points["gradient"][~rough])
    clear = ~rough & (points["gradient"] > _CLEAR * typical)
    if np.count_nonzero(clear) < math.sqrt(gradients.size):
        return np.zeros(len(points), bool)
    # Steep gradients count no more than others, or the outline would lend its direction to all.
    directions = (gradients / (np.abs(gradients) + _CALM * typical)) ** 2
    rough &= np.abs(around(directions)) < _COHERENT * around(np.abs(directions))
    along = np.outer(points["x"], np.cos(_TURNS)) + np.outer(points["y"], np.sin(_TURNS))
    return (
        rough & (along < along[clear].max(axis=0) - 2).all(axis=1) & (points["gradient"] < typical)
    )


def typical_gradient(gradients: np.ndarray) -> float:
    """The median weighted by energy, which the many faint peaks of noise do not move."""
    ordered = np.sort(gradients)
    energy = np.cumsum(ordered**2, dtype=np.float64)
    return float(ordered[np.searchsorted(energy, energy[-1] / 2)]) if len(gradients) else 0.0
