"""The mean and spread of a test's count on background (Amit eq 10), from an image's own edges."""

from typing import NamedTuple

import numpy as np

from shapesieve.edges.spreading import SpreadEdges
from shapesieve.search.bins import FREE, Hierarchy

_SIDE = 384  # of the middle part of a layer on which the covariances are measured


class Background(NamedTuple):
    """The statistics of one layer of spread edges."""

    rates: np.ndarray
    """How often each plane fires."""
    covariances: np.ndarray
    """By plane, plane, dy and dx, with no displacement in the middle."""

    @classmethod
    def of(cls, spread: SpreadEdges, layer: int, width: int) -> "Background":
        """Edges more than four strips of that `width` apart are taken to be independent."""
        from scipy import fft

        pixels = spread.view(layer)
        top, left = (max(0, side - _SIDE) // 2 for side in pixels.shape)
        pixels, reach = pixels[top : top + _SIDE, left : left + _SIDE], 4 * width - 1
        masks = [1 << kind for kind in range(FREE)] + [0x11 << kind for kind in range(4)]
        planes = np.array([pixels & mask != 0 for mask in masks], np.float32)
        rates = planes.mean(axis=(1, 2))
        size = [fft.next_fast_len(side + 2 * reach, real=True) for side in pixels.shape]
        spectra, shifts = (
            fft.rfft2(planes - rates[:, None, None], size),
            np.arange(-reach, reach + 1),
        )
        sums = [fft.irfft2(one.conj() * spectra, size)[:, shifts][:, :, shifts] for one in spectra]
        return cls(rates, np.array(sums) / pixels.size)

    def moments(self, features: np.ndarray) -> tuple[float, float]:
        """The count's mean and standard deviation. Its variance is the sum of the covariances."""
        reach, planes = self.covariances.shape[-1] // 2, features["plane"]
        dx, dy = (features[axis][None] - features[axis][:, None] for axis in ("dx", "dy"))
        first, second = np.nonzero(np.maximum(np.abs(dx), np.abs(dy)) <= reach)
        shifts = dy[first, second] + reach, dx[first, second] + reach
        variance = self.covariances[planes[first], planes[second], *shifts].sum()
        return float(self.rates[planes].sum()), float(np.sqrt(max(variance, 1e-6)))


def background_moments(hierarchy: Hierarchy, spread: SpreadEdges, chosen: np.ndarray) -> np.ndarray:
    """The mean and standard deviation for each chosen bin, as two rows."""
    bins = hierarchy.bins[chosen]
    layers = {
        layer: Background.of(spread, layer, hierarchy.layers[layer].spread)
        for layer in np.unique(bins["layer"]).tolist()
    }
    own = map(hierarchy.features_of, bins)
    return np.array([layers[n].moments(f) for n, f in zip(bins["layer"], own, strict=True)]).T
