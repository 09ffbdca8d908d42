"""Results as `supervision.Detections`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from shapesieve.core.extras import optional_module
from shapesieve.io.exports.records import class_of, corners_of, score_of


def to_detections(results: Iterable[Any], labels: Sequence[str] | None = None) -> Any:
    """Matches or readings with their oriented boxes, for supervision's annotators and trackers.

    Parameters
    ----------
    results
        The matches or readings of one image.
    labels
        The classes whose positions `class_id` gives; by default those of the model that found
        the matches. A reading's class is "text".

    Returns
    -------
    supervision.Detections
        With the corners in `data["xyxyxyxy"]`, and what a reading says in `data["text"]`.
        Coordinates are from the image's corner, so they are ours plus 0.5.

    Examples
    --------
    >>> import shapesieve as ss
    >>> wedge = ss.from_polygon([(0, 0), (60, 0), (0, 40)])
    >>> matches = ss.Model.build({"wedge": wedge}, angle=0).find(wedge.image)
    >>> ss.to_detections(matches).class_id.tolist()
    [0]
    """
    supervision = optional_module("supervision", "supervision", "making Detections")
    items = [result.to_dict() for result in results]
    names = [class_of(item) for item in items]
    known = labels or getattr(results, "classes", None) or sorted(set(names))
    numbers = {label: number for number, label in enumerate(known)}
    corners = np.array([corners_of(item) for item in items], np.float32).reshape(-1, 4, 2)
    data = {"class_name": np.array(names, str), "xyxyxyxy": corners}
    if items and "text" in items[0]:
        data["text"] = np.array([item["text"] for item in items], str)
    return supervision.Detections(
        xyxy=np.hstack([corners.min(axis=1), corners.max(axis=1)]),
        confidence=np.array([score_of(item) for item in items], np.float32),
        class_id=np.array([numbers[name] for name in names], int),
        data=data,
    )
