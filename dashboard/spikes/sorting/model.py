"""A spike is its cluster's mean waveform, scaled and delayed a little, plus background noise."""

from dataclasses import dataclass, field

import numpy as np

from dashboard.core.parallel import spans
from dashboard.spikes.detection import MAD_PER_SD
from dashboard.spikes.sorting import kernels
from dashboard.spikes.sorting.shifts import at_each_lag, shifted

# White noise of this share of the variance is assumed on top. Without it, whitening would
# magnify bands that a filter has emptied, where only aliasing and interpolation error are left.
WHITE_NOISE_SHARE = 0.2
QUIET_SHARE = 0.85  # the other residuals may hold a second spike
WHITENED_DIMENSIONS = 16  # kept for one channel; twice as many for a tetrode

# Spikes shrink within a burst and as the electrode drifts; as a share of their size.
MIN_GAIN_SD, MAX_GAIN_SD = 0.05, 0.25
# Degrees of freedom of the Student t distributions of residuals and of lags.
RESIDUAL_DEGREES, LAG_DEGREES = 10, 4
# Until a cluster is known; without it a faint spike would follow the noise to any lag.
USUAL_LAG_STEPS = 2
MIN_SPREAD = 0.8
# A spike whose misfit is larger is a stray: an overlap, an artefact, or of a unit not yet found.
STRAY_MISFIT = 2.5
SAME_SHAPE = np.cos(np.radians(12))  # what drift and the threshold leave of one neuron's likeness
DESCRIBED_SPIKES = 500  # more do not improve a mean
CACHED_PRODUCTS = 1 << 17  # so many stay in the processor's cache, which also bounds the memory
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
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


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
class SpikeModel:
    background: BackgroundNoise
    grid: np.ndarray  # the lags that are tried, in samples

    @property
    def step(self) -> float:
        return float(self.grid[1] - self.grid[0])

    def white_means(self, clusters: list[SpikeCluster]) -> np.ndarray:
        return self.background.whiten(np.array([cluster.mean for cluster in clusters]))

    def likeness(self, clusters: list[SpikeCluster]) -> np.ndarray:
        """Return the cosines between the whitened means, each pair at its best lag."""
        white = self.white_means(clusters)
        copies = self.background.whiten(
            at_each_lag(np.array([c.mean for c in clusters]), self.grid)
        )
        cosines = copies @ white.T / np.sqrt(np.outer(squares(copies), squares(white)) + 1e-9)
        best = cosines.reshape(len(clusters), -1, len(clusters)).max(axis=1)
        return np.maximum(best, best.T)

    def log_sizes(self, waveforms: np.ndarray) -> np.ndarray:
        """Return the logarithms of the spikes' whitened lengths, less what the noise adds."""
        energy = squares(self.background.whiten(waveforms))
        return np.log(np.maximum(energy - self.background.dimensions, 1)) / 2

    def lag_costs(self, clusters: list[SpikeCluster], lags: np.ndarray) -> np.ndarray:
        """Return −2 log prior of each cluster and lag, up to a constant for each cluster."""
        lag_sd = np.array([[max(cluster.lag_sd, self.step)] for cluster in clusters], np.float32)
        return (LAG_DEGREES + 1) * np.log1p((lags / lag_sd) ** 2 / LAG_DEGREES)

    def compare(
        self, white: np.ndarray, clusters: list[SpikeCluster]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the best lags and the squared distances there, both (clusters, spikes)."""
        copies = at_each_lag(np.array([cluster.mean for cluster in clusters]), self.grid)
        bank = self.background.whiten(copies)
        energy = squares(bank).reshape(len(clusters), -1)
        gain_variance = np.array([[cluster.gain_sd**2] for cluster in clusters], np.float32)
        give = gain_variance / (1 + gain_variance * energy)
        penalty = self.lag_costs(clusters, self.grid)
        places, distance = np.empty((2, len(clusters), len(white)), np.float32)
        for part in spans(len(white), CACHED_PRODUCTS // len(bank)):
            products = (bank @ white[part].T).reshape(*energy.shape, -1)
            places[:, part], distance[:, part] = kernels.best_lags(products, energy, give, penalty)
        distance += squares(white)
        return places * self.step + self.grid[0], np.maximum(distance, 0)

    def fit(self, white: np.ndarray, clusters: list[SpikeCluster]) -> Fit:
        lags, distance = self.compare(white, clusters)
        dimensions = self.background.dimensions
        spread, count = np.array([(c.spread, c.count) for c in clusters], np.float32).T
        distance /= spread[:, None]
        prior = self._log_volumes(clusters) + dimensions * np.log(spread) - 2 * np.log(count)
        # A monotonic function of the likelihood, which saves a logarithm for each entry.
        handicap = np.exp(prior / (RESIDUAL_DEGREES + dimensions))
        cost = (RESIDUAL_DEGREES + distance) * handicap[:, None]
        index, spikes = cost.argmin(axis=0), np.arange(len(white))
        return Fit(index, lags[index, spikes], distance[index, spikes] / dimensions)

    def features(self, waveforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Align spikes to their mean. Returns them whitened, with the lag last; and the lags."""
        mean = SpikeCluster(mean_of(waveforms), lag_sd=USUAL_LAG_STEPS * self.step)
        lags = self.compare(self.background.whiten(waveforms), [mean])[0][0]
        white = self.background.whiten(shifted(waveforms, -lags))
        return np.column_stack([white, lags / self.step]), lags

    def describe(
        self, waveforms: np.ndarray, lags: np.ndarray, count: float, rows: np.ndarray = NO_ROWS
    ) -> SpikeCluster:
        """Return the cluster of `count` spikes like these, which lag so far behind one shape."""
        lags = lags[:DESCRIBED_SPIKES] - middle_of(lags[:DESCRIBED_SPIKES])
        aligned = shifted(waveforms[:DESCRIBED_SPIKES], -lags)
        white = self.background.whiten(aligned)
        distance = squares(white - mean_of(white))
        mean = mean_of(aligned[distance <= 2 * middle_of(distance)])
        centre = self.background.whiten(mean)[0]
        energy = max(float(centre @ centre), 1e-6)
        gains = white @ centre / energy
        gain_variance = (middle_of(np.abs(gains - 1)) / MAD_PER_SD) ** 2 - 1 / energy
        gain_sd = min(max(gain_variance, MIN_GAIN_SD**2) ** 0.5, MAX_GAIN_SD)
        spread = middle_of(squares(white) - energy * gains**2) / self.background.dimensions
        lag_sd = middle_of(np.abs(lags)) / MAD_PER_SD
        return SpikeCluster(mean, count, gain_sd, lag_sd, max(spread, MIN_SPREAD), rows)

    def _log_volumes(self, clusters: list[SpikeCluster]) -> np.ndarray:
        """Freedom to scale and to lag spreads a cluster's probability thinner."""
        means = self.white_means(clusters)
        later = at_each_lag(np.array([c.mean for c in clusters]), np.array([self.step]))
        per_step = squares(self.background.whiten(later) - means)
        gain_sd, lag_sd = np.array([(c.gain_sd, c.lag_sd) for c in clusters], np.float32).T
        steps = np.clip(lag_sd / self.step, 1, len(self.grid) // 2)
        return np.log1p(gain_sd**2 * squares(means)) + np.log1p(steps**2 * per_step)


def mean_of(rows: np.ndarray) -> np.ndarray:
    """Return the mean row as a matrix product, which is faster than `np.mean`."""
    shares = np.full(len(rows), 1 / len(rows), np.float32)
    return (shares @ rows.reshape(len(rows), -1)).reshape(rows.shape[1:])
