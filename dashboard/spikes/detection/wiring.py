"""Which wires are used, how they form electrodes, and what is subtracted from them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from dashboard.spikes.detection import grouping
from dashboard.spikes.detection.filtering import band_passed
from dashboard.spikes.detection.noise import Noise, faults, measure_noise, robust_sd
from dashboard.spikes.detection.reference import QUIETER, Reference, fit_reference

NO_WIRE = -1


@dataclass(frozen=True)
class Wiring:
    channels: np.ndarray  # (electrodes, wires), from 0; NO_WIRE fills up a smaller electrode
    noise_sd: np.ndarray  # (electrodes, wires), after the reference; 0 for one that is not used
    left_out: tuple[tuple[int, str], ...] = ()  # each channel with the reason
    reference: Reference | None = None
    # The share of the noise that a reference leaves, or would leave; None where there can be none.
    noise_left: float | None = None

    @property
    def numbers(self) -> np.ndarray:
        """Electrodes count from 1. Among mostly single wires, each keeps its channel's number."""
        if np.median((self.channels != NO_WIRE).sum(axis=1)) == 1:
            return self.channels[:, 0] + 1
        return np.arange(1, len(self.channels) + 1)

    def bundled(self, values: np.ndarray) -> np.ndarray:
        """Arrange rows of channels as (electrodes, wires), with zeros for the unused."""
        bundles = values[self.channels]
        bundles[np.isin(self.channels, [NO_WIRE, *dict(self.left_out)])] = 0
        return bundles

    def traces(self, signal: np.ndarray, span: slice, rate_hz: float) -> tuple[np.ndarray, int]:
        """Return a span with margins as detection sees it, and the sample that it starts at."""
        filtered, offset = band_passed(signal, span, rate_hz)
        bundles = self.bundled(filtered)
        if self.reference:
            self.reference.subtract(bundles, rate_hz)
        return bundles, offset


def find_wiring(
    signal: np.ndarray,
    rate_hz: float,
    *,
    width: int | None = None,
    bad: Collection[int] | None = None,
    subtract: bool | None = None,
    gains: np.ndarray | float = 1.0,
) -> Wiring:
    """Settle from the signal, (samples, channels), whatever is given as None."""
    noise, n_channels = measure_noise(signal, rate_hz), signal.shape[1]
    left_out = faults(noise, gains) if bad is None else dict.fromkeys(sorted(bad), "as given")
    if width:
        groups = grouping.consecutive(n_channels, width)
    else:
        sound = [wire for wire in np.flatnonzero(noise.sd).tolist() if wire not in left_out]
        groups = grouping.find_groups(signal, rate_hz, noise, sound)
    widest = max(map(len, groups))
    channels = np.array([group + [NO_WIRE] * (widest - len(group)) for group in groups])
    wiring = Wiring(channels, noise.sd, tuple(left_out.items()))
    return _referenced(replace(wiring, noise_sd=wiring.bundled(noise.sd)), noise, subtract)


def _referenced(wiring: Wiring, noise: Noise, subtract: bool | None) -> Wiring:
    excerpt, live = wiring.bundled(noise.excerpt), wiring.bundled(noise.live)
    reference = None if subtract is False else fit_reference(excerpt, live, wiring.noise_sd)
    if reference is None:
        return wiring
    before, used = robust_sd(excerpt, live), wiring.noise_sd > 0
    after = robust_sd(excerpt - reference.shares[..., None] * reference.of_others(excerpt, 1), live)
    left = np.divide(after, before, out=np.ones_like(after), where=before > 0)
    wiring = replace(wiring, noise_left=float(left[used].mean()))
    # It is enough that a good part of the wires gain, as the others hold none of the reference.
    if subtract or np.quantile(left[used], 0.25) < QUIETER:
        return replace(wiring, noise_sd=wiring.noise_sd * left, reference=reference)
    return wiring
