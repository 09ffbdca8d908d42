"""The similarity search on 36 glyphs."""

import string
import time
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

from benchmarks.papers.page import table
from shapesieve import bounds
from testbed.papers.shapes import trace

_GLYPHS = string.ascii_uppercase + string.digits
_THOROUGH, _CHECKED = 16, 12


def sections(rng: np.random.Generator) -> list[str]:
    font = FontProperties(family="DejaVu Sans", weight="bold", size=68)
    figures = (
        map(np.asarray, TextPath((0, 0), glyph, prop=font).to_polygons()) for glyph in _GLYPHS
    )
    points, normals = zip(*(trace(*(r * (1, -1) for r in rings)) for rings in figures), strict=True)
    checked = rng.choice(len(_GLYPHS), _CHECKED, replace=False)
    bounds.similarity(points[0], points[1], error=2)  # compiles
    rows = []
    for error, directed in (1, True), (2, True), (2, False):
        options: dict[str, Any] = {"error": error, "precision": 4}
        start = time.process_time()
        matrix = bounds.similarity_matrix(points, normals=normals if directed else None, **options)
        seconds = time.process_time() - start
        thorough = bounds.similarity_matrix(
            [points[index] for index in checked],
            normals=[normals[index] for index in checked] if directed else None,
            effort=_THOROUGH,
            **options,
        )
        short = thorough.values - matrix.values[np.ix_(checked, checked)]
        others = np.triu(matrix.values, 1)
        row, column = divmod(int(others.argmax()), len(others))
        worst, names = matrix.pair(row, column), f"{_GLYPHS[row]} on {_GLYPHS[column]}"
        rows.append(
            (
                *(error, "yes" if directed else "no", f"{seconds:.1f}"),
                f"{short.mean():.3f} / {short.max():.3f}",
                f"{names}: {worst.value:.2f} at {abs(worst.angle):.0f}°",
            )
        )
    header = "Error, px", "Normals", "Seconds", "Shortfall, mean / worst", "Most alike"
    return [
        f"""### Similarity of real outlines

`similarity_matrix` on all pairs of {len(_GLYPHS)} glyphs of DejaVu Sans Bold, 50 px tall with
{min(map(len, points))} to {max(map(len, points))} points, over all angles. Times leave out
compilation. The shortfall is against `effort={_THOROUGH}`, on {_CHECKED**2} of the pairs.

{table(header, rows)}"""
    ]
