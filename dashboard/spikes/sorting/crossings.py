"""Recognises spikes that are no neuron's: the background crossing the threshold, and echoes."""

import numpy as np

from dashboard.spikes.sorting.electrodes import TrainingSample
from dashboard.spikes.sorting.model import SpikeModel

JUDGED_SPIKES = 500
# The span of a set's peaks, from the 2nd to the 84th percentile, in noise SDs. Noise that crosses
# a threshold of 3 to 5 SDs barely passes it, and spans about 0.5. A neuron spans 3 if it is clear
# of the threshold, and 1.4 if half of its spikes are missed.
NOISE_SPAN, CLEAR_SPAN = 1.1, 2.0
# Peaks that are all alike, but further out than this or than the smallest peaks, are clipped.
HIGHEST_THRESHOLD_SD, ABOVE_SMALLEST_SD = 7.5, 1.5
# Where the background holds distant spikes, its crossings reach further. Their peaks still pile up
# at the threshold: the median lies this low in the span (0.37 if exponential, 0.67 if normal).
PILED_UP, FAINT_SD = 0.47, 5.0
# An echo comes this soon after a spike of at least this share of its own size.
ECHO_S, ECHO_RATIO = 0.003, 0.9


class Crossings:
    """How each spike of a sample met the detector."""

    def __init__(self, model: SpikeModel, sample: TrainingSample) -> None:
        # The detector fired near the time at which nearly all spikes are large, either way up.
        few = sample.waveforms[:JUDGED_SPIKES]
        time = int(np.sort(np.abs(few).max(axis=1), axis=0)[len(few) // 10].argmax())
        reach = round(float(model.grid[-1]) / 2)
        window = sample.waveforms[:, :, max(time - reach, 0) : time + reach + 1]
        peaks = np.abs(window.T, order="C").max(axis=0)
        # The threshold stays where it is while the spikes drift.
        peaks *= sample.electrode.gains(sample.rows)
        sd = model.background.sd
        # (2, spikes), in noise SDs: for a threshold set in volts, and one set for each channel.
        self.heights = np.array([peaks.max(axis=0) / sd.mean(), (peaks / sd[:, None]).max(axis=0)])
        smallest = np.sort(self.heights[:, :JUDGED_SPIKES])[:, len(few) // 10]
        # (2,): the highest that the threshold can be.
        self.ceiling = np.minimum(smallest + ABOVE_SMALLEST_SD, HIGHEST_THRESHOLD_SD)
        self.is_echo = _echoes(sample)
        self._known_peaks: dict[bytes, np.ndarray] = {}

    def are_noise(self, rows: np.ndarray) -> bool:
        """The tail of a large spike can cross the threshold again; such echoes are noise too."""
        return self.are_faint(rows) or bool(self.is_echo[rows].mean() > 0.5)

    def are_faint(self, rows: np.ndarray) -> bool:
        low, median, high = self._peaks(rows)
        span = np.where(low < self.ceiling, high - low, np.inf)
        piled_up = (median - low < PILED_UP * (high - low)) & (high < FAINT_SD)
        return bool((piled_up | (span < NOISE_SPAN)).any())

    def are_clear(self, rows: np.ndarray) -> bool:
        """Are these spikes so far beyond the threshold that it does not shape their cloud?"""
        low, _, high = self._peaks(rows)
        return bool(((low >= self.ceiling) | (high - low > CLEAR_SPAN)).all())

    def _peaks(self, rows: np.ndarray) -> np.ndarray:
        """Several steps ask about the same cluster."""
        if (key := rows.tobytes()) not in self._known_peaks:
            ordered = np.sort(self.heights.take(rows, 1))
            self._known_peaks[key] = ordered.T[[len(rows) * share // 100 for share in (2, 50, 84)]]
        return self._known_peaks[key]


def _echoes(sample: TrainingSample) -> np.ndarray:
    # Where spikes are dense, a short gap is no sign of anything. Echoes may fill most gaps.
    gaps_s = np.sort(sample.gaps_s[:JUDGED_SPIKES])
    is_echo = sample.gaps_s < min(ECHO_S, gaps_s[len(gaps_s) * 9 // 10] / 8)
    early = np.flatnonzero(is_echo)
    # An echo can have an echo of its own.
    near, waveforms = sample.neighbours(early, np.array([-1, -2]), ECHO_S)
    before = np.zeros(near.shape)
    before[near] = np.abs(waveforms).max(axis=(1, 2))
    own = np.abs(sample.waveforms[early]).max(axis=(1, 2))
    is_echo[early] = before.max(axis=1) > ECHO_RATIO * own
    return is_echo
