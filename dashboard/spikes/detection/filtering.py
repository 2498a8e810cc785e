"""Filters a stretch of a continuous signal to the band of spikes."""

import numpy as np

BAND_HZ = (300.0, 6000.0)
# In this time the filter's response to an edge falls below rounding error.
SETTLING_S = 0.04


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


def band_passed(signal: np.ndarray, span: slice, rate_hz: float) -> tuple[np.ndarray, int]:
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


def without_margins(signal: np.ndarray, span: slice, rate_hz: float) -> np.ndarray:
    filtered, offset = band_passed(signal, span, rate_hz)
    return filtered[:, span.start - offset : span.stop - offset]
