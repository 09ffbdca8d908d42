"""What a second core gives: on one large image, on a folder, and with two Dask workers."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import shapesieve as ss
from benchmarks.scenes import load_scene
from benchmarks.timing import side_by_side
from testbed.generators import drawing
from testbed.rendering import cluttered_scene, random_part, template_of

EXAMPLES = Path(__file__).parents[1] / "examples"


def report(name, one, two, count=None):
    first, second = side_by_side(one, two, seconds=2)
    each = f"{1000 * count / first:.0f} images/s" if count else f"{first:.1f} ms"
    print(f"{name}: {each} on one, {first / second:.2f} times that speed on two", flush=True)


def large_images(folder):
    rng = np.random.default_rng(5)
    figures = {str(number): random_part(rng, 90) for number in range(3)}
    parts = {label: template_of(figure) for label, figure in figures.items()}
    clutter = np.tile(cluttered_scene(rng, figures, 1000, 1000, 8)[0], (3, 4))
    plan = drawing(rng, 3000, 4000)
    cases = {"clutter": (clutter, parts, {}), "drawing": (plan.image, plan.templates, plan.options)}
    if folder:
        scene, templates, truth = load_scene(folder)
        cases[folder.name] = scene, templates, truth["search"]
    for name, (image, templates, options) in cases.items():
        model = ss.Model.build(templates, **options)
        report(f"One 12 MP image, {name}", *(partial(model.find, image, threads=n) for n in (1, 2)))


def fill(folder, picture, suffix, count):
    folder.mkdir()
    picture.save(first := folder / f"first{suffix}")
    for number in range(1, count):
        (folder / f"{number}{suffix}").hardlink_to(first)
    return folder


@contextlib.contextmanager
def cluster(folder, workers):
    from distributed import Client

    address = folder / f"scheduler-{workers}"
    options = ["--scheduler-file", address, "--host", "127.0.0.1", "--no-dashboard"]
    options += ["--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"]] + [["worker", "--nthreads", "1", "--no-nanny"]] * workers
    with contextlib.ExitStack() as stack:
        for role in roles:
            line = [sys.executable, "-m", "dask", *role, *options]
            stack.callback(subprocess.Popen(line, stderr=subprocess.DEVNULL).kill)
        client = stack.enter_context(Client(scheduler_file=str(address), set_as_default=False))
        client.wait_for_workers(workers, timeout=120)
        yield client


def run(model, folder, **where):
    summary = ss.Batch(model, folder, **where).save(folder.with_suffix(".jsonl"), overwrite=True)
    assert summary.found and not summary.failed


def folders(scratch):
    model, scene = ss.Model.build(EXAMPLES / "shapes"), Image.open(EXAMPLES / "scene.png")
    large = Image.fromarray(np.tile(scene, (2, 3))).convert("RGB")
    cases = {
        "640x480 PNG": (fill(scratch / "small", scene, ".png", 500), 500),
        "1920x960 JPEG": (fill(scratch / "large", large, ".jpg", 120), 120),
    }
    for name, (folder, count) in cases.items():
        report(f"Threads, {name}", *(partial(run, model, folder, threads=n) for n in (1, 2)), count)
    with cluster(scratch, 1) as one, cluster(scratch, 2) as two:
        for name, (folder, count) in cases.items():
            report(
                f"Dask, {name}", *(partial(run, model, folder, client=c) for c in (one, two)), count
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, nargs="?", help="the folder of a 12-megapixel scene")
    large_images(parser.parse_args().scene)
    with tempfile.TemporaryDirectory() as scratch:
        folders(Path(scratch))
