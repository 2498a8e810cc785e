"""From raw genotypes to fitted axes: the steps, in their order."""

from dataclasses import dataclass, replace

import numpy as np

from dashboard.core import pca
from dashboard.core.basis import Projection
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import ROWS, Bookkeeper, Histogram, Step
from dashboard.core.sampling import evenly
from dashboard.core.scaling import standardised
from dashboard.genetics import filters, linkage, scaling
from dashboard.genetics.cohort import Cohort
from dashboard.genetics.peaks import Genome
from dashboard.genetics.recipe import Recipe
from dashboard.genetics.relatives import Relatives, drop_relatives
from dashboard.genetics.samples import SampleMeasures, measure_samples
from dashboard.genetics.significance import Significance, judge

OUTLIERS = Step("outlier_sd", "Outliers", ROWS, "outlier")
# As in smartpca.
OUTLIER_ROUNDS, OUTLIER_COMPONENTS = 5, 10
# Where no sample is judged by its call rate, this many variants describe it well enough.
DESCRIBING_VARIANTS = 16_384


@dataclass(frozen=True)
class GenotypeFit:
    projection: Projection  # of the kept samples only
    standing: Significance
    samples: SampleMeasures  # of all
    relatives: Relatives
    missing: float  # share of the fitted calls


def fit_genotypes(dataset: Dataset, recipe: Recipe, books: Bookkeeper) -> GenotypeFit:
    """Prepare and fit the rows that `books` keeps, entering each step there."""
    cohort = Cohort(dataset, recipe, books)
    filters.choose_places(cohort)
    filters.drop_constant(cohort)
    filters.drop_special_contigs(cohort)
    filters.drop_failed(cohort)
    filters.drop_poorly_called_variants(cohort)
    judged = recipe.defaults or recipe.sample_call_rate
    columns = cohort.columns if judged else evenly(cohort.columns, DESCRIBING_VARIANTS)
    samples = measure_samples(dataset.matrix, cohort.moments, columns, cohort.ploidy)
    cohort.ploidy = samples.ploidy
    filters.drop_poorly_called_samples(cohort, samples.call_rate)
    _keep_common(cohort)
    linkage.prune(cohort)
    relatives = drop_relatives(cohort, samples.call_rate)
    projection = _fit_without_outliers(cohort)
    genome = Genome.of(cohort.variants, cohort.columns)
    standing = judge(cohort.matrix, projection.basis, genome, cohort.weights)
    missing = 1 - cohort.moments.count[cohort.columns].mean() / len(cohort.rows)
    return GenotypeFit(projection, standing, samples, relatives, float(missing))


def _keep_common(cohort: Cohort) -> None:
    filters.drop_constant(cohort)
    filters.drop_rare(cohort)


def _fit(cohort: Cohort) -> Projection:
    # Samples have gone since these were last checked.
    _keep_common(cohort)
    assert cohort.dataset.ploidy is not None
    if cohort.recipe.scale == "standard":
        scaled = standardised(cohort.moments, cohort.columns)
    else:
        # The file's ploidy sets the units, as in other tools; the one in use weighs the samples.
        method = scaling.binomial if cohort.recipe.scale == "binomial" else scaling.copies
        scaled = method(cohort.moments, cohort.columns, cohort.dataset.ploidy[cohort.rows])
    return pca.fit(cohort.matrix, scaled, cohort.moments, cohort.recipe.components, cohort.weights)


def _fit_without_outliers(cohort: Cohort) -> Projection:
    limit = cohort.recipe.threshold(OUTLIERS.name, default=0, off=0)
    for _ in range(OUTLIER_ROUNDS):
        fit = _fit(cohort)
        leading = fit.scores[:, :OUTLIER_COMPONENTS]
        distances = np.abs(leading / leading.std(axis=0)).max(axis=1)
        histogram = Histogram.of("farthest score, in SDs", distances, 0, 12.5)
        step, n_before = replace(OUTLIERS, threshold=limit, histogram=histogram), len(cohort.rows)
        if limit is None:
            cohort.pass_over(step)
        else:
            cohort.leave_out(step, distances > limit)
        if len(cohort.rows) == n_before:
            return fit
    return _fit(cohort)
