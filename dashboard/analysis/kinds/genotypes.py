"""Genotypes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis import notes, verdicts
from dashboard.analysis.kinds.table import DataKind
from dashboard.analysis.notes import Note, Topic
from dashboard.analysis.result import Outcome
from dashboard.core import projection
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import KEPT, Bookkeeper, Ledger
from dashboard.core.model import Model
from dashboard.core.options import FitOptions
from dashboard.core.wording import counted, listed
from dashboard.errors import EigenlensError
from dashboard.genetics.cohort import SampleMeasures
from dashboard.genetics.contigs import plink_human_codes
from dashboard.genetics.matching import VariantMatches, check_sites, match_variants
from dashboard.genetics.pc_flags import genotype_flags
from dashboard.genetics.placing import corrected, place_the_rest
from dashboard.genetics.preparation import fit_genotypes

_PLOIDY = {1: "haploid", 2: "diploid", 3: "triploid", 4: "tetraploid", 6: "hexaploid"}


class Genotypes(DataKind):
    scales = ("binomial", "standard", "none")
    feature = "variant"
    placed_by = " by least squares on each sample's own calls"

    def facts(self, dataset: Dataset) -> dict[str, str]:
        assert dataset.ploidy is not None
        levels = zip(*np.unique(dataset.ploidy, return_counts=True), strict=True)
        return {"Ploidy": ", ".join(f"{n:,} {_PLOIDY.get(k, f'{k}-ploid')}" for k, n in levels)}

    def fit(self, dataset: Dataset, options: FitOptions, books: Bookkeeper) -> Outcome:
        fit = fit_genotypes(dataset, options, books)
        ledger, basis = books.close(), fit.projection.basis
        assert basis.spectrum
        shrinkage = basis.spectrum.shrinkage(len(basis), fit.significance.noise)
        placed, known = place_the_rest(dataset, fit, ledger.rows == KEPT, shrinkage)
        model = replace(self.model(dataset, basis), shrinkage=shrinkage, known=known)
        flags = genotype_flags(placed, fit.significance, fit.samples, dataset.ids)
        said = (
            *notes.of_fit(dataset, ledger, basis, fit.missing, options.components),
            *_on_preparation(dataset, ledger, fit.samples),
            *_on_shrinkage(shrinkage, int((~placed.fitted).sum())),
        )
        verdict = verdicts.genotype_verdict(basis, ledger, fit.significance)
        return Outcome(model, placed, said, ledger, verdict, flags, fit.samples, fit.relatives)

    def project(self, dataset: Dataset, model: Model, correct_shrinkage: bool) -> Outcome:
        matches, said = None, []
        if _has_names(dataset.features) or _has_names(model.features):
            matches = match_variants(model.features, dataset.features)
            scaling, shared = matches.scaling(model.basis.scaling), matches.reference
            said.append(_on_matches(matches))
        elif dataset.matrix.shape[1] == model.n_features:
            scaling, shared = model.basis.scaling, np.arange(len(model.basis.components))
        else:
            raise EigenlensError(
                "The variants have no names, so they must come in the reference's order; but "
                f"there are {dataset.matrix.shape[1]:,} here and {model.n_features:,} there."
            )
        moments = dataset.matrix.moments()
        said += map(Note, check_sites(moments, scaling))
        placed = projection.least_squares(dataset.matrix, model.basis, scaling, shared)
        if correct_shrinkage and model.shrinkage is not None and model.known:
            placed, recognised = corrected(placed, dataset.ids, model.shrinkage, model.known)
            said += _on_shrinkage(model.shrinkage, int((~recognised).sum()))
            said += _on_samples("Already in the reference, and placed as there", recognised)
        said += _on_samples(
            "At the origin for want of any call to place them by", placed.n_present == 0
        )
        result = projection.described(placed.scores, model.basis, scaling, moments)
        # Corrected scores are no part of any variance, so the shares stay those of the axes.
        result = replace(result, errors=placed.errors, fractions=model.basis.fractions)
        return Outcome(model, result, tuple(said), matches=matches, n_calls=placed.n_present)


def _has_names(variants: pd.DataFrame) -> bool:
    return bool((variants["position"] > 0).any() or (~variants["id"].isin(["", "."])).any())


def _on_samples(words: str, mask: np.ndarray) -> Iterator[Note]:
    if mask.any():
        yield Note(f"{words}: {mask.sum():,} of the samples.")


def _on_preparation(dataset: Dataset, ledger: Ledger, samples: SampleMeasures) -> Iterator[Note]:
    changed = samples.ploidy != dataset.ploidy
    yield from _on_samples("Almost never heterozygous, so treated as haploid", changed)
    if not ((kinship := ledger.step("kinship")).off or kinship.skipped):
        yield from _on_samples("Not diploid, so not checked for relatives", samples.ploidy != 2)
    assert dataset.features is not None
    codes = plink_human_codes(dataset.features)
    if codes and dataset.features["chromosome"][ledger.features == KEPT].isin(codes).any():
        text = (
            f"Chromosomes {', '.join(codes)} look like PLINK's codes for human X, Y, XY and MT. "
            f"If so, leave them out: --exclude {','.join(codes)}."
        )
        yield Note(text, Topic.HUMAN_CODES, ",".join(codes))


def _on_matches(matches: VariantMatches) -> Note:
    counts = "; ".join(f"{count:,} {fate}" for fate, count in matches.counts.items() if count)
    matched = f"{len(matches.new):,} of the reference's {len(matches.fates):,} variants"
    return Note(f"Matched {matched} by {matches.by}: {counts}.", Topic.MATCHING)


def _on_shrinkage(shrinkage: np.ndarray, n_corrected: int) -> Iterator[Note]:
    factors = [f"PC{n} × {1 / share:.2f}" for n, share in enumerate(shrinkage, 1) if share < 0.995]
    if factors and n_corrected:
        whose = counted(n_corrected, "projected sample")
        yield Note(
            f"Corrected for shrinkage toward the origin, by multiplying the scores of {whose}: "
            f"{listed(factors)}."
        )
