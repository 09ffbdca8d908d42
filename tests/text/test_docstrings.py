"""The examples in the readers' docstrings run as they are written."""

import doctest
from pathlib import Path

import pytest

from shapesieve.evaluation import text_accuracy
from shapesieve.io import labels
from shapesieve.text import reader


@pytest.mark.parametrize("module", [reader, labels, text_accuracy])
def test_the_examples_run(module, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
