"""A camera's image as if from straight above its plane, where a part looks the same everywhere."""

import math

import numpy as np

from shapesieve.core.projection import CalibrationError, Projection, steps_on
from shapesieve.edges.pyramid import build_pyramid
from shapesieve.match.planes.mesh import nodes_over, resampled

_SPACING = 16
_SURVEY = 33  # points along each side of the image
_MOST_STRETCH = 4.0  # of the area; towards the horizon there is too little detail to search


class TopView:
    """It agrees with the image in the middle: in resolution, direction and handedness."""

    def __init__(self, plane: Projection, height: int, width: int) -> None:
        survey = (
            np.indices((_SURVEY, _SURVEY)).T.reshape(-1, 2)
            * (width - 1, height - 1)
            / (_SURVEY - 1)
        )
        steps = steps_on(plane, survey)
        areas = np.abs(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0])
        if not np.isfinite(areas).any():
            raise CalibrationError("the image shows none of the plane")
        middle = np.nanargmin(np.hypot(*(survey - survey.mean(axis=0)).T) + 0 * areas)
        left, sizes, right = np.linalg.svd(steps[middle])
        self.pixels_per_mm = 1 / math.sqrt(sizes.prod())
        self._plane, self._axes = plane, left @ right / self.pixels_per_mm
        shown = (
            plane.to_world(survey[areas < _MOST_STRETCH * areas[middle]])
            @ np.linalg.inv(self._axes).T
        )
        self._corner = shown.min(axis=0)
        columns, rows = np.ptp(shown, axis=0).astype(int).tolist()
        nodes = self.to_image(nodes_over((rows + 1, columns + 1), _SPACING))
        self._nodes = np.nan_to_num(nodes, nan=-1.0)

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return self._plane.to_image((points + self._corner) @ self._axes.T)

    def of(self, grey: np.ndarray) -> np.ndarray:
        return resampled(build_pyramid(grey, 1, 0.0), self._nodes, _SPACING)[0]
