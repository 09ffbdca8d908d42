import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

# Numba's cache misses edits to a kernel's helpers in other files, so each version gets its own.
_sources = sorted((Path(__file__).parents[1] / "src").rglob("*.py"))
_digest = hashlib.sha256(b"".join(path.read_bytes() for path in _sources)).hexdigest()[:16]
_checked = os.environ.get("NUMBA_BOUNDSCHECK", "0")
os.environ.setdefault(
    "NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir()) / f"shapesieve-{_digest}-{_checked}")
)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
