"""Write docs/papers.md and its figures."""

import contextlib
import platform
import time
from pathlib import Path

import numpy as np

from benchmarks.papers import amit_report, glyph_report, lindenbaum_report
from benchmarks.papers.page import DOCS


def processor() -> str:
    with contextlib.suppress(OSError, IndexError):
        return (
            Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0].strip("\t: ")
        )
    return platform.processor() or platform.machine()


def main() -> None:
    start, sections = time.perf_counter(), []
    for report in lindenbaum_report, glyph_report, amit_report:
        print(report.__doc__, flush=True)
        sections += report.sections(np.random.default_rng(1))
    introduction = f"""# The papers, reproduced

shapesieve rests on two papers:

- M. Lindenbaum, *An Integrated Model for Evaluating the Amount of Data Required for Reliable
  Recognition*. [`ss.bounds`](bounds.md) implements it.
- Y. Amit, D. Geman and X. Fan, *A Coarse-to-Fine Strategy for Multi-Class Shape Detection*. The
  matcher's spread edges and bin tests come from it.

One seeded command writes this page and its figures. It needs matplotlib, and took
{time.perf_counter() - start:.0f} s on one core ({processor()}).

```sh
python -m benchmarks.papers
```"""
    page = "\n\n".join([introduction, *sections]) + "\n"
    (DOCS / "papers.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
