"""Flags the components of genotypes that may not be ancestry."""

import numpy as np
import pandas as pd

from dashboard.core.basis import Projection
from dashboard.core.flags import Cause, Flag, few_rows_flags, following
from dashboard.genetics.measures import SampleMeasures
from dashboard.genetics.significance import Significance

_MISSINGNESS = "A batch or poor samples may have made it."
_HETEROZYGOSITY = "Drift does that too, but so do inbreeding, sex, contamination and low coverage."
# Populations differ in diversity, so real ancestry follows heterozygosity somewhat.
BEYOND_DRIFT = 0.6


def genotype_flags(
    projection: Projection, significance: Significance, samples: SampleMeasures, ids: pd.Series
) -> tuple[Flag, ...]:
    """Only components above noise need an explanation."""
    rows = np.flatnonzero(projection.fitted)
    scores = projection.scores[rows, : significance.noise.count]
    flags = following(scores, samples.call_rate[rows], Cause.MISSINGNESS, _MISSINGNESS)
    flags += following(
        scores, samples.heterozygosity[rows], Cause.HETEROZYGOSITY, _HETEROZYGOSITY, BEYOND_DRIFT
    )
    flags += few_rows_flags(scores, rows, ids, "samples")
    for number, peak in enumerate(significance.peaks, 1):
        if peak:
            text = (
                f"PC{number} rests on one region ({peak.share:.0%}): {peak.n_variants:,} variants "
                f"at {peak.region}, such as an inversion or long linkage."
            )
            flags.append(Flag(number, Cause.REGION, peak.region, peak.share, True, text))
    return tuple(sorted(flags, key=lambda flag: flag.component))
