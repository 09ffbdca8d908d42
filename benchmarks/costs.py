"""Building, the command's start-up, memory, and how time grows with the job."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import shapesieve as ss
from benchmarks.timing import side_by_side
from testbed.rendering import bracket, cluttered_scene, paint, photograph, template_of

EXAMPLES = Path(__file__).parents[1] / "examples"

MEMORY = """
import re, sys, numba, numpy, PIL.Image, shapesieve as ss
ss.Model
peak = lambda: int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
before = peak()
ss.Model.build(sys.argv[1] + "/templates").find(sys.argv[1] + "/scene.png")
print(f"Memory on that scene, from the files: {peak() - before:.0f} MB above the imports")
"""


def command_times():
    def seconds(*arguments):
        start, line = time.perf_counter(), [sys.executable, "-m", "shapesieve", *arguments]
        subprocess.run(line, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        environment, model = os.environ | {"NUMBA_CACHE_DIR": folder}, Path(folder, "parts.sieve")
        ss.Model.build(EXAMPLES / "shapes").save(model)
        find = "find", EXAMPLES / "scene.png", "--model", model
        print(f"The command on 640x480, first ever: {seconds(*find):.1f} s")
        for name, arguments in ("The same, later", find), ("--help", ["--help"]):
            print(f"{name}: {statistics.median(seconds(*arguments) for _ in range(7)):.2f} s")


def growth():
    figure, canvas = bracket(40), np.full((64, 64), 50.0)
    paint(canvas, figure, 31.3, 32.1, 25)
    model, tile = ss.Model.build(template_of(figure)), photograph(canvas)

    def scene(rows, filled):
        return np.pad(np.tile(tile, (filled, 40)), ((0, 64 * (rows - filled)), (0, 0)), "edge")

    one = cluttered_scene(np.random.default_rng(0), {"part": figure}, 1000, 1280, 10)[0]
    pairs = {
        "pixels, with 400 instances": (scene(10, 10), scene(100, 10)),
        "instances, 400 and 4,000": (scene(100, 10), scene(100, 100)),
        "pixels and instances": (scene(10, 10), scene(100, 100)),
        "pixels of clutter, from 1.3 MP": (one, np.tile(one, (10, 1))),
        "pixels of clutter, from 13 MP": (np.tile(one, (10, 1)), np.tile(one, (10, 10))),
    }
    for name, scenes in pairs.items():
        small, large = side_by_side(*(partial(model.find, s, threads=1) for s in scenes))
        print(f"Ten times the {name}: {large / small:.1f} times the time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, help="a scene's folder, for the memory (Linux only)")
    scene = parser.parse_args().scene
    command_times()
    (built,) = side_by_side(partial(ss.Model.build, template_of(bracket(200)), threads=1))
    print(f"Building a 200 px shape over 360°: {built:.0f} ms")
    growth()
    sys.stdout.flush()
    subprocess.run([sys.executable, "-c", MEMORY, scene], check=True)


if __name__ == "__main__":
    main()
