"""The manual's examples run as they are written."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from shapesieve.cli import main
from shapesieve.matching import model

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/finding.md", "docs/shapes.md", "docs/trust.md"]
PAGES += ["docs/batches.md", "docs/outputs.md", "docs/recipes.md"]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / page).read_text("utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    assert names["model"].labels
    for line in re.findall(r"^shapesieve ((?:find|build|analyze) .*)", text, re.MULTILINE):
        assert main(shlex.split(line)) == 0


def test_the_docstring_example():
    assert doctest.testmod(model) == (0, 4)
