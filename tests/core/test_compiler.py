"""Kernels work whatever becomes of their cache, and of Numba's private parts."""

import ast
import errno
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core import caching, cpu

import shapesieve as ss
from shapesieve.core import compiler, kernel_cache

PACKAGE = Path(ss.__file__).parent
OUTER = """
from shapesieve.core.compiler import inline, kernel
from shapesieve.inner import NUMBER

@inline
def plus(a, b):
    return a + b

@kernel
def add(x):
    return plus(x, NUMBER)
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """An empty stand-in for the package's folder."""
    monkeypatch.setattr(kernel_cache, "_PACKAGE", tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield tmp_path
    forget_sources()


def forget_sources():
    kernel_cache._read.cache_clear()
    kernel_cache._stamp.cache_clear()


@pytest.fixture
def start(package, monkeypatch):
    """Gives the kernel `add` as a new process would have it, with this number in another file."""
    (package / "outer.py").write_text(OUTER)
    monkeypatch.setattr(ss, "__path__", [*ss.__path__, str(package)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def start(number):
        (package / "inner.py").write_text(f"NUMBER = {number}")
        forget_sources()
        try:
            return runpy.run_path(str(package / "outer.py"), run_name=__name__)["add"]
        finally:
            del sys.modules["shapesieve.inner"], ss.inner

    return start


def outcome(add):
    """Its result for 10, and whether it came from the cache."""
    return add(10), bool(add.stats.cache_hits)


def test_an_edit_in_another_file_replaces_the_cache(start, package):
    runs = [outcome(start(number)) for number in (1, 1, 2, 2)]
    assert runs == [(11, False), (11, True), (12, False), (12, True)]
    assert len(list(package.rglob("*.nb?"))) == 2


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_cut_file_is_compiled_again_and_mended(start, package, suffix, share):
    start(1)(10)
    (file,) = package.rglob(f"*.{suffix}")
    os.truncate(file, int(share * file.stat().st_size))
    assert [outcome(start(1)) for _ in "12"] == [(11, False), (11, True)]


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
def test_a_full_disk_stops_nothing_and_leaves_nothing_stale(start, monkeypatch, suffix):
    def open_on_a_full_disk(path, mode):
        if mode == "wb" and f".{suffix}" in path:
            raise OSError(errno.ENOSPC, "No space left on device")
        return Path(path).open(mode)

    start(1)(10)
    with monkeypatch.context() as patch:
        patch.setattr(caching, "open", open_on_a_full_disk, raising=False)
        assert outcome(start(2)) == (12, False)
    assert outcome(start(2)) == (12, False)


def test_no_folder_that_can_be_written(start, package, monkeypatch):
    (package / "__pycache__").touch()
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(package / "outer.py"))
    assert [outcome(start(1)) for _ in "12"] == [(11, False)] * 2


def without_light_loading(patch):
    load = caching.Cache._load_overload
    patch.setattr(caching.Cache, "load_overload", load)
    patch.delattr(caching.Cache, "_load_overload")


def without_the_options(patch):
    for name in "_nrt", "no_cfunc_wrapper", "no_cpython_wrapper":
        patch.delattr(cpu._options_mixin, name)
    assert cpu.CPUTargetOptions.nogil and not compiler._has_option("_nrt")


def without_our_wrapper(patch):
    patch.setattr(kernel_cache, "_ForgivingCache", lambda cache, *_: cache)


@pytest.mark.parametrize("strip", [without_light_loading, without_the_options, without_our_wrapper])
def test_a_numba_without_its_private_parts_still_caches(start, monkeypatch, strip):
    numba.njit(lambda: 0)()  # Numba's own start needs them
    strip(monkeypatch)
    runs = [outcome(start(number)) for number in (1, 1, 2)]
    assert runs == [(11, False), (11, True), (12, False)]


def test_this_numba_has_the_options_that_save_time(start):
    assert start(1).targetoptions["_nrt"] is False


@pytest.mark.parametrize(
    "line",
    [
        "from shapesieve.deep.inner import NUMBER",
        "from shapesieve.deep import (\n    inner as other,\n)",
        "from shapesieve import deep",
        "import shapesieve.deep.inner",
        "import math, shapesieve as ss",
        "from .deep.inner import NUMBER",
        "try:\n    from shapesieve.deep.inner import NUMBER\nfinally:\n    pass",
    ],
)
def test_every_form_of_import_is_followed(package, line):
    (package / "deep").mkdir()
    (package / "deep/inner.py").write_text("from shapesieve.far import NUMBER")
    (package / "far.py").touch()
    (package / "outer.py").write_text(line)
    assert package / "far.py" in kernel_cache.reached_from(package / "outer.py")


def test_the_package_is_followed_as_pythons_parser_would():
    for path in PACKAGE.rglob("*.py"):
        reached = kernel_cache.reached_from(path)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("shapesieve"):
                place = PACKAGE.parent.joinpath(*node.module.split("."))
                for module in place, *(place / alias.name for alias in node.names):
                    file = module.with_suffix(".py")
                    assert file in reached or not file.is_file()


def test_an_edit_to_the_studio_compiles_no_edges_again():
    reached = kernel_cache.reached_from(PACKAGE / "edges" / "spreading.py")
    assert {path.parent.name for path in reached} == {"core", "edges"}


def test_cached_kernels_load_without_the_compiler(tmp_path):
    package = tmp_path / "shapesieve"
    shutil.copytree(PACKAGE / "core", package / "core")
    (package / "__init__.py").touch()
    (package / "inner.py").write_text("NUMBER = 1")
    (package / "outer.py").write_text(OUTER)
    code = "import sys, shapesieve.outer as o; print(o.add(1), 'numba.np.arraymath' in sys.modules)"
    line = [sys.executable, "-c", code]
    runs = [subprocess.check_output(line, cwd=tmp_path, text=True).strip() for _ in "12"]
    assert runs == ["2 True", "2 False"]


def test_without_the_jit_the_command_says_why_it_cannot_run():
    examples = Path(__file__).parents[2] / "examples"
    line = [sys.executable, "-m", "shapesieve", "find", examples / "scene.png"]
    run = subprocess.run(
        [*line, "--shape", examples / "shapes"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode and "NUMBA_DISABLE_JIT" in run.stderr
    assert "Traceback" not in run.stderr
