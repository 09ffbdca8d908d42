import shlex
import signal

import numpy as np
import pytest

# A shell's background job ignores Ctrl-C, and the commands that the tests interrupt would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def part_model():
    from scenery import PART_TEMPLATE

    import shapesieve as ss

    return ss.Model.build({"part": PART_TEMPLATE})


@pytest.fixture
def workplace(tmp_path, monkeypatch, part_model):
    """An empty working folder but for `part.sieve`."""
    monkeypatch.chdir(tmp_path)
    part_model.save("part.sieve")


@pytest.fixture
def command(capsys):
    """Runs a command line in this process, and gives its status, output and messages."""
    from shapesieve.apps.cli import main

    return lambda line: (main(shlex.split(line)), *capsys.readouterr())
