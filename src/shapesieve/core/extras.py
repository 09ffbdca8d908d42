"""Import an optional package, or say how to install it."""

import importlib
from types import ModuleType

from shapesieve.core.errors import ShapesieveError


def optional_module(module: str, package: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ShapesieveError(
            f"{purpose} needs more to be installed: pip install {package}"
        ) from error
