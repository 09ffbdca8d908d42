"""The time of each stage of reading a photograph, beside the least that it could take.

python -m benchmarks.reader_stages LABELS.csv
"""

import collections
import sys
import time

import numpy as np

import shapesieve as ss
from benchmarks.timing import side_by_side
from shapesieve.core.compiler import kernel
from shapesieve.core.vectors import AVX512, load, multiply_add, store
from shapesieve.io.images import load_grey
from shapesieve.text.locate import locator
from shapesieve.text.pipeline import Pipeline
from shapesieve.text.recognise import rows

STAGES = {
    "Pyramid": (locator, "build_pyramid"),
    "Edges in cells": (locator, "cell_strengths"),
    "Places with stems": (locator, "places_in"),
    "The locator's layers": (locator, "forward"),
    "Tracing lines": (locator, "trace_lines"),
    "Straightening strips": (rows, "strip_edges"),
    "The characters' layers": (rows, "forward"),
    "Fitting lines": (rows, "_common_line"),
    "Competition and results": (Pipeline, "readings_of"),
}
OCTAVES = 4 / 3  # of the image's pixels
SUMS, TURNS = 256 if AVX512 else 64, 10**6  # sums that hide the latency, and fit the registers


@kernel
def multiply_adds(values):
    sums, factor = load(values, 0, SUMS), values[0]
    for _ in range(TURNS):
        sums = multiply_add(sums, factor, sums)
    store(values, 0, sums)


def timed(name, function, times, products):
    def stage(*arguments):
        start, result = time.perf_counter(), function(*arguments)
        times[name] += 1000 * (time.perf_counter() - start)
        if function.__name__ == "forward":
            for matrix, wires in zip(*arguments[:2], strict=False):
                products[name] += len(wires.windows) * matrix[:-1].size
        return result

    return stage


def main(labels):
    images, plates = [load_grey(label.image) for label in labels], ss.Reader.builtin("plate")
    plates.read(images[0])
    times, products = collections.Counter(), collections.Counter()
    for name, (module, function) in STAGES.items():
        setattr(module, function, timed(name, getattr(module, function), times, products))
    start = time.perf_counter()
    for image in images:
        plates.read(image, threads=1)
    whole = 1000 * (time.perf_counter() - start)
    times["The rest"], times["All"] = whole - times.total(), whole
    values, room = np.zeros(SUMS, np.float32), np.empty(max(i.size for i in images), np.uint8)
    adding, copying = side_by_side(
        lambda: multiply_adds(values),
        lambda: [np.copyto(room[: image.size], image.ravel()) for image in images],
    )
    limits = {name: count * adding / (SUMS * TURNS) for name, count in products.items()}
    limits |= dict.fromkeys(["Pyramid", "Edges in cells"], OCTAVES * copying)
    limits["All"] = sum(limits.values())
    print(f"{SUMS * TURNS / adding / 1e6:.0f} G multiply-adds a second")
    print("| Stage | ms | Limit, ms | Times the limit |\n|---|---|---|---|")
    for name, spent in times.items():
        limit = limits.get(name)
        beside = f"{limit / len(images):.2f} | {spent / limit:.1f}" if limit else "|"
        print(f"| {name} | {spent / len(images):.2f} | {beside} |")


if __name__ == "__main__":
    main(ss.load_labels(sys.argv[1]))
