"""How much evidence makes a match reliable (Lindenbaum, IEEE PAMI 1997).

>>> from shapesieve import bounds
>>> bounds.sufficient_size(image_size=512, points=10_000, error=2, perimeter=400, delta=0.001)
174
"""

from shapesieve.bounds.bands import band_area
from shapesieve.bounds.comparison import (
    Similarity,
    SimilarityMatrix,
    self_similarity,
    similarity,
    similarity_matrix,
)
from shapesieve.bounds.cover import TRANSFORMS, Transform, cover_constant
from shapesieve.bounds.recogniser import Hypothesis, Recogniser
from shapesieve.bounds.scenes import MixedModel
from shapesieve.bounds.sizes import (
    Assessment,
    Roc,
    assess,
    effective_similarity,
    largest_safe_threshold,
    miss_bound,
    necessary_size,
    roc_curve,
    sufficient_size,
)
from shapesieve.bounds.sufficiency import (
    Bound,
    clutter_free_bound,
    single_pose_bound,
    sufficient_bound,
)
from shapesieve.bounds.task import Task

__all__ = [
    "TRANSFORMS",
    "Assessment",
    "Bound",
    "Hypothesis",
    "MixedModel",
    "Recogniser",
    "Roc",
    "Similarity",
    "SimilarityMatrix",
    "Task",
    "Transform",
    "assess",
    "band_area",
    "clutter_free_bound",
    "cover_constant",
    "effective_similarity",
    "largest_safe_threshold",
    "miss_bound",
    "necessary_size",
    "roc_curve",
    "self_similarity",
    "similarity",
    "similarity_matrix",
    "single_pose_bound",
    "sufficient_bound",
    "sufficient_size",
]
