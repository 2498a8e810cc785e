"""The own PCA of a stretch of the genome: one that the scan found, or any other."""

from dataclasses import replace

import numpy as np

from dashboard.analysis.result import Analysis
from dashboard.core.caching import while_alive
from dashboard.errors import EigenlensError
from dashboard.genetics.contigs import in_regions
from dashboard.genetics.filters import OF_SITES
from dashboard.genetics.karyotypes import RegionPca, region_pca
from dashboard.genetics.regions import region_names


def strongest(analysis: Analysis) -> str | None:
    table = analysis.regions
    return region_names(table)[table["strength"].fillna(0).argmax()] if len(table) else None


@while_alive(8)
def own_pca(analysis: Analysis, region: str) -> RegionPca:
    """`region` is written as the option `exclude` takes it."""
    report, whole = analysis.region_report, analysis.whole
    if region in (names := region_names(report.table)):
        return report.pca(names.index(region))
    if (ledger := whole.outcome.ledger) is None or whole.dataset.features is None:
        known = ", ".join(names) or "none"
        raise EigenlensError(f"A result has the PCA of the regions that were found: {known}.")
    sound = in_regions(whole.dataset.features, region) & ~ledger.left_out_by(*OF_SITES)
    if not sound.any():
        raise EigenlensError(f"No usable variant lies in {region}.")
    found = region_pca(whole.dataset.matrix, whole.outcome.projection.fitted, np.flatnonzero(sound))
    # Outside a region, clusters are those of the whole genome, such as two species.
    return replace(found, codes=np.full(len(found.codes), -1)).take(analysis.rows)
