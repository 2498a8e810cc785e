"""Learns one electrode's units from a sample of its spikes."""

from dataclasses import replace
from itertools import compress

import numpy as np

from dashboard.core.dataset import NO_UNIT
from dashboard.core.sampling import evenly
from dashboard.spikes.sorting.classifier import Classifier
from dashboard.spikes.sorting.crossings import Crossings
from dashboard.spikes.sorting.cut_kernels import MIN_SPIKES
from dashboard.spikes.sorting.drift import common_gain
from dashboard.spikes.sorting.electrodes import Electrode, TrainingSample
from dashboard.spikes.sorting.joining import join_bursts, join_successors, rows_of
from dashboard.spikes.sorting.merging import merge
from dashboard.spikes.sorting.model import NO_ROWS, SpikeCluster, SpikeModel, middle_of
from dashboard.spikes.sorting.overlaps import Pairs, are_overlaps, are_sums, is_sum_of_units
from dashboard.spikes.sorting.splitting import (
    TESTED_SPIKES,
    clouds_among,
    learn_model,
    refine,
    share_out,
)

# Among many spikes, a smaller cloud of strays is more often chance than a neuron.
MIN_RARE_SPIKES = 20
# Spikes that a distant one has disturbed make loose clouds, which barely count as strays.
TIGHT, TIGHT_ODDNESS, LOOSE_ODDNESS = 1.15, 1.3, 3.0


def learn_classifier(electrode: Electrode, seed: int) -> Classifier | None:
    """Return None if the spikes form no cluster."""
    sample = TrainingSample(electrode, seed)
    if len(sample.waveforms) < MIN_SPIKES:
        return None
    model, rough = learn_model(sample.waveforms)
    if not (clusters := refine(model, sample.waveforms, rough)):
        return None
    crossings = Crossings(model, sample)
    if electrode.drift is None and (drift := common_gain(model, sample, crossings, clusters)):
        return learn_classifier(replace(electrode, drift=drift), seed)
    return _classifier(model, sample, crossings, clusters)


def with_rare_units(known: Classifier, strays: np.ndarray, seed: int) -> Classifier | None:
    """Look among the rows that fit nothing for units that the sample had too few spikes of."""
    model, electrode = known.model, known.electrode
    strays = evenly(strays, TESTED_SPIKES)
    if electrode.is_learnt_whole or len(strays) < MIN_RARE_SPIKES:
        return None
    if not (clouds := _rare_clouds(known, strays)):
        return None
    sample = TrainingSample(electrode, seed, np.concatenate([cloud.rows for cloud in clouds]))
    white = model.background.whiten(sample.waveforms)
    clusters = share_out(model, sample.waveforms, [*known.clusters, *clouds], white)
    return _classifier(model, sample, Crossings(model, sample), clusters) if clusters else None


def _rare_clouds(known: Classifier, strays: np.ndarray) -> list[SpikeCluster]:
    """Return clouds whose `rows` are the dataset's."""
    model, waveforms = known.model, known.electrode.waveforms(strays)
    if not (clouds := clouds_among(model, waveforms, len(strays))):
        return []
    white = model.background.whiten(waveforms)
    oddness = known.oddness(white, model.fit(white, known.clusters))
    return [
        replace(cloud, rows=strays[own])
        for cloud, own in zip(clouds, model.fit(white, clouds).members(len(clouds)), strict=False)
        if len(own) >= MIN_RARE_SPIKES
        and middle_of(oddness[own]) > (TIGHT_ODDNESS if cloud.spread < TIGHT else LOOSE_ODDNESS)
        and not is_sum_of_units(model, cloud, known.clusters, known.units)
    ]


def _classifier(
    model: SpikeModel, sample: TrainingSample, crossings: Crossings, clusters: list[SpikeCluster]
) -> Classifier:
    owner = merge(model, sample, crossings, clusters)
    is_faint = np.array([crossings.are_faint(cluster.rows) for cluster in clusters])
    kept = ~are_overlaps(model, sample.waveforms, clusters, owner)
    kept &= ~are_sums(model, clusters, np.where(is_faint, NO_UNIT, owner + 1))
    clusters = list(compress(clusters, kept))
    owner = join_successors(model, sample, clusters, owner[kept])
    owner = join_bursts(model, sample, clusters, owner)
    amplitudes = np.array([_amplitude(clusters, owner == u, crossings) for u in np.unique(owner)])
    numbers = np.where(amplitudes > 0, np.argsort(np.argsort(-amplitudes)) + 1, NO_UNIT)
    # The classifiers of all electrodes are held at once, and labelling needs no training rows.
    clusters = [replace(cluster, rows=NO_ROWS) for cluster in clusters]
    units = numbers[owner].astype(np.int32)
    return Classifier(sample.electrode, model, clusters, Pairs(model, clusters), units)


def _amplitude(clusters: list[SpikeCluster], own: np.ndarray, crossings: Crossings) -> float:
    """Return peak to trough on the largest channel, or 0 for noise."""
    if crossings.are_noise(rows_of(clusters, own)):
        return 0.0
    group = list(compress(clusters, own))
    mean = np.average([c.mean for c in group], axis=0, weights=[c.count for c in group])
    return float(np.ptp(mean, axis=1).max())
