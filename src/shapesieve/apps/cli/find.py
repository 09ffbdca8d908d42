"""`shapesieve find`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from shapesieve.apps.cli.batches import (
    NO_BATCH_OPTIONS,
    BatchOptions,
    Box,
    Display,
    Images,
    named_inputs,
    run_batch,
)
from shapesieve.apps.cli.options import (
    DEFAULTS,
    ModelOptions,
    Shapes,
    equipped,
    input_files,
    model_from,
)
from shapesieve.match import defaults

_COLUMNS = {"label": "", "x": ".2f", "y": ".2f", "angle": "z.2f", "scale": ".3f", "score": ".2f"}
_DISPLAY = Display("match", "matches", _COLUMNS | {"false_alarms": ".1e"})


def find(
    images: Images = None,
    /,
    *,
    shape: Shapes = None,
    model: Path | None = None,
    options: ModelOptions = DEFAULTS,
    plane: Path | None = None,
    min_score: float | None = None,
    false_alarms: float = defaults.FALSE_ALARMS,
    max_clutter: float = defaults.MAX_CLUTTER,
    max_colour_difference: float | None = None,
    max_matches: int | None = None,
    region: Box = None,
    timeout: float | None = None,
    exhaustive: bool = False,
    explain: bool = False,
    at: Annotated[tuple[float, float] | None, Parameter(metavar="X Y")] = None,
    levels: bool = False,
    batch: BatchOptions = NO_BATCH_OPTIONS,
) -> int:
    """Find shapes in images.

    Parameters
    ----------
    images
        Images, folders, globs, PDFs or videos; - is standard input.
    shape
        Templates, folders, drawings or fonts.
    model
        A file from `shapesieve build`.
    plane
        A file from `shapesieve calibrate`, for positions in millimetres.
    min_score
        The share of an outline that must show. The default is 0.6.
    false_alarms
        How many chance matches an image may have, on average.
    max_clutter
        How much a match may differ from its template.
    max_colour_difference
        Check colour and brightness too, allowing this difference from 0 to 1. Try 0.1.
    max_matches
        Keep only this many of the best.
    region
        Report only the matches whose position is in this box.
    timeout
        Seconds for each image, after which its result is marked partial.
    exhaustive
        Test every pose: the slow reference.
    explain
        Say why the best rejected candidate is no match.
    at
        Explain the miss at this point.
    levels
        Report the tests and survivors at each level of the search.
    """
    inputs = named_inputs(images, batch)
    matcher = equipped(model_from(shape or [], model, options, batch.threads), plane, None)
    settings = {
        "min_score": min_score,
        "false_alarms": false_alarms,
        "max_clutter": max_clutter,
        "max_colour_difference": max_colour_difference,
        "max_matches": max_matches,
        "region": region,
        "timeout": timeout,
        "exhaustive": exhaustive,
        "explain": explain,
        "at": at,
        "levels": levels,
    }
    protect = [*input_files(shape or [], model, options, None), *filter(None, [plane])]
    return run_batch(matcher, inputs, settings, batch, _DISPLAY, protect)
