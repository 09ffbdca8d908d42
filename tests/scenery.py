"""Small scenes with known contents, and a check that exactly those are found."""

import numpy as np

from testbed.rendering import bracket, paint, photograph, template_of
from testbed.scoring import angle_gap

PART = bracket(70)
PART_TEMPLATE = template_of(PART)


def scene_of(figure, poses, size=(240, 320), grey=200, background=50, noise=2.0, blur=0.0):
    """Each pose is (x, y[, angle[, scale]])."""
    canvas = np.full(size, float(background))
    for pose in poses:
        paint(canvas, figure, *pose, grey=grey)
    return photograph(canvas, np.random.default_rng(1), noise, blur)


def assert_found(matches, poses, within=0.3, degrees=1.0, symmetry=1):
    assert len(matches) == len(poses), matches
    for x, y, *form in poses:
        match = min(matches, key=lambda m: np.hypot(m.x - x, m.y - y))
        assert np.hypot(match.x - x, match.y - y) < within, (match, x, y)
        if form:
            assert angle_gap(match.angle, form[0], symmetry) < degrees, (match, form)
        if len(form) > 1:
            assert abs(match.scale / form[1] - 1) < 0.03, (match, form)
