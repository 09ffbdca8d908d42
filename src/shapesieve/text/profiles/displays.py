"""Seven-segment displays: the numbers that they show, and their dim or coloured light."""

import re

import numpy as np

from shapesieve.io.images import Picture, flattened

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SAMPLED_ROWS, _EDGE_WIDTH = 100, 3
_NUMBER = re.compile(r"-?\d+(\.\d+|(:\d\d)+|(-\d+)+)?")
_WELL_FORMED = 3.0  # log odds


def number_prior(text: str) -> float:
    """A value has one point at the most, with digits on both sides."""
    return _WELL_FORMED * bool(_NUMBER.fullmatch(text.replace(" ", "")))


def display_grey(picture: Picture) -> np.ndarray:
    """The mix of colours along which most edges run, over the full range, with shadows lifted."""
    if picture.colour is None or picture.alpha is not None:
        values = flattened(picture).astype(np.float32)
    else:
        values = picture.colour.astype(np.float32) @ _mix(picture.colour)
    values -= values.min()
    values /= max(values.max(), 8)
    return (255 * (np.sqrt(values + 0.04) - 0.2) / (1.04**0.5 - 0.2)).astype(np.uint8)


def _mix(colour: np.ndarray) -> np.ndarray:
    """Half-way to brightness, since compression leaves colour blurred."""
    step = max(1, len(colour) // _SAMPLED_ROWS)
    few = colour[::step, ::step].astype(np.float32)
    changes = (few[:, _EDGE_WIDTH:] - few[:, :-_EDGE_WIDTH]).reshape(-1, 3)
    changes /= np.sqrt(np.linalg.norm(changes, axis=1, keepdims=True) + 2)  # glare must not rule
    spread = changes.T @ changes
    axis = np.linalg.eigh(spread)[1][:, -1]
    return axis * np.sign(axis @ spread @ _LUMA) + _LUMA / np.linalg.norm(_LUMA)
