"""A model or reader gives one result in many threads, after a fork, and installed read-only."""

import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from archives import contents, lot_code
from PIL import Image
from scenery import PART, scene_of

import shapesieve as ss

# Large enough for several windows, and so for threads of its own.
SCENES = {
    "find": np.tile(scene_of(PART, [(70.3, 65.6, 20), (230.8, 80.1, -135)]), (2, 13)),
    "read": np.vstack([lot_code("KX-4471"), lot_code("4721593")]),
}


@pytest.fixture(params=["find", "read"])
def verb(request):
    return request.param


@pytest.fixture
def tool(verb, part_model):
    return part_model if verb == "find" else ss.Reader.builtin("print")


@pytest.fixture
def search(verb, tool):
    return lambda own=tool: [r.to_dict() for r in getattr(own, verb)(SCENES[verb], threads=2)]


def test_many_threads_and_a_pickled_copy(search, tool):
    expected = search()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: search(), range(16))) == [expected] * 16
    assert search(pickle.loads(pickle.dumps(tool))) == expected != []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_while_other_threads_search(search):
    expected, context = search(), multiprocessing.get_context("fork")
    with ThreadPoolExecutor(2) as pool:
        busy = [pool.submit(search) for _ in range(12)]
        children = [context.Process(target=lambda: sys.exit(search() != expected)) for _ in "123"]
        for child in children:
            child.start()
    for child in children:
        child.join(120), child.kill()
    assert [child.exitcode for child in children] == [0, 0, 0]
    assert all(future.result() == expected for future in busy)


@pytest.mark.usefixtures("workplace")
def test_an_install_with_nowhere_to_keep_kernels(search, verb, tool):
    package = Path("site", "shapesieve")
    shutil.copytree(Path(ss.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file in the place of each folder does.
    for marker in list(package.rglob("__init__.py")):
        marker.with_name("__pycache__").touch()
    Path("home").touch()
    tool.save("tool")
    Image.fromarray(SCENES[verb]).save("scene.png")
    places = dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(Path("home").resolve())
    )
    before = contents()
    option, key = ("--model", "matches") if verb == "find" else ("--reader", "readings")
    line = [sys.executable, "-m", "shapesieve", verb, "scene.png", option, "tool"]
    out = subprocess.check_output(
        [*line, "--json"], env=os.environ | places | {"PYTHONPATH": "site"}
    )
    assert json.loads(out)[key] == search()
    assert contents() == before
