"""Joins units that look apart, but that their timing shows to be one neuron."""

import numpy as np

from dashboard.spikes.detection import MAD_PER_SD
from dashboard.spikes.rhythms import BURST_S, MAX_ALONE, take_turns
from dashboard.spikes.sorting.electrodes import TrainingSample
from dashboard.spikes.sorting.model import SAME_SHAPE, SpikeCluster, SpikeModel, middle_of, squares

REFRACTORY_S = 0.0015
BURST_SPIKES, BURST_NEIGHBOURS = 500, 5
# Two neurons that fire together lead each other about equally often. A burst's first spike leads
# the others by this share more than it trails them, and by this many standard errors.
LEAD_SHARE, LEAD_Z = 0.35, 3.0
RECOVERY_Z = 4
ALIKE = 0.85  # the cosine between the two whitened means

# Where one unit hands over to another, the sizes of so many spikes on each side must meet within
# this many of their SDs, and this share of what the electrode's common gain did meanwhile.
HANDOVER_SPIKES, HANDOVER_SD, HANDOVER_SHARE = 10, 2.5, 0.7


def join_successors(
    model: SpikeModel, sample: TrainingSample, clusters: list[SpikeCluster], owner: np.ndarray
) -> np.ndarray:
    """Join units of one shape where one drifts into the other. Returns each cluster's unit."""
    likeness, joined = np.triu(model.likeness(clusters), 1), owner.copy()
    pairs = np.argwhere(likeness > SAME_SHAPE)
    tried: set[tuple[int, int]] = set()
    for a, b in pairs[np.argsort(-likeness[tuple(pairs.T)], kind="stable")]:
        units = min(joined[a], joined[b]), max(joined[a], joined[b])
        if units[0] == units[1] or units in tried:
            continue
        tried.add(units)
        rows, side = sample.in_order([rows_of(clusters, joined == unit) for unit in units])
        if take_turns(side) and _sizes_meet(model, sample, rows, side):
            joined[joined == units[1]] = units[0]
            tried = {pair for pair in tried if units[0] not in pair}
    return np.unique(joined, return_inverse=True)[1]


def rows_of(clusters: list[SpikeCluster], chosen: np.ndarray) -> np.ndarray:
    return np.sort(np.concatenate([clusters[index].rows for index in np.flatnonzero(chosen)]))


def _sizes_meet(
    model: SpikeModel, sample: TrainingSample, rows: np.ndarray, side: np.ndarray
) -> bool:
    sizes, stays = model.log_sizes(sample.waveforms[rows]), np.diff(side) == 0
    sd = middle_of(np.abs(np.diff(sizes)[stays])) / MAD_PER_SD / 2**0.5
    handovers = np.flatnonzero(~stays)

    def gap(values: np.ndarray) -> float:
        """Between each side's spikes around the usual handover."""
        means = []
        for own in (np.flatnonzero(side == one) for one in (0, 1)):
            around = np.searchsorted(own, handovers)[:, None] + np.arange(HANDOVER_SPIKES)
            means.append(values[own.take(around - HANDOVER_SPIKES // 2, mode="clip")].mean(axis=1))
        return float(abs(np.median(means[0] - means[1])))

    common = gap(np.log(sample.electrode.gains(sample.rows[rows])))
    return gap(sizes) < HANDOVER_SD * sd + HANDOVER_SHARE * common


def join_bursts(
    model: SpikeModel, sample: TrainingSample, clusters: list[SpikeCluster], owner: np.ndarray
) -> np.ndarray:
    """Return each cluster's unit, given its unit so far."""
    joined, energy = owner.copy(), squares(model.white_means(clusters))
    could_lead = (model.likeness(clusters) > ALIKE) & (energy[:, None] > energy)
    for unit in np.unique(owner):
        own = owner == unit
        if not (may_lead := could_lead[:, own].any(axis=1) & ~own).any():
            continue
        rows = rows_of(clusters, own)[:BURST_SPIKES]
        gaps_s = sample.gaps_s[rows]
        if np.mean((gaps_s > REFRACTORY_S) & (gaps_s < BURST_S)) < LEAD_SHARE:
            continue
        leaders = np.unique(owner[may_lead])
        steps = np.arange(1, BURST_NEIGHBOURS + 1)
        around = np.full((len(rows), 2 * BURST_NEIGHBOURS), -1)
        near, waveforms = sample.neighbours(rows, np.concatenate([-steps, steps]), BURST_S)
        around[near] = owner[model.fit(model.background.whiten(waveforms), clusters).index]
        leader, sizes = _leader(around, leaders), model.log_sizes(sample.waveforms[rows])
        if leader is not None and _small_from_firing(
            around[:, :BURST_NEIGHBOURS], sizes, unit, leaders
        ):
            joined[joined == joined[own][0]] = joined[owner == leader][0]
    return np.unique(joined, return_inverse=True)[1]


def _leader(around: np.ndarray, leaders: np.ndarray) -> int | None:
    """`around` holds the units just before each spike and then those just after it, or −1."""
    earlier, later = np.split(around, 2, axis=1)
    before, after = ((side[:, :, None] == leaders).any(axis=1) for side in (earlier, later))
    lead, uneven = before.sum(axis=0) - after.sum(axis=0), (before != after).sum(axis=0)
    best = lead.argmax()
    is_sure = lead[best] > max(LEAD_SHARE * len(around), LEAD_Z * np.sqrt(uneven[best]))
    return int(leaders[best]) if is_sure else None


def _small_from_firing(
    earlier: np.ndarray, sizes: np.ndarray, unit: int, leaders: np.ndarray
) -> bool:
    """A burst's spikes hardly come alone, or are larger when they do. Another neuron's are not."""
    is_alone = ~np.isin(earlier, [unit, *leaders]).any(axis=1)
    if is_alone.mean() <= MAX_ALONE:
        return True
    alone, led = sizes[is_alone], sizes[np.isin(earlier, leaders).any(axis=1)]
    error = np.sqrt(alone.var() / len(alone) + led.var() / len(led))
    return bool(alone.mean() - led.mean() > RECOVERY_Z * error)
