"""A record is the plain result for one frame, as a line of `--json` has it."""

from typing import Any

import numpy as np

Record = dict[str, Any]


def items_of(record: Record) -> list[dict[str, Any]]:
    """Its matches or its readings."""
    return record.get("matches") or record.get("readings") or []


def class_of(item: dict[str, Any]) -> str:
    return item.get("label", "text")


def score_of(item: dict[str, Any]) -> float:
    return item["score"] if "score" in item else item["confidence"]


def corners_of(item: dict[str, Any]) -> np.ndarray:
    """As other tools measure them: from the image's corner, not from its first pixel's centre."""
    return np.array(item["corners"], float) + 0.5
