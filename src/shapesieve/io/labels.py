"""Pictures with their true text, from a CSV as a spreadsheet saves it."""

import collections
import contextlib
import csv
import io
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shapesieve.core.errors import LabelError, OptionError
from shapesieve.io.archives import FilePath
from shapesieve.io.images import ImageSource, name_of

_COLUMNS = {
    "file": {"file", "filename", "file name", "file_name", "image", "path"},
    "text": {"text", "label", "plate"},
    "x": {"x", "left"},
    "y": {"y", "top"},
    "w": {"w", "width"},
    "h": {"h", "height"},
}
_HEADER_WITHIN = 30  # lines


class Label(NamedTuple):
    """The text of one plate or line in an image.

    Parameters
    ----------
    image
        A path, or any other form of image that `Reader.read` takes.
    text
        Empty if the image has nothing to read.
    box
        The text's (x, y, w, h), if known.
    """

    image: ImageSource
    text: str
    box: tuple[float, float, float, float] | None = None


Labels = FilePath | Sequence[Label]


def load_labels(source: Labels) -> list[Label]:
    """Read and check labels.

    Parameters
    ----------
    source
        A CSV with the columns `file,text` and perhaps `x,y,w,h`, or a list of `Label`.

    Returns
    -------
    list of Label
        A CSV's paths are resolved against its folder.

    Examples
    --------
    >>> len(load_labels("examples/plates/labels.csv"))
    8
    """
    if not isinstance(source, str | os.PathLike):
        labels = [Label(*label) for label in source]
        if not labels or not all(isinstance(label.text, str) for label in labels):
            raise LabelError("give at least one label, each with its text as a string")
        return _consistent(labels, "")
    path = Path(source)
    try:
        content = path.read_text("utf-8-sig")
        labels = _parse(content, path)
    except UnicodeDecodeError:
        raise LabelError(
            f'{path}: not UTF-8 text; if it is a table, save it as "CSV UTF-8"'
        ) from None
    except (OSError, csv.Error) as error:
        raise LabelError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if not labels:
        raise LabelError(f"{path}: no rows follow the header")
    return _consistent(labels, f"{path}: ")


def by_image(labels: Sequence[Label], and_box: bool) -> list[list[int]]:
    """The numbers of the labels that share an image, and perhaps a box in it."""
    groups = collections.defaultdict(list)
    for number, (image, _, box) in enumerate(labels):
        part = tuple(box) if and_box and box is not None else None
        groups[name_of(image, "") or id(image), part].append(number)
    return list(groups.values())


@contextlib.contextmanager
def blamed_on(image: ImageSource) -> Iterator[None]:
    """A box that does not fit its image is a fault of the label."""
    try:
        yield
    except OptionError as error:
        raise LabelError(f"{name_of(image)}: {error}") from error


def _consistent(labels: list[Label], source: str) -> list[Label]:
    for group in by_image(labels, and_box=False):
        if len({not labels[number].text.strip() for number in group}) > 1:
            raise LabelError(
                f"{source}{name_of(labels[group[0]].image, 'an image')} has a label with a text "
                "and an empty one, which says that it has none"
            )
    return labels


def _parse(content: str, path: Path) -> list[Label]:
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True)
        for header, _ in zip(rows, range(_HEADER_WITHIN), strict=False):
            columns = _columns(header, path)
            if {"file", "text"} <= columns.keys():
                return [
                    _label(row, len(header), columns, delimiter, path, rows.line_num)
                    for row in rows
                    if any(cell.strip() for cell in row) and row != header
                ]
    raise LabelError(
        f"{path}: no header row names the columns file and text (then perhaps x, y, w, h)"
    )


def _columns(header: Sequence[str], path: Path) -> dict[str, int]:
    names = [cell.strip().casefold() for cell in header]
    columns: dict[str, int] = {}
    for name, spellings in _COLUMNS.items():
        wanted = {name} if name in names else spellings
        numbers = [number for number, own in enumerate(names) if own in wanted]
        if len(numbers) > 1:
            raise LabelError(f"{path}: several columns could hold {name}; keep one of them")
        if numbers:
            columns[name] = numbers[0]
    return columns


def _label(
    row: Sequence[str], width: int, columns: dict[str, int], delimiter: str, path: Path, line: int
) -> Label:
    def fault(cause: str) -> LabelError:
        return LabelError(f"{path}, line {line}: {cause}")

    if any(cell.strip() for cell in row[width:]):
        raise fault("more cells than the header has; put a text that holds the separator in quotes")
    cells = {
        name: row[number].strip().removeprefix("'")
        for name, number in columns.items()
        if number < len(row)
    }
    file, text = cells.get("file"), " ".join(cells.get("text", "").split())
    if not file:
        raise fault("the file is empty")
    if "text" not in cells:
        raise fault("the text's cell is missing; an empty one says that there is nothing to read")
    if re.fullmatch(r"\d[.,]\d+E\+\d+", text):
        raise fault(f"a spreadsheet has rounded the text to {text}; format that column as text")
    if text.startswith('="') and text.endswith('"'):  # how a spreadsheet is told to keep zeros
        text = text[2:-1]
    image = path.parent / file.replace("\\", "/")
    if not image.is_file():
        raise fault(f"there is no file {image}")
    sides = [cells.get(name, "") for name in "xywh"]
    if not any(sides[:2]):
        return Label(image, text)
    if not text:
        raise fault("the text is empty, though it has a box")
    try:
        x, y, w, h = (float(side.replace(",", ".")) for side in sides)
    except ValueError:
        raise fault(f"x, y, w and h must all be numbers or all be empty, not {sides}") from None
    grouping = r"\d{1,3}[.,]\d{3}" if delimiter == ";" else r"\d{1,3},\d{3}"
    if any(re.fullmatch(grouping, side) for side in sides):
        raise fault(f"a mark in {sides} may be for thousands or for decimals; write whole numbers")
    if not (math.isfinite(x + y + w + h) and w > 1 and h > 1):
        raise fault(f"the box {sides} must be in pixels, and larger than one")
    return Label(image, text, (x, y, w, h))
