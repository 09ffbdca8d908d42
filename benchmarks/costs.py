"""Building, the command's start-up, memory, and how time grows with the job."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from rendering import bracket, paint, photograph, template_of
from timing import side_by_side

import shapesieve as ss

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
    line = [
        sys.executable,
        "-m",
        "shapesieve",
        "find",
        EXAMPLES / "scene.png",
        "--shape",
        EXAMPLES / "shapes",
    ]
    with tempfile.TemporaryDirectory() as cache:
        for name in "first ever", "later":
            start = time.perf_counter()
            subprocess.run(
                line, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True
            )
            print(f"The command on 640x480, {name}: {time.perf_counter() - start:.1f} s")


def growth():
    figure, canvas = bracket(40), np.full((64, 64), 50.0)
    paint(canvas, figure, 31.3, 32.1, 25)
    model, tile = ss.Model.build(template_of(figure)), photograph(canvas)
    scenes = [np.tile(tile, (rows, 40)) for rows in (10, 100)]
    small, large = side_by_side(*(partial(model.find, scene, threads=1) for scene in scenes))
    counts = [len(model.find(scene)) for scene in scenes]
    print(
        f"{counts[1]} instances in ten times the pixels take {large / small:.1f} times {counts[0]}"
    )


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
