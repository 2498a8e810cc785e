"""Measures each wire's noise, and tells which wires are dead or broken."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.parallel import spans, thread_map
from dashboard.spikes.detection.filtering import without_margins

MAD_PER_SD = 0.6745  # of a normal distribution
NOISE_WINDOWS, NOISE_WINDOW_S = 20, 0.25
LIVE_SAMPLES = 32  # a sample is live if the signal moves within its stretch of so many
# Neighbouring samples tell much the same, so every few of them are kept, and no more than fit.
MIN_STEP, KEPT_CELLS = 5, 1 << 22
# A flat wire changes this share as often as the liveliest. A railed one is at its extremes for this
# share of the time more than the best.
FLAT_SHARE, RAILED_SHARE = 0.2, 0.25
# Normal noise passes this many SDs once in 26 million samples. Spikes do so in several windows.
SPIKE_SD, SPIKING_WINDOWS = 5.5, 3
# Times the usual noise: too much for a wire without spikes; too much or too little for any wire.
NOISY, BROKEN = 3, 10


@dataclass(frozen=True)
class Noise:
    """What windows that are spread over the recording show."""

    sd: np.ndarray  # for each channel; 0 where it is flat
    excerpt: np.ndarray  # filtered, (channels, samples)
    live: np.ndarray  # False where the excerpt is blanked or clipped
    # For each channel, the shares of samples that differ from the last, and that are its extremes.
    moving: np.ndarray
    at_rails: np.ndarray


def spread_windows(n_samples: int, length: int, most: int) -> list[slice]:
    windows = spans(n_samples, length)
    return [windows[i] for i in np.unique(np.linspace(0, len(windows) - 1, most).astype(int))]


def robust_sd(values: np.ndarray, live: np.ndarray) -> np.ndarray:
    """Estimate the noise of each trace from its median size, which spikes hardly move."""
    return np.nan_to_num(_median_size(values, live)) / MAD_PER_SD


def measure_noise(signal: np.ndarray, rate_hz: float) -> Noise:
    windows = spread_windows(len(signal), round(NOISE_WINDOW_S * rate_hz), NOISE_WINDOWS)
    step = max(MIN_STEP, len(windows) * windows[0].stop * signal.shape[1] // KEPT_CELLS)

    def measure(window: slice) -> tuple[np.ndarray, ...]:
        filtered, raw = without_margins(signal, window, rate_hz), signal[window].T.copy()
        starts = np.arange(0, raw.shape[1], LIVE_SAMPLES)
        moves = np.maximum.reduceat(raw, starts, 1) > np.minimum.reduceat(raw, starts, 1)
        live = np.repeat(moves, LIVE_SAMPLES, axis=1)[:, : raw.shape[1]]
        kept = filtered, live, raw, live & (raw != np.roll(raw, 1, axis=1))
        return _median_size(filtered, live)[:, None], *(one[:, ::step].copy() for one in kept)

    sizes, excerpt, live, raw, moving = map(
        np.hstack, zip(*thread_map(measure, windows), strict=True)
    )
    sd = np.ma.median(np.ma.masked_invalid(sizes), axis=1).filled(0) / MAD_PER_SD
    low, high = (pick.reduce(raw, axis=1, keepdims=True) for pick in (np.fmin, np.fmax))
    return Noise(
        sd, excerpt, live, moving.mean(axis=1), ((raw == low) | (raw == high)).mean(axis=1)
    )


def faults(noise: Noise, gains: np.ndarray | float) -> dict[int, str]:
    """Say what is wrong with each channel that is of no use, judging it by the others."""
    flat = (noise.sd == 0) | (noise.moving < FLAT_SHARE * noise.moving.max())
    railed = ~flat & (noise.at_rails > RAILED_SHARE + noise.at_rails.min())
    noisy, sound = np.zeros_like(flat), ~(flat | railed)
    if sound.sum() > 1:
        parts = np.array_split(abs(noise.excerpt) > SPIKE_SD * noise.sd[:, None], NOISE_WINDOWS, 1)
        spiking = np.sum([part.any(axis=1) for part in parts], axis=0) >= SPIKING_WINDOWS
        # Most inputs may be unconnected, so the wires with spikes set the standard.
        standard = sound & spiking if np.any(sound & spiking) else sound
        level = noise.sd * abs(gains)
        level = level / np.quantile(level[standard], 0.5, method="higher")
        noisy = sound & (level > np.where(spiking, BROKEN, NOISY))
        flat |= sound & ~spiking & (level < 1 / BROKEN)
    words = np.select([flat, railed, noisy], ["flat", "railed", "noisy"], "")
    return {channel: str(word) for channel, word in enumerate(words) if word}


def _median_size(values: np.ndarray, live: np.ndarray) -> np.ndarray:
    """NaN where nothing is live. Sorting is several times faster than a masked median."""
    sizes = np.sort(np.where(live, abs(values), np.nan), axis=-1)
    count = live.sum(axis=-1, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    return np.take_along_axis(sizes, middle, axis=-1).mean(axis=-1)
