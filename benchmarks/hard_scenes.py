"""Generated bins, fixtures and drawings, and parts pasted into photographs, at the defaults."""

import argparse
import statistics
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import side_by_side
from testbed.generators import bin_of_parts, drawing, fixture, pasted
from testbed.trials import run


def ratio_to_linemod(model, case):
    from benchmarks.linemod_peer import Linemod, Settings

    peer = Linemod(
        case.templates, (-180, 180), case.options.get("scale", (1, 1)), Settings(threshold=85)
    )
    jobs = partial(model.find, case.image, threads=1), partial(peer.match, peer.prepare(case.image))
    ours, theirs = side_by_side(*jobs, seconds=0)
    return theirs / ours


def kinds(photographs):
    yield "Bins", bin_of_parts
    yield "Bins, polarity left at `same`", partial(bin_of_parts, polarity="same")
    yield "Fixtures", fixture
    yield "Drawings", drawing
    if photographs:
        paths = sorted(photographs.rglob("*.jpg"))
        yield (
            "Photographs",
            lambda rng: pasted(rng, np.array(Image.open(rng.choice(paths)).convert("L"))),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--photographs", type=Path, help="a folder of JPEG files to paste parts into"
    )
    parser.add_argument("--scenes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--peer", type=int, default=2, help="scenes on which to time linemod")
    args = parser.parse_args()
    print("| Kind | Found | False | Times linemod |\n|---|---|---|---|")
    for name, generate in kinds(args.photographs):
        found, wanted, false, ratios = 0, 0, 0, []
        for number in range(args.scenes):
            case = generate(np.random.default_rng(args.seed + number))
            model, outcome = run(case)
            found, false = found + outcome.found, false + len(outcome.false)
            wanted += outcome.found + len(outcome.missed)
            if number < args.peer:
                ratios.append(ratio_to_linemod(model, case))
        ratio = f"{statistics.geometric_mean(ratios):.1f}" if ratios else ""
        print(f"| {name} | {found}/{wanted} ({found / wanted:.1%}) | {false} | {ratio} |")


if __name__ == "__main__":
    main()
