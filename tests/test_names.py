"""Public names and kernels are documented, and a class's name says which class it is."""

import ast
import collections
import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import shapesieve as ss

TREES = [ast.parse(path.read_bytes()) for path in Path(ss.__file__).parent.rglob("*.py")]
NODES = [node for tree in TREES for node in ast.walk(tree)]
RETURNED = {"Matches", "Model", "Plane", "Reader", "Readings"}  # by methods and named constructors


def public_callables():
    for module in ss, ss.bounds:
        for name in module.__all__:
            thing = getattr(module, name)
            if not getattr(thing, "__module__", "").startswith("shapesieve"):
                continue
            yield pytest.param(thing, id=name)
            for member in vars(thing) if inspect.isclass(thing) else ():
                if not member.startswith("_") and inspect.isroutine(getattr(thing, member)):
                    yield pytest.param(getattr(thing, member), id=f"{name}.{member}")


def entries(thing, heading):
    """The names that a section of a NumPy-style docstring describes, or None without it."""
    pattern = rf"^{heading}\n-+\n(.*?)(?=^[\w ]+\n-+$|\Z)"
    section = re.search(pattern, inspect.getdoc(thing), re.MULTILINE | re.DOTALL)
    if section is None:
        return None
    lines = [line.split(" : ")[0] for line in section[1].splitlines() if line[:1].strip()]
    return set(re.findall(r"\w+", " ".join(lines)))


def is_made_by_its_users(kind):
    """Results are described by their attributes, and errors take a message."""
    record = issubclass(kind, tuple | Exception) or dataclasses.is_dataclass(kind)
    return entries(kind, "Parameters") is not None or not (record or kind.__name__ in RETURNED)


@pytest.mark.parametrize("thing", public_callables())
def test_a_public_callable_describes_its_parameters_and_result(thing):
    assert thing.__doc__ and not thing.__doc__.startswith(f"{thing.__name__}(")
    if inspect.isclass(thing) and not is_made_by_its_users(thing):
        return
    signature = inspect.signature(thing)
    assert (entries(thing, "Parameters") or set()) == set(signature.parameters) - {"self"}
    if not inspect.isclass(thing) and signature.return_annotation not in (None, "None"):
        assert entries(thing, "Returns") or entries(thing, "Yields")


def test_every_kernel_has_a_docstring():
    functions = [node for node in NODES if isinstance(node, ast.FunctionDef)]
    kernels = [f for f in functions if "kernel" in map(ast.unparse, f.decorator_list)]
    assert kernels and [f.name for f in kernels if not ast.get_docstring(f)] == []


def test_no_class_name_occurs_twice():
    counts = collections.Counter(node.name for node in NODES if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
