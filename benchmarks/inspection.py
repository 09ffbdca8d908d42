"""Planes, gauges and defects: `python -m benchmarks.inspection [DATA]`.

DATA is a folder with `grids/` and `finding/boards/`. Without it only rendered parts are measured.
"""

import itertools
import json
import math
import sys
from functools import partial
from pathlib import Path

import numpy as np

import shapesieve as ss
from benchmarks.timing import side_by_side
from testbed.rendering import paint, photograph, random_part, template_of
from testbed.stations import Station, chessboard, dots, plate, plate_gauges, plate_template, relit

VIEWS, PARTS = 40, 500
TILTED = {"scale": (0.8, 1.1), "aspect": (0.87, 1.15), "shear": (-8, 8)}


def gauges():
    rng, station, (template, at) = np.random.default_rng(0), Station(), plate_template()
    model, placed = ss.Model.build(template, **TILTED), plate_gauges(at)
    print("| Grid | Gauges | Measured | RMS error | Worst | RMS uncertainty |\n" + "|---" * 6 + "|")
    for grid in dots, chessboard:
        plane = ss.Plane.from_grid(station.view(rng, grid(), greys=(220, 30)), 10)
        errors = {}
        for _ in range(VIEWS):
            image = station.view(rng, plate(), *rng.uniform((-22, -12, -180), (22, 12, 180)))
            (match,) = model.find(image, max_clutter=math.inf)
            for name, result in ss.measure(image, match, placed, plane).items():
                row = (
                    (math.nan,) * 2
                    if result.hidden
                    else (result.value - placed[name].nominal, result.uncertainty)
                )
                errors.setdefault(f"{type(placed[name]).__name__}, {result.unit}", []).append(row)
        for kind, rows in errors.items():
            seen = np.array(rows)[np.isfinite(rows).all(axis=1)]
            error, uncertainty = np.sqrt(np.mean(seen**2, axis=0))
            worst = np.abs(seen[:, 0]).max()
            print(
                f"| {grid.__name__} | {kind} | {len(seen)} of {len(rows)} | {error:.4f} | "
                f"{worst:.4f} | {uncertainty:.4f} |"
            )


def gauge_times():
    rng, (template, at) = np.random.default_rng(2), plate_template()
    placed = plate_gauges(at)
    for size, (tilt, ranges) in itertools.product(
        [(640, 480), (1280, 960)], [(0, {}), (25, TILTED)]
    ):
        station, model = Station(tilt, size=size), ss.Model.build(template, **ranges)
        plane = ss.Plane.from_grid(station.view(rng, dots(), greys=(220, 30)), 10)
        image = station.view(rng, plate(), 3, 2, 30)
        search, measuring = side_by_side(
            partial(model.find, image, threads=1),
            partial(ss.measure, image, model.find(image)[0], placed, plane),
        )
        print(f"{size} at {tilt}°: search {search:.2f} ms; ten gauges {measuring:.2f} ms")


def good_parts():
    rng, flagged, lost = np.random.default_rng(1), 0, 0
    for _ in range(PARTS // 20):
        figure, greys = random_part(rng, rng.uniform(80, 200)), rng.permutation([50, 200])
        model = ss.Model.build(template_of(figure, *greys))
        for _ in range(20):
            canvas = np.full((320, 320), float(greys[1]))
            paint(canvas, figure, *rng.uniform((150, 150, -180), (170, 170, 180)), grey=greys[0])
            image = relit(rng, photograph(canvas, blur=rng.uniform(0.4, 1.5)), rng.uniform(2, 8))
            matches = model.find(image, max_clutter=math.inf)
            lost += not len(matches)
            flagged += any(ss.defects(model, image, match) for match in matches)
    print(f"Good parts with a defect: {flagged} of {PARTS}; not found: {lost}")


def grids(folder):
    import cv2

    places = np.array([(x, y, 0) for y in range(6) for x in range(6)], np.float32)
    print("| View | Dots | Residual, px | OpenCV's |\n|---|---|---|---|")
    for path in sorted(folder.glob("*.png")):
        plane, grey = ss.Plane.from_grid(path, 1), ss.load_image(path)
        centres = cv2.findCirclesGrid(grey, (6, 6))[1]
        theirs = cv2.calibrateCamera([places], [centres], grey.shape[::-1], None, None)[0]
        print(f"| {path.stem} | {len(plane.pixels)} | {plane.residual:.3f} | {theirs:.3f} |")


def boards(folder):
    right = wanted = false = 0
    times = []
    for name, board in json.loads((folder / "truth.json").read_text("utf-8"))["images"].items():
        model, image = (
            ss.Model.build(folder / board["golden"], angle=(-12, 12)),
            ss.load_image(folder / name),
        )
        matches = model.find(image, max_matches=1)
        found = [defect for match in matches for defect in ss.defects(model, image, match)]
        boxes = np.array(board["defects"]) + (-3, -3, 3, 3)
        places = np.array([(defect.x, defect.y) for defect in found]).reshape(-1, 1, 2)
        inside = ((boxes[:, :2] <= places) & (places <= boxes[:, 2:])).all(axis=2)
        right, wanted = right + inside.any(axis=0).sum(), wanted + len(boxes)
        false += (~inside.any(axis=1)).sum()
        for match in matches:
            jobs = (
                partial(model.find, image, max_matches=1, threads=1),
                partial(ss.defects, model, image, match),
            )
            times.append(side_by_side(*jobs, seconds=0))
    search, comparing = np.mean(times, axis=0)
    print(
        f"Boards: {right} of {wanted}, {false} false, F {2 * right / (right + wanted + false):.3f}"
    )
    print(f"Search: {search:.2f} ms; defects: {comparing:.2f} ms")


if __name__ == "__main__":
    gauges()
    gauge_times()
    good_parts()
    for data in map(Path, sys.argv[1:]):
        grids(data / "grids")
        boards(data / "finding" / "boards")
