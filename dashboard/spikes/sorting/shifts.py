"""Moves waveforms in time by fractions of a sample."""

import numpy as np

from dashboard.spikes.sorting import kernels

# Lags are tried in steps of this phase of the spikes' typical frequency, this many each way.
STEP_RADIANS, STEPS = 0.2, 10
FAR_LAG_DISCOUNT = 0.5
LOBES, PHASES = 3, 64  # of Lanczos interpolation


def _lanczos_taps() -> np.ndarray:
    distance = np.arange(1 - LOBES, LOBES + 1) - np.arange(PHASES)[:, None] / PHASES
    taps = np.sinc(distance) * np.sinc(distance / LOBES)
    return (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)


TAPS = _lanczos_taps()


def shifted(waveforms: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """Delay each of (spikes, channels, samples) by so many samples; the ends are held."""
    return _delayed(waveforms, delays[:, None])


def at_each_lag(means: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Return (means, lags, channels, samples)."""
    return _delayed(means, grid[None]).reshape(len(means), len(grid), *means.shape[1:])


def _delayed(waveforms: np.ndarray, delays: np.ndarray) -> np.ndarray:
    waveforms = np.ascontiguousarray(waveforms, np.float32)
    return kernels.delay(waveforms, np.ascontiguousarray(delays, np.float32), TAPS)


def dominant_shape(waveforms: np.ndarray) -> np.ndarray:
    """Return the time course that most spikes share; a few huge artefacts do not set it."""
    sizes = np.linalg.norm(waveforms, axis=(1, 2), keepdims=True)
    traces = (waveforms / np.maximum(sizes, 1e-6)).reshape(-1, waveforms.shape[2])
    return np.linalg.eigh(traces.T @ traces)[1][:, -1]


def grid_for(shape: np.ndarray) -> np.ndarray:
    """Return the lags to try, in samples. They follow the spikes' width, so no rate is needed."""
    radians_per_sample = max(float(np.linalg.norm(np.diff(shape))), 2 * np.pi / len(shape))
    return (np.arange(-STEPS, STEPS + 1) * STEP_RADIANS / radians_per_sample).astype(np.float32)


def lags_behind(waveforms: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Return the lag at which `shape`, of either sign, explains most of each spike's channels."""
    grid = grid_for(shape)
    copies = at_each_lag(shape[None, None], grid)[0, :, 0]
    copies /= np.maximum(np.linalg.norm(copies, axis=1, keepdims=True), 1e-6)
    overlap = copies @ waveforms.reshape(-1, len(shape)).T
    explained = np.square(overlap).reshape(len(grid), len(waveforms), -1).sum(axis=2)
    # Far lags must explain clearly more, or a two-phased spike could lock on upside down.
    explained *= 1 - FAR_LAG_DISCOUNT * np.linspace(-1, 1, len(grid))[:, None] ** 4
    no_energy = np.zeros((len(waveforms), 0), np.float32)
    no_terms = np.zeros((3, 1, len(grid)), np.float32)
    return kernels.best_lags(explained, no_energy, no_terms, grid)[0][0]
