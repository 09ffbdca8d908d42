"""`shapesieve evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.apps.cli.evaluate_matches import evaluate_matches
from shapesieve.apps.cli.messages import printable, progress_bar
from shapesieve.apps.cli.options import DEFAULTS, Files, ModelOptions, check_outputs
from shapesieve.apps.cli.read import Countries, reader_from

_MOST_LISTED = 10


def evaluate(
    labels: Path,
    /,
    *,
    reader: Annotated[str | None, Parameter(metavar="NAME_OR_FILE", group="Reading")] = None,
    font: Annotated[Files, Parameter(group="Reading")] = None,
    alphabet: Annotated[str | None, Parameter(group="Reading", allow_leading_hyphen=True)] = None,
    pattern: Annotated[str | None, Parameter(group="Reading", allow_leading_hyphen=True)] = None,
    country: Annotated[Countries, Parameter(group="Reading")] = None,
    check: Annotated[str | None, Parameter(group="Reading")] = None,
    use_boxes: Annotated[bool, Parameter(group="Reading")] = False,
    sheet: Annotated[Path | None, Parameter(group="Reading")] = None,
    shape: Annotated[Files, Parameter(group="Matching")] = None,
    model: Annotated[Path | None, Parameter(group="Matching")] = None,
    images: Annotated[Path | None, Parameter(group="Matching")] = None,
    iou: Annotated[float, Parameter(group="Matching")] = 0.5,
    min_score: Annotated[float | None, Parameter(group="Matching")] = None,
    options: ModelOptions = DEFAULTS,
    threads: int | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> int:
    """Score a reader against a CSV of texts, or shapes against COCO labels.

    Parameters
    ----------
    labels
        A CSV with the columns file and text, or a COCO JSON file.
    reader
        plate (the default), digits7, dot-matrix, print, or a file from `shapesieve learn`.
    font
        Font files to make a reader from, instead.
    alphabet
        The characters to take from those fonts.
    pattern
        A regular expression that the whole text must match.
    country
        The ISO codes of the countries whose plates to expect, such as IN or DE,AT,CH.
    check
        mrz, vin or iso6346: read only such codes, with check digits that agree.
    use_boxes
        Read only inside each label's box.
    sheet
        A PNG file on which to show the misses.
    shape
        Templates, folders, drawings or fonts.
    model
        A file from `shapesieve build`.
    images
        The folder of the images that the COCO file names. The default is its own.
    iou
        The overlap of boxes that makes a match right.
    min_score
        The share of an outline that must show. The default is 0.6.
    threads
        How many cores to use. The default is all.
    as_json
        Print the results as one line of JSON.
    """
    if shape or model or labels.suffix.lower() == ".json":
        if reader or font or alphabet or pattern or country or check or use_boxes or sheet:
            raise ss.OptionError("the options for reading do not go with shapes or COCO labels")
        return evaluate_matches(
            labels,
            shape,
            model,
            options,
            images=images,
            iou=iou,
            threads=threads,
            as_json=as_json,
            min_score=min_score,
        )
    if images or min_score is not None or options != DEFAULTS:
        raise ss.OptionError("the options for matching need --shape or --model")
    if sheet and sheet.suffix.lower() != ".png":
        raise ss.OptionError("--sheet takes a file ending in .png")
    listed = ss.load_labels(labels)
    check_outputs([sheet] if sheet else [], [Path(str(label.image)) for label in listed])
    tool = reader_from(reader, font, alphabet, pattern, country, check, threads)
    with progress_bar() as advance:
        result = ss.evaluate(tool, listed, use_boxes=use_boxes, threads=threads, progress=advance)
    print(json.dumps(result.to_dict()) if as_json else "\n".join(map(printable, _report(result))))
    if sheet:
        from shapesieve.io.archives import replacing

        with replacing(sheet) as file:
            result.contact_sheet().save(file, "PNG")
    return 0


def _report(result: "ss.Evaluation") -> list[str]:
    right, misses = result.count - len(result.misses), result.misses
    pairs = result.confusions.most_common(_MOST_LISTED)
    lines = [
        f"strings     {result.string_accuracy:.1%} ({right} of {result.count})",
        f"characters  {result.character_accuracy:.1%}, with {result.false_characters} false",
        f"time        {1000 * result.seconds:.1f} ms for an image (median)",
    ]
    if pairs:
        lines.append(
            "confusions  "
            + ", ".join(f"{a or 'nothing'} as {b or 'nothing'} ({n})" for (a, b), n in pairs)
        )
    for label, reading in misses[:_MOST_LISTED]:
        seen = reading.text if reading else "nothing"
        lines.append(f"miss        {label.image!s}: {label.text or 'nothing'} read as {seen}")
    if len(misses) > _MOST_LISTED:
        lines.append(f"            and {len(misses) - _MOST_LISTED} more; --json lists them all")
    return lines
