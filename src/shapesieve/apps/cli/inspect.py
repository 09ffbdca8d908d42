"""`shapesieve inspect`."""

from pathlib import Path

import shapesieve as ss
from shapesieve.apps.cli.batches import (
    NO_BATCH_OPTIONS,
    BatchOptions,
    Box,
    Display,
    Flag,
    Images,
    named_inputs,
    run_batch,
)
from shapesieve.apps.cli.options import (
    DEFAULTS,
    Files,
    ModelOptions,
    Shapes,
    equipped,
    input_files,
    model_from,
)
from shapesieve.measuring import tolerances

_COLUMNS = {"label": "", "x": ".2f", "y": ".2f", "angle": "z.2f", "score": ".2f"}
_DISPLAY = Display("part", "parts", _COLUMNS, key="matches", rejecting=True)


def inspect(
    images: Images = None,
    /,
    *,
    shape: Shapes = None,
    model: Path | None = None,
    options: ModelOptions = DEFAULTS,
    plane: Path | None = None,
    gauges: Path | None = None,
    good: Files = None,
    count: int | None = None,
    skip_defects: Flag = False,
    jitter: float = tolerances.JITTER,
    min_contrast: float = tolerances.MIN_CONTRAST,
    min_area: float = tolerances.MIN_AREA,
    min_score: float | None = None,
    region: Box = None,
    timeout: float | None = None,
    batch: BatchOptions = NO_BATCH_OPTIONS,
) -> int:
    """Pass or fail each part. The exit status is 3 if one fails or is missing.

    Parameters
    ----------
    images
        Images, folders, globs, PDFs or videos; - is standard input.
    shape
        Templates of good parts, or drawings.
    model
        A file from `shapesieve build`, with its plane and gauges.
    plane
        A file from `shapesieve calibrate`, in place of the model's.
    gauges
        A TOML file of gauges, in place of the model's.
    good
        Images of good parts, or their folder. What they show is no defect.
    count
        How many parts an image must hold. The default is one or more.
    skip_defects
        Judge by the gauges alone.
    jitter
        How many pixels an edge may stray.
    min_contrast
        The faintest defect, as a share of the contrast of the template's edges.
    min_area
        The smallest defect, in pixels.
    min_score
        The share of an outline that must show. The default is 0.6.
    region
        Inspect only the parts whose position is in this box.
    timeout
        Seconds for each image's search, after which it fails.
    """
    inputs = named_inputs(images, batch)
    matcher = equipped(model_from(shape or [], model, options, batch.threads), plane, gauges)
    inspector = ss.Inspector(
        matcher,
        ss.Variation(matcher, good) if good else None,
        count=count,
        check_defects=not skip_defects,
        jitter=jitter,
        min_contrast=min_contrast,
        min_area=min_area,
    )
    settings = {"min_score": min_score, "region": region, "timeout": timeout}
    protect = [*input_files(shape or [], model, options, good), *filter(None, [plane, gauges])]
    return run_batch(inspector, inputs, settings, batch, _DISPLAY, protect)
