"""Slow, plainly right versions of the kernels."""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

STEPS = [(1, 0), (1, 1), (0, 1), (-1, 1)]


def halve(grey):
    even = np.pad(grey.astype(int), [(0, side % 2) for side in grey.shape], mode="edge")
    return (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2] + 2) // 4


def _reader(grey):
    return lambda x, y: int(grey[min(max(y, 0), len(grey) - 1), min(max(x, 0), grey.shape[1] - 1)])


def gradient(grey, x, y):
    at = _reader(grey)
    weights = list(zip((-1, 0, 1), (3, 10, 3), strict=True))
    gx = sum(w * (at(x + 1, y + k) - at(x - 1, y + k)) for k, w in weights)
    gy = sum(w * (at(x + k, y + 1) - at(x + k, y - 1)) for k, w in weights)
    return np.array([gx, gy])


def gradient_edges(grey, min_gradient):
    edges = np.zeros(grey.shape, np.uint8)
    for y, x in np.ndindex(grey.shape):
        for direction, (dx, dy) in enumerate(STEPS):
            before, here, after = (
                gradient(grey, x + k * dx, y + k * dy) @ (dx, dy) for k in (-1, 0, 1)
            )
            across = abs(gradient(grey, x, y) @ (-dy, dx))
            bar = max(
                int(min_gradient * 32 * np.hypot(dx, dy)), across + across // 4 + across // 16
            )
            for sign, kind in (1, direction), (-1, direction + 4):
                if sign * here > max(bar, sign * before) and sign * here >= sign * after:
                    edges[y, x] |= 1 << kind
    return edges


def comparison_edges(grey, min_gradient):
    at, edges = _reader(grey), np.zeros(grey.shape, np.uint8)
    for y, x in np.ndindex(grey.shape):
        for direction, (dx, dy) in enumerate(STEPS):
            here, there = at(x, y), at(x + dx, y + dy)
            around = [abs(here - at(x - dx, y - dy)), int(2 * min_gradient)]
            for side in 1, -1:
                around.append(abs(here - at(x - side * dy, y + side * dx)))
                around.append(abs(there - at(x + dx - side * dy, y + dy + side * dx)))
            step = abs(there - here)
            if step > max(around) and step >= abs(there - at(x + 2 * dx, y + 2 * dy)):
                edges[y, x] |= 1 << (direction if there > here else direction + 4)
    return edges


def strip_pixels(x, y, kind, spread):
    dx, dy = STEPS[kind % 4]
    length = {2: 2, 3: 2, 4: 3, 6: 4}[spread] if dx and dy else spread
    return [(x + k * dx, y + k * dy) for k in range(-((length - 1) // 2), length // 2 + 1)]


def leaning(edges, grey, min_gradient):
    """The 24 planes of booleans."""
    planes = np.zeros((24, *edges.shape), bool)
    for y, x, kind in np.ndindex(*edges.shape, 8):
        if edges[y, x] >> kind & 1:
            dx, dy = STEPS[kind % 4]
            along, across = [(dx, dy), (-dy, dx)] @ gradient(grey, x, y)
            lean = -across if along < 0 else across
            limit = abs(along) // 4 + int(int(16 * min_gradient) * np.hypot(dx, dy))
            for on, accepted in enumerate([lean < limit, -lean < limit]):
                planes[[8 * on + kind, 16 + 4 * on + kind % 4], y, x] |= accepted
    return planes


def spread(planes, width):
    padded, result = np.pad(planes, [(0, 0), (3, 3), (3, 3)]), np.zeros_like(planes)
    for plane in range(len(planes)):
        for x, y in strip_pixels(3, 3, plane, width):
            result[plane] |= padded[plane, y : y + planes.shape[1], x : x + planes.shape[2]]
    return result


def count_features(planes, features, xs, ys):
    """A test's count at each of the positions, with no edges beyond the frame."""
    padded, counts = np.pad(planes, [(0, 0), (200, 200), (200, 200)]), np.zeros(np.shape(xs), int)
    for dx, dy, plane in features.tolist():
        counts += padded[plane, ys + dy + 200, xs + dx + 200]
    return counts


def edge_near(grey, x, y, nx, ny):
    """The offset along the normal of the edge that a probe should find, or None."""
    if abs(ny) > abs(nx):
        return edge_near(grey.T, y, x, ny, nx)
    row, best = int(np.floor(y + 0.5)), (0, None)
    for column in range(int(np.floor(x)) - 1, int(np.floor(x)) + 3):
        before, peak, after = (np.sign(nx) * gradient(grey, column + k, row)[0] for k in (-1, 0, 1))
        merit = peak * (1 - 0.3 * abs(column - x))
        if peak > before and peak >= after and merit > best[0]:
            top = column + 0.5 * (after - before) / (2 * peak - before - after)
            best = merit, (top - x) * nx + (row - y) * ny
    return best[1]


def warped(fit, points):
    """Template points, about the anchor, in the image."""
    x, y, angle, log_scale, log_aspect, shear = fit["pose"]
    growth, stretch, skew, *curves = fit["flex"]
    u, v = (points / fit["span"]).clip(-1.5, 1.5).T
    terms = np.column_stack([u * u - 0.25, u * v, v * v - 0.25])
    points = points + fit["span"] * terms @ np.reshape(curves, (2, 3)).T
    flex = [[1 + growth + stretch, skew], [skew, 1 + growth - stretch]]
    sizes = np.exp(log_scale) * np.diag([np.exp(log_aspect) * (-1 if fit["mirrored"] else 1), 1])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return points @ (turn @ [[1, shear], [0, 1]] @ sizes @ flex).T + (x, y)


def running_on(strays, seeds):
    """The edge cells that the seeds reach through edges of a common type, near or further along."""
    cells = np.argwhere(strays)
    down, right = (cells[None] - cells[:, None]).transpose(2, 0, 1)
    distance, types, linked = np.hypot(down, right), strays[strays > 0], False
    for kind in range(8):
        across = right * np.cos(kind * np.pi / 4) + down * np.sin(kind * np.pi / 4)
        along = (np.abs(across) < np.sin(np.radians(28)) * distance) & (distance < 7.5)
        linked |= (along | (distance < 2)) & ((types & types[:, None]) >> kind & 1 > 0)
    reached = seeds[strays > 0]
    for _ in cells:
        reached = reached | linked[reached].any(axis=0)
    return cells[reached]


def wrong_tones(picture, template, reach):
    """For tones from 0 to 1, how far each cell lies above and below all that the other has near."""
    side = 2 * reach + 1
    highest, lowest = (
        [f(tones, side) for tones in (picture, template)] for f in (maximum_filter, minimum_filter)
    )
    above = np.maximum(picture - highest[1], lowest[0] - template)
    return above, np.maximum(lowest[1] - picture, template - highest[0])
