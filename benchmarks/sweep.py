"""Time each feature of the matcher on generated inputs, small and large, on one thread."""

import argparse
import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import shapesieve as ss
from benchmarks.timing import side_by_side
from testbed.generators import drawing, glyph
from testbed.rendering import circle, clutter, cluttered_scene, photograph, random_part, template_of

build = partial(ss.Model.build, threads=1)


def finder(model, image, **options):
    return lambda: list(model.find(image, threads=1, **options))


def encoded(array, form):
    buffer = io.BytesIO()
    Image.fromarray(array).save(buffer, form)
    return buffer.getvalue()


def poses(parts, scene):
    choices = {
        "upright only": {"angle": 0},
        "defaults": {},
        "polarity either": {"polarity": "either"},
        "polarity any": {"polarity": "any"},
        "mirrored too": {"mirror": True},
        "scale 0.8 to 1.25": {"scale": (0.8, 1.25)},
        "scale 0.5 to 2": {"scale": (0.5, 2)},
        "aspect 0.8 to 1.25, shear 10°": {"aspect": (0.8, 1.25), "shear": (-10, 10)},
        "six-comparison edges": {"edges": "comparison"},
    }
    for name, options in choices.items():
        yield name, finder(build(parts, **options), scene)


def queries(parts, scene):
    model, (height, width) = build(parts), scene.shape
    disc = np.hypot(*(np.indices(scene.shape) - height / 2)) < height / 4
    for score in 0.45, 0.375, 0.3:
        yield f"min_score {score}", finder(model, scene, min_score=score)
    yield "a quarter as region", finder(model, scene, region=(0, 0, width // 2, height // 2))
    yield "a disc as region", finder(model, scene, region=disc)
    yield "colour checked", finder(model, scene, max_colour_difference=0.3)
    masked = {k: ss.Shape(t, mask=np.indices(t.shape)[0] > len(t) / 4) for k, t in parts.items()}
    yield "masked templates", finder(build(masked), scene)


def forms(parts, scene):
    model, colour = build(parts), np.dstack([scene] * 3)
    images = {
        "RGB array": colour,
        "RGBA array": np.dstack([colour, np.full_like(scene, 255)]),
        "16-bit array": scene.astype(np.uint16) * 257,
        "float array": scene.astype(np.float32) / 255,
        "transposed array": scene.T,
        "PIL image": Image.fromarray(colour),
        "PNG": encoded(scene, "PNG"),
        "colour JPEG": encoded(colour, "JPEG"),
    }
    for name, image in images.items():
        yield name, finder(model, image)


def contents(rng, parts, shape):
    same, free = build(parts), build(parts, polarity="any")
    noise = rng.integers(0, 256, shape, np.uint8)
    yield "blank", finder(same, photograph(np.full(shape, 100.0), rng, 2))
    yield "clutter without parts", finder(same, photograph(clutter(rng, *shape), rng, 3))
    yield "full-range noise", finder(same, noise)
    yield "the same, polarity any", finder(free, noise)
    stripes = 255 * (np.indices(shape) // 6 % 2).max(axis=0).astype(np.uint8)
    yield "a fine grid, polarity any", finder(free, stripes)
    for size in 16, 400:
        figures = {"part": random_part(rng, size)}
        scene = cluttered_scene(rng, figures, *shape, 2)[0] if size < shape[0] / 3 else noise
        yield f"a {size} px template", finder(build(template_of(figures["part"])), scene)
    letter, ball = glyph("R", 24), template_of([circle(9)])
    for name, template in ("letters", letter), ("discs", ball):
        tiled = np.tile(template, np.floor_divide(shape, template.shape))
        yield f"tiled with {name}", finder(build(template), photograph(tiled * 1.0, rng, 2))


def results(parts, scene):
    model = build(parts)
    matches = model.find(scene)
    yield "draw", partial(ss.draw, scene, matches)
    yield "outlines", partial(matches.outlines, scene)
    at = matches[0].x, matches[0].y
    yield "explain at a place", partial(model.explain, scene, at=at, min_score=1.0, threads=1)
    yield "explain anywhere", partial(model.explain, scene, threads=1)


def commands(parts, scene):
    def command(line):
        words = [sys.executable, "-m", "shapesieve", *line.split()]
        return partial(subprocess.run, words, cwd=folder, check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "parts").mkdir()
        for label, template in parts.items():
            Image.fromarray(template).save(Path(folder, "parts", f"{label}.png"))
        Image.fromarray(scene).save(Path(folder, "scene.png"))
        Image.fromarray(scene.astype(np.uint16) * 257).save(Path(folder, "deep.png"))
        yield "command: build", command("build parts -o parts.sieve")
        yield "command: find", command("find scene.png --model parts.sieve --threads 1")
        yield "command: find, 16-bit", command("find deep.png --shape parts --threads 1")
        yield "command: find --draw", command("find scene.png --shape parts --draw drawn.png")
        yield "command: analyze", command("analyze parts")


def preparation(rng, parts, folder):
    many = {str(number): template_of(random_part(rng, 64)) for number in range(100)}
    yield "build 3 parts", partial(build, parts)
    yield "the same, scale 0.5 to 2", partial(build, parts, scale=(0.5, 2))
    yield "the same, aspect and shear", partial(build, parts, aspect=(0.8, 1.25), shear=(-10, 10))
    yield "build a 2,000 px part", partial(build, template_of(random_part(rng, 2000)))
    yield "build 6 symbols", partial(build, drawing(rng).templates, scale=(0.8, 1.2))
    yield "build 100 parts", partial(build, many)
    yield "save them", partial(build(many).save, folder / "many.sieve")
    yield "load them", partial(ss.Model.load, folder / "many.sieve", threads=1)
    backgrounds = [photograph(clutter(rng, 480, 640), rng, 3) for _ in range(10)]
    yield "calibrate on 10 images", partial(build(parts).calibrated, backgrounds, threads=1)
    yield "analyze 3 parts", partial(ss.analyze, build(parts))


def searches(seed, shape):
    rng = np.random.default_rng(seed)
    figures = {str(size): random_part(rng, size) for size in (50, 80, 120)}
    parts = {label: template_of(figure) for label, figure in figures.items()}
    scene = cluttered_scene(rng, figures, *shape, 6)[0]
    for group in poses, queries, forms:
        yield from group(parts, scene)
    yield from contents(rng, parts, shape)
    yield from results(parts, scene)
    yield from commands(parts, scene)


def milliseconds(job):
    return f"{side_by_side(job, seconds=0.1, turns=1)[0]:,.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=77)
    parser.add_argument("--only", default="", help="a part of the rows' names")
    args = parser.parse_args()
    print("| Three parts in dense clutter | 640x480, ms | 2560x1920, ms |\n|---|---|---|")
    sizes = (searches(args.seed, shape) for shape in ((480, 640), (1920, 2560)))
    for (name, small), (_, large) in zip(*sizes, strict=True):
        if args.only in name:
            print(f"| {name} | {milliseconds(small)} | {milliseconds(large)} |", flush=True)
    rng = np.random.default_rng(args.seed)
    parts = {str(size): template_of(random_part(rng, size)) for size in (50, 80, 120)}
    print("\n| Preparation | ms |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, job in preparation(rng, parts, Path(folder)):
            if args.only in name:
                print(f"| {name} | {milliseconds(job)} |", flush=True)


if __name__ == "__main__":
    main()
