"""Finds the wires that form one electrode, from the spikes that they see together."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.parallel import on_threads
from dashboard.core.sampling import evenly
from dashboard.errors import EigenlensError
from dashboard.spikes.detection.filtering import without_margins
from dashboard.spikes.detection.noise import Noise, robust_sd, spread_windows
from dashboard.spikes.detection.peaks import highest_near, tops
from dashboard.spikes.detection.reference import QUIETER, median_trace
from dashboard.spikes.rhythms import MAINS_HZ, TICK_JITTER_S

TETRODE, MAX_WIRES = 4, 8
USUAL_WIDTHS = (2, 4, 3)  # in the order in which they are tried
# This share of a recording is searched, within these times and this many values.
SEARCHED_SHARE, SEARCHED_S, SEARCHED_CELLS, WINDOW_S = 0.2, (10, 60), 1 << 27, 0.5
# The user's threshold plays no part, so that adjusting it leaves the electrodes as they are.
SPIKE_SD, APART_S = 5, 0.001
MIN_SPIKES, MAX_SPIKES = 6, 400  # for each wire
# A wire sees another's spikes if it has this share of their height, by so many standard errors.
SEEN_SHARE, SEEN_ERRORS, MEDIAN_ERROR = 0.15, 5, 1.25
# An artefact lifts this share of the wires, and more than a tetrode, by so many SDs.
WIDE_SHARE, WIDE_SD = 0.75, 1.5
ALL_WIDE = 0.9
Groups = list[list[int]]


class DenseProbe(EigenlensError):
    """Spikes overlap along a chain of more wires than an electrode has."""


@dataclass(frozen=True)
class Sightings:
    """For each channel, what all channels show at its spikes: (spikes, channels).

    The values are in noise SDs, and positive in the spike's direction.
    """

    at_spikes: dict[int, np.ndarray]

    def split(self, wires: list[int]) -> tuple[Groups, set[int]]:
        """Return the groups among these wires, and the wires that have spikes to judge by."""
        from scipy.sparse.csgraph import connected_components

        seen = [self.at_spikes[wire][:, wires] for wire in wires]
        narrow = [values[~_is_wide(values)] for values in seen]
        if len(wires) <= MAX_WIRES and sum(map(len, narrow)) < (1 - ALL_WIDE) * sum(map(len, seen)):
            return [wires], set(wires)
        links = np.array([_seen_by(values, own) for own, values in enumerate(narrow)])
        count, labels = connected_components(links, directed=False)
        if count == 1 and len(wires) > MAX_WIRES:
            raise DenseProbe(f"Spikes overlap along a chain of {len(wires):,} channels")
        active = {wire for wire, own in zip(wires, narrow, strict=True) if len(own) >= MIN_SPIKES}
        groups = []
        for label in range(count):
            group = np.compress(labels == label, wires).tolist()
            if TETRODE < len(group) < len(wires):
                # An artefact may have joined them, which shows as one only among them.
                parts, still_active = self.split(group)
                groups += parts
                active = active - set(group) | still_active
            else:
                groups.append(group)
        return groups, active


def consecutive(n_channels: int, width: int) -> Groups:
    return [list(range(n_channels))[at : at + width] for at in range(0, n_channels, width)]


def find_groups(signal: np.ndarray, rate_hz: float, noise: Noise, sound: list[int]) -> Groups:
    """Return all channels, electrode by electrode. Only the `sound` ones are looked at."""
    n_channels = signal.shape[1]
    groups: Groups = [[wire] for wire in sound]
    active: set[int] = set()
    if len(sound) > 1:
        groups, active = _sightings(signal, rate_hz, noise, sound).split(sound)
    groups += [[wire] for wire in range(n_channels) if wire not in sound]
    if n_channels <= TETRODE:
        groups = _completed(groups, active, n_channels)
    bundled = [group for group in groups if len(group) > 1]
    if 2 * sum(len(active.intersection(group)) for group in bundled) > len(active):
        fitting = (n for n in USUAL_WIDTHS if all(g[0] // n == g[-1] // n for g in bundled))
        if width := next(fitting, None):
            groups = _completed(groups, active, width)
    return sorted(groups)


def _completed(groups: Groups, active: set[int], width: int) -> Groups:
    """Join each run of `width` wires, dead and silent ones too, unless its spikes keep apart."""
    completed = []
    for block in consecutive(sum(map(len, groups)), width):
        inside = [group for group in groups if group[0] in block]
        sizes = [len(group) for group in inside if active.intersection(group)]
        completed += inside if len(sizes) > 1 and max(sizes) <= width / 2 else [block]
    return completed


def _sightings(signal: np.ndarray, rate_hz: float, noise: Noise, sound: list[int]) -> Sightings:
    """Shared noise can hide spikes, so they are sought without it.

    They are measured with it, since taking it out also takes out what a tetrode's wires share.
    """
    scale = np.zeros((len(noise.sd), 1), np.float32)
    scale[sound, 0] = 1 / noise.sd[sound]
    excerpt = (noise.excerpt * scale)[sound]
    # A wire is often the median itself, which would hide some of its noise from this estimate.
    mean_of_rest = (excerpt.sum(axis=0) - excerpt) / (len(sound) - 1)
    left = robust_sd(excerpt - mean_of_rest, noise.live[sound])
    # Wires that are copies of each other leave nothing.
    is_shared = len(sound) > 2 and np.median(left) < QUIETER and left.min() > 0

    def search(window: slice) -> tuple[np.ndarray, np.ndarray]:
        scores = without_margins(signal, window, rate_hz) * scale
        sought = scores[sound]
        if is_shared:
            sought = (sought - median_trace(sought)) / left[:, None]
        wire, at = _spikes(abs(sought), rate_hz)
        return wire, scores.T[at] * np.sign(sought[wire, at])[:, None]

    found = on_threads("Finding the electrodes", search, _windows(signal, rate_hz))
    wire, values = map(np.concatenate, zip(*found, strict=True))
    return Sightings({w: evenly(values[wire == at], MAX_SPIKES) for at, w in enumerate(sound)})


def _windows(signal: np.ndarray, rate_hz: float) -> list[slice]:
    seconds = np.clip(SEARCHED_SHARE * len(signal) / rate_hz, *SEARCHED_S)
    seconds = min(seconds, SEARCHED_CELLS / signal.shape[1] / rate_hz)
    return spread_windows(len(signal), round(WINDOW_S * rate_hz), max(int(seconds / WINDOW_S), 1))


def _spikes(size: np.ndarray, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the wire and the sample of each spike, but not of ticks of the mains."""
    wire, at = tops(size, SPIKE_SD)
    keep = size[wire, at] >= highest_near(size, wire, at, round(APART_S * rate_hz))
    for mains_hz in MAINS_HZ:
        period, jitter = round(rate_hz / mains_hz), round(TICK_JITTER_S * rate_hz)
        steps = np.array([-2, -1, 1, 2]) * period
        repeats = [highest_near(size, wire, at + step, jitter) > SPIKE_SD - 1 for step in steps]
        keep &= np.sum(repeats, axis=0) < 2
    return wire[keep], at[keep]


def _is_wide(values: np.ndarray) -> np.ndarray:
    needed = max(TETRODE + 1, WIDE_SHARE * values.shape[1])
    return np.maximum((values > WIDE_SD).sum(axis=1), (values < -WIDE_SD).sum(axis=1)) >= needed


def _seen_by(values: np.ndarray, own: int) -> np.ndarray:
    """Neurons that answer one stimulus coincide often, but not nearly always as wires do."""
    if len(values) < MIN_SPIKES:
        return np.zeros(values.shape[1], bool)
    # Without the shared noise, a tetrode's weakest wire has its spikes upside down.
    low, usual = np.quantile(values * np.sign(np.median(values[:, own])), [0.25, 0.5], axis=0)
    error = MEDIAN_ERROR / np.sqrt(len(values))
    return (low > 0) & (usual > max(SEEN_SHARE * usual[own], SEEN_ERRORS * error))
