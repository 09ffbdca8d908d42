"""How matches look in a notebook: their outlines where they lie, and a table."""

import html
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

_MOST_DRAWN, _MOST_ROWS, _MOST_POINTS = 300, 20, 200
_WIDTH = 480
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"


def as_html(matches: Sequence[Any], outlines: Iterable[np.ndarray]) -> str:
    if not matches:
        return "<p>No matches</p>"
    rows = "".join(
        f"<tr><td>{number}</td><td>{html.escape(m.label)}</td><td>{m.x:.2f}</td><td>{m.y:.2f}</td>"
        f"<td>{m.angle:z.2f}</td><td>{m.scale:.3f}</td><td>{m.score:.2f}</td></tr>"
        for number, m in enumerate(matches[:_MOST_ROWS])
    )
    head = "".join(
        f"<th>{name}</th>" for name in ("", "label", "x", "y", "angle", "scale", "score")
    )
    more = f"<p>and {len(matches) - _MOST_ROWS} more</p>" if len(matches) > _MOST_ROWS else ""
    return f"{_svg(matches[:_MOST_DRAWN], outlines)}<table><tr>{head}</tr>{rows}</table>{more}"


def _svg(matches: Sequence[Any], outlines: Iterable[np.ndarray]) -> str:
    corners = np.concatenate([match.corners for match in matches])
    low, zoom = corners.min(axis=0), _WIDTH / np.ptp(corners, axis=0).max()
    colours = dict(zip(dict.fromkeys(m.label for m in matches), itertools.cycle(_COLOURS)))
    parts = []
    for number, (match, points) in enumerate(zip(matches, outlines, strict=False)):
        dots = "".join(f"M{x:.1f} {y:.1f}h.1" for x, y in (points[:_MOST_POINTS] - low) * zoom)
        x, y = ((match.x, match.y) - low) * zoom
        parts.append(
            f'<path d="{dots}" stroke="{colours[match.label]}"/>'
            f'<text x="{x:.0f}" y="{y:.0f}">{number}</text>'
        )
    width, height = np.ptp(corners, axis=0) * zoom
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        'stroke-width="2" stroke-linecap="round" fill="currentColor" font-size="11" '
        f'font-family="sans-serif" text-anchor="middle">{"".join(parts)}</svg>'
    )
