"""What tells neurons apart, and how much two units differ in it.

All measures are logarithms, so that they need neither a sampling rate nor a gain.
"""

from dataclasses import dataclass

import numpy as np

from dashboard.spikes.matching.units import PARTS, MeasuredUnits

BURST_S, PAUSE_S = 0.010, 0.015
# Intervals in this range show how many short ones there would be without bursts.
BESIDE_BURST_S = (0.012, 0.020)
BURST_FLOOR = 0.03
MIN_INTERVALS = 20

STEPS_PER_SAMPLE = 8
# Added to a height, as a share of the trough, so that noise in a flat lobe has little effect.
HEIGHT_FLOOR = 0.05
MAX_CHANNEL_CONTRASTS = 3


@dataclass(frozen=True)
class Prior:
    """Typical differences of a trait's logarithmic measures: 0.1 is about 10%."""

    same: float | tuple[float, ...]  # one neuron on consecutive days
    strangers: float | tuple[float, ...]  # neurons on different electrodes
    correlation: float = 0.0  # of the measures among strangers: a broad spike is broad throughout
    follows_state: bool = False  # sleep or a task can change it in all neurons at once


SHAPE = Prior((0.1, 0.1, 0.15, 0.1, 0.1, 0.1), (0.3, 0.3, 0.6, 0.35, 0.25, 0.25), 0.4)
AMPLITUDE = Prior(0.2, 0.6)
CHANNELS = Prior(0.15, 0.6)
INTERVALS = Prior((0.1, 0.25), (0.25, 0.8), follows_state=True)
RATE = Prior(0.4, 1.3, follows_state=True)


@dataclass(frozen=True)
class Differences:
    """One trait, for pairs of units, as (pairs, measures)."""

    values: np.ndarray  # NaN where either unit cannot be measured
    noise: np.ndarray  # the variance that comes from having only so many spikes

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.values + self.noise).all(axis=1)

    def shrunk(self, factors: np.ndarray) -> "Differences":
        """Divide each pair's variance by its factor."""
        return Differences(self.values / np.sqrt(factors[:, None]), self.noise / factors[:, None])


