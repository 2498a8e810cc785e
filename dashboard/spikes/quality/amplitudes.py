"""What the sizes of spikes tell of a unit."""

from collections.abc import Iterable

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.sampling import evenly
from dashboard.spikes.dataset import cube_of
from dashboard.spikes.detection import MAD_PER_SD
from dashboard.spikes.features import measure, resting_level
from dashboard.spikes.ranks import median, quantiles

# The mean of this many spikes is within 2% of a noise SD of the mean of all.
SAMPLE_SPIKES = 2500
QUIET_SHARE = 1 / 8  # of a snippet, at its start, lies before the spike
MIN_NOISE_SPIKES = 5
# spikeinterface's defaults for `amplitude_cutoff`.
CUTOFF_BINS, CUTOFF_SMOOTHING_BINS, MIN_CUTOFF_SPIKES = 100, 3, 500
# The threshold is where the smallest spikes end. Further out than this, they end by themselves.
LOWEST_SHARE, ONE_WAY_SHARE, HIGHEST_THRESHOLD_SD = 0.005, 0.9, 7.5
MIN_MARGIN_SPIKES = 50
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class ElectrodeLevels:
    """Each channel's resting level and noise, and how far out the detector's threshold lies."""

    def __init__(self, dataset: Dataset, groups: Iterable[np.ndarray]) -> None:
        whole = cube_of(dataset, evenly(np.arange(len(dataset)), SAMPLE_SPIKES))
        self.level = resting_level(whole)
        self.noise = _noise_sd(dataset, groups, whole)
        # The detector looked the way in which even the smallest spikes are large, or both ways.
        self.signs: tuple[int, ...] = (-1, 1)
        extents = self._extents(whole)
        either, *one_way = quantiles(np.array([extents.max(axis=0), *extents]), LOWEST_SHARE)[0]
        if max(one_way) > ONE_WAY_SHARE * either:
            self.signs = (self.signs[int(np.argmax(one_way))],)
        self.threshold = float(either if len(self.signs) > 1 else max(one_way))

    def heights(self, cube: np.ndarray) -> np.ndarray:
        """Return how far each spike reaches, the way that the detector looked."""
        return self._extents(cube).max(axis=0)

    def _extents(self, cube: np.ndarray) -> np.ndarray:
        ends, starts = {-1: np.fmin, 1: np.fmax}, np.arange(0, cube.size, cube.shape[2])
        # Along so short an axis, `reduce` is slower.
        tips = (
            ends[sign].reduceat(cube.ravel(), starts).reshape(cube.shape[:2]) for sign in self.signs
        )
        reaches = np.array(
            [sign * (tip - self.level) for sign, tip in zip(self.signs, tips, strict=True)]
        )
        return np.where(np.isnan(reaches), 0, reaches).max(axis=2)


def _noise_sd(dataset: Dataset, groups: Iterable[np.ndarray], whole: np.ndarray) -> np.ndarray:
    """Snippets hold no stretch without spikes, so noise is the spread at their start in a group."""
    _, channels, samples = whole.shape
    quiet = max(1, int(QUIET_SHARE * samples))
    starts = [
        cube_of(
            dataset, evenly(rows, max(MIN_NOISE_SPIKES, SAMPLE_SPIKES * len(rows) // len(dataset)))
        )
        for rows in groups
        if len(rows) >= MIN_NOISE_SPIKES
    ]
    noise = np.zeros(channels)
    if starts:
        quiet_parts = (cube[:, :, :quiet] for cube in starts)
        residuals = np.abs(np.concatenate([part - _mean(part) for part in quiet_parts]))
        present = (wire[np.isfinite(wire)] for wire in residuals.swapaxes(0, 1))
        noise = np.array([median(wire) if len(wire) else 0.0 for wire in present]) / MAD_PER_SD
    # Identical waveforms leave only rounding error.
    noise[noise <= 1e-9 * np.fmax.reduce(np.abs(whole), axis=None)] = np.nan
    return noise


def _mean(cube: np.ndarray) -> np.ndarray:
    """Of the samples that are present; NaN where none is."""
    mean = np.einsum("ijk->jk", cube) / len(cube)
    return (
        mean if np.isfinite(mean).all() else np.ma.masked_invalid(cube).mean(axis=0).filled(np.nan)
    )


def amplitude_metrics(
    dataset: Dataset, rows: np.ndarray, levels: ElectrodeLevels
) -> dict[str, float]:
    assert dataset.snippets
    cube, rate_hz = cube_of(dataset, evenly(rows, SAMPLE_SPIKES)), dataset.snippets.sampling_rate_hz
    mean = _mean(cube) - levels.level[:, None]
    peak = int(np.nan_to_num(np.abs(mean)).argmax())
    wire = peak // mean.shape[1]
    amplitudes = np.sign(mean.flat[peak]) * dataset.matrix.block(rows, slice(peak, peak + 1))[:, 0]
    shape = measure(mean[None, [wire]], rate_hz, np.zeros(1))
    return {
        "snr": abs(mean.flat[peak]) / levels.noise[wire],
        "amplitude_cutoff": _amplitude_cutoff(amplitudes[np.isfinite(amplitudes)]),
        "amplitude": (shape.peak - shape.trough).item(),
        "width_ms": shape.width.item() if rate_hz else np.nan,
        "threshold_margin": _margin(levels.heights(cube), levels.threshold, levels.noise[wire]),
    }


def _margin(heights: np.ndarray, threshold: float, noise_sd: float) -> float:
    """Return how far the median spike passes the threshold, in SDs of the noise or of the unit."""
    middle, high = quantiles(heights, 0.5, 0.84)
    if (
        len(heights) < MIN_MARGIN_SPIKES
        or high == middle
        or not threshold < HIGHEST_THRESHOLD_SD * noise_sd
    ):
        return np.nan
    return float((middle - threshold) / min(noise_sd, high - middle))


def _amplitude_cutoff(amplitudes: np.ndarray) -> float:
    """Take the upper tail, beyond the density of the lowest bin, as a mirror of what was lost."""
    from scipy.ndimage import gaussian_filter1d

    levels = np.unique(evenly(amplitudes, SAMPLE_SPIKES))
    if len(amplitudes) < MIN_CUTOFF_SPIKES or len(levels) < 2:
        return np.nan
    # Spreading values over the converter's step keeps coarse data from making a comb of the bins.
    turns = np.arange(len(amplitudes)) * _GOLDEN_RATIO
    spread = np.diff(levels).min() * (turns - np.floor(turns))
    spread += amplitudes
    places = (spread - spread.min()) * (CUTOFF_BINS / np.ptp(spread))
    counts = np.bincount(np.minimum(places.astype(np.intp), CUTOFF_BINS - 1))
    density = gaussian_filter1d(counts.astype(float), CUTOFF_SMOOTHING_BINS, mode="nearest")
    lost = density[np.flatnonzero(density >= density[0])[-1] + 1 :].sum()
    return min(float(lost / (len(amplitudes) + lost)), 0.5)
