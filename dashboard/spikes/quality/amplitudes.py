"""What the sizes of spikes tell of a unit."""

from collections.abc import Iterable

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.spikes.dataset import cube_of
from dashboard.spikes.detection import MAD_PER_SD

# The mean of this many spikes is within 2% of a noise SD of the mean of all.
SAMPLE_SPIKES = 2500
QUIET_SHARE = 1 / 8  # of a snippet, at its start, lies before the spike
MIN_NOISE_SPIKES = 5
# spikeinterface's defaults for `amplitude_cutoff`.
CUTOFF_BINS, CUTOFF_SMOOTHING_BINS, MIN_CUTOFF_SPIKES = 100, 3, 500
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def peak_to_peak(dataset: Dataset) -> np.ndarray:
    """Return each spike's height on the channel where it is largest."""
    heights = np.empty(len(dataset))
    for rows in spans(len(dataset), BLOCK_CELLS // dataset.matrix.shape[1]):
        heights[rows] = np.ptp(cube_of(dataset, rows), axis=2).max(axis=1)
    return heights


def measure_baseline(dataset: Dataset, groups: Iterable[np.ndarray]) -> np.ndarray:
    """Return (2, features): each one's level without a spike, and the noise SD about that.

    Snippets hold no stretch without spikes, so noise is the spread at their start in a group.
    """
    n_spikes = len(dataset)
    whole = cube_of(dataset, evenly(np.arange(n_spikes), SAMPLE_SPIKES))
    _, channels, samples = whole.shape
    # A signal that is never negative was stored with an offset.
    level = np.where(whole.min(axis=(0, 2)) >= 0, np.median(whole[:, :, 0], axis=0), 0)
    quiet = max(1, int(QUIET_SHARE * samples))
    starts = [
        cube_of(dataset, evenly(rows, max(MIN_NOISE_SPIKES, SAMPLE_SPIKES * len(rows) // n_spikes)))
        for rows in groups
        if len(rows) >= MIN_NOISE_SPIKES
    ]
    noise = np.zeros(channels)
    if starts:
        residuals = np.concatenate([(cube - cube.mean(axis=0))[:, :, :quiet] for cube in starts])
        noise = np.median(np.abs(residuals), axis=(0, 2)) / MAD_PER_SD
    # Identical waveforms leave only rounding error.
    noise[noise <= 1e-9 * np.abs(whole).max()] = np.nan
    return np.repeat([level, noise], samples, axis=1)


def amplitude_metrics(dataset: Dataset, rows: np.ndarray, baseline: np.ndarray) -> dict[str, float]:
    level, noise = baseline
    mean = dataset.matrix.block(evenly(rows, SAMPLE_SPIKES)).mean(axis=0) - level
    peak = int(np.abs(mean).argmax())
    amplitudes = np.sign(mean[peak]) * dataset.matrix.block(rows, slice(peak, peak + 1))[:, 0]
    return {
        "snr": abs(mean[peak]) / noise[peak],
        "amplitude_cutoff": _amplitude_cutoff(amplitudes),
    }


def _amplitude_cutoff(amplitudes: np.ndarray) -> float:
    """Take the upper tail, beyond the density of the lowest bin, as a mirror of what was lost."""
    from scipy.ndimage import gaussian_filter1d

    levels = np.unique(evenly(amplitudes, SAMPLE_SPIKES))
    if len(amplitudes) < MIN_CUTOFF_SPIKES or len(levels) < 2:
        return np.nan
    # Spreading values over the converter's step keeps coarse data from making a comb of the bins.
    spread = np.diff(levels).min() * (np.arange(len(amplitudes)) * _GOLDEN_RATIO % 1)
    counts = np.histogram(amplitudes - levels[0] + spread, CUTOFF_BINS)[0]
    density = gaussian_filter1d(counts.astype(float), CUTOFF_SMOOTHING_BINS, mode="nearest")
    lost = density[np.flatnonzero(density >= density[0])[-1] + 1 :].sum()
    return min(float(lost / (len(amplitudes) + lost)), 0.5)
