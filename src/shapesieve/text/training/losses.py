"""The gradients of the losses that the two models are trained with."""

import numpy as np

from shapesieve.text.recognise.rows import sigmoid


def odds_gradient(said: np.ndarray, truth: np.ndarray | float) -> np.ndarray:
    """Of the cross-entropy of log odds."""
    return sigmoid(said) - truth


def pose_gradient(said: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Of Huber's loss."""
    return np.clip(said - truth, -1, 1)


def class_gradient(scores: np.ndarray, truth: np.ndarray, smoothing: float) -> np.ndarray:
    """Of the cross-entropy of a softmax."""
    chances = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    chances[np.arange(len(truth)), truth] -= 1 - smoothing
    return chances - smoothing / scores.shape[1]
