"""Find known shapes in images, and read plates and codes made of them."""

from typing import Any

import lazy_loader

# Importing Numba takes longer than `shapesieve --help` may, so names load on first use.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _load(name)
