"""Time each feature of reading on generated inputs, through the API and the command.

python -m benchmarks.reader_sweep [GROUP...]
"""

import argparse
import os
import string
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image

import shapesieve as ss
from testbed import code_scenes as scenes

EXAMPLES = Path(__file__).parents[1] / "examples"
CODE = string.digits + string.ascii_uppercase
ANY_ANGLE = -180, 180


def row(name, job, describe=len):
    """The best of the runs that fit in a second, after one that may compile or load."""
    times = []
    while not times or (sum(times) < 1 and len(times) < 50) or (len(times) == 1 and times[0] < 5):
        start, result = time.perf_counter(), job()
        times.append(time.perf_counter() - start)
    print(f"| {name} | {1000 * min(times):,.2f} | {describe(result)} |", flush=True)
    return result


def page(rng, lines=60):
    """Lines of 70 characters, 17 px high, and their texts."""
    texts = [scenes.random_text(CODE, 70, rng, 0.15) for _ in range(lines)]
    ink = scenes.typeset("\n".join(texts), scenes.font_at(None, 17), (3, 3))
    return scenes.photograph(ink, rng, light_on_dark=0), texts


def photograph(size):
    return Image.open(EXAMPLES / "plates/1.jpg").convert("RGB").resize(size)


def images(rng):
    read, large = partial(ss.Reader.builtin("plate").read, threads=1), photograph((4000, 3000))
    colour, grey = np.asarray(large), np.asarray(large.convert("L"))
    small = np.asarray(photograph((640, 480)).convert("L"))
    corners = read(small)[0].corners.astype(int)
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    box = left - 6, top - 6, right - left + 12, bottom - top + 12
    cases = {
        "A crop": small[top - 6 : bottom + 6, left - 6 : right + 6],
        "8x8": small[:8, :8],
        "640x480": small,
        "640x480, 16-bit": small.astype(np.uint16) * 13,
        "12 MP": grey,
        "12 MP, colour": colour,
        "12 MP, 16-bit": grey.astype(np.uint16) * 13,
        "12 MP, 36 plates": np.tile(small, (6, 6)),
        "12 MP, blank": np.full_like(grey, 200),
        "12 MP, noise": rng.integers(0, 256, grey.shape, np.uint8),
    }
    for name, image in cases.items():
        row(f"Plates: {name}", partial(read, image))
    mask = np.zeros(small.shape, bool)
    mask[top:bottom, left:right] = True
    for name, options in {
        "a box": {"region": box},
        "a mask": {"region": mask},
        "any angle": {"angle": ANY_ANGLE},
    }.items():
        row(f"Plates: 640x480, {name}", partial(read, small, **options))
    row("Plates: 12 MP, any angle", partial(read, grey, angle=ANY_ANGLE))
    patterned = ss.Reader.builtin("plate", "[A-Z0-9]{5,9}")
    row("Plates: 640x480, a pattern", partial(patterned.read, small, threads=1))
    row("Drawing on 12 MP", partial(ss.draw, colour, read(grey)), lambda picture: picture.size)


