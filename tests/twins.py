"""Slow, plainly right versions of the kernels."""

import numpy as np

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
