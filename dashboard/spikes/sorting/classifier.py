"""Labels any spike of an electrode, once its units are known."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.dataset import NO_UNIT
from dashboard.spikes.sorting.electrodes import Electrode
from dashboard.spikes.sorting.model import STRAY_MISFIT, Fit, SpikeCluster, SpikeModel, squares
from dashboard.spikes.sorting.overlaps import Pairs

# Large spikes vary more than the noise explains. A squared residual may hold this share of a
# spike's energy before a second spike is looked for, and the second share before it is given up.
SUSPECT_SHARE, HOPELESS_SHARE = 0.03, 0.1
HOPELESS_MISFIT = 2.7
# A second spike explains a snippet if it leaves less than this share of the squared residual.
EXPLAINED = 0.45
TIED_STEPS = 10  # of two spikes this close in lag, either may have set off the detector


@dataclass(frozen=True)
class Classifier:
    electrode: Electrode  # with its drift
    model: SpikeModel
    clusters: list[SpikeCluster]
    pairs: Pairs
    units: np.ndarray  # for each cluster

    def label(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the units of these rows, and those rows that neither one nor two spikes fit."""
        white = self.model.background.whiten(self.electrode.waveforms(rows))
        fit = self.model.fit(white, self.clusters)
        labels = self.units[fit.index]
        odd = np.flatnonzero(self.oddness(white, fit) > 1)
        distance = fit.misfit[odd] * self._usual_distances()[fit.index[odd]]
        labels[odd], explained = self._label_strays(white[odd], fit.index[odd], distance)
        labels[~white.any(axis=1)] = NO_UNIT
        return labels, rows[odd[~explained]]

    def oddness(self, white: np.ndarray, fit: Fit) -> np.ndarray:
        """Return each spike's squared residual, as a share of the most that passes as usual."""
        usual = self._usual_distances()[fit.index]
        return fit.misfit * usual / (STRAY_MISFIT * usual + SUSPECT_SHARE * squares(white))

    def _usual_distances(self) -> np.ndarray:
        return self.model.background.dimensions * np.array([c.spread for c in self.clusters])

    def _label_strays(
        self, white: np.ndarray, index: np.ndarray, alone: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """An overlap goes to the spike that set off the detector, if that can be told."""
        overlap = self.pairs.explain(white)
        paired = overlap.distance < EXPLAINED * alone
        index = np.where(paired, overlap.index, index)
        limit = HOPELESS_MISFIT * self._usual_distances()[index] + HOPELESS_SHARE * squares(white)
        hopeless = np.where(paired, overlap.distance, alone) > limit
        tied = paired & (overlap.apart < TIED_STEPS * self.model.step)
        return np.where(hopeless | tied, NO_UNIT, self.units[index]), paired & ~hopeless & ~tied
