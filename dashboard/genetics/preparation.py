"""From raw genotypes to fitted axes: the steps, in their order."""

from dataclasses import dataclass, replace

import numpy as np

from dashboard.core import pca
from dashboard.core.basis import Projection
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import ROWS, Bookkeeper, Histogram, Step
from dashboard.core.options import FitOptions
from dashboard.core.sampling import evenly
from dashboard.genetics import filters, linkage
from dashboard.genetics.cohort import Cohort, SampleMeasures
from dashboard.genetics.peaks import Genome
from dashboard.genetics.relatives import Relatives, drop_relatives
from dashboard.genetics.significance import Significance, judge

OUTLIERS = Step("outlier_sd", "Outliers", ROWS, "outlier", countable=True)
# As in smartpca.
OUTLIER_ROUNDS, OUTLIER_COMPONENTS = 5, 10
# Where no sample is judged by its call rate, this many variants describe it well enough.
DESCRIBING_VARIANTS = 16_384


@dataclass(frozen=True)
class GenotypeFit:
    projection: Projection  # of the kept samples only
    significance: Significance
    samples: SampleMeasures  # of all
    relatives: Relatives
    missing: float  # share of the fitted calls


def fit_genotypes(dataset: Dataset, options: FitOptions, books: Bookkeeper) -> GenotypeFit:
    """Prepare and fit the rows that `books` keeps, entering each step there."""
    cohort = Cohort(dataset, options, books)
    filters.screen_variants(cohort)
    judged = options.filters == "default" or options.sample_call_rate
    columns = cohort.columns if judged else evenly(cohort.columns, DESCRIBING_VARIANTS)
    samples = cohort.measure_samples(columns)
    filters.drop_poorly_called(cohort, filters.SAMPLE_CALL_RATE, samples.call_rate[cohort.rows])
    filters.keep_common(cohort)
    linkage.prune(cohort)
    relatives = drop_relatives(cohort, samples.call_rate)
    projection = _fit_without_outliers(cohort)
    genome = Genome.of(cohort.variants, cohort.columns)
    significance = judge(cohort.matrix, projection.basis, genome, cohort.weights)
    missing = 1 - cohort.moments.count[cohort.columns].mean() / len(cohort.rows)
    return GenotypeFit(projection, significance, samples, relatives, float(missing))


def _fit(cohort: Cohort) -> Projection:
    filters.keep_common(cohort)
    scaled = cohort.scaling()
    return pca.fit(cohort.matrix, scaled, cohort.moments, cohort.options.components, cohort.weights)


def _fit_without_outliers(cohort: Cohort) -> Projection:
    for _ in range(OUTLIER_ROUNDS):
        fit = _fit(cohort)
        leading = fit.scores[:, :OUTLIER_COMPONENTS]
        distances = np.abs(leading / leading.std(axis=0)).max(axis=1)
        histogram = Histogram.of("farthest score, in SDs", distances, 0, 12.5)
        step = replace(OUTLIERS, histogram=histogram)
        n_before = len(cohort.rows)
        if limit := cohort.setting(step):
            cohort.leave_out(replace(step, threshold=limit), distances > limit)
        if len(cohort.rows) == n_before:
            return fit
    return _fit(cohort)
