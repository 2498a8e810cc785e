"""Cuts a sample of spikes into clusters, more of them than there are neurons."""

from dataclasses import replace

import numpy as np

from dashboard.spikes.sorting.cut_kernels import MIN_SPIKES
from dashboard.spikes.sorting.model import (
    DESCRIBED_SPIKES,
    MAX_GAIN_SD,
    BackgroundNoise,
    SpikeCluster,
    SpikeModel,
    squares,
)
from dashboard.spikes.sorting.separation import divide
from dashboard.spikes.sorting.shifts import dominant_shape, grid_for, shifted

# These bound the time that an electrode can take.
FIRST_SPIKES, TESTED_SPIKES, NEIGHBOURS = 1500, 2000, 200
MAX_PIECES, MAX_CLUSTERS = 24, 80
ROUNDS = 2  # of sharing out the spikes and averaging them; more change little
# A cluster is a mere heap of strays if its squared residuals pass the background's this many times
# and, on top of that, this share of its own energy. Less will do if its sizes scatter too.
HEAP_SPREAD, HEAP_SHARE, SCATTERED_HEAP_SPREAD = 2.0, 0.03, 1.5


def learn_model(waveforms: np.ndarray) -> tuple[SpikeModel, list[SpikeCluster]]:
    """Learn the background from a first, rough clustering, which is returned too."""
    few = waveforms[:FIRST_SPIKES]
    background = BackgroundNoise(_neighbour_differences(few), few)
    model = SpikeModel(background, grid_for(dominant_shape(few)))
    clusters = _split(model, few, len(waveforms))
    fit = model.fit(model.background.whiten(few), clusters)
    means = shifted(np.array([cluster.mean for cluster in clusters])[fit.index], fit.lag)
    model = replace(model, background=BackgroundNoise(few - means, waveforms))
    return model, [replace(cluster, spread=1.0) for cluster in clusters]


def refine(
    model: SpikeModel, waveforms: np.ndarray, rough: list[SpikeCluster]
) -> list[SpikeCluster]:
    """Share out all spikes and split again; rare units turn up among the strays."""
    white = model.background.whiten(waveforms)
    pieces = [
        piece
        for rows in model.fit(white, rough).members(len(rough))
        if len(rows) >= MIN_SPIKES
        for piece in clouds_among(model, waveforms.take(rows[:TESTED_SPIKES], 0), len(rows))
    ]
    clusters = sorted(pieces, key=lambda piece: -piece.count)[:MAX_CLUSTERS] or rough
    return share_out(model, waveforms, clusters, white)


def clouds_among(model: SpikeModel, waveforms: np.ndarray, count: int) -> list[SpikeCluster]:
    """These spikes stand for `count`."""
    return [piece for piece in _split(model, waveforms, count) if not _is_heap(model, piece)]


def share_out(
    model: SpikeModel, waveforms: np.ndarray, clusters: list[SpikeCluster], white: np.ndarray
) -> list[SpikeCluster]:
    """Give each spike to its likeliest cluster, and describe the clusters anew."""
    for _ in range(ROUNDS):
        fit = model.fit(white, clusters)
        clusters = [
            model.describe(
                waveforms.take(rows[:DESCRIBED_SPIKES], 0), fit.lag[rows], len(rows), rows
            )
            for rows in fit.members(len(clusters))[:-1]
            if len(rows) >= MIN_SPIKES
        ]
        if not (clusters := [cluster for cluster in clusters if not _is_heap(model, cluster)]):
            break
    return clusters


def _neighbour_differences(waveforms: np.ndarray) -> np.ndarray:
    """A spike and its nearest neighbour differ by little but noise, whatever the units are."""
    flat = waveforms.reshape(len(waveforms), -1)
    distance = -2 * flat[:NEIGHBOURS] @ flat.T
    distance += squares(flat)
    np.fill_diagonal(distance, np.inf)
    return (waveforms[:NEIGHBOURS] - waveforms[distance.argmin(axis=1)]) * 0.5**0.5


def _split(model: SpikeModel, waveforms: np.ndarray, count: int) -> list[SpikeCluster]:
    """Halve these spikes, which stand for `count`, until each part looks like one cloud."""
    pending = [waveforms]
    pieces: list[SpikeCluster] = []
    while pending:
        spikes = pending.pop(0)
        features, lags = model.features(spikes)
        upper = divide(features) if len(pending) + len(pieces) + 1 < MAX_PIECES else None
        if upper is None:
            pieces.append(model.describe(spikes, lags, count * len(spikes) / len(waveforms)))
        else:
            pending += [spikes.compress(side, 0) for side in (upper, ~upper)]
    return pieces


def _is_heap(model: SpikeModel, cluster: SpikeCluster) -> bool:
    if cluster.gain_sd >= MAX_GAIN_SD and cluster.spread > SCATTERED_HEAP_SPREAD:
        return True
    if cluster.spread <= HEAP_SPREAD:
        return False
    energy = squares(model.white_means([cluster]))[0] / model.background.dimensions
    return bool(cluster.spread > HEAP_SPREAD + HEAP_SHARE * energy)
