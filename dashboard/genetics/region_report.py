"""What a fit found of regions with a structure of their own, with each one's PCA."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.core.ledger import KEPT, Ledger
from dashboard.genetics.filters import OF_SITES
from dashboard.genetics.karyotypes import NAMES, RegionPca, region_pca
from dashboard.genetics.peaks import Peak
from dashboard.genetics.regions import PLACE, Scan, inside


@dataclass(frozen=True)
class RegionReport:
    track: pd.DataFrame  # as in `Scan`; empty where the genome was not scanned
    table: pd.DataFrame  # a row for each region
    scores: np.ndarray  # (regions, samples, 2)
    codes: np.ndarray  # (regions, samples), as in `RegionPca`

    def pca(self, number: int) -> RegionPca:
        row = self.table.iloc[number]
        fractions = row[["PC1_fraction", "PC2_fraction"]].to_numpy(float)
        return RegionPca(self.scores[number], fractions, self.codes[number], int(row["variants"]))

    def take(self, rows: np.ndarray) -> "RegionReport":
        return replace(self, scores=self.scores[:, rows], codes=self.codes[:, rows])


def region_report(
    dataset: Dataset, ledger: Ledger, scan: Scan | None, peaks: Iterable[Peak | None]
) -> RegionReport | None:
    """List the scanned regions, and any other that a component rests on. None without positions."""
    variants = dataset.features
    if variants is None or not variants["position"].any():
        return None
    empty = pd.DataFrame({"chromosome": pd.array([], "str"), "start": 0, "end": 0, "strength": 0.0})
    table = scan.regions if scan else empty
    for peak in filter(None, peaks):
        place = pd.DataFrame([[peak.chromosome, peak.start, peak.end]], columns=PLACE)
        if not (inside(variants, place) & inside(variants, table)).any():
            table = pd.concat([table, place], ignore_index=True)
    masks = [inside(variants, table[number : number + 1]) for number in range(len(table))]
    fitted, sound = ledger.rows == KEPT, ~ledger.left_out_by(*OF_SITES)
    found = [region_pca(dataset.matrix, fitted, np.flatnonzero(mask & sound)) for mask in masks]
    codes = np.array([one.codes for one in found], np.int8).reshape(len(found), len(dataset))
    table = table.assign(
        variants=[one.n_variants for one in found],
        left_out=[not (ledger.features[mask] == KEPT).any() for mask in masks],
        **{f"PC{axis + 1}_fraction": [one.fractions[axis] for one in found] for axis in (0, 1)},
        **{name: ((codes == code) & fitted).sum(axis=1) for code, name in enumerate(NAMES)},
    )
    scores = np.reshape([one.scores for one in found], (len(found), len(dataset), 2))
    return RegionReport(scan.track if scan else empty.assign(limit=0.0), table, scores, codes)
