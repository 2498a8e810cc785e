"""Quick recordings whose spikes come at given times and sizes. Spikes never overlap in them."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import sosfilt

from dashboard.spikes.dataset import waveform_dataset
from tests.spikes.recordings import FILTER, RATE_HZ

SAMPLES, DEAD_TIME_S = 32, 0.001
_AT = np.arange(SAMPLES) - 8.0
_AFTER = np.maximum(_AT + 4, 0)
WIDE = 0.3 * np.exp(-((_AT - 11) ** 2) / 50) - np.exp(-(_AT**2) / 18)
NARROW = 0.6 * np.exp(-((_AT - 5) ** 2) / 12) - np.exp(-(_AT**2) / 5)
CHEW = -1.5 * np.exp(-_AFTER / 14) * np.sin(_AFTER / 3.3)
TICK = -1.5 * np.exp(-_AFTER / 8) * np.sin(_AFTER / 1.5)


@dataclass(frozen=True)
class Source:
    shape: np.ndarray
    times_s: np.ndarray
    sizes_sd: np.ndarray | float


def poisson(rng, rate_hz, seconds):
    times_s = np.sort(rng.uniform(0, seconds, rng.poisson(rate_hz * seconds)))
    return times_s[np.diff(times_s, prepend=-1) > 0.003]


def scene(sources, seed=0):
    """Return one electrode, and each row's source from 1."""
    rng = np.random.default_rng(seed)
    waves = [s.shape * (s.sizes_sd * rng.normal(1, 0.04, len(s.times_s)))[:, None] for s in sources]
    times_s = np.rint(np.concatenate([s.times_s for s in sources]) * RATE_HZ) / RATE_HZ
    rows = np.argsort(times_s, kind="stable")
    rows = rows[np.diff(times_s[rows], prepend=-1) > DEAD_TIME_S]
    noise = sosfilt(FILTER, rng.standard_normal(len(rows) * SAMPLES)).reshape(-1, SAMPLES)
    waveforms = np.vstack(waves)[rows] + noise / noise.std()
    truth = np.repeat(np.arange(len(sources)) + 1, list(map(len, waves)))[rows]
    return waveform_dataset(waveforms, times_s=times_s[rows], sampling_rate_hz=RATE_HZ), truth


def array_of(electrodes, seed=0):
    """Return what `np.savez` or the API takes, and each row's source on its electrode."""
    parts, truths = zip(
        *(scene(sources, seed + e) for e, sources in enumerate(electrodes)), strict=True
    )
    arrays = {
        "waveforms": np.vstack([part.matrix.values for part in parts]),
        "times": np.concatenate([part.times_s for part in parts]),
        "electrode": np.repeat(np.arange(len(parts)) + 1, list(map(len, parts))),
        "sampling_rate": RATE_HZ,
    }
    return arrays, np.concatenate(truths)
