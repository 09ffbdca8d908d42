"""Imports point down the table in docs/contributing.md, and names say where they are from."""

import ast
import collections
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "shapesieve"


def depths():
    page = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    rows = re.findall(r"^\| (`[\w.]+`(?:, `[\w.]+`)*) \|", page.split("## ")[1], re.MULTILINE)
    return {name: depth for depth, row in enumerate(rows) for name in re.findall(r"[\w.]+", row)}


DEPTHS = depths()


def part_of(names):
    """The table's most specific part for a dotted name. The public names count as `__init__`."""
    return next((p for p in (".".join(names[:2]), *names[:1]) if p in DEPTHS), "__init__")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_imports_point_one_way():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = part_of(path.relative_to(PACKAGE).with_suffix("").parts)
        others = [part_of(rest) for top, *rest in imported_by(path) if top == "shapesieve"]
        upward += [(path, part) for part in others if part != own and DEPTHS[part] <= DEPTHS[own]]
    assert upward == []


def test_the_tests_import_no_benchmark():
    tests = [*(ROOT / "tests").rglob("*.py"), *(ROOT / "testbed").rglob("*.py")]
    assert [path for path in tests if any(n[0] == "benchmarks" for n in imported_by(path))] == []


def test_no_file_name_occurs_twice():
    counts = collections.Counter(path.name for path in PACKAGE.rglob("[!_]*.py"))
    assert [name for name, count in counts.items() if count > 1] == []
