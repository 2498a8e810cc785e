"""Continuous signals with known spikes. Sizes are in SDs of the filtered noise."""

import numpy as np

RATE_HZ = 20_000
_MS = np.arange(-20, 50) * 1000 / RATE_HZ
# White noise keeps this share of its SD in the band of spikes.
_IN_BAND = 0.69


def shape(second=0.35, after_ms=0.5):
    """A trough, and a peak of this share of it."""
    return second * np.exp(-(((_MS - after_ms) / 0.2) ** 2)) - np.exp(-((_MS / 0.2) ** 2))


def noise(rng, channels, seconds=3):
    return rng.normal(0, 1 / _IN_BAND, (int(seconds * RATE_HZ), channels))


def train(rng, signal, rate_hz=12):
    """Return samples that are at least 5 ms apart."""
    slots = np.arange(200, len(signal) - 200, 100)
    return np.sort(rng.choice(slots, int(rate_hz * len(signal) / RATE_HZ), replace=False))


def add(signal, samples, sizes, wave=None):
    """`sizes` has one for each channel, or maps a few channels to theirs."""
    if isinstance(sizes, dict):
        sizes = [sizes.get(channel, 0) for channel in range(signal.shape[1])]
    spike = np.outer(shape() if wave is None else wave, sizes)
    signal[samples[:, None] + np.arange(-20, 50)] += spike
    return samples


def electrodes(rng, groups, channels=None, shared=0):
    """Return a signal with two neurons on each group of wires, and their spikes by group."""
    signal = noise(rng, channels or sum(map(len, groups)))
    signal += shared * noise(rng, 1) * rng.uniform(0.8, 1.2, signal.shape[1])
    spikes = []
    for group in groups:
        samples = train(rng, signal, 24) + rng.integers(100)
        for own, size in ((samples[::2], 25), (samples[1::2], 14)):
            spread = rng.uniform(0.35, 1, len(group))
            add(signal, own, dict(zip(group, size * spread / spread.max(), strict=True)))
        spikes.append(samples)
    return signal, spikes