def text(rng):
    make = partial(ss.Reader.from_fonts, [EXAMPLES / "aileron.ttf"], CODE, threads=1)
    reader, (dense, texts) = row("`from_fonts`", make, repr), page(rng)
    line = scenes.printed(code := scenes.random_text(CODE, 12, rng), None, rng)
    turned = Image.fromarray(dense).rotate(50, Image.Resampling.BICUBIC, True, fillcolor=150)

    def right(readings):
        return f"{len(set(texts) & {r.text for r in readings})} right of {len(readings)}"

    read = partial(reader.read, threads=1)
    row("A line", partial(read, line))
    row("A line, any angle", partial(read, line, angle=ANY_ANGLE))
    row("A line, verified", partial(reader.verify, line, code, threads=1), bool)
    readings = row("A page of 60 lines", partial(read, dense), right)
    row("The page, any angle", partial(read, dense, angle=ANY_ANGLE), right)
    row("The page turned by 50°, any angle", partial(read, turned, angle=ANY_ANGLE), right)
    row("Nine such pages", partial(read, np.tile(dense, (3, 3))))
    patterned = reader.with_pattern("[A-Z0-9 ]+")
    row("The page, a pattern", partial(patterned.read, dense, threads=1), right)
    some = "\n".join(texts[:7])
    row("The page, 7 lines verified", partial(reader.verify, dense, some, threads=1), bool)
    row("The page, drawn", partial(ss.draw, dense, readings), lambda picture: picture.size)
    for name in "plate", "digits7":
        row(f"The page, as `{name}`", partial(ss.Reader.builtin(name).read, dense, threads=1))
    row("Noise of 1 MP", partial(read, rng.integers(0, 256, (1000, 1000), np.uint8)))
    row("`save`", partial(reader.save, "font.sieve"), str)
    row("`load`", partial(ss.Reader.load, "font.sieve"), repr)
    labels = [ss.Label(dense, own) for own in texts[:20]]
    evaluate = partial(ss.evaluate, reader, labels, threads=1)
    row("`evaluate`, 20 lines of the page", evaluate, lambda result: result.string_accuracy)


def teaching(_):
    labels = EXAMPLES / "plates/labels.csv"
    row("`from_samples`", partial(ss.Reader.from_samples, EXAMPLES / "digits", threads=1), repr)
    reader = row("`learn`, 8 photographs", partial(ss.Reader.learn, labels, threads=1), repr)
    evaluate = partial(ss.evaluate, reader, labels, threads=1)
    row("`evaluate`, 8 photographs", evaluate, lambda result: result.string_accuracy)


def batches(_, count=30):
    picture, reader = photograph((1280, 960)), ss.Reader.builtin("plate")
    for suffix in "jpg", "png":
        Path(suffix).mkdir()
        for number in range(count):
            picture.save(f"{suffix}/{number}.{suffix}")
    picture.save("all.pdf", save_all=True, append_images=[picture] * (count - 1), resolution=200)
    with av.open("all.mp4", "w") as video:
        stream = video.add_stream("mpeg4", 25, width=1280, height=960, bit_rate=10**7)
        for frame in [*(av.VideoFrame.from_image(picture) for _ in range(count)), None]:
            video.mux(stream.encode(frame))

    def save(inputs, outputs, **options):
        batch = ss.Batch(reader, inputs, threads=1, **options)
        return batch.save(**{kind: f"out-{kind}" for kind in outputs}, overwrite=True).found

    for inputs in "jpg", "png", "all.pdf", "all.mp4":
        row(f"{count} of 1280x960: {inputs}", partial(save, inputs, ["jsonl"]), str)
    row(f"{count} JPEG, verified", partial(save, "jpg", ["jsonl"], expect="AB12"), str)
    for kind in "csv", "coco", "yolo", "crops", "draw":
        row(f"{count} JPEG, `{kind}`", partial(save, "jpg", [kind]), str)


def command(_):
    def run(*words, **environment):
        line = [sys.executable, "-m", "shapesieve", *map(str, words), "--threads", "1"]
        return subprocess.run(line, env=os.environ | environment, capture_output=True).returncode

    image, status = EXAMPLES / "plates/1.jpg", "status {}".format
    row(
        "`read`, first ever run",
        lambda: run("read", image, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=".")),
        status,
    )
    row("`read`, later", partial(run, "read", image), status)
    row("`read --draw`", partial(run, "read", image, "--draw", "read.png"), status)
    row("`evaluate`", partial(run, "evaluate", EXAMPLES / "plates/labels.csv"), status)


if __name__ == "__main__":
    groups = {group.__name__: group for group in (images, text, teaching, batches, command)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=groups, help=", ".join(groups))
    print("| One thread | ms | Result |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in parser.parse_args().groups:
            groups[name](np.random.default_rng(11))
