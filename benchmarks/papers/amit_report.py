"""Amit, Geman and Fan's appendix and bin tests."""

import numpy as np

from benchmarks.papers.page import new_figure, picture, table
from testbed.papers import appendix, bin_tests, downsampling

_IMAGES, _SAMPLES = 20, 500
_BRIGHTER_TO_THE_RIGHT = 0


def sections(rng: np.random.Generator) -> list[str]:
    heading = "## Amit, Geman and Fan: why edges are spread"
    return [heading, _appendix(), _independent_edges(), _real_edges(rng), _downsampling(rng)]


def _appendix() -> str:
    figure, widths = new_figure(), range(1, 21)
    left, right = figure.subplots(1, 2)
    for background in 0.01, 0.02, 0.03, 0.04, 0.05:
        setting = appendix.Setting(background=background)
        values = [appendix.separation(setting, across, 1) for across in widths]
        left.plot(widths, values, label=f"q = {background}")
    for along in 1, 2, 3:
        values = [appendix.separation(appendix.Setting(), across, along) for across in widths]
        right.plot(widths, values, label=f"k = {along}")
    for axes, title in (left, "k = 1"), (right, "q = 0.05"):
        axes.set(title=title, xlabel="s", ylabel="R(s, k)", xticks=[1, 5, 10, 15, 20])
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    held = np.array([appendix.conclusions(setting) for setting in appendix.SETTINGS])
    claims = "R rises with s up to l, then falls", "(1, 1) beats (l, k) for k > 1", "(l, 1) is best"
    weak = max(
        appendix.separation(setting, setting.width, along)
        for setting, best in zip(appendix.SETTINGS, held[:, 2], strict=True)
        for along in (1, 2, 3)
        if not best
    )
    return f"""### The appendix: the best region to spread over

A side of M edges may lie in any of l columns. Each of its edges is seen with chance p, and any
other with chance q. Edges are ORed over regions s across and k along the side, and the regions that
fire are counted. R(s, k) is how many of its standard deviations the background's count lies below a
threshold that the shape nearly always passes. The shape hits a share s/l of the regions; the paper
prints l/s. The figure has M = 20, p = 0.8 and l = 10.

{picture(figure, "appendix", "R against the length of the strip")}

The paper's conclusions, on {len(held)} settings (M 10 to 50, p 0.5 to 1, q 0.01 to 0.05, k 1 to 3):

{table(("Conclusion", "Holds in"), zip(claims, held.sum(axis=0), strict=True))}

**Differences.** The paper states all three without exception. Where (l, 1) is not the best, every
test is weak: R is at most {weak:.1f}."""


def _independent_edges() -> str:
    rates = {
        background: appendix.exact_false_positives(appendix.Setting(background=background), 0.01)
        for background in (0.03, 0.05, 0.1)
    }
    rows = [(q, *(f"{rate:.1e}" for rate in each.values())) for q, each in rates.items()]
    return f"""### Brute force, sum and spread (§VI-B to E)

Brute force counts the model's edges at each pose of a bin and takes the best. The sum test counts
all edges that any pose could explain. The spread test counts strips that hold an edge. In the
appendix's model their false positive rates are exact. With at most 1% of shapes missed:

{table(("q", *rates[0.05]), rows)}

Spreading wins in the paper's range, q up to 0.05. At 0.1 most strips fire by chance, and it
loses."""


def _real_edges(rng: np.random.Generator) -> str:
    outcomes, figure = bin_tests.compare(rng, _IMAGES), new_figure(6)
    axes, misses = figure.subplots(), np.geomspace(0.002, 0.3, 30)
    for name, outcome in outcomes.items():
        axes.loglog(misses, [outcome.false_positives(m) or np.nan for m in misses], label=name)
    axes.set(xlabel="shapes missed", ylabel="false positives per bin")
    axes.legend()
    rows = [
        (name, outcome.lookups, *(f"{outcome.false_positives(m):.2%}" for m in (0, 0.01, 0.05)))
        for name, outcome in outcomes.items()
    ]
    width, instances = bin_tests.BIN_WIDTH, len(outcomes["sum"].present)
    header = "Test", "Features read", "False positives, none missed", "1% missed", "5% missed"
    return f"""The same tests on the package's own edges: an A of {bin_tests.HEIGHT} px with
{bin_tests.HIDDEN:.0%} of its outline hidden, in a bin of {width} by {width} shifts, on dense
synthetic clutter. Thresholds come from {instances} instances; the rates are over every position in
bare clutter.

{table(header, rows)}

{picture(figure, "bin-tests", "False positives against misses for each test")}

As the paper argues, spreading beats summing and reads far fewer features, and brute force is
sharper than both at a far higher cost.

**Differences.** On real edges the lead over the sum is modest, and the saving in features matters
more. The paper's threshold, which misses no instance, hangs on the single worst one, and there the
spread test's lead over the sum is not dependable. A strip half as long as the bin discriminates
about as well as a full one, though it reads twice the features."""


def _downsampling(rng: np.random.Generator) -> str:
    figure, rows = new_figure(9, 5.6), []
    grid = figure.subplots(len(downsampling.POPULATIONS), 1 + len(downsampling.METHODS))
    for population, (first, *rest) in zip(downsampling.POPULATIONS, grid, strict=True):
        images, cells = downsampling.samples(population, _SAMPLES, rng), []
        first.imshow(images[0], "gray", vmin=40, vmax=200)
        first.set(ylabel=population.name)
        for method, axes in zip(downsampling.METHODS, rest, strict=True):
            chance = downsampling.chance_maps(images, method)
            stable = chance > downsampling.STABLE
            cells.append(f"{stable.sum()} ({chance.max():.2f})")
            shown = axes.imshow(chance[_BRIGHTER_TO_THE_RIGHT], "gray_r", vmin=0, vmax=1)
            rows_y, columns_x = np.nonzero(stable[_BRIGHTER_TO_THE_RIGHT])
            axes.plot(columns_x, rows_y, "s", color="C1", markersize=1.5)
        rows.append((population.name, *cells))
    for axes, title in zip(grid[0], ["a sample", *downsampling.METHODS], strict=True):
        axes.set_title(title, fontsize="medium")
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[])
    figure.colorbar(shown, ax=grid, shrink=0.6, label="chance of the edge")
    return f"""### Spreading against downsampling (§VI-F)

{_SAMPLES} noisy samples of an A of {downsampling.HEIGHT} px, shifted by up to 2 px, turned by up to
10° and scaled by up to 20% on each axis. A feature is *stable* if it occurs in over
{downsampling.STABLE:.0%} of them. Cells give the stable area in full-size pixels, summed over the
eight edge types, and in brackets the highest chance. We read the paper's spread of 1 as a strip of
3 px.

{table(("Strokes", *downsampling.METHODS), rows)}

{picture(figure, "downsampling", "The chance of one vertical edge type; stable places in orange")}

As in the paper, spread edges at full size are steadier than unspread edges at half size.

**Differences.** The paper finds plenty of stable places with its spread of 1; we find few, at a
size of letter that is our own choice. That section does not try both together. Halving and then
spreading gives the most stable features here, with thin and faint strokes too, partly because that
strip spans 4 full-size pixels. This measures stability only, not how well the features tell shapes
apart."""
