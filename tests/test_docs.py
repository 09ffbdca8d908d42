"""The examples of the manual and of the docstrings run as they are written."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

import shapesieve as ss
from shapesieve.apps.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = r"^shapesieve ((?:find|build|analyze|read|learn|evaluate) .*)"
PACKAGE = Path(ss.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if b">>> " in path.read_bytes()
]


@pytest.fixture
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("beside_the_examples")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page):
    text, names = page.read_text("utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    for line in re.findall(COMMANDS, text, re.MULTILINE):
        assert main(shlex.split(line)) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_has_every_name_and_option(capsys):
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    for command in (
        "find",
        "read",
        "build",
        "learn",
        "evaluate",
        "analyze",
        "studio",
        "inspect",
        "calibrate",
    ):
        main([command, "--help"])
    options = set(re.findall(r"(?<![\w-])--[a-z][\w-]+", capsys.readouterr().out))
    assert "--pattern" in options
    assert [name for name in [*ss.__all__, *options] if f"`{name}" not in reference] == []


@pytest.mark.usefixtures("beside_the_examples")
@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_the_docstrings_examples_run(name):
    module = importlib.import_module(name)
    prompts = Path(module.__file__).read_text("utf-8").count(">>> ")
    result = doctest.testmod(module, optionflags=doctest.ELLIPSIS)
    assert (result.failed, result.attempted) == (0, prompts)
