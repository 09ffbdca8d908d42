"""Compare matches with the true instances of a scene."""

import math
from typing import NamedTuple


class Outcome(NamedTuple):
    found: int
    missed: list
    false: list


def angle_gap(first, second, symmetry=1):
    """Degrees between two angles of a shape with n-fold symmetry; 0 means round."""
    if symmetry == 0:
        return 0.0
    period = 360 / symmetry
    return abs((first - second + period / 2) % period - period / 2)


def judge(matches, instances, short_sides, symmetries):
    """A hit has the label, the centre within max(5 px, 10% of the short side) and 10°."""
    waiting = [instance for instance in instances if not instance.get("optional")]
    optional = [instance for instance in instances if instance.get("optional")]
    required, false = len(waiting), []
    for match in matches:
        side = short_sides[match.label]

        def distance(instance, match=match):
            return math.hypot(match.x - instance["x"], match.y - instance["y"])

        hits = [
            instance
            for instance in waiting
            if instance["label"] == match.label
            and distance(instance) <= max(5, 0.1 * side)
            and angle_gap(match.angle, instance["angle"], symmetries.get(match.label, 1)) <= 10
        ]
        if hits:
            waiting.remove(hits[0])
        elif not any(distance(instance) <= 0.3 * side for instance in optional):
            false.append(match)
    return Outcome(required - len(waiting), waiting, false)
