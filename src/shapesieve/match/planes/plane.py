"""`Plane`: the flat surface that a camera looks at, in millimetres."""

import math
from collections.abc import Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.core.errors import OptionError
from shapesieve.core.projection import (
    LENS_SIZE,
    CalibrationError,
    Projection,
    as_points,
    checked_length,
)
from shapesieve.io.archives import FilePath, reading_archive, write_archive
from shapesieve.io.images import ImageSource, load_grey, name_of
from shapesieve.match.planes.grids import find_grid
from shapesieve.match.planes.lens_fit import View, fit_homographies, fit_lens, ideal_lens
from shapesieve.match.shapes.sources import expand_images

VERSION = 1

Camera = Union["Plane", tuple[ArrayLike, ArrayLike | None]]


class Plane(Projection):
    """The map between image pixels and millimetres on a flat surface, with the lens's distortion.

    Make one with `from_grid`, `from_points`, `from_camera` or `load`. It holds while the camera
    stays where it is, for whatever lies at the height of the calibrated surface.

    Attributes
    ----------
    residual : float
        The RMS distance in pixels between the calibration's points and where the plane puts them.
    pixels, millimetres : numpy.ndarray
        Those points, as rows of (x, y). For several views, they are the first one's.
    size : tuple of int or None
        The (width, height) of the camera's images, if it is known. Other sizes are then refused.
    """

    def __init__(
        self, projection: Projection, view: View, residual: float, size: tuple[int, int] | None
    ) -> None:
        super().__init__(projection.homography, projection.lens)
        self.pixels, self.millimetres = view
        self.residual, self.size = residual, size
        spread = math.sqrt(self.pixels.var(axis=0).sum()) if len(self.pixels) else math.inf
        self.relative_error = residual / spread
        """By about what share a length on it may be wrong."""

    @classmethod
    def from_grid(
        cls,
        image: ImageSource | Sequence[ImageSource],
        pitch: float,
        *,
        camera: Camera | None = None,
    ) -> "Plane":
        """Calibrate on a picture of a square grid of dots, or of a chessboard.

        The origin is the top left dot or inner corner. x runs right along the grid, and y down.

        Parameters
        ----------
        image
            The grid lying on the plane. In a list or folder of views, the first sets the plane and
            the others help with the lens.
        pitch
            Millimetres between the centres of the nearest dots, or the side of a square.
        camera
            A known lens, as for `from_points`.

        Returns
        -------
        Plane

        Examples
        --------
        >>> import shapesieve as ss
        >>> plane = ss.Plane.from_grid("examples/inspection/grid.png", pitch=10)
        >>> plane.residual < 0.1
        True
        """
        pitch, views, size = checked_length(pitch, "pitch"), [], None
        for number, source in enumerate(expand_images(image), 1):
            grey, name = load_grey(source), name_of(source, f"view {number}")
            if (size := size or grey.shape[::-1]) != grey.shape[::-1]:
                raise CalibrationError(f"{name}: its size is not the first view's")
            pixels, places = find_grid(grey, name)
            views.append(View(pixels, pitch * places))
        if not views:
            raise OptionError("no picture of a grid was given")
        return cls._fitted(views, camera, size)

    @classmethod
    def from_points(
        cls, pixels: ArrayLike, millimetres: ArrayLike, *, camera: Camera | None = None
    ) -> "Plane":
        """Calibrate on four or more known points, such as those that a robot has touched.

        Four always fit exactly, so only more give a `residual`. Distortion takes a dozen or more,
        spread over the image, or a `camera`.

        Parameters
        ----------
        pixels, millimetres
            Rows of (x, y), in the same order. The plane's axes may turn either way.
        camera
            A known lens: another `Plane` of the same camera, or OpenCV's
            `(camera_matrix, distortion)`.

        Returns
        -------
        Plane

        Examples
        --------
        >>> corners = [(0, 0), (500, 0), (500, 400), (0, 400)]
        >>> plane = Plane.from_points(corners, [(200, 80), (300, 80), (300, 0), (200, 0)])
        >>> plane.to_world((250, 100)).round(3).tolist()
        [250.0, 60.0]
        """
        view = View(
            as_points(pixels, "pixels").reshape(-1, 2),
            as_points(millimetres, "millimetres").reshape(-1, 2),
        )
        if not 4 <= len(view.pixels) == len(view.world):
            raise CalibrationError(
                "a plane needs four or more points, each in pixels and in millimetres, not "
                f"{len(view.pixels)} and {len(view.world)}"
            )
        if not np.isfinite(view).all():
            raise CalibrationError("the points must be finite")
        return cls._fitted([view], camera, camera.size if isinstance(camera, Plane) else None)

    @classmethod
    def from_camera(
        cls, matrix: ArrayLike, distortion: ArrayLike | None, rvec: ArrayLike, tvec: ArrayLike
    ) -> "Plane":
        """The plane z = 0 of a calibration that OpenCV made.

        Parameters
        ----------
        matrix
            The 3x3 camera matrix.
        distortion
            4, 5, 8 or 12 coefficients, or None. The fisheye model is not supported.
        rvec, tvec
            The plane's pose from `calibrateCamera` or `solvePnP`, in millimetres.

        Returns
        -------
        Plane
        """
        from scipy.spatial.transform import Rotation

        turn, shift = _numbers(rvec, "rvec", [3]), _numbers(tvec, "tvec", [3])
        homography = np.column_stack([Rotation.from_rotvec(turn).as_matrix()[:, :2], shift])
        if abs(np.linalg.det(homography)) <= 1e-9 * np.linalg.norm(shift):
            raise CalibrationError("the camera lies in the plane; check rvec and tvec")
        projection = Projection(homography, _lens_of((matrix, distortion)))
        return cls(projection, View(np.empty((0, 2)), np.empty((0, 2))), 0.0, None)

    @classmethod
    def _fitted(cls, views: list[View], camera: Camera | None, size: Any) -> "Plane":
        if camera is not None:
            fit = fit_homographies(views, _lens_of(camera))
        else:
            corners = np.array([(1, 1), size]) - 1.0 if size else views[0].pixels
            if not np.ptp(corners, axis=0).any():
                raise CalibrationError("the points are all the same pixel")
            fit = fit_lens(views, ideal_lens(corners.min(axis=0), corners.max(axis=0)))
        return cls(fit.projections[0], views[0], fit.residual, size)

    @classmethod
    def load(cls, path: FilePath) -> "Plane":
        """Open a file that `save` wrote.

        Parameters
        ----------
        path
            The file.

        Returns
        -------
        Plane
        """
        with reading_archive(path, "plane", VERSION) as (header, _):
            return plane_from(header)

    def save(self, path: FilePath) -> None:
        """Write the plane to one file. If that fails, an existing file is left as it was.

        Parameters
        ----------
        path
            The file.
        """
        write_archive(path, "plane", VERSION, fields_of(self), {})

    def __repr__(self) -> str:
        return f"<Plane from {len(self.pixels)} points, residual {self.residual:.3f} px>"


