"""Imports point down the table in docs/contributing.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "shapesieve"


def depths():
    page = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", page.split("## ")[1], re.MULTILINE)
    return {name: depth for depth, row in enumerate(rows) for name in re.findall(r"\w+", row)}


def imported_by(path):
    """The parts of the package that a file imports. The package itself counts as `__init__`."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for top, *rest in (name.split(".") for name in names):
            if top == "shapesieve":
                yield rest[0] if rest else "__init__"


def test_imports_point_one_way():
    depth, upward = depths(), []
    for path in PACKAGE.rglob("*.py"):
        own = Path(path.relative_to(PACKAGE).parts[0]).stem
        upward += [
            (path, other)
            for other in imported_by(path)
            if other != own and depth[other] <= depth[own]
        ]
    assert upward == []
