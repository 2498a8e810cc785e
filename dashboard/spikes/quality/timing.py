"""What spike times tell of a unit, and of the detector."""

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.spikes.dataset import train_of
from dashboard.spikes.rhythms import has_fine_clock, mains_lock
from dashboard.spikes.summaries import intervals_ms

LONGEST_DEAD_TIME_MS = 5.0
MIN_SHORT_INTERVALS = 10
# This share of the short intervals may lie inside the dead time, if that much sparser there.
STRAY_SHARE, STRAY_SPARSENESS = 0.02, 10
# A narrower window is a few clock ticks, and an error of one would decide the estimate.
MIN_WINDOW_MS = 0.15
# A unit of pure noise must be expected to show this many violations. One that is 20% noise then
# shows three, so seeing none rules it out with 95% confidence.
MIN_CHANCE_VIOLATIONS = 3 / (1 - 0.8**2)
CONFIDENCE = 0.95
PRESENCE_BIN_S = 60.0
BURST_MS = 6.0


class ElectrodeTiming:
    """What all spikes of an electrode tell of its recording. Without times, it has no duration."""

    def __init__(self, dataset: Dataset) -> None:
        train_s = train_of(dataset)
        self.count = len(train_s)
        self.start_s = float(train_s[0]) if self.count else 0.0
        self.duration_s = float(np.ptp(train_s)) if self.count else 0.0
        self.dead_time_ms = dead_time_ms(dataset)
        self.has_fine_clock = has_fine_clock(train_s)


def dead_time_ms(dataset: Dataset) -> float | None:
    """Estimate how long the detector is blind after a spike; None without enough short intervals.

    It is where the intervals between all spikes begin. Where one neuron gives nearly all of them,
    that is its refractory period, and the true dead time may be shorter.
    """
    if dataset.times_s is None:
        return None
    intervals = intervals_ms(dataset, np.arange(len(dataset)))
    # An interval of 0 is a spike that was stored twice.
    short = np.sort(intervals[(intervals > 0) & (intervals < LONGEST_DEAD_TIME_MS)])
    if len(short) < MIN_SHORT_INTERVALS:
        return None
    strays, quarter = int(STRAY_SHARE * len(short)), len(short) // 4
    spacing_ms = (short[quarter] - short[strays]) / (quarter - strays)
    # Passing an interval has a price, which only a long empty stretch after it repays.
    price_ms = STRAY_SPARSENESS * spacing_ms * np.arange(strays + 1)
    return float(short[np.argmax(short[: strays + 1] - price_ms)])


def timing_metrics(
    train_s: np.ndarray, timing: ElectrodeTiming, refractory_ms: float
) -> dict[str, float]:
    train_s = train_s - timing.start_s
    if not (len(train_s) and timing.duration_s):
        return {}
    # Whole nanoseconds, so that 45 ticks at 30 kHz are 1.5 ms and not a hair less.
    gaps_ns = np.rint(np.diff(train_s) * 1e9)
    in_burst = gaps_ns < _ns(BURST_MS)
    return {
        "rate_hz": len(train_s) / timing.duration_s,
        "short_isi_share": np.mean(gaps_ns < _ns(refractory_ms)) if len(gaps_ns) else np.nan,
        "presence_ratio": _presence_ratio(train_s, timing),
        "burst_index": np.mean(np.append(in_burst, False) | np.append(False, in_burst)),
        "mains_share": mains_lock(train_s)[0] if timing.has_fine_clock else np.nan,
        **_contamination(np.append(0, gaps_ns.cumsum()), timing, refractory_ms),
    }


def _contamination(
    train_ns: np.ndarray, timing: ElectrodeTiming, refractory_ms: float
) -> dict[str, float]:
    """Solve violations = chance × (1 − (1 − c)²), as only the neuron's own pairs never violate.

    This is the model of Llobet et al. (2022), in the time that the detector sees.
    """
    from scipy.special import gammaincinv

    dead_ms = timing.dead_time_ms
    # Every spike of the electrode blinds the detector, not only the unit's own.
    live_ms = 1000 * timing.duration_s - timing.count * (dead_ms or 0)
    if dead_ms is None or refractory_ms - dead_ms < MIN_WINDOW_MS or live_ms <= 0:
        return {"contamination_bound": 1.0}
    chance = len(train_ns) ** 2 * (refractory_ms - dead_ms) / live_ms
    first, last = (np.searchsorted(train_ns, train_ns + _ns(ms)) for ms in (dead_ms, refractory_ms))
    seen = (last - first).sum()
    # The most violations that could be expected, for a Poisson count to come out this low.
    violations = np.array([seen, gammaincinv(seen + 1, CONFIDENCE)])
    share, bound = 1 - np.sqrt(np.maximum(1 - violations / chance, 0))
    return {
        "contamination": share if chance >= MIN_CHANCE_VIOLATIONS else np.nan,
        "contamination_bound": bound,
    }


def _presence_ratio(train_s: np.ndarray, timing: ElectrodeTiming) -> float:
    bins = timing.duration_s // PRESENCE_BIN_S
    if bins < 2:
        return np.nan
    places = np.minimum(np.floor(train_s * (bins / timing.duration_s)), bins - 1)
    return float((1 + np.count_nonzero(np.diff(places))) / bins)


def _ns(ms: float) -> int:
    return round(ms * 1e6)
