"""Patterns in spike times that tell what a unit is: the mains, a burst, or one neuron's turn."""

import numpy as np

from dashboard.core.sampling import evenly

MAINS_HZ = (50, 60)
# Ticks keep to the cycle within this time, and the mains keeps to its frequency within this share.
TICK_JITTER_S, MAINS_WANDER = 0.0002, 0.002
LONGEST_LOCKED_S, LOCKED_Z = 0.25, 4
# Ticks can come at several phases of each cycle, so a tick's like is among this many after it.
FOLLOWERS = 6
# If so much of the locking is at multiples of a longer period, a stimulus sets the pace.
PACED_SHARE = 0.8
CLOCK_GAPS = JUDGED_SPIKES = 2000

# Two units take turns if stretches of so many spikes explain this share of who fires.
TURN_SPIKES, TURN_SHARE, MIN_STRETCHES = 20, 0.5, 4
# A spike is small because its neuron has fired within this time, so hardly any comes by itself.
# Another neuron's does, whenever the first one misses their common stimulus.
BURST_S, MAX_ALONE = 0.02, 0.15


def has_fine_clock(train_s: np.ndarray) -> bool:
    """Times that were rounded, or made up, lie on a grid as the mains' ticks do."""
    gaps_s = np.unique(np.round(evenly(np.diff(train_s), CLOCK_GAPS), 5))
    return bool(np.diff(gaps_s).min(initial=np.inf) < TICK_JITTER_S / 2)


def mains_lock(train_s: np.ndarray) -> tuple[float, int]:
    """Return the share of these sorted spikes that keep time with the mains, and its frequency."""
    judged = evenly(np.flatnonzero(np.diff(train_s) < LONGEST_LOCKED_S), JUDGED_SPIKES)
    followers = judged + np.arange(1, FOLLOWERS + 1)[:, None]
    gaps_s = train_s.take(followers, mode="clip") - train_s[judged]
    gaps_s[gaps_s >= LONGEST_LOCKED_S] = 0
    return max((_locked_share(gaps_s, hz), hz) for hz in MAINS_HZ)


def share_in_step(train_s: np.ndarray, ticks_s: np.ndarray, hz: int) -> float:
    """Return the share of these spikes that keep time with known ticks, however few they are."""
    gaps_s = np.abs(train_s - ticks_s[np.maximum(np.searchsorted(ticks_s, train_s) - 1, 0)])
    in_step = (_in_half_cycles(gaps_s, hz)[1] <= 1) & (gaps_s < LONGEST_LOCKED_S)
    return float(in_step.sum() / max(len(train_s), 1))


def _in_half_cycles(gaps_s: np.ndarray, hz: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest whole numbers, and how far each is off, as a share of what may be.

    Rectifiers and dimmers tick twice in a cycle.
    """
    halves = np.rint(gaps_s * 2 * hz)
    return halves, np.abs(gaps_s - halves / (2 * hz)) / (TICK_JITTER_S + MAINS_WANDER * gaps_s)


def _locked_share(gaps_s: np.ndarray, hz: int) -> float:
    """`gaps_s` (followers, spikes) lead from each spike to those after it, or are 0."""
    halves, miss = _in_half_cycles(gaps_s, hz)
    # A neuron that fires fast or regularly has as many intervals just beside the cycle as on it.
    on, beside = (halves > 0) & (miss <= 1), (halves > 0) & (miss > 1) & (miss <= 2)
    if not (share := _beyond_chance(on, beside)):
        return 0.0
    for period in range(3, round(2 * hz * LONGEST_LOCKED_S) + 1):
        unpaced = halves % period != 0
        if _beyond_chance(on & unpaced, beside & unpaced, z=0) < (1 - PACED_SHARE) * share:
            return 0.0
    return share


def _beyond_chance(on: np.ndarray, beside: np.ndarray, z: float = LOCKED_Z) -> float:
    """Return the share of spikes with a follower on the cycle that chance does not account for."""
    is_on, is_beside = on.any(axis=0), beside.any(axis=0)
    excess = np.count_nonzero(is_on) - np.count_nonzero(is_beside)
    if excess <= z * np.sqrt(np.count_nonzero(is_on != is_beside)):
        return 0.0
    return float(excess / np.count_nonzero(~is_beside))


def take_turns(side: np.ndarray) -> bool:
    """Given which of two units each spike is of, in order of time: do they fire at other times?"""
    stretches = side[: len(side) // TURN_SPIKES * TURN_SPIKES].reshape(-1, TURN_SPIKES)
    if len(stretches) < MIN_STRETCHES:
        return False
    return bool(stretches.mean(axis=1).var() > TURN_SHARE * stretches.var())


def make_bursts(side: np.ndarray, train_s: np.ndarray) -> bool:
    """Given the same and the times: does one unit start bursts, and the other only go on?"""
    is_alone = np.diff(train_s, prepend=-np.inf) > BURST_S
    alone = np.bincount(side, is_alone, 2) / np.maximum(np.bincount(side, minlength=2), 1)
    return bool(alone.min() <= MAX_ALONE and alone.max() > 0.5)
