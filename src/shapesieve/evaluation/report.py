"""An analysis as a table of text, and as one self-contained HTML page."""

from html import escape

import numpy as np

from shapesieve import bounds
from shapesieve.evaluation.analysis import Analysis, ClassReport
from shapesieve.io.archives import FilePath, replacing

HEADINGS = "class", "symmetry", "most like", "similarity", "needs", "offers", "trials", "verdict"
STANDING = (
    "Proven under Lindenbaum's model of independent edge points, for 1 failure in 100: the points "
    "that a class offers, and needs against clutter / against its rivals too. The second need is "
    "for one threshold with no competition, so a reliable class may fall short of it. Measured: "
    "similarity, symmetry, and the trials, which paste whole shapes into the samples or onto noise."
)

_PAIRS, _CURVES = 12, 6
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555"
_DECADES = 8
_STYLE = """
body{font:15px/1.5 system-ui,sans-serif;color:#222;max-width:70rem;margin:2rem auto;padding:0 1rem}
table{border-collapse:collapse}td,th{padding:.25rem .6rem;border-bottom:1px solid #ddd;
text-align:left;vertical-align:top}td:not(:last-child){white-space:nowrap}
.scroll,pre{overflow:auto}pre{max-height:26rem;background:#f6f6f6;padding:.6rem}
figure{display:inline-block;width:9.5rem;margin:.5rem;vertical-align:top;text-align:center}
figure svg{height:9rem;width:100%}.reliable td:nth-last-child(2){color:#007a58}
td:nth-last-child(2){font-weight:600;color:#b04500}text{font-size:12px;fill:#444}
"""


def cells_of(report: ClassReport) -> list[str]:
    rival = "itself" if report.rival == report.label else report.rival
    return [
        report.label,
        {0: "round", 1: "none"}.get(report.symmetry, f"{report.symmetry}-fold"),
        f"{rival} at {report.rival_angle:z.0f}°",
        f"{report.similarity:.2f}",
        f"{report.needed_in_clutter} / {report.needed}",
        str(report.on_offer),
        f"{report.found} of {report.trials}",
        report.verdict,
    ]


def conditions_text(analysis: Analysis) -> str:
    pixels, clutter, visible, images, matches = analysis.conditions
    source = (
        f"Estimated from {images} sample image{'s' * (images > 1)}"
        if images
        else "Assumed, with no sample images"
    )
    shown = "measured" if matches else "assumed"
    return (
        f"{source}: {pixels / 1e6:.2g} megapixels, {clutter:.3f} px of edge per pixel, "
        f"and {visible:.0%} of an outline showing ({shown})."
    )


def write_report(analysis: Analysis, path: FilePath) -> None:
    """Write a page with the verdicts, the closest pairs overlaid, the ROC curves and the tree.

    Parameters
    ----------
    analysis
        The result of `analyze`.
    path
        The HTML file, which is replaced if it exists. It needs no other file, and no network.

    Examples
    --------
    >>> import shapesieve as ss
    >>> model = ss.Model.build(ss.from_polygon([(0, 0), (60, 0), (60, 60), (0, 60)]))
    >>> ss.write_report(ss.analyze(model), "report.html")
    """
    closest = sorted(analysis.classes, key=lambda report: -report.similarity)
    pairs = {frozenset((report.label, report.rival)): report for report in reversed(closest)}
    shown = sorted(pairs.values(), key=lambda report: -report.similarity)[:_PAIRS]
    head = "".join(f"<th>{heading}</th>" for heading in (*HEADINGS, "what to change"))
    page = f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><title>shapesieve analysis</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>{_STYLE}</style><h1>Will this model work?</h1>
<p>{escape(conditions_text(analysis))}</p><p>{escape(STANDING)}</p>
<div class="scroll"><table><tr>{head}</tr>{"".join(map(_row, analysis.classes))}</table></div>
<h2>The closest pairs (measured)</h2>{"".join(map(_overlay, shown))}
<h2>ROC curves (under the paper's model)</h2>
<p>Each threshold trades misses against the chance that the worst wrong pose passes.
These are the most confusable class, the least, and some between; lower left is better.</p>
{_roc([closest[i] for i in np.unique(np.linspace(0, len(closest) - 1, _CURVES).astype(int))])}
<h2>The hierarchy of bins</h2><pre>{escape(analysis.tree)}</pre></html>
"""
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _row(report: ClassReport) -> str:
    cells = "".join(f"<td>{escape(cell)}</td>" for cell in (*cells_of(report), report.advice))
    return f'<tr class="{report.verdict.split()[0]}">{cells}</tr>'


def _overlay(report: ClassReport) -> str:
    points = np.concatenate(report.overlay)
    (left, top), (width, height) = points.min(axis=0) - 2, np.ptp(points, axis=0) + 4
    paths = "".join(
        f'<path stroke="{colour}" stroke-width="{max(width, height) / 45:.2f}" opacity=".65" '
        f'stroke-linecap="round" d="{"".join(f"M{x:.1f} {y:.1f}h0" for x, y in outline)}"/>'
        for colour, outline in zip(_COLOURS, report.overlay, strict=False)
    )
    names = (
        f'<b style="color:{colour}">{escape(name)}</b>'
        for colour, name in zip(_COLOURS, (report.label, report.rival), strict=False)
    )
    return (
        f'<figure><svg viewBox="{left:.1f} {top:.1f} {width:.1f} {height:.1f}">{paths}</svg>'
        f"<figcaption>{' on '.join(names)} at {report.rival_angle:z.0f}°<br>"
        f"{report.similarity:.2f}</figcaption></figure>"
    )


def _roc(reports: list[ClassReport]) -> str:
    def place(chances: np.ndarray | float) -> np.ndarray:
        return 320 * (1 + np.log10(np.maximum(chances, 1e-30)) / _DECADES)

    grid, curves = [], []
    for decade in range(0, _DECADES + 1, 2):
        at, text = place(10.0**-decade), f"1e-{decade}" if decade else "1"
        grid.append(f'<path stroke="#ddd" d="M{at:.0f} 0v320M0 {320 - at:.0f}h320"/>')
        grid.append(f'<text x="{at:.0f}" y="336" text-anchor="middle">{text}</text>')
        grid.append(f'<text x="-6" y="{324 - at:.0f}" text-anchor="end">{text}</text>')
    for number, (report, colour) in enumerate(zip(reports, _COLOURS, strict=False)):
        roc = bounds.roc_curve(report.task)
        points = np.column_stack([place(roc.false_alarm_lower), 320 - place(roc.miss)]).round()
        points = points[np.any(np.diff(points, axis=0, prepend=np.nan) != 0, axis=1)]
        line = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        curves.append(f'<polyline fill="none" stroke="{colour}" stroke-width="2" points="{line}"/>')
        off = " (below 1e-8)" * (not np.any((points[:, 0] > 0) & (points[:, 1] < 320)))
        name = escape(report.label[:24]) + off
        grid.append(f'<text x="334" y="{14 + 18 * number}" style="fill:{colour}">{name}</text>')
    return (
        f'<svg viewBox="-60 -10 620 370" width="620" style="max-width:100%">{"".join(grid)}'
        f'<svg width="320" height="320">{"".join(curves)}</svg>'
        '<text x="160" y="356" text-anchor="middle">chance of a false match</text>'
        '<text transform="rotate(-90)" x="-160" y="-46" text-anchor="middle">'
        "chance of a miss</text></svg>"
    )
