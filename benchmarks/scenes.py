"""Accuracy and speed on a folder of real scenes, beside cv2.linemod, one thread each."""

import argparse
import json
import statistics
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import shapesieve as ss
from benchmarks.timing import side_by_side
from testbed.scoring import judge


def load_scene(folder):
    truth = json.loads((folder / "truth.json").read_text())
    paths = sorted((folder / "templates").glob("*.png"))
    templates = {path.stem: np.array(Image.open(path)) for path in paths}
    return np.array(Image.open(folder / "scene.png")), templates, truth


def find_all(model, scene):
    return list(model.find(scene, threads=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--edges", default="gradient")
    parser.add_argument("--no-peer", action="store_true", help="leave linemod out")
    args = parser.parse_args()
    ratios, found, required, false = [], 0, 0, 0
    print("| Scene | Found | False | ms | linemod ms | Ratio |\n|---|---|---|---|---|---|")
    for folder in sorted(path.parent for path in args.scenes.glob("*/truth.json")):
        scene, templates, truth = load_scene(folder)
        model = ss.Model.build(templates, **truth["search"], edges=args.edges)
        sides = {label: min(template.shape) for label, template in templates.items()}
        outcome = judge(model.find(scene), truth["instances"], sides, truth["symmetry"])
        jobs = [partial(find_all, model, scene)]
        if not args.no_peer:
            from benchmarks.linemod_peer import Linemod, Settings

            search = truth["search"]
            peer = Linemod(
                templates, search["angle"], search["scale"], Settings(**truth["linemod"])
            )
            jobs.append(partial(peer.match, peer.prepare(scene)))
        times = side_by_side(*jobs)
        ratios.append(times[-1] / times[0])
        wanted = outcome.found + len(outcome.missed)
        found, required, false = (
            found + outcome.found,
            required + wanted,
            false + len(outcome.false),
        )
        print(
            f"| {folder.name} | {outcome.found}/{wanted} | {len(outcome.false)} "
            f"| {times[0]:.2f} |"
            + ("" if args.no_peer else f" {times[1]:.1f} | {ratios[-1]:.1f} |")
        )
    print(f"| All | {found}/{required} | {false} | | | {statistics.geometric_mean(ratios):.1f} |")


if __name__ == "__main__":
    main()
