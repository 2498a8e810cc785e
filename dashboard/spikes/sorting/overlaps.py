"""Explains a snippet as one cluster's spike with a second spike on top of it."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from dashboard.core.dataset import NO_UNIT
from dashboard.spikes.sorting import kernels
from dashboard.spikes.sorting.model import SpikeCluster, SpikeModel, squares
from dashboard.spikes.sorting.shifts import at_each_lag

MAX_INTRUDERS, MAX_INTRUDER_LAGS = 8, 96
FIRST_LAG_STEPS = 4  # each way
# A cluster can be the overlaps of others only if they are this many times as common.
RARITY, SUM_RARITY = 8, 250
# Of so many of its spikes, a pair fits this share better. In a neuron's cluster it is about 0.1.
JUDGED_SPIKES, BETTER_SHARE = 40, 0.45
LEFT_OF_SUM = 0.3  # of the squared distance from the nearest single spike
FADING_STEPS = 5


@dataclass(frozen=True)
class Overlap:
    index: np.ndarray  # the cluster of the spike that lies where the detector puts spikes
    distance: np.ndarray  # squared, once both spikes are taken off
    apart: np.ndarray  # samples between the two


class Pairs:
    """Whitened means at each lag of a first spike and of a second, (candidates, dimensions)."""

    def __init__(
        self,
        model: SpikeModel,
        clusters: list[SpikeCluster],
        others: list[SpikeCluster] | None = None,
    ) -> None:
        """The second spike is of the `others`, or else of the same clusters."""
        counts = np.array([cluster.count for cluster in clusters], np.float32)
        steps = np.arange(-FIRST_LAG_STEPS, FIRST_LAG_STEPS + 1, dtype=np.float32)
        self.first_lags = steps * model.step
        bank = model.bank(clusters, self.first_lags)
        self.first, (energy, _, lag_costs) = bank.copies, bank.terms
        rarity = -2 * np.log(counts / counts.max())[:, None]
        self.first_costs = (energy + lag_costs + rarity).ravel()
        # Large and frequent spikes disturb the others most.
        others = others or clusters
        weights = squares(model.white_means(others)) * [cluster.count for cluster in others]
        intruders = np.array([others[i].mean for i in np.argsort(-weights)[:MAX_INTRUDERS]])
        passing, self.second_lags = _passing(intruders, model.step)
        self.second = model.background.whiten(passing)

    def explain(self, white: np.ndarray) -> Overlap:
        i, j, cost = kernels.best_pairs(
            self.first_costs - 2 * white @ self.first.T,
            squares(self.second) - 2 * white @ self.second.T,
            2 * self.first @ self.second.T,
        )
        index, lag = np.divmod(i, len(self.first_lags))
        apart = np.abs(self.second_lags[j % len(self.second_lags)] - self.first_lags[lag])
        return Overlap(index, cost + squares(white), apart)


def are_overlaps(
    model: SpikeModel, waveforms: np.ndarray, clusters: list[SpikeCluster], owner: np.ndarray
) -> np.ndarray:
    """Return which clusters are rare, and fitted better as two spikes of common units."""
    unit_sizes = np.bincount(owner, [cluster.count for cluster in clusters])[owner]
    largest = max(clusters, key=lambda cluster: cluster.count)

    def is_overlap(cluster: SpikeCluster) -> bool:
        is_common = unit_sizes > RARITY * cluster.count
        common = [c for c in compress(clusters, is_common) if c is not cluster]
        if not common or cluster is largest:
            return False
        white = model.background.whiten(waveforms[cluster.rows[:JUDGED_SPIKES]])
        as_pairs = Pairs(model, common).explain(white).distance
        return bool(np.mean(as_pairs < model.compare(white, [cluster])[1][0]) > BETTER_SHARE)

    return np.array([is_overlap(cluster) for cluster in clusters])


def are_sums(model: SpikeModel, clusters: list[SpikeCluster], units: np.ndarray) -> np.ndarray:
    """Return which clusters are a handful of two common units' spikes at one lag."""
    counts = np.array([cluster.count for cluster in clusters])
    is_rare = SUM_RARITY * counts < counts.sum()
    common, sums = list(compress(clusters, ~is_rare)), np.zeros(len(clusters), bool)
    for index in np.flatnonzero(is_rare):
        sums[index] = is_sum_of_units(model, clusters[index], common, units[~is_rare])
    return sums


def is_sum_of_units(
    model: SpikeModel, cloud: SpikeCluster, clusters: list[SpikeCluster], units: np.ndarray
) -> bool:
    """Is this mean two units' spikes together? In a long recording, even one lag makes a cloud."""
    white = model.white_means([cloud])
    alone = model.compare(white, clusters)[1].min()
    for unit in np.setdiff1d(units, NO_UNIT):
        if others := list(compress(clusters, (units != unit) & (units != NO_UNIT))):
            pairs = Pairs(model, list(compress(clusters, units == unit)), others)
            if pairs.explain(white).distance[0] < LEFT_OF_SUM * alone:
                return True
    return False


def _passing(means: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the means at every lag that leaves part of them in the snippet, and the lags."""
    samples = means.shape[2]
    lags = np.arange(-samples, samples, max(step, 2 * samples / MAX_INTRUDER_LAGS))
    beyond = np.abs(np.arange(samples) - lags[:, None] - (samples - 1) / 2) - (samples - 1) / 2
    # What a spike does outside its snippet is unknown; let it die away.
    fading = np.exp(-np.maximum(beyond, 0) / (FADING_STEPS * step)).astype(np.float32)
    return at_each_lag(means, lags) * fading[:, None], lags
