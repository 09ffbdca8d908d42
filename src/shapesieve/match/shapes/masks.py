"""Which pixels of a template belong to its shape."""

import numpy as np

_SCRAP_DEPTH, _SCRAP_SHARE = 0.25, 0.3  # of the template's side, and of its ink
_TRACED_STEP, _FAINTEST_STEP, _TRACED_SHARE = 0.3, 16, 0.75


def without_scraps(grey: np.ndarray) -> np.ndarray | None:
    """A mask that hides the bits of neighbours which the crop's frame cuts through, if it does."""
    off = np.abs(grey - np.median(frame_of(grey)))
    ink = off > off.max() / 2
    if not 0 < frame_of(ink).mean() < 0.5:
        return None
    from scipy import ndimage

    pieces, _ = ndimage.label(ink, np.ones((3, 3)))
    scraps = np.zeros(grey.shape, bool)
    for number, box in enumerate(ndimage.find_objects(pieces), 1):
        depths = [
            (span.stop - span.start) / side
            for span, side in zip(box, grey.shape, strict=True)
            if span.start == 0 or span.stop == side
        ]
        if depths and max(depths) < _SCRAP_DEPTH:
            scraps[box] |= pieces[box] == number
    if not 0 < scraps.sum() < _SCRAP_SHARE * ink.sum():
        return None
    return all_around(~scraps) | ~all_around(~ink | scraps)


def is_traced(grey: np.ndarray, mask: np.ndarray) -> bool:
    """Whether a mask follows a part's own edge, so that it is the outline."""
    inner = all_around(all_around(mask))
    if frame_of(mask).mean() > 0.5 or not inner.any():
        return False
    from scipy import ndimage

    steps = ndimage.morphological_gradient(grey, size=5)
    clear = max(np.quantile(steps[mask], 0.99) * _TRACED_STEP, _FAINTEST_STEP)
    return bool(np.mean(steps[mask & ~all_around(mask)] > clear) > _TRACED_SHARE)


def frame_of(picture: np.ndarray) -> np.ndarray:
    """The first and last rows and columns, flattened."""
    return np.concatenate([picture[[0, -1]], picture[:, [0, -1]].T], axis=None)


def all_around(flags: np.ndarray) -> np.ndarray:
    """True where a pixel and its eight neighbours are."""
    result = flags.copy()
    for view in result, result.T:
        before = view.copy()
        view[1:] &= before[:-1]
        view[:-1] &= before[1:]
    return result
