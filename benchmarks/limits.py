"""The command's time and peak memory under a 2 GB cap: long runs, vast inputs, refusals (Linux)."""

import contextlib
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

import shapesieve as ss
from benchmarks.parallel import EXAMPLES, fill
from testbed.generators import drawing

CAP = 2 << 30
COMMAND = """
import re, sys, shapesieve.apps.cli
status = shapesieve.apps.cli.main()
print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
sys.exit(status)
"""


def measure(name, line):
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *line.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    seconds, peak = time.perf_counter() - start, int(done.stdout.split()[-1]) / 1024
    print(f"{name}: {seconds:.1f} s, {peak:.0f} MB; {done.stderr.strip()[-150:]}", flush=True)


def long_runs():
    for count in 1000, 10_000:
        fill(Path(str(count)), Image.open(EXAMPLES / "scene.png"), ".png", count)
        outputs = f"-o {count}.jsonl --csv {count}.csv --coco {count}.json"
        measure(f"{count:,} images", f"find {count} --model parts.sieve {outputs}")


def vast_drawings():
    case = drawing(np.random.default_rng(0))
    ss.Model.build(case.templates, **case.options).save("symbols.sieve")
    plan = Image.fromarray(np.tile(case.image, (5, 8)))
    plan.save("grey.png", compress_level=1)
    plan.convert("RGB").save("colour.png", compress_level=1)
    plan.point(lambda grey: 255 * (grey > 128), "1").save("fax.tif", compression="group4")
    plan.save("plan.pdf", resolution=200)
    for name in "grey.png", "colour.png", "fax.tif", "plan.pdf":
        measure(f"200 MP, {name}", f"find {name} --model symbols.sieve --csv {name}.csv")
    measure("A timeout of 1 s", "find grey.png --model symbols.sieve --timeout 1 -o part.jsonl")


def refusals():
    Image.new("1", (30_000, 30_000)).save("vast.png")
    Image.new("1", (9000, 9000)).save("wide.png")
    shape = Image.open(EXAMPLES / "shapes" / "bracket.png")
    fill(Path("many"), shape, ".png", 20_001), fill(Path("some"), shape, ".png", 5000)
    with (
        zipfile.ZipFile("bomb.sieve", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("pixels.npy", "w") as entry,
    ):
        for _ in range(1100):
            entry.write(bytes(1 << 20))
    for name, line in {
        "900 MP": "find vast.png --model parts.sieve",
        "A PDF at too high a resolution": "find plan.pdf --model parts.sieve --dpi 1200",
        "A 9,000 px template": "build wide.png -o out",
        "20,001 classes": "build many -o out",
        "Too many poses of one shape": "build some/1.png --scale 0.05 20 --aspect 0.25 4 "
        "--shear -45 45 --mirror --polarity either -o out",
        "Too many poses of 5,000 shapes": "build some --scale 0.5 2 -o out",
        "A model file of 1.1 GiB": "find wide.png --model bomb.sieve",
    }.items():
        measure(name, line)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        model = ss.Model.build(EXAMPLES / "shapes")
        model.find(EXAMPLES / "scene.png")  # compile off the clock
        model.save("parts.sieve")
        long_runs()
        vast_drawings()
        refusals()
