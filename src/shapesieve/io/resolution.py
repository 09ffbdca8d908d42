"""The resolution at which a document's pages are searched."""

import numpy as np

from shapesieve.core.errors import OptionError

DPI, _MOST_DPI = 200.0, 9600


def checked_dpi(dpi: float) -> float:
    if not (isinstance(dpi, int | float | np.number) and 1 <= dpi <= _MOST_DPI):
        raise OptionError(f"dpi must be a number from 1 to {_MOST_DPI}, not {dpi!r}")
    return float(dpi)
