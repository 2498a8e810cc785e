"""From raw genotypes to fitted axes: the steps, in their order."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from dashboard.core import pca
from dashboard.core.basis import Projection
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import IGNORED, ROWS, Bookkeeper, Histogram, Step
from dashboard.core.options import OPTIONS, FitOptions
from dashboard.core.parallel import single_threaded_blas
from dashboard.core.sampling import evenly
from dashboard.genetics import filters, gaps, linkage, regions
from dashboard.genetics.cohort import Cohort
from dashboard.genetics.contigs import plink_human_codes
from dashboard.genetics.measures import CallCounts, SampleMeasures
from dashboard.genetics.own_ancestry import OwnAncestry
from dashboard.genetics.peaks import Genome
from dashboard.genetics.regions import Scan
from dashboard.genetics.relatives import Relatives, drop_relatives
from dashboard.genetics.residuals import MIN_SAMPLES, Residuals
from dashboard.genetics.sexes import Sexes, infer_sexes
from dashboard.genetics.significance import Significance, judge, judge_by_loci

OUTLIERS = Step("outlier_sd", OPTIONS["outlier_sd"].title, ROWS, "outlier", countable=True)
# As in smartpca.
OUTLIER_ROUNDS, OUTLIER_COMPONENTS = 5, 10
# Where no sample is judged by its call rate, this many variants describe it well enough.
DESCRIBING_VARIANTS = 16_384


@dataclass(frozen=True)
class GenotypeFit:
    projection: Projection  # of the kept samples only
    significance: Significance
    samples: SampleMeasures  # of all
    sexes: Sexes
    relatives: Relatives
    scan: Scan | None
    missing: float  # share of the fitted calls
    n_filling: int  # the components that filled the gaps; with none, the mean did


def fit_genotypes(dataset: Dataset, options: FitOptions, books: Bookkeeper) -> GenotypeFit:
    """Prepare and fit the rows that `books` keeps, entering each step there."""
    cohort = Cohort(dataset, options, books)
    # Whatever the fit is on, so that a refit leaves out the same contigs.
    sexes = infer_sexes(dataset, np.flatnonzero(~books.left_out_as(IGNORED)))
    filters.screen_sites(cohort, sexes)
    filters.keep_called(cohort)
    counts, samples = _screen_samples(cohort)
    filters.keep_common(cohort)
    scan = _screen_linked(cohort)
    with single_threaded_blas():
        relatives = _screen_relatives(cohort, sexes, counts, samples.call_rate)
    projection, n_filling, missing = _fit_without_outliers(cohort, samples.call_rate)
    genome = Genome.of(cohort.variants, cohort.columns)
    significance = judge(cohort.matrix, projection.basis, genome, cohort.weights)
    significance = judge_by_loci(
        significance, cohort.matrix, projection.basis, cohort.variants, cohort.weights
    )
    samples = replace(samples, inbreeding=cohort.inbreeding)
    return GenotypeFit(
        projection, significance, samples, sexes, relatives, scan, missing, n_filling
    )


def _screen_samples(cohort: Cohort) -> tuple[CallCounts, SampleMeasures]:
    options = cohort.options
    judged = options.filters == "default" or options.sample_call_rate
    counts = cohort.count_calls(
        cohort.columns if judged else evenly(cohort.columns, DESCRIBING_VARIANTS)
    )
    samples = counts.measures(cohort.ploidy, is_given=bool(options.ploidy))
    if (uncalled := counts.calls[cohort.rows] == 0).any():
        cohort.leave_out(filters.UNCALLED, uncalled)
    filters.drop_poorly_called(cohort, filters.SAMPLE_CALL_RATE, samples.call_rate[cohort.rows])
    # Without filters the numbers are plink2's, unless pseudo-haploids would become the axes.
    if options.filters == "default" or (samples.ploidy != cohort.ploidy)[cohort.rows].any():
        cohort.inbreeding = samples.inbreeding.copy()
    return counts, samples


def _screen_linked(cohort: Cohort) -> Scan | None:
    """Scan before pruning, which would thin a region away unseen."""
    genome, scan = cache(partial(Genome.of, cohort.variants, cohort.columns)), None
    residuals = cache(lambda: Residuals(cohort, genome()))
    with single_threaded_blas():
        dropping = cohort.setting(regions.STEP)
        wanted = dropping or cohort.options.filters == "default"
        if (
            wanted
            and len(cohort.rows) >= MIN_SAMPLES
            and len(genome().order) >= regions.MIN_VARIANTS
        ):
            scan = regions.scan(residuals())
        if dropping and scan:
            cohort.leave_out(
                regions.STEP, regions.inside(cohort.variants, scan.regions)[cohort.columns]
            )
        elif dropping:
            cohort.skip(
                regions.STEP, "it needs hundreds of variants along chromosomes, and ten samples"
            )
        elif scan:
            # Whoever keeps a region wants to see it, so pruning must not take it for linkage.
            residuals().take_out(scan.axes)
        linkage.prune(cohort, genome, residuals)
    return scan


def _screen_relatives(
    cohort: Cohort, sexes: Sexes, counts: CallCounts, call_rates: np.ndarray
) -> Relatives:
    special = filters.is_special(cohort.variants, sexes)
    special |= cohort.variants["chromosome"].isin(plink_human_codes(cohort.variants)).to_numpy()
    autosomal, rows = cohort.columns[~special[cohort.columns]], cohort.rows
    ancestry = cache(
        lambda: OwnAncestry(
            cohort, autosomal if len(autosomal) else cohort.columns, call_rates[rows]
        )
    )
    if cohort.inbreeding[rows].any():
        _allow_for_ancestry(cohort, counts, ancestry())
    return drop_relatives(cohort, autosomal, call_rates, ancestry)


def _allow_for_ancestry(cohort: Cohort, counts: CallCounts, ancestry: OwnAncestry) -> None:
    """A drifted population lacks heterozygous calls too, but its calls are no noisier for that."""
    if ancestry.basis is not None:
        own = np.ones(len(cohort.inbreeding))
        own[cohort.rows] = ancestry.inbreeding
        cohort.inbreeding = np.minimum(cohort.inbreeding, counts.beyond_outbred(own))


def _fit(cohort: Cohort, call_rates: np.ndarray) -> tuple[Projection, int, float]:
    """Also return the components that filled the gaps, and the share of calls that are missing."""
    filters.keep_common(cohort)
    matrix, scaling, weights = cohort.matrix, cohort.scaling(), cohort.weights
    count, lacking = cohort.options.components, 1 - call_rates[cohort.rows].min()
    missing = float(1 - cohort.moments.count[cohort.columns].mean() / len(cohort.rows))
    if cohort.options.filters == "default" and lacking > gaps.NEGLIGIBLE_GAPS:
        return *gaps.fit_with_gaps(matrix, scaling, cohort.moments, count, weights), missing
    squares = pca.total_squares(matrix, scaling, cohort.moments, weights)
    cohort.forget_moments()
    return pca.fit_given_squares(matrix, scaling, squares, count, weights), 0, missing


def _fit_without_outliers(cohort: Cohort, call_rates: np.ndarray) -> tuple[Projection, int, float]:
    for _ in range(OUTLIER_ROUNDS):
        fit, n_filling, missing = _fit(cohort, call_rates)
        leading = fit.scores[:, :OUTLIER_COMPONENTS]
        distances = np.abs(leading / leading.std(axis=0)).max(axis=1)
        histogram = Histogram.of("farthest score, in SDs", distances, 0, 12.5)
        step = replace(OUTLIERS, histogram=histogram)
        n_before = len(cohort.rows)
        if limit := cohort.setting(step):
            cohort.leave_out(replace(step, threshold=limit), distances > limit)
        if len(cohort.rows) == n_before:
            return fit, n_filling, missing
    return _fit(cohort, call_rates)
