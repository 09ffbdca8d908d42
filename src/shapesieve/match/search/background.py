"""The mean and spread of a test's count on background (Amit eq 10), from an image's own edges."""

from typing import NamedTuple

import numpy as np

from shapesieve.edges.spreading import SpreadEdges
from shapesieve.match.search.bins import Hierarchy, features_of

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

        planes, reach = spread.planes(layer), 4 * width - 1
        top, left = (max(0, side - _SIDE) // 2 for side in planes.shape[1:])
        planes = planes[:, top : top + _SIDE, left : left + _SIDE].astype(np.float32)
        rates = planes.mean(axis=(1, 2))
        size = [fft.next_fast_len(side + 2 * reach, real=True) for side in planes.shape[1:]]
        live, shifts = np.flatnonzero(rates), np.arange(-reach, reach + 1)
        spectra = fft.rfft2((planes - rates[:, None, None])[live], size)
        sums = np.zeros((len(planes), len(planes), len(shifts), len(shifts)))
        for plane, one in zip(live, spectra, strict=True):
            rows = fft.ifft(one.conj() * spectra, axis=1)[:, shifts]
            sums[plane, live] = fft.irfft(rows, size[1])[:, :, shifts]
        return cls(rates, sums / planes[0].size)

    def moments(self, features: np.ndarray) -> tuple[float, float]:
        """The count's mean and standard deviation. Its variance is the sum of the covariances."""
        reach, planes = self.covariances.shape[-1] // 2, features[:, 2]
        dx, dy = (features[:, axis] - features[:, axis, None] for axis in range(2))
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
    own = map(features_of, bins)
    return np.array([layers[n].moments(f) for n, f in zip(bins["layer"], own, strict=True)]).T
