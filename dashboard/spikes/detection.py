"""Finds spikes in a continuous signal and cuts a snippet around each."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.parallel import on_threads, spans, thread_map

BAND_HZ = (300.0, 6000.0)
MIN_RATE_HZ = 5000.0
SNIPPET_S, BEFORE_PEAK_S = 0.0016, 0.0005
DEFAULT_THRESHOLD = 4.5  # noise SDs
MAX_BUNDLE_CHANNELS = 4  # up to a tetrode, all channels see the same spikes
MAD_PER_SD = 0.6745  # of a normal distribution
# Only the highest peak within this time of itself is a spike.
DEAD_TIME_S = 0.0005
# A spike's own earlier and later lobes lie this close to its peak, and stay under this share of it.
LOBE_S, LOBE_SHARE = 0.0025, 0.4
# In this time the filter's response to an edge falls below rounding error.
SETTLING_S = 0.04
NOISE_WINDOWS, NOISE_WINDOW_S = 20, 0.25
CHUNK_CELLS = 1 << 21
_SIGNS = {"negative": (-1,), "positive": (1,), "both": (-1, 1)}


@dataclass(frozen=True)
class Detection:
    """Spikes in order of time."""

    waveforms: np.ndarray  # filtered; (spikes, samples, channels of one electrode)
    peak_samples: np.ndarray
    electrode: np.ndarray  # from 0
    polarities: tuple[str, ...]  # for each electrode
    noise_sd: np.ndarray  # for each channel; 0 where it is flat


@dataclass(frozen=True)
class _Peaks:
    waveforms: np.ndarray
    samples: np.ndarray
    electrode: np.ndarray
    # How far the peak passes the threshold, in noise SDs; 0 if it is a lobe of an opposite one.
    votes: np.ndarray


def detect_spikes(
    signal: np.ndarray,
    rate_hz: float,
    *,
    polarity: str | None = None,
    threshold: float = DEFAULT_THRESHOLD,
) -> Detection:
    """Detect spikes in `signal` (samples, channels), which may be a memory map.

    With no `polarity`, each electrode takes the direction in which its larger peaks point.
    """
    n_samples, n_channels = signal.shape
    noise_sd = _noise_sd(signal, rate_hz)
    tried = [polarity] if polarity else ["negative", "positive"]
    chunks = spans(n_samples, CHUNK_CELLS // n_channels)

    def search(chunk: slice) -> list[_Peaks]:
        filtered, offset = _band_passed(signal, chunk, rate_hz)
        return [_peaks(filtered, offset, chunk, noise_sd, rate_hz, p, threshold) for p in tried]

    found = on_threads("Detecting spikes", search, chunks)
    n_electrodes = n_channels // _bundle_width(n_channels)
    votes = sum(
        np.array([np.bincount(p.electrode, p.votes, n_electrodes) for p in c]) for c in found
    )
    winner = np.argmax(votes, axis=0)
    kept = [(p, winner[p.electrode] == index) for chunk in found for index, p in enumerate(chunk)]
    samples = np.concatenate([peaks.samples[keep] for peaks, keep in kept])
    electrode = np.concatenate([peaks.electrode[keep] for peaks, keep in kept])
    order = np.lexsort((electrode, samples))
    waveforms = np.concatenate([peaks.waveforms[keep] for peaks, keep in kept])[order]
    polarities = tuple(tried[index] for index in winner)
    return Detection(waveforms, samples[order], electrode[order], polarities, noise_sd)


def band_hz(rate_hz: float) -> tuple[float, float]:
    return BAND_HZ[0], min(BAND_HZ[1], 0.45 * rate_hz)


def bridge_gaps(traces: np.ndarray) -> None:
    """Draw a straight line over missing samples, since a step would look like a spike."""
    known = np.isfinite(traces)
    if known.all():
        return
    # With both ends of each trace in place, no line runs from one trace into the next.
    each = np.arange(len(traces))
    traces[:, 0] = traces[each, known.argmax(axis=1)]
    traces[:, -1] = traces[each, -1 - known[:, ::-1].argmax(axis=1)]
    traces[~known.any(axis=1)] = 0
    known[:, [0, -1]] = True
    gaps = np.flatnonzero(~known)
    if len(gaps):
        edges = np.flatnonzero(known & ~(np.roll(known, 1) & np.roll(known, -1)))
        traces.flat[gaps] = np.interp(gaps, edges, traces.flat[edges])


def _bundle_width(n_channels: int) -> int:
    return n_channels if n_channels <= MAX_BUNDLE_CHANNELS else 1


def _band_passed(signal: np.ndarray, span: slice, rate_hz: float) -> tuple[np.ndarray, int]:
    """Return this span with margins as (channels, samples), and the sample that it starts at."""
    from scipy.signal import butter, sosfiltfilt

    margin = round(SETTLING_S * rate_hz)
    start = max(0, span.start - margin)
    raw = np.array(signal[start : span.stop + margin].T, np.float64, order="C")
    if signal.dtype.kind == "f":
        bridge_gaps(raw)
    # A flat stretch then filters to exactly zero.
    raw -= raw[:, :1]
    sections = butter(2, band_hz(rate_hz), "bandpass", fs=rate_hz, output="sos")
    # Mirroring, unlike the default, puts no step at the ends of a noisy recording.
    padding = min(margin // 4, raw.shape[1] - 1)
    return sosfiltfilt(sections, raw, padtype="even", padlen=padding).astype(np.float32), start


def _noise_sd(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    """Estimate each channel's noise from the median absolute deviation, which spikes hardly move.

    The windows are spread over the recording. Blanked or clipped stretches do not count.
    """
    windows = spans(len(signal), round(NOISE_WINDOW_S * rate_hz))
    picks = np.unique(np.linspace(0, len(windows) - 1, NOISE_WINDOWS).astype(int))

    def deviation(window: slice) -> np.ndarray:
        filtered, offset = _band_passed(signal, window, rate_hz)
        inside = np.abs(filtered[:, window.start - offset : window.stop - offset])
        raw = signal[window].T
        # A sample is live if the signal moves within its stretch of 32.
        starts = np.arange(0, raw.shape[1], 32)
        moves = np.maximum.reduceat(raw, starts, 1) > np.minimum.reduceat(raw, starts, 1)
        live = np.repeat(moves, 32, axis=1)[:, : raw.shape[1]]
        return np.ma.median(np.ma.array(inside, mask=~live), axis=1).filled(np.nan)

    deviations = np.ma.masked_invalid(list(thread_map(deviation, [windows[i] for i in picks])))
    return np.ma.median(deviations, axis=0).filled(0) / MAD_PER_SD


def _peaks(
    filtered: np.ndarray,
    offset: int,
    chunk: slice,
    noise_sd: np.ndarray,
    rate_hz: float,
    polarity: str,
    threshold: float,
) -> _Peaks:
    width, length = _bundle_width(len(filtered)), filtered.shape[1]
    bundles = filtered.reshape(-1, width, length)
    scores = bundles / np.where(noise_sd > 0, noise_sd, np.inf).reshape(-1, width, 1)
    height = np.max([(sign * scores).max(axis=1) for sign in _SIGNS[polarity]], axis=0)
    inner = height[:, 1:-1]
    tops = (inner > threshold) & (inner > height[:, :-2]) & (inner >= height[:, 2:])
    electrode, at = np.nonzero(tops)
    at += 1
    snippet = np.arange(round(SNIPPET_S * rate_hz)) - round(BEFORE_PEAK_S * rate_hz)
    ours = (at + offset >= chunk.start) & (at + offset < chunk.stop)
    ours &= (at + snippet[0] >= 0) & (at + snippet[-1] < length)
    electrode, at = electrode[ours], at[ours]

    def highest_near(trace: np.ndarray, reach_s: float) -> np.ndarray:
        reach = round(reach_s * rate_hz)
        around = np.clip(at[:, None] + np.arange(-reach, reach + 1), 0, length - 1)
        return trace[electrode[:, None], around].max(axis=1)

    peak = height[electrode, at]
    size = np.abs(scores).max(axis=1)
    largest = highest_near(size, LOBE_S)
    # Searching both ways, the opposite phases of one spike must not count twice.
    dead_time_s = SNIPPET_S - BEFORE_PEAK_S if polarity == "both" else DEAD_TIME_S
    spike = peak >= highest_near(height, dead_time_s)
    spike &= peak >= LOBE_SHARE * highest_near(height, LOBE_S)
    votes = np.where(peak >= largest, np.minimum(peak - threshold, 4 * threshold), 0)
    electrode, at = electrode[spike], at[spike]
    waveforms = bundles[electrode[:, None], :, at[:, None] + snippet]
    return _Peaks(waveforms, at + offset, electrode, votes[spike])
