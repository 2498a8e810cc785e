"""The steps that judge each variant or sample by itself."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.core.ledger import FEATURES, ROWS, Histogram, Step
from dashboard.core.options import OPTIONS
from dashboard.core.scaling import CONSTANT, require_variation, varying
from dashboard.genetics.cohort import Cohort
from dashboard.genetics.contigs import in_regions, is_sex_or_organelle
from dashboard.genetics.sexes import Sexes

# A poor call rate is under half of what the best tenth reach, so that sparse data keeps its bulk.
WELL_CALLED_QUANTILE, POOR_SHARE = 0.9, 0.5
# Frequencies are ratios, and one that equals its threshold must pass.
ROUNDING = 1e-9


CHROMOSOMES = Step("chromosomes", "Chromosomes", FEATURES, "not on the chosen chromosomes")
REGIONS = Step("exclude", "Regions", FEATURES, "in a region left out")
SPECIAL = Step("drop_sex_contigs", "Sex and organelles", FEATURES, "on a sex or organelle contig")
FAILED = Step("drop_failed", "FILTER", FEATURES, "failing the file's own FILTER")
OF_SITES = tuple(step.name for step in (CHROMOSOMES, REGIONS, SPECIAL, FAILED))
CALL_RATE = Step(
    "variant_call_rate", OPTIONS["variant_call_rate"].title, FEATURES, "called in too few samples"
)
UNCALLED = Step("uncalled", "No calls", ROWS, "without calls", placeless=True)
SAMPLE_CALL_RATE = Step(
    "sample_call_rate", OPTIONS["sample_call_rate"].title, ROWS, "poorly called"
)
RARE = Step("maf", OPTIONS["maf"].title, FEATURES, "rare")


def screen_sites(cohort: Cohort, sexes: Sexes) -> None:
    """Leave out what is unwanted or unsound, whichever samples are fitted."""
    variants = cohort.variants
    if chosen := cohort.setting(CHROMOSOMES):
        cohort.leave_out(CHROMOSOMES, ~in_regions(variants, chosen))
    if regions := cohort.setting(REGIONS):
        cohort.leave_out(REGIONS, in_regions(variants, regions)[cohort.columns])
    if cohort.setting(SPECIAL, usual=not chosen):
        cohort.leave_out(SPECIAL, is_special(variants, sexes)[cohort.columns])
    if cohort.setting(FAILED):
        cohort.leave_out(FAILED, ~variants["passed"].to_numpy(bool)[cohort.columns])


def is_special(variants: pd.DataFrame, sexes: Sexes) -> np.ndarray:
    """Which variants lie on a sex or organelle contig, by its name or by its calls?"""
    contigs = variants["chromosome"]
    return is_sex_or_organelle(contigs) | contigs.isin(sexes.contigs).to_numpy()


def keep_called(cohort: Cohort) -> None:
    _drop_constant(cohort)
    drop_poorly_called(cohort, CALL_RATE, cohort.moments.count[cohort.columns] / len(cohort.rows))


def keep_common(cohort: Cohort) -> None:
    """Frequencies change whenever samples go, so this is repeated."""
    _drop_constant(cohort)
    mean = cohort.moments.mean[cohort.columns]
    minor = np.minimum(mean, 2 - mean, out=mean) / 2
    step = replace(RARE, histogram=Histogram.of("minor allele frequency", minor, 0, 0.5))
    _require_least(cohort, step, minor, None)


def drop_poorly_called(cohort: Cohort, step: Step, rates: np.ndarray) -> None:
    """`rates` are those of the kept variants or samples."""
    poor = round(POOR_SHARE * float(np.quantile(rates, WELL_CALLED_QUANTILE)), 2)
    step = replace(step, histogram=Histogram.of("call rate", rates, 0, 1))
    _require_least(cohort, step, rates, poor)


def _drop_constant(cohort: Cohort) -> None:
    varies = varying(cohort.moments)[cohort.columns]
    require_variation(varies, f"{len(cohort.rows):,} samples")
    cohort.leave_out(CONSTANT, ~varies)


def _require_least(cohort: Cohort, step: Step, values: np.ndarray, usual: float | None) -> None:
    if least := cohort.setting(step, usual):
        cohort.leave_out(replace(step, threshold=least), values < least - ROUNDING)
