"""`shapesieve build`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from shapesieve.apps.cli.messages import printable, tell
from shapesieve.apps.cli.options import (
    DEFAULTS,
    Files,
    ModelOptions,
    check_outputs,
    equipped,
    input_files,
    model_from,
)


def build(
    shapes: list[str],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    options: ModelOptions = DEFAULTS,
    calibrate: Files = None,
    plane: Path | None = None,
    gauges: Path | None = None,
    threads: int | None = None,
    tree: bool = False,
) -> None:
    """Save shapes and their ranges as a model file.

    Parameters
    ----------
    shapes
        Pictures, folders, drawings or fonts, each as FILE or LABEL=FILE.
    output
        The model file to write.
    calibrate
        About 30 images, or their folder, with none of the shapes: they make false_alarms accurate.
    plane
        A file from `shapesieve calibrate`, to keep with the model.
    gauges
        A TOML file of gauges for `shapesieve inspect`.
    threads
        How many cores to use. The default is all.
    tree
        Print the hierarchy of bins.
    """
    check_outputs(
        [output], [*input_files(shapes, None, options, calibrate), *filter(None, [plane, gauges])]
    )
    model = equipped(model_from(shapes, None, options, threads), plane, gauges)
    if calibrate:
        model = model.calibrated(calibrate, threads=threads)
    model.save(output)
    if tree:
        print(*map(printable, model.tree().splitlines()), sep="\n")
    count = len(model.labels)
    tell(f"saved {count} {'class' if count == 1 else 'classes'} to {output}")
