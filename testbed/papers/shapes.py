"""The shapes of the experiments, as rings of (x, y)."""

import numpy as np

MODEL = np.array([(0, 0), (80, 0), (80, 35), (40, 35), (40, 80), (0, 80)], float)

SCENE_OBJECTS = {
    "step": np.array([(0, 0), (80, 0), (80, 35), (48, 43), (40, 80), (0, 80)], float),
    "fan": np.array([(0, 0), (80, 0), (80, 35), (55, 70), (25, 80), (0, 80)], float),
    "wedge": np.array([(0, 0), (95, 0), (0, 95)], float),
    "kite": np.array([(45, 0), (90, 35), (45, 105), (0, 35)], float),
}


def letter_a(height: float, stroke: float) -> list[np.ndarray]:
    """A capital A about the origin. `stroke` is the width of its strokes in pixels."""
    top, foot, gradient = -height / 2, height / 2, 0.33
    bar = 0.2 * height

    def outside(y: float) -> float:
        return 0.6 * stroke + gradient * (y - top)

    def inside(y: float) -> float:
        return outside(y) - 1.05 * stroke

    right = [(outside(top), top), (outside(foot), foot), (inside(foot), foot)]
    right.append((inside(bar + stroke / 2), bar + stroke / 2))
    above = bar - stroke / 2
    hole = [(0, top + 0.45 * stroke / gradient), (inside(above), above), (-inside(above), above)]
    return [np.array(right + [(-x, y) for x, y in reversed(right)]), np.array(hole)]


def trace(*rings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points at most 1 px apart along closed rings, and their unit normals."""
    points, normals = [], []
    for ring in rings:
        for start, side in zip(ring, np.roll(ring, -1, axis=0) - ring, strict=True):
            length = np.hypot(*side)
            if not length:
                continue
            shares = np.linspace(0, 1, int(np.ceil(length)), endpoint=False)
            points.append(start + shares[:, None] * side)
            normals.append(np.tile((side[1] / length, -side[0] / length), (len(shares), 1)))
    return np.concatenate(points), np.concatenate(normals)
