"""`shapesieve find`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.cli.messages import printable, table, tell
from shapesieve.cli.options import DEFAULTS, ModelOptions, check_outputs, input_files, model_from

_PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".webp": "WEBP"}
_PICTURE_FORMATS |= {".tif": "TIFF", ".tiff": "TIFF"}
_COLUMNS = {
    "x": ".2f",
    "y": ".2f",
    "angle": "z.2f",
    "scale": ".3f",
    "score": ".2f",
    "false_alarms": ".1e",
}


def find(
    images: list[str],
    /,
    *,
    shape: Annotated[
        list[str] | None, Parameter(consume_multiple=True, metavar="[LABEL=]FILE...")
    ] = None,
    model: Path | None = None,
    options: ModelOptions = DEFAULTS,
    min_score: float | None = None,
    false_alarms: float = 0.01,
    max_clutter: float = 0.25,
    max_colour_difference: float | None = None,
    max_matches: int | None = None,
    region: Annotated[tuple[int, int, int, int] | None, Parameter(metavar="X Y W H")] = None,
    timeout: float | None = None,
    threads: int | None = None,
    exhaustive: bool = False,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    draw: Path | None = None,
    explain: bool = False,
    at: Annotated[tuple[float, float] | None, Parameter(metavar="X Y")] = None,
    levels: bool = False,
) -> int:
    """Find shapes in images.

    Parameters
    ----------
    images
        The images to search.
    shape
        Templates, folders, drawings or fonts.
    model
        A file from `shapesieve build`.
    min_score
        The share of an outline that must show. The default is 0.6.
    false_alarms
        How many chance matches an image may have, on average.
    max_clutter
        How much edge that the template lacks may lie on a shape, as a share of its outline.
    max_colour_difference
        Check colour and brightness too, allowing this difference from 0 to 1. Try 0.1.
    max_matches
        Keep only this many of the best.
    region
        Report only the matches whose position is in this box.
    timeout
        Seconds for each image, after which its result is marked partial.
    threads
        How many cores to use. The default is all.
    exhaustive
        Test every pose: the slow reference.
    as_json
        Print one line of JSON for each image.
    draw
        A picture to draw the matches on, or a folder for several images.
    explain
        Say why the best rejected candidate is no match.
    at
        Explain the miss at this point.
    levels
        Report the tests and survivors at each level of the search.
    """
    pictures = _picture_paths(images, draw)
    check_outputs(pictures, [*map(Path, images), *input_files(shape or [], model, options, None)])
    matcher = model_from(shape or [], model, options, threads)
    settings: dict[str, Any] = {
        "min_score": min_score,
        "false_alarms": false_alarms,
        "max_clutter": max_clutter,
        "max_colour_difference": max_colour_difference,
        "max_matches": max_matches,
        "region": region,
        "timeout": timeout,
        "threads": threads,
        "exhaustive": exhaustive,
    }
    failed = False
    for number, image in enumerate(images):
        try:
            matches = matcher.find(image, **settings)
            miss = matcher.explain(image, at=at, **settings) if explain or at else None
        except ss.ImageError as error:
            failed = True
            tell(f"error: {error}")
            if as_json:
                print(json.dumps({"image": image, "error": str(error)}), flush=True)
            continue
        print((_json_line if as_json else _table)(image, matches, miss), flush=True)
        for level in matches.levels if levels else []:
            tell(f"{level.name}: {level.tests:,} tests, {level.survivors:,} survivors")
        if pictures:
            failed |= not _save_picture(image, matches, pictures[number])
    return int(failed)


def _picture_paths(images: Sequence[str], draw: Path | None) -> list[Path]:
    if draw is None:
        return []
    if draw.suffix and not draw.is_dir():
        if len(images) > 1:
            raise ss.OptionError("with several images, --draw takes a folder")
        if draw.suffix.lower() not in _PICTURE_FORMATS:
            raise ss.OptionError(
                f"--draw takes a folder or a file ending in {', '.join(_PICTURE_FORMATS)}"
            )
        return [draw]
    names: dict[str, Path] = {}
    for image in images:
        name, copy = f"{Path(image).stem}-matches", 1
        while name.casefold() in names:  # images of one name from several folders
            name = f"{Path(image).stem}-matches-{(copy := copy + 1)}"
        names[name.casefold()] = draw / f"{name}.png"
    return list(names.values())


def _save_picture(image: str, matches: "ss.Matches", path: Path) -> bool:
    from shapesieve.storage import replacing

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            ss.draw(image, matches).save(file, _PICTURE_FORMATS[path.suffix.lower()])
    except (ss.ShapesieveError, OSError) as error:
        tell(f"error: {error}")
        return False
    return True


def _json_line(image: str, matches: "ss.Matches", miss: "ss.Explanation | None") -> str:
    record: dict[str, Any] = {"image": image, "matches": [match.to_dict() for match in matches]}
    if matches.partial:
        record["partial"] = True
    if miss:
        record["explanation"] = miss.to_dict()
    return json.dumps(record)


def _table(image: str, matches: "ss.Matches", miss: "ss.Explanation | None") -> str:
    count = f"{len(matches) or 'no'} {'match' if len(matches) == 1 else 'matches'}"
    lines = [f"{printable(image)}: {count}{' before the timeout' * matches.partial}"]
    if matches:
        rows = [
            [m.label, *(format(getattr(m, k), f) for k, f in _COLUMNS.items())] for m in matches
        ]
        lines.append(table([["label", *_COLUMNS], *rows], left=[0]))
    if miss:
        lines.append(printable(f"  Explanation: {miss}"))
    return "\n".join(lines)
