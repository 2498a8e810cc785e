"""A spike is its cluster's mean waveform, scaled and delayed a little, plus background noise."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dashboard.spikes.detection import MAD_PER_SD
from dashboard.spikes.sorting import kernels
from dashboard.spikes.sorting.shifts import STEPS, TAPS

# White noise of this share of the variance is assumed on top. Without it, whitening would
# magnify bands that a filter has emptied, where only aliasing and interpolation error are left.
WHITE_NOISE_SHARE = 0.2
QUIET_SHARE = 0.85  # the other residuals may hold a second spike
WHITENED_DIMENSIONS = 16  # kept for one channel; twice as many for a tetrode

# Spikes shrink within a burst and as the electrode drifts; as a share of their size.
MIN_GAIN_SD, MAX_GAIN_SD = 0.05, 0.25
# Until a cluster is known; without it a faint spike would follow the noise to any lag.
USUAL_LAG_STEPS = 2
MIN_SPREAD = 0.8
# A spike whose misfit is larger is a stray: an overlap, an artefact, or of a unit not yet found.
STRAY_MISFIT = 2.5
SAME_SHAPE = np.cos(np.radians(12))  # what drift and the threshold leave of one neuron's likeness
DESCRIBED_SPIKES = 500  # more do not improve a mean
NO_ROWS = np.arange(0)


class BackgroundNoise:
    """Whitens residuals, in the directions in which the waveforms stand out most.

    The noise is taken to be stationary, so that a few dozen spikes are enough to learn it.
    """

    def __init__(self, residuals: np.ndarray, waveforms: np.ndarray) -> None:
        _, channels, samples = residuals.shape
        flat = residuals.reshape(len(residuals), -1)
        energy = squares(flat)
        quiet = flat[energy <= np.sort(energy)[int(QUIET_SHARE * len(energy))]]
        covariance = _stationary(quiet.T @ quiet / len(quiet), channels, samples)
        variances, axes = np.linalg.eigh(covariance)
        floor = max(WHITE_NOISE_SHARE * variances.mean(), 1e-4)
        whitener = (axes / np.sqrt(np.maximum(variances, 0) + floor)).astype(np.float32)
        white = waveforms.reshape(len(waveforms), -1) @ whitener
        # An artefact must not crowd out the spikes.
        lengths = squares(white) + 1e-6
        white *= np.sqrt(np.minimum(1, 100 * middle_of(lengths) / lengths))[:, None]
        kept = round(WHITENED_DIMENSIONS * channels**0.5)
        self.whitener = whitener @ np.linalg.eigh(white.T @ white)[1][:, -kept:]  # (features, kept)
        self.sd = np.sqrt(np.maximum(np.diag(covariance)[::samples], floor))  # for each channel
        # The squared length of a typical whitened residual.
        self.dimensions = max(middle_of(squares(self.whiten(residuals))), 1.0)

    def whiten(self, waveforms: np.ndarray) -> np.ndarray:
        return waveforms.reshape(-1, len(self.whitener)) @ self.whitener


def squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def middle_of(values: np.ndarray) -> float:
    """Return the upper median, which on short arrays costs far less than `np.median`."""
    return float(kernels.middle(values.astype(np.float32)))


def _stationary(covariance: np.ndarray, channels: int, samples: int) -> np.ndarray:
    """Average the entries that share a pair of channels and a lag."""
    channel, time = np.divmod(np.arange(channels * samples), samples)
    kind = ((channel[:, None] * channels + channel) * 2 + 1) * samples + time[:, None] - time
    # Dividing by the full length at every lag keeps the matrix positive semi-definite.
    return np.bincount(kind.ravel(), covariance.ravel())[kind] / samples


@dataclass(frozen=True)
class SpikeCluster:
    """One cloud of spikes. A unit that drifts or bursts is made of several."""

    mean: np.ndarray  # (channels, samples)
    count: float = 1.0
    gain_sd: float = MAX_GAIN_SD
    lag_sd: float = np.inf  # in samples
    spread: float = 1.0  # its spikes' squared residuals, relative to the background's
    rows: np.ndarray = field(default_factory=NO_ROWS.copy)  # of the sample, once shared out


@dataclass(frozen=True)
class Fit:
    """For each spike, its likeliest cluster."""

    index: np.ndarray
    lag: np.ndarray
    misfit: np.ndarray  # the squared residual, relative to the usual one in that cluster

    def members(self, count: int) -> list[np.ndarray]:
        """Return the rows of each of `count` clusters, and last the strays, which are in none."""
        index = np.where(self.misfit > STRAY_MISFIT, count, self.index)
        return [np.flatnonzero(index == cluster) for cluster in range(count + 1)]


@dataclass(frozen=True)
class Bank:
    """Each cluster's whitened mean at each lag."""

    copies: np.ndarray  # (clusters × lags, dimensions)
    terms: np.ndarray  # see `kernels.bank`
    lags: np.ndarray

    def compare(self, white: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the best lags and the squared distances there, both (clusters, spikes)."""
        return kernels.best_lags(self.copies @ white.T, white, self.terms, self.lags)


@dataclass(frozen=True)
class SpikeModel:
    background: BackgroundNoise
    grid: np.ndarray  # the lags that are tried, in samples

    @cached_property
    def step(self) -> float:
        return float(self.grid[1] - self.grid[0])

    def white_means(self, clusters: list[SpikeCluster]) -> np.ndarray:
        return self.background.whiten(np.array([cluster.mean for cluster in clusters]))

    def likeness(self, clusters: list[SpikeCluster]) -> np.ndarray:
        """Return the cosines between the whitened means, each pair at its best lag."""
        white = self.white_means(clusters)
        copies = self.bank(clusters, self.grid).copies
        cosines = copies @ white.T / np.sqrt(np.outer(squares(copies), squares(white)) + 1e-9)
        best = cosines.reshape(len(clusters), -1, len(clusters)).max(axis=1)
        return np.maximum(best, best.T)

    def log_sizes(self, waveforms: np.ndarray) -> np.ndarray:
        """Return the logarithms of the spikes' whitened lengths, less what the noise adds."""
        energy = squares(self.background.whiten(waveforms))
        return np.log(np.maximum(energy - self.background.dimensions, 1)) / 2

    def bank(self, clusters: list[SpikeCluster], lags: np.ndarray) -> Bank:
        means = np.array([c.mean for c in clusters], np.float32)
        freedom = np.array([(c.gain_sd, c.lag_sd) for c in clusters], np.float32)
        copies, terms = kernels.bank(means, freedom, lags, self.background.whitener, TAPS)
        return Bank(copies, terms, lags)

    def compare(
        self, white: np.ndarray, clusters: list[SpikeCluster]
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.bank(clusters, self.grid).compare(white)

    def fit(self, white: np.ndarray, clusters: list[SpikeCluster]) -> Fit:
        bank, dimensions = self.bank(clusters, self.grid), self.background.dimensions
        spread, count = np.array([(c.spread, c.count) for c in clusters], np.float32).T.copy()
        prior = self._log_volumes(bank, clusters) + dimensions * np.log(spread) - 2 * np.log(count)
        # A monotonic function of the likelihood, which saves a logarithm for each entry.
        handicap = np.exp(prior / (kernels.RESIDUAL_DEGREES + dimensions))
        index, lag, misfit = kernels.fit(
            white, bank.copies, bank.terms, self.grid, spread, handicap
        )
        return Fit(index, lag, misfit / dimensions)

    def features(self, waveforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        freedom = np.array([[MAX_GAIN_SD, USUAL_LAG_STEPS * self.step]], np.float32)
        return kernels.features(waveforms, freedom, self.grid, self.background.whitener, TAPS)

    def describe(
        self, waveforms: np.ndarray, lags: np.ndarray, count: float, rows: np.ndarray = NO_ROWS
    ) -> SpikeCluster:
        """Return the cluster of `count` spikes like these, which lag so far behind one shape."""
        mean, energy, deviation, lateness, residual = kernels.core(
            waveforms[:DESCRIBED_SPIKES], lags[:DESCRIBED_SPIKES], self.background.whitener, TAPS
        )
        gain_variance = (deviation / MAD_PER_SD) ** 2 - 1 / energy
        gain_sd = min(max(gain_variance, MIN_GAIN_SD**2) ** 0.5, MAX_GAIN_SD)
        spread = max(residual / self.background.dimensions, MIN_SPREAD)
        lag_sd = lateness / MAD_PER_SD
        return SpikeCluster(mean.reshape(waveforms.shape[1:]), count, gain_sd, lag_sd, spread, rows)

    def _log_volumes(self, bank: Bank, clusters: list[SpikeCluster]) -> np.ndarray:
        """Freedom to scale and to lag spreads a cluster's probability thinner."""
        means, later = (bank.copies[at :: len(self.grid)] for at in (STEPS, STEPS + 1))
        per_step = squares(later - means)
        gain_sd, lag_sd = np.array([(c.gain_sd, c.lag_sd) for c in clusters], np.float32).T
        steps = np.minimum(np.maximum(lag_sd / self.step, 1), STEPS)
        return np.log1p(gain_sd**2 * squares(means)) + np.log1p(steps**2 * per_step)


def mean_of(rows: np.ndarray) -> np.ndarray:
    """Return the mean row as a matrix product, which is faster than `np.mean`."""
    shares = np.full(len(rows), 1 / len(rows), np.float32)
    return (shares @ rows.reshape(len(rows), -1)).reshape(rows.shape[1:])
