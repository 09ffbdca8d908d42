"""Lindenbaum's Table 2 as printed, and recomputed.

The paper states the image size and the error. The 500 points follow from its necessary sizes. The
band's area and the coverage are fitted to its effective similarities.
"""

from dataclasses import replace
from typing import NamedTuple

from shapesieve import bounds

SETTING = bounds.Task(
    image_size=512, points=500, error=5, perimeter=310, band_area=0.0118 * 512**2, coverage=0.0144
)
_COVERAGE_PER_DISTRACTOR = 0.018


class Row(NamedTuple):
    name: str
    similarity: float
    distractors: int
    saliency: float
    delta: float
    effective_similarity: float
    necessary: int
    sufficient: int
    transform: bounds.Transform = "translation"


PRINTED = [
    Row("a", 0.888, 0, 1, 0.01, 0.012, 13, 29),
    Row("a", 0.888, 0, 10, 0.01, 0.094, 64, 104),
    Row("a", 0.888, 0, 50, 0.01, 0.307, 177, 265),
    Row("b", 0.71, 0, 10, 0.01, 0.079, 55, 92),
    Row("b", 0.71, 0, 50, 0.01, 0.253, 150, 225),
    Row("c", 0.64, 0, 10, 0.01, 0.071, 50, 87),
    Row("c", 0.64, 0, 10, 0.001, 0.071, 55, 90),
    Row("c", 0.64, 0, 10, 0.1, 0.071, 44, 84),
    Row("c", 0.64, 0, 50, 0.01, 0.227, 137, 210),
    Row("c", 0.64, 1, 50, 0.01, 0.152, 96, 145),
    Row("c", 0.64, 2, 50, 0.01, 0.114, 75, 119),
    Row("d", 0.40, 0, 10, 0.01, 0.049, 37, 69),
    Row("d", 0.40, 0, 50, 0.01, 0.146, 93, 151),
    Row("d", 0.564, 0, 1, 0.1, 0.012, 21, 30, "euclidean"),
    Row("d", 0.564, 0, 10, 0.1, 0.067, 42, 83, "euclidean"),
]


def recompute(row: Row) -> Row:
    """Both sizes come from the printed effective similarity, so that the fit does not move them."""
    task = replace(
        SETTING,
        similarity=row.similarity,
        saliency=row.saliency,
        delta=row.delta,
        transform=row.transform,
        coverage=SETTING.scene_share + _COVERAGE_PER_DISTRACTOR * row.distractors,
    )
    printed_area = row.effective_similarity * task.image_size**2
    sizes = bounds.assess(task, similarity=0, band_area=printed_area)
    return row._replace(
        effective_similarity=task.effective_similarity,
        necessary=sizes.necessary,
        sufficient=sizes.sufficient,
    )