def check_plane(plane: object, grey: np.ndarray | None = None) -> None:
    """Refuse what is no plane, or is one for images of another size."""
    if not isinstance(plane, Plane):
        raise OptionError(f"plane must be a Plane, not {type(plane).__name__}")
    if grey is not None and plane.size not in (None, grey.shape[::-1]):
        raise CalibrationError(
            "the plane was calibrated on images of {}x{}, but this one is {}x{}".format(
                *plane.size or (), *grey.shape[::-1]
            )
        )


def fields_of(plane: Plane) -> dict[str, Any]:
    arrays = {
        n: getattr(plane, n).tolist() for n in ("homography", "lens", "pixels", "millimetres")
    }
    return arrays | {"residual": plane.residual, "size": plane.size}


def plane_from(fields: dict[str, Any]) -> Plane:
    """The inverse of `fields_of`. A fault raises a ValueError, as `reading_archive` expects."""
    homography = _numbers(fields["homography"], "homography", [9]).reshape(3, 3)
    projection = Projection(homography, _numbers(fields["lens"], "lens", [LENS_SIZE]))
    view = View(*(as_points(fields[name], name) for name in ("pixels", "millimetres")))
    size = fields["size"] and (int(fields["size"][0]), int(fields["size"][1]))
    return Plane(projection, view, float(fields["residual"]), size)


def _lens_of(camera: Camera) -> np.ndarray:
    if isinstance(camera, Plane):
        return camera.lens
    if not isinstance(camera, tuple | list) or len(camera) != 2:
        raise OptionError("camera must be a Plane or (camera_matrix, distortion)")
    fx, skew, cx, zero, fy, cy, *last = _numbers(camera[0], "the camera matrix", [9])
    if min(fx, fy) <= 0 or [skew, zero, *last] != [0, 0, 0, 0, 1]:
        raise OptionError("the camera matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    terms = _numbers([] if camera[1] is None else camera[1], "distortion", [0, 4, 5, 8, 12, 14])
    if terms[12:].any():
        raise OptionError("the distortion of a tilted sensor is not supported")
    return np.concatenate([[fx, fy, cx, cy], terms, np.zeros(LENS_SIZE)])[:LENS_SIZE]


def _numbers(value: ArrayLike, name: str, counts: list[int]) -> np.ndarray:
    try:
        numbers = np.array(value, float).ravel()
    except (TypeError, ValueError):
        numbers = np.full(1, np.nan)
    if len(numbers) not in counts or not np.isfinite(numbers).all():
        raise OptionError(f"{name} must be {' or '.join(map(str, counts))} finite numbers")
    return numbers
