"""All eigenvalues of a fit, known or estimated, and the Tracy-Widom test of which are noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# The upper 1% point of the Tracy-Widom law, as Patterson et al. (2006) use it.
CRITICAL = 2.0234
# As in EIGENSOFT, fewer eigenvalues than this are too few to test.
MIN_EIGENVALUES = 10
# The upper 1% point of the normal law, for the error of an estimated spectrum.
NORMAL_CRITICAL = 2.326
MAX_TESTED = 128


@dataclass(frozen=True)
class Noise:
    count: int  # the leading components that stand above noise
    ceiling: float  # an eigenvalue above this is not noise; infinite if nothing could be tested

    @property
    def tested(self) -> bool:
        return self.ceiling < np.inf


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues of ZZᵀ, falling.

    An iterative solver knows only the leading ones. Its other Ritz values are the nodes of a
    quadrature: each stands for `shares[probe, node]` of the `size` eigenvalues, as one of the
    random starting vectors sees it.
    """

    values: np.ndarray
    rank: int  # how many eigenvalues are not zero
    size: int  # how many there are: one fewer than rows, as centring takes one
    trace: float
    shares: np.ndarray | None = None

    @cached_property
    def noise(self) -> Noise:
        """Count the components up to the last one that Tracy-Widom rejects at α = 0.01.

        Stopping at the first that passes would let strong components hide each other.
        """
        known = len(self.values) // (2 if self.shares is None else 3)
        testable = max(min(self.rank - MIN_EIGENVALUES + 1, known, MAX_TESTED), 0)
        ceilings = self._ceilings(testable)
        if not testable or not np.isfinite(ceilings[0]):
            return Noise(0, np.inf)
        count = int(np.flatnonzero(self.values[:testable] > ceilings).max(initial=-1)) + 1
        return Noise(count, float(ceilings[: count + 1].min()))

    def statistics(self, count: int) -> np.ndarray:
        """Return Patterson's statistic for each leading eigenvalue, as `twstats` does."""
        found = np.full(count, np.nan)
        for index in range(min(count, self.rank - MIN_EIGENVALUES + 1)):
            value, rest, n_values = self.values[index], self.values[index + 1 :], self.rank - index
            weights = self._mean_weights(index + 1)
            mean = (value + weights @ rest) / n_values
            spread = (value**2 + weights @ rest**2) / n_values / mean**2 - 1
            centre, scale = null_law(n_values, spread)
            found[index] = (value / mean - centre) / scale
        return found

    def shrinkage(self, count: int, noise: Noise) -> np.ndarray:
        """Return the share of its due score that a new row gets on each of `count` components.

        An axis is partly made of the fitted rows' own noise, which a new row lacks. This is the
        d-estimator of the spiked covariance model (Dey and Lee 2019); it is 1 within the noise.
        """
        shares = np.ones(count)
        if noise.count:
            bulk, weights = self.values[noise.count :], self._mean_weights(noise.count)
            spikes, n_bulk = self.values[: min(count, noise.count), None], self.rank - noise.count
            # Eigenvalues at the edge jitter by about this much, so a smaller gap is chance.
            least_gap = (spikes - bulk @ weights / n_bulk) * n_bulk ** (-2 / 3)
            pull = bulk / np.maximum(spikes - bulk, least_gap) @ weights
            shares[: len(spikes)] = 1 / (1 + pull / self.size)
        return shares

    def _ceilings(self, count: int) -> np.ndarray:
        """Return the most that each leading eigenvalue could be, if it and the rest were noise."""
        powers, firsts = np.arange(1, 4), np.arange(1, count + 1)
        weights = self._weights(firsts)
        # Deep in the noise, the correction can make a weight negative, and with it the spread.
        counts = self.rank - firsts[:, None] - weights.clip(max=0).sum(axis=2)
        sums = weights.clip(min=0) @ self.values[:, None] ** powers
        sound = sums.min(axis=(1, 2)) > 0
        sums, counts = sums[sound], counts[sound]
        # The tested value counts too, but no higher than noise goes, or it could hide itself.
        tested = np.minimum(self.values[:count][sound, None], _edge(sums, counts))
        edges = _edge(sums + tested[..., None] ** powers, counts + 1)
        errors = edges.std(axis=1) * np.sqrt(edges.shape[1] - 1)
        ceilings = np.full(count, np.inf)
        ceilings[sound] = edges.mean(axis=1) + NORMAL_CRITICAL * errors
        return ceilings

    def _mean_weights(self, first: int) -> np.ndarray:
        return self._weights(np.array([first]))[0, :, first:].mean(axis=0)

    def _weights(self, firsts: np.ndarray) -> np.ndarray:
        """Return (firsts, probes, values): how many eigenvalues each from the first on stands for.

        An estimate has one row for each probe left out, for the jackknife, and is corrected to
        give the number and the sum of these eigenvalues, which are known.
        """
        later = np.arange(len(self.values)) >= firsts[:, None, None]
        if (shares := self.shares) is None:
            return later.astype(float)
        weights = later * ((shares.sum(axis=0) - shares) * self.size / (len(shares) - 1))
        unit = self.trace / self.rank
        terms = np.array([np.ones(len(self.values)), self.values / unit])
        known = np.array([self.size, self.rank]) - ~later @ terms.T
        levers = terms * weights.mean(axis=1, keepdims=True)
        return weights + (known - weights @ terms.T) @ np.linalg.pinv(levers @ terms.T) @ levers


def null_law(count: float | np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and scale of the largest of `count` noise eigenvalues with mean 1.

    Their variance, `spread`, gives the effective number of markers.
    """
    markers = (count + 2) / np.maximum(spread, 1e-12)
    long, short = np.sqrt(np.maximum(markers, count) - 1), np.sqrt(np.minimum(markers, count))
    return (long + short) ** 2 / markers, (long + short) * np.cbrt(1 / long + 1 / short) / markers


def _edge(sums: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Return the critical value for `count` eigenvalues with these sums of powers 1 to 3.

    Linkage skews the noise spectrum more than Patterson's effective number of markers allows,
    which moves its edge by the excess of the third cumulant over the second.
    """
    mean = sums[..., 0] / count
    spread = np.maximum(sums[..., 1] / count / mean**2 - 1, 1e-12)
    third = sums[..., 2] / count / mean**3 - 3 * spread - 1
    centre, scale = null_law(count, spread)
    return mean * (centre + CRITICAL * scale + np.maximum(third / spread - spread, 0))
