"""The steps that judge each variant or sample by itself."""

from dataclasses import replace

import numpy as np

from dashboard.core.ledger import FEATURES, ROWS, Histogram, Step
from dashboard.core.scaling import CONSTANT, require_variation, varying
from dashboard.genetics.cohort import Cohort
from dashboard.genetics.contigs import in_regions, is_sex_or_organelle, on_chromosomes

# A poor call rate is under half of what the best tenth reach, so that sparse data keeps its bulk.
WELL_CALLED_QUANTILE, POOR_SHARE = 0.9, 0.5
# Frequencies are ratios, and one that equals its threshold must pass.
ROUNDING = 1e-9


def screen_variants(cohort: Cohort) -> None:
    _choose_places(cohort)
    _drop_constant(cohort)
    _drop_special_contigs(cohort)
    _drop_failed(cohort)
    _drop_poorly_called_variants(cohort)


def keep_common(cohort: Cohort) -> None:
    """Frequencies change whenever samples go, so this is repeated."""
    _drop_constant(cohort)
    _drop_rare(cohort)


def _choose_places(cohort: Cohort) -> None:
    options, variants = cohort.options, cohort.variants
    step = Step("chromosomes", "Chromosomes", FEATURES, "not on the chosen chromosomes")
    if options.chromosomes:
        cohort.leave_out(step, ~on_chromosomes(variants["chromosome"], options.chromosomes))
    else:
        cohort.pass_over(step)
    step = Step("exclude", "Regions", FEATURES, "in a region left out")
    if options.exclude:
        cohort.leave_out(step, in_regions(variants, options.exclude)[cohort.columns])
    else:
        cohort.pass_over(step)


def _drop_constant(cohort: Cohort) -> None:
    varies = varying(cohort.moments)[cohort.columns]
    require_variation(varies, f"{len(cohort.rows):,} samples")
    cohort.leave_out(CONSTANT, ~varies)


def _drop_special_contigs(cohort: Cohort) -> None:
    step = Step("drop_sex_contigs", "Sex and organelles", FEATURES, "on a sex or organelle contig")
    if cohort.options.threshold(step.name, usual=not cohort.options.chromosomes):
        cohort.leave_out(step, is_sex_or_organelle(cohort.variants["chromosome"])[cohort.columns])
    else:
        cohort.pass_over(step)


def _drop_failed(cohort: Cohort) -> None:
    step = Step("drop_failed", "FILTER", FEATURES, "failing the file's own FILTER")
    if cohort.options.threshold(step.name):
        cohort.leave_out(step, ~cohort.variants["passed"].to_numpy(bool)[cohort.columns])
    else:
        cohort.pass_over(step)


def _drop_poorly_called_variants(cohort: Cohort) -> None:
    rates = cohort.moments.count[cohort.columns] / len(cohort.rows)
    step = Step("variant_call_rate", "Variant call rate", FEATURES, "called in too few samples")
    _require_least(cohort, step, Histogram.of("call rate", rates, 0, 1), rates, _poor_rate(rates))


def drop_poorly_called_samples(cohort: Cohort, call_rates: np.ndarray) -> None:
    rates = call_rates[cohort.rows]
    step = Step("sample_call_rate", "Sample call rate", ROWS, "poorly called")
    _require_least(cohort, step, Histogram.of("call rate", rates, 0, 1), rates, _poor_rate(rates))


def _drop_rare(cohort: Cohort) -> None:
    mean = cohort.moments.mean[cohort.columns]
    minor = np.minimum(mean, 2 - mean) / 2
    histogram = Histogram.of("minor allele frequency", minor, 0, 0.5)
    step = Step("maf", "Minor allele frequency", FEATURES, "rare")
    _require_least(cohort, step, histogram, minor)


def _poor_rate(rates: np.ndarray) -> float:
    return round(POOR_SHARE * float(np.quantile(rates, WELL_CALLED_QUANTILE)), 2)


def _require_least(
    cohort: Cohort, step: Step, histogram: Histogram, values: np.ndarray, usual: float | None = None
) -> None:
    least = cohort.options.threshold(step.name, usual)
    step = replace(step, threshold=least, histogram=histogram)
    if least is None:
        cohort.pass_over(step)
    else:
        cohort.leave_out(step, values < least - ROUNDING)
