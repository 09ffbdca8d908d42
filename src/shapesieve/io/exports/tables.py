"""Results as rows and columns: for a spreadsheet, and for pandas."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from shapesieve.io.exports.records import Record, items_of

_PLACE = "image", "page", "frame", "time"
_CORNERS = tuple(f"{axis}{corner}" for corner in "1234" for axis in "xy")
_POSE = "x", "y", "angle", "scale", "aspect", "shear", "mirrored", "inverted"
WORLD = "world_x", "world_y", "world_angle"
_MEASURED = "value", "uncertainty", "within"
_FIELDS = {
    "matches": ("label", *_POSE, "score", "false_alarms", "clutter", "runner_up", "margin"),
    "readings": ("text", "confidence"),
}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NOT_KEPT_AS_TEXT = re.compile(
    r"\s*(?:[-=+@'＝＋－＠].*|#[a-z/0]+[!?]?|true|false"  # noqa: RUF001 (formulas, wide signs too)
    rf"|(?=.*\d)(?:[\d\W]|{_MONTH}|(?<=\d)[et](?=[-+\d])|(?<=[\d ])[ap]m\b)+)\s*"  # numbers, dates
    r"|[\t\r\n].*",
    re.IGNORECASE | re.DOTALL,
)
_SHOWN_UNCHANGED = re.compile(r"0|[1-9][0-9]{0,10}")


def headings(key: str, more: Iterable[str] = ()) -> tuple[str, ...]:
    """The columns for records of `"matches"` or of `"readings"`."""
    verdict = ("ok",) if key == "readings" else ()
    return *_PLACE, *_FIELDS[key], *_CORNERS, *more, *verdict, "partial", "error"


def inspection_headings(gauges: Iterable[str]) -> tuple[str, ...]:
    measured = (f"{name}_{field}" for name in gauges for field in _MEASURED)
    return *measured, "defect_count", "passed", "image_passed", "reasons"


def _further_headings(rows: list[dict[str, Any]]) -> tuple[str, ...]:
    """Those that a plane and an inspection bring."""
    world = WORLD if any("world" in row for row in rows) else ()
    gauges = dict.fromkeys(name for row in rows for name in row.get("measurements", ()))
    return world + (inspection_headings(gauges) if any("passed" in row for row in rows) else ())


def rows_of(record: Record) -> list[dict[str, Any]]:
    """A row for each match or reading. A frame with none still gets one."""
    shared = {"partial": False, **record, "ok": record.get("verdict", {}).get("ok")}
    # The column `error` is the frame's, not a match's.
    rows = [shared | _flat(item) | {"error": None} for item in items_of(record)] or [shared]
    if "matches" in record and "verdict" in record:
        for row in rows:
            row["passed"], row["image_passed"] = row["ok"], record["verdict"]["ok"]
            row["reasons"] = "; ".join(record["verdict"]["faults"] + row.get("faults", []))
    return rows


def _flat(item: dict[str, Any]) -> dict[str, Any]:
    numbers = (number for corner in item["corners"] for number in corner)
    cells = dict(zip(_CORNERS, numbers, strict=True))
    cells |= {f"world_{axis}": value for axis, value in (item.get("world") or {}).items()}
    for name, own in item.get("measurements", {}).items():
        values = own["value"], own["uncertainty"], own["ok"]
        cells |= {f"{name}_{field}": v for field, v in zip(_MEASURED, values, strict=True)}
    return item | cells | ({"defect_count": len(item["defects"])} if "defects" in item else {})


def to_columns(results: Iterable[Any]) -> dict[str, list[Any]]:
    """Columns of equal length for `pandas.DataFrame`, from matches, readings or a batch's records.

    Parameters
    ----------
    results
        Matches, readings, a `Batch`, or records from one.

    Returns
    -------
    dict of str to list
        A value for each result; a record with no result gives one row. The corners become `x1`,
        `y1` to `x4`, `y4`.

    Examples
    --------
    >>> import shapesieve as ss
    >>> wedge = ss.from_polygon([(0, 0), (60, 0), (0, 40)])
    >>> matches = ss.Model.build({"wedge": wedge}, angle=0).find(wedge.image)
    >>> ss.to_columns(matches)["label"]
    ['wedge']
    """
    entries = list(results)
    if entries and isinstance(entries[0], dict):
        rows = [row for record in entries for row in rows_of(record)]
        key = "readings" if any("readings" in r for r in entries) else "matches"
        names = headings(key, _further_headings(rows))
    else:
        rows = [_flat(entry.to_dict()) for entry in entries]
        read = "text" in rows[0] if rows else isinstance(results, list)  # readings are a list
        names = *_FIELDS["readings" if read else "matches"], *_CORNERS, *_further_headings(rows)
    return {name: [row.get(name) for row in rows] for name in names}


def csv_head(columns: Sequence[str]) -> bytes:
    """Without the byte order mark, Excel takes UTF-8 for its local code page."""
    return codecs.BOM_UTF8 + _csv_lines([columns])


def csv_rows(record: Record, columns: Sequence[str]) -> bytes:
    return _csv_lines([row.get(name) for name in columns] for row in rows_of(record))


def _csv_lines(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([as_text(c) if isinstance(c, str) else c for c in r] for r in rows)
    return text.getvalue().encode(errors="backslashreplace")


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, or turn into a number or a date."""
    changed = _NOT_KEPT_AS_TEXT.fullmatch(cell) and not _SHOWN_UNCHANGED.fullmatch(cell)
    return f"'{cell}" if changed else cell
