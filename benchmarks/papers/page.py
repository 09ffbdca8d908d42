"""Markdown tables and small figures for the page."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

DOCS = Path(__file__).parents[2] / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def new_figure(width: float = 9, height: float = 3.4) -> Figure:
    return Figure((width, height), dpi=100, layout="constrained")


def picture(figure: Figure, name: str, description: str) -> str:
    """Save a figure with a small palette, and return the Markdown that shows it."""
    drawn, path = io.BytesIO(), DOCS / "figures" / f"paper-{name}.png"
    figure.savefig(drawn, format="png")
    path.parent.mkdir(parents=True, exist_ok=True)
    palette = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    palette.save(path, optimize=True)
    return f"![{description}](figures/{path.name})"
