"""Learns one electrode's units from a sample of its spikes, and labels any spike."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from dashboard.core.dataset import NO_UNIT
from dashboard.spikes.sorting.crossings import Crossings
from dashboard.spikes.sorting.electrodes import Electrode, TrainingSample
from dashboard.spikes.sorting.merging import join_bursts, merge
from dashboard.spikes.sorting.model import NO_ROWS, STRAY_MISFIT, SpikeCluster, SpikeModel, squares
from dashboard.spikes.sorting.overlaps import Pairs, are_overlaps
from dashboard.spikes.sorting.separation import MIN_SPIKES
from dashboard.spikes.sorting.splitting import learn_model, refine

# Large spikes vary more than the noise explains. A squared residual may hold this share of a
# spike's energy before a second spike is looked for, and the second share before it is given up.
SUSPECT_SHARE, HOPELESS_SHARE = 0.03, 0.1
HOPELESS_MISFIT = 2.7
# A second spike explains a snippet if it leaves less than this share of the squared residual.
EXPLAINED = 0.45
TIED_STEPS = 10  # of two spikes this close in lag, either may have set off the detector


@dataclass(frozen=True)
class Classifier:
    model: SpikeModel
    clusters: list[SpikeCluster]
    pairs: Pairs
    units: np.ndarray  # for each cluster

    def label(self, waveforms: np.ndarray) -> np.ndarray:
        white = self.model.background.whiten(waveforms)
        fit = self.model.fit(white, self.clusters)
        labels = self.units[fit.index]
        energy = squares(white)
        usual = self._usual_distances()[fit.index]
        distance = fit.misfit * usual
        odd = np.flatnonzero(distance > STRAY_MISFIT * usual + SUSPECT_SHARE * energy)
        labels[odd] = self._label_strays(white[odd], fit.index[odd], distance[odd])
        labels[energy == 0] = NO_UNIT
        return labels

    def _usual_distances(self) -> np.ndarray:
        return self.model.background.dimensions * np.array([c.spread for c in self.clusters])

    def _label_strays(self, white: np.ndarray, index: np.ndarray, alone: np.ndarray) -> np.ndarray:
        """An overlap goes to the spike that set off the detector, if that can be told."""
        overlap = self.pairs.explain(white)
        paired = overlap.distance < EXPLAINED * alone
        index = np.where(paired, overlap.index, index)
        limit = HOPELESS_MISFIT * self._usual_distances()[index] + HOPELESS_SHARE * squares(white)
        hopeless = np.where(paired, overlap.distance, alone) > limit
        tied = paired & (overlap.apart < TIED_STEPS * self.model.step)
        return np.where(hopeless | tied, NO_UNIT, self.units[index])


def learn_classifier(electrode: Electrode, seed: int) -> Classifier | None:
    """Return None if the spikes form no cluster."""
    sample = TrainingSample(electrode, seed)
    if len(sample.waveforms) < MIN_SPIKES:
        return None
    model, rough = learn_model(sample.waveforms)
    if not (clusters := refine(model, sample.waveforms, rough)):
        return None
    crossings = Crossings(model, sample)
    owner = merge(model, sample, crossings, clusters)
    kept = ~are_overlaps(model, sample.waveforms, clusters, owner)
    clusters = list(compress(clusters, kept))
    owner = join_bursts(model, sample, clusters, owner[kept])
    groups = [list(compress(clusters, owner == unit)) for unit in np.unique(owner)]
    amplitudes = np.array([_amplitude(group, crossings) for group in groups])
    numbers = np.where(amplitudes > 0, np.argsort(np.argsort(-amplitudes)) + 1, NO_UNIT)
    # The classifiers of all electrodes are held at once, and labelling needs no training rows.
    clusters = [replace(cluster, rows=NO_ROWS) for cluster in clusters]
    return Classifier(model, clusters, Pairs(model, clusters), numbers[owner].astype(np.int32))


def _amplitude(group: list[SpikeCluster], crossings: Crossings) -> float:
    """Return peak to trough on the largest channel, or 0 for noise."""
    if crossings.are_noise(np.concatenate([cluster.rows for cluster in group])):
        return 0.0
    mean = np.average([c.mean for c in group], axis=0, weights=[c.count for c in group])
    return float(np.ptp(mean, axis=1).max())
