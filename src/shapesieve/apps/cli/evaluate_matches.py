"""The matching half of `shapesieve evaluate`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import shapesieve as ss
from shapesieve.apps.cli.messages import printable, progress_bar, table, tell
from shapesieve.apps.cli.options import ModelOptions, model_from

_MOST_LISTED = 10


def evaluate_matches(
    labels: Path,
    shapes: Sequence[str] | None,
    model: Path | None,
    options: ModelOptions,
    *,
    threads: int | None,
    as_json: bool,
    **settings: Any,
) -> int:
    """Print how `--shape` or `--model` scores against a COCO file, and return the exit status.

    `settings` are those of `ss.evaluate_matches`.
    """
    matcher = model_from(shapes or [], model, options, threads)
    with progress_bar() as progress:
        scores = ss.evaluate_matches(
            matcher, labels, threads=threads, progress=progress, **settings
        )
    for error in scores.errors:
        tell(f"error: {error}")
    if scores.unknown:
        tell(f"warning: left out, since the model lacks them: {', '.join(scores.unknown)}")
    if as_json:
        print(json.dumps(scores.to_dict()))
        return int(bool(scores.errors))
    rows = [
        [c.label, *map(str, (c.labelled, c.found, c.false))]
        + ["" if x is None else f"{x:.1%}" for x in (c.precision, c.recall, c.average_precision)]
        for c in (*scores.classes, scores.total)
    ]
    print(table([["class", "labelled", "found", "false", "precision", "recall", "AP"], *rows], [0]))
    for kind, mistakes in ("missed", scores.misses), ("false", scores.false_matches):
        for image, label, (x, y, w, h) in mistakes[:_MOST_LISTED]:
            print(printable(f"{kind}: {label} at ({x + w / 2:.0f}, {y + h / 2:.0f}) in {image}"))
        if len(mistakes) > _MOST_LISTED:
            print(f"{kind}: {len(mistakes) - _MOST_LISTED} more; --json lists them all")
    return int(bool(scores.errors))
