"""What was done to the data, in sentences."""

import numpy as np

from dashboard.core.basis import Basis
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import FEATURES, KEPT, ROWS, Ledger, Step
from dashboard.genetics.contigs import plink_human_codes
from dashboard.genetics.matching import VariantMatches
from dashboard.genetics.samples import SampleMeasures

_NOUNS = ("close relative", "duplicate", "outlier")


def of_fit(
    dataset: Dataset, ledger: Ledger, basis: Basis, missing: float, n_asked: int
) -> tuple[str, ...]:
    notes = []
    for axis, noun, fate in (
        (FEATURES, dataset.kind.features, "Left out"),
        (ROWS, dataset.kind.observations, "Projected"),
    ):
        codes, steps = getattr(ledger, axis), [s for s in ledger.steps if s.axis == axis]
        if reasons := "; ".join(_counted(step) for step in steps if step.left_out):
            kept = f"{(codes == KEPT).sum():,} of {len(codes):,} {noun}"
            notes.append(f"Fitted on {kept}. {fate}: {reasons}.")
    notes += [f"{step.title}: skipped, as {step.skipped}." for step in ledger.steps if step.skipped]
    if missing:
        notes.append(f"{100 * missing:.2g}% of values are missing, and count as the mean.")
    if len(basis) < n_asked:
        notes.append(f"The data has only {len(basis)} component{'s' * (len(basis) > 1)}.")
    if not basis.resolved.all():
        names = ", ".join(f"PC{index + 1}" for index in np.flatnonzero(~basis.resolved))
        notes.append(f"In the noise, with no meaningful direction: {names}.")
    return tuple(notes)


def _counted(step: Step) -> str:
    return f"{step.left_out:,} {step.reason}" + "s" * (step.reason in _NOUNS and step.left_out > 1)


def of_genotypes(dataset: Dataset, ledger: Ledger, samples: SampleMeasures) -> tuple[str, ...]:
    notes, kinship = [], ledger.step("kinship")
    if count := (samples.ploidy != dataset.ploidy).sum():
        notes.append(f"Almost never heterozygous, so treated as haploid: {count:,} of the samples.")
    if not (kinship.off or kinship.skipped) and (count := (samples.ploidy != 2).sum()):
        notes.append(f"Not diploid, so not checked for relatives: {count:,} of the samples.")
    assert dataset.features is not None
    codes = plink_human_codes(dataset.features)
    if codes and dataset.features["chromosome"][ledger.features == KEPT].isin(codes).any():
        notes.append(
            f"Chromosomes {', '.join(codes)} look like PLINK's codes for human X, Y, XY and MT. "
            f"If so, leave them out: --exclude {','.join(codes)}."
        )
    return tuple(notes)


def of_matches(matches: VariantMatches) -> str:
    counts = "; ".join(f"{count:,} {fate}" for fate, count in matches.counts.items() if count)
    matched = f"{len(matches.new):,} of the reference's {len(matches.fates):,} variants"
    return f"Matched {matched} by {matches.by}: {counts}."


def of_correction(shrinkage: np.ndarray, recognised: np.ndarray) -> list[str]:
    notes = []
    factors = [f"PC{n} × {1 / share:.2f}" for n, share in enumerate(shrinkage, 1) if share < 0.995]
    if factors and not recognised.all():
        notes.append(f"Corrected for shrinkage toward the origin: {', '.join(factors)}.")
    if count := recognised.sum():
        notes.append(f"Already in the reference, and placed as there: {count:,} of the samples.")
    return notes
