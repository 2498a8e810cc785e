"""Simulated spikes from one electrode on two days, for the demo and for tests."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.core.dataset import EVENT, TIME

RATE_HZ, SAMPLES, TROUGH = 30_000, 48, 11
NOISE_COUNTS, NOISE_MEMORY = 5.0, 0.6
SHORTEST_INTERVAL_S = 0.002
# One stimulus in each slot. The answer to a flash is a bell of this latency, width and gain.
SLOT_S, LATENCY_S, WIDTH_S, GAIN = 5.0, 0.07, 0.025, 5.0


@dataclass(frozen=True)
class Neuron:
    depth: float
    width_ms: float
    rebound: float
    rebound_delay_ms: float
    rate_hz: float
    regularity: float  # shape of the gamma distribution of its intervals

    def waveforms(self, shifts: np.ndarray) -> np.ndarray:
        ms = (np.arange(SAMPLES) - TROUGH - shifts[:, None]) * 1000 / RATE_HZ
        trough = np.exp(-0.5 * (ms / self.width_ms) ** 2)
        rebound = np.exp(-0.5 * ((ms - self.rebound_delay_ms) / (2 * self.width_ms)) ** 2)
        return self.depth * (self.rebound * rebound - trough)


_FIRST_DAY = (
    Neuron(88, 0.08, 0.55, 0.27, 14, 1.0),
    Neuron(70, 0.14, 0.30, 0.58, 22, 3.0),
    Neuron(36, 0.09, 0.30, 0.33, 18, 0.7),
)
# The first two neurons are still there, a little changed; a new one replaces the third.
DAYS = (
    _FIRST_DAY,
    (
        replace(_FIRST_DAY[0], depth=80, rate_hz=17),
        replace(_FIRST_DAY[1], depth=75, width_ms=0.145, rate_hz=20),
        Neuron(45, 0.13, 0.95, 0.42, 11, 1.6),
    ),
)


def simulate_day(day: int, count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return int8 waveforms (count, SAMPLES), times in seconds, and each spike's neuron from 1."""
    rng, neurons = np.random.default_rng([seed, day]), DAYS[day - 1]
    trains = [_train(rng, neuron, count) for neuron in neurons]
    first = np.argsort(np.concatenate(trains), kind="stable")[:count]
    source = first // count
    waveforms = _noise(rng, count)
    for index, neuron in enumerate(neurons):
        rows = np.flatnonzero(source == index)
        sizes = rng.normal(1, 0.05, (len(rows), 1))
        waveforms[rows] += sizes * neuron.waveforms(rng.uniform(-0.4, 0.4, len(rows)))
    times_s = np.round(np.concatenate(trains)[first] * RATE_HZ) / RATE_HZ
    return np.clip(np.rint(waveforms), -128, 127).astype(np.int8), times_s, source + 1


def simulate_stimuli(train_s: np.ndarray, seed: int = 0) -> pd.DataFrame:
    """Return flashes that the neuron with these spikes answers, and tones that it ignores.

    The spikes are given, so each onset is drawn by how likely it makes those that follow it.
    """
    rng, rows = np.random.default_rng(seed), []
    for start_s in np.arange(1, train_s[-1] - SLOT_S, SLOT_S):
        onsets_s = start_s + np.arange(0, SLOT_S - 1, 0.005)
        lags_s = train_s[abs(train_s - start_s) < SLOT_S] - onsets_s[:, None]
        name, gain = ("flash", GAIN) if rng.random() < 0.5 else ("tone", 0)
        odds = np.prod(1 + gain * np.exp(-0.5 * ((lags_s - LATENCY_S) / WIDTH_S) ** 2), axis=1)
        rows.append((rng.choice(onsets_s, p=odds / odds.sum()), name))
    return pd.DataFrame(rows, columns=[TIME, EVENT])


def _train(rng: np.random.Generator, neuron: Neuron, count: int) -> np.ndarray:
    gaps_s = rng.gamma(neuron.regularity, 1 / (neuron.regularity * neuron.rate_hz), count)
    return np.cumsum(SHORTEST_INTERVAL_S + gaps_s)


def _noise(rng: np.random.Generator, count: int) -> np.ndarray:
    lags = np.abs(np.subtract.outer(np.arange(SAMPLES), np.arange(SAMPLES)))
    mixing = np.linalg.cholesky(NOISE_COUNTS**2 * NOISE_MEMORY**lags)
    return rng.standard_normal((count, SAMPLES), np.float32) @ mixing.T.astype(np.float32)
