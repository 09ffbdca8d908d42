"""Put a hierarchy and the work done in it into words."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.match.search.bins import FINEST, MERGES, Hierarchy

LEVEL_NAMES = (*(f"merged, up to {2**n}" for n in range(MERGES, 0, -1)), "coarse", "finest")


class Level(NamedTuple):
    name: str
    tests: int
    survivors: int


def describe(hierarchy: Hierarchy, labels: Sequence[str], lines: int) -> str:
    """The number of bins at each level, then the largest subtrees. `labels` go by prototype."""
    counts = np.bincount(hierarchy.bins["level"], minlength=FINEST + 1).tolist()
    summary = "; ".join(f"{name}: {n:,}" for name, n in zip(LEVEL_NAMES, counts, strict=True) if n)
    roots = np.concatenate([scan.roots for scan in hierarchy.scans])
    roots = roots[np.argsort(-hierarchy.bins["members"][roots], kind="stable")]
    rows = (row for root in roots for row in _subtree(hierarchy, labels, root, 0))
    shown = list(itertools.islice(rows, lines))
    return "\n".join(
        [f"Bins by level: {summary}", *shown, *["..."] * (next(rows, None) is not None)]
    )


def _subtree(hierarchy: Hierarchy, labels: Sequence[str], index: int, depth: int) -> Iterator[str]:
    bin_ = hierarchy.bins[index]
    cells = hierarchy.cells[hierarchy.members[bin_["first_member"] :][: bin_["members"]]]
    test = (
        f"{bin_['features']} features, spread {bin_['spread']}, 1/{2 ** int(bin_['octave'])} size"
    )
    if len(cells) == 1:
        angle, log_scale, _, _ = cells["form"][0]
        pose = f"{math.degrees(angle):.0f}° x{math.exp(log_scale):.2f}"
        label = labels[cells["shape"][0]]
        yield f"{'  ' * depth}{label} at {pose} ({test}; {bin_['children']} finest)"
        return
    names = ", ".join(dict.fromkeys(labels[shape] for shape in cells["shape"]))
    yield f"{'  ' * depth}{{{names}}} ({test}; {bin_['shared']:.0%} shared)"
    for child in hierarchy.children[bin_["first_child"] :][: bin_["children"]]:
        yield from _subtree(hierarchy, labels, child, depth + 1)
