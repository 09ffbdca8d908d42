"""`shapesieve calibrate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.apps.cli.batches import Images
from shapesieve.apps.cli.messages import announce_compiling, tell
from shapesieve.apps.cli.options import DEFAULTS, check_outputs, input_files, read_toml


def calibrate(
    images: Images = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    pitch: float | None = None,
    points: Path | None = None,
    print_grid: Path | None = None,
    sheet: Annotated[tuple[float, float], Parameter(metavar="W H")] = (210, 279),
) -> None:
    """Make a plane, which turns a camera's pixels into millimetres.

    Parameters
    ----------
    images
        Pictures of a dot grid or a chessboard. The first lies on the plane, and any more help
        with the lens.
    output
        The plane file to write.
    pitch
        Millimetres between the dots, or the side of a square.
    points
        A TOML file with the lists `pixels` and `millimetres`, of four or more [x, y] each. They
        set the plane and its axes; a grid then gives only the lens.
    print_grid
        Only write a PDF of dots at that pitch, to print and photograph.
    sheet
        Its width and height in millimetres.
    """
    if (images or print_grid) and pitch is None:
        raise ss.OptionError("a grid needs its --pitch in millimetres")
    if print_grid and pitch is not None:
        if images or points or output or print_grid.suffix.lower() != ".pdf":
            raise ss.OptionError(
                "--print-grid takes the name of a PDF, and only --pitch and --sheet"
            )
        ss.write_grid(print_grid, pitch, sheet)
        tell(f"saved {print_grid}; print it at its actual size")
        return
    if not (images or points) or output is None:
        raise ss.OptionError("give pictures of a grid or --points, and --output")
    check_outputs([output], input_files([], points, DEFAULTS, images))
    announce_compiling()
    plane = ss.Plane.from_grid(images, pitch) if images and pitch is not None else None
    if points:
        known = read_toml(points)
        if known.keys() != {"pixels", "millimetres"}:
            raise ss.OptionError(f"{points}: it must hold just `pixels` and `millimetres`")
        plane = ss.Plane.from_points(**known, camera=plane)
    assert plane
    plane.save(output)
    tell(f"saved {output}: {len(plane.pixels)} points, residual {plane.residual:.3f} px")