@dataclass(frozen=True)
class Trait:
    """Measures as (2, units, measures): with waveforms as they are, and upside down."""

    prior: Prior
    values: np.ndarray
    noise: np.ndarray
    depths: np.ndarray  # (2, units)

    @property
    def prior_drift(self) -> np.ndarray:
        return np.eye(self.values.shape[-1]) * np.square(self.prior.same)

    def way_up(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Both units of a pair are measured the same way up, even if their lobes are level."""
        return (self.depths[:, a] + self.depths[:, b]).argmax(axis=0)

    def tempered(self, log_ratios: np.ndarray, chance: float) -> np.ndarray:
        """Allow for the chance of another state, which bounds what firing says against a pair."""
        if not self.prior.follows_state:
            return log_ratios
        return np.logaddexp(np.log1p(-chance) + log_ratios, np.log(chance))

    def differences(self, a: np.ndarray, b: np.ndarray) -> Differences:
        way = self.way_up(a, b)
        return Differences(
            self.values[way, b] - self.values[way, a], self.noise[way, a] + self.noise[way, b]
        )


def measure_traits(units: MeasuredUnits) -> list[Trait]:
    """Return the traits, which are taken to change independently of each other."""
    count, _, channels, samples = units.part_means.shape
    without_part = (units.part_means.sum(axis=1, keepdims=True) - units.part_means) / (PARTS - 1)
    waveforms = without_part.reshape(-1, channels, samples)
    waves = _channel_average(waveforms)
    marks = np.array([_landmarks(waves), _landmarks(-waves)]).reshape(2, count, PARTS, -1)
    depths = marks[..., 0].mean(axis=2)
    firing = np.array(list(map(_firing, units.trains_s, units.durations_s)))

    def trait(prior: Prior, repeats: np.ndarray) -> Trait:
        repeats = np.broadcast_to(repeats, (2, *repeats.shape[-3:]))
        # The jackknife's variance.
        return Trait(prior, repeats.mean(axis=2), (PARTS - 1) * repeats.var(axis=2), depths)

    traits = [
        trait(SHAPE, marks[..., 1:]),
        trait(AMPLITUDE, marks[..., :1]),
        trait(INTERVALS, firing[..., 1:]),
        trait(RATE, firing[..., :1]),
    ]
    if channels > 1:
        traits.append(trait(CHANNELS, _channel_contrasts(waveforms).reshape(count, PARTS, -1)))
    return traits


def _firing(train_s: np.ndarray, duration_s: float) -> np.ndarray:
    """Return logarithms of rate, irregularity and burstiness without each part, as (PARTS, 3)."""
    measures = np.full((PARTS, 3), np.nan)
    if len(train_s) < PARTS or not duration_s > 0:
        return measures
    # Parts are stretches of time here, so that a rate that wanders counts as less exact.
    stretch = ((train_s - train_s[0]) / duration_s * PARTS).astype(int).clip(max=PARTS - 1)
    others = len(train_s) - np.bincount(stretch, minlength=PARTS)
    measures[:, 0] = np.log((others + 0.5) / duration_s * PARTS / (PARTS - 1))
    intervals_s = np.diff(train_s)
    if (intervals_s > PAUSE_S).sum() >= MIN_INTERVALS:
        parts = np.arange(len(intervals_s)) % PARTS
        measures[:, 1:] = [_pattern(intervals_s[parts != part]) for part in range(PARTS)]
    return measures


def _pattern(intervals_s: np.ndarray) -> tuple[float, float]:
    pauses_s = intervals_s[intervals_s > PAUSE_S] - PAUSE_S
    if not len(pauses_s):
        return np.nan, np.nan
    # The mean absolute deviation, as one long silence would dominate a standard deviation.
    irregularity = np.abs(pauses_s / pauses_s.mean() - 1).mean()
    beside = (intervals_s > BESIDE_BURST_S[0]) & (intervals_s < BESIDE_BURST_S[1])
    bursts = max((intervals_s < BURST_S).mean() - beside.mean(), 0)
    return np.log(irregularity + 0.01), np.log(bursts + BURST_FLOOR)


def _channel_average(waveforms: np.ndarray) -> np.ndarray:
    """Average (..., channels, samples) over channels, favouring those that see the unit best."""
    heights = np.ptp(waveforms, axis=-1, keepdims=True)
    level = np.median(waveforms, axis=-1, keepdims=True)
    # Unsigned converters put the baseline far from zero.
    waveforms = waveforms - np.where(np.abs(level) > heights, level, 0)
    with np.errstate(invalid="ignore"):
        return (waveforms * heights**2).sum(axis=-2) / (heights**2).sum(axis=-2)


def _landmarks(waves: np.ndarray) -> np.ndarray:
    """Return (waves, 7), all NaN for a flat wave.

    The columns are the trough's depth; the times that it takes to fall from and to rise to half of
    that; the heights of the lobes before and after it; and the latter's delay and width.
    """
    from scipy.interpolate import CubicSpline

    samples = np.arange(waves.shape[1])
    times = np.arange(samples[-1] * STEPS_PER_SAMPLE + 1) / STEPS_PER_SAMPLE
    fine = waves @ CubicSpline(samples, np.eye(len(samples)))(times).T
    height = np.where(np.ptp(fine, axis=1) > 0, np.ptp(fine, axis=1), np.nan)
    depth = np.maximum(-fine.min(axis=1), HEIGHT_FLOOR * height)
    fine /= depth[:, None]
    lag = times - times[fine.argmin(axis=1), None]
    # How far each point is inside the trough, with a soft edge, so that widths change smoothly.
    inside = np.clip(0.5 - (fine + 0.5) / 0.4, 0, 1)
    lead, rebound = (np.maximum(fine, 0) * side for side in (lag < 0, lag > 0))
    # The floor defines a delay and a width where there is no rebound.
    weights = rebound**2 + (HEIGHT_FLOOR / 10) ** 2 * (lag >= 0)
    delay = np.average(lag, axis=1, weights=weights)
    width = np.sqrt(np.average((lag - delay[:, None]) ** 2, axis=1, weights=weights))
    step = 1 / STEPS_PER_SAMPLE
    fall, rise = (step * (inside * side).sum(axis=1) + step for side in (lag < 0, lag > 0))
    lobes = (lobe.max(axis=1) + HEIGHT_FLOOR for lobe in (lead, rebound))
    return np.log(np.column_stack([depth, fall, rise, *lobes, delay + step, width + step]))


def _channel_contrasts(waveforms: np.ndarray) -> np.ndarray:
    """Return how (waveforms, channels, samples) are spread over channels, whatever their size."""
    heights = np.ptp(waveforms, axis=-1)
    with np.errstate(invalid="ignore"):
        pattern = np.log(heights / heights.max(axis=1, keepdims=True) + HEIGHT_FLOOR)
    pattern -= pattern.mean(axis=1, keepdims=True)
    # Many channels say little more than a few: a neuron's place has three coordinates.
    known = pattern[np.isfinite(pattern).all(axis=1)]
    known = known - known.sum(axis=0) / max(len(known), 1)
    directions = np.linalg.eigh(known.T @ known)[1][:, ::-1]
    return pattern @ directions[:, : min(heights.shape[1] - 1, MAX_CHANNEL_CONTRASTS)]
