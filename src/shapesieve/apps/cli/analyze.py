"""`shapesieve analyze`."""

import json
import textwrap
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.apps.cli.messages import printable, table
from shapesieve.apps.cli.options import (
    DEFAULTS,
    Files,
    ModelOptions,
    check_outputs,
    input_files,
    model_from,
)


def analyze(
    shapes: list[str] | None = None,
    /,
    *,
    model: Path | None = None,
    options: ModelOptions = DEFAULTS,
    images: Files = None,
    report: Path | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Say how well each class can be found and told apart.

    Parameters
    ----------
    shapes
        Pictures, folders, drawings or fonts, each as FILE or LABEL=FILE.
    model
        A file from `shapesieve build`.
    images
        Sample images or folders, from which to estimate clutter and saliency.
    report
        An HTML page to write.
    as_json
        Print one line of JSON for each class.
    """
    from shapesieve.evaluation.analysis import NO_ADVICE
    from shapesieve.evaluation.report import HEADINGS, STANDING, cells_of, conditions_text

    check_outputs([report] if report else [], input_files(shapes or [], model, options, images))
    analysis = ss.analyze(model_from(shapes or [], model, options, None), images or [])
    if report:
        ss.write_report(analysis, report)
    if as_json:
        print(*(json.dumps(entry.to_dict()) for entry in analysis.classes), sep="\n")
        return
    print(table([HEADINGS, *map(cells_of, analysis.classes)], left=(0, 1, 2, 7)))
    for entry in analysis.classes:
        if entry.advice != NO_ADVICE:
            print(printable(f"{entry.label}: {entry.advice}"))
    print(
        "", *(textwrap.fill(text, 90) for text in (conditions_text(analysis), STANDING)), sep="\n"
    )
