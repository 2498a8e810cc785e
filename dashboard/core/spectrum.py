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
        ceilings = np.array([self._ceiling(index) for index in range(testable)])
        if not testable or not np.isfinite(ceilings[0]):
            return Noise(0, np.inf)
        count = int(np.flatnonzero(self.values[:testable] > ceilings).max(initial=-1)) + 1
        return Noise(count, float(ceilings[: count + 1].min()))

    def statistics(self, count: int) -> np.ndarray:
        """Return Patterson's statistic for each leading eigenvalue, as `twstats` does."""
        found = np.full(count, np.nan)
        for index in range(min(count, self.rank - MIN_EIGENVALUES + 1)):
            value, rest, n_values = self.values[index], self.values[index + 1 :], self.rank - index
            weights = self._weights(index + 1).mean(axis=0)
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
            bulk, weights = self.values[noise.count :], self._weights(noise.count).mean(axis=0)
            spikes, n_bulk = self.values[: min(count, noise.count), None], self.rank - noise.count
            # Eigenvalues at the edge jitter by about this much, so a smaller gap is chance.
            least_gap = (spikes - bulk @ weights / n_bulk) * n_bulk ** (-2 / 3)
            pull = bulk / np.maximum(spikes - bulk, least_gap) @ weights
            shares[: len(spikes)] = 1 / (1 + pull / self.size)
        return shares

    def _ceiling(self, index: int) -> float:
        """Return the most that eigenvalue `index` could be, if it and all after it were noise."""
        powers, weights = np.arange(1, 4), self._weights(index + 1)
        # Deep in the noise, the correction can make a weight negative, and with it the spread.
        count = self.rank - index - 1 - weights.clip(max=0).sum(axis=1)
        sums = weights.clip(min=0) @ self.values[index + 1 :, None] ** powers
        if sums.min() <= 0:
            return np.inf
        # The tested value counts too, but no higher than noise goes, or it could hide itself.
        tested = np.minimum(self.values[index], _edge(sums, count))
        edges = _edge(sums + tested[:, None] ** powers, count + 1)
        return float(edges.mean() + NORMAL_CRITICAL * edges.std() * np.sqrt(len(edges) - 1))

    def _weights(self, first: int) -> np.ndarray:
        """Return how many eigenvalues each value from `first` on stands for.

        An estimate has one row for each probe left out, for the jackknife, and is corrected to
        give the number and the sum of these eigenvalues, which are known.
        """
        if self.shares is None:
            return np.ones((1, len(self.values) - first))
        shares = self.shares[:, first:]
        weights = (shares.sum(axis=0) - shares) * self.size / (len(shares) - 1)
        unit = self.trace / self.rank
        terms = np.array([np.ones(shares.shape[1]), self.values[first:] / unit])
        known = np.array([self.size - first, (self.trace - self.values[:first].sum()) / unit])
        levers = terms * weights.mean(axis=0)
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
    mean = sums[:, 0] / count
    spread = np.maximum(sums[:, 1] / count / mean**2 - 1, 1e-12)
    third = sums[:, 2] / count / mean**3 - 3 * spread - 1
    centre, scale = null_law(count, spread)
    return mean * (centre + CRITICAL * scale + np.maximum(third / spread - spread, 0))
