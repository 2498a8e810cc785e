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
from dashboard.core.basis import Projection
from dashboard.core.dataset import Dataset
from dashboard.core.doors import mention
from dashboard.core.ledger import IGNORED, KEPT, Bookkeeper, Ledger
from dashboard.core.model import Model
from dashboard.core.options import FitOptions
from dashboard.core.wording import counted, listed
from dashboard.errors import EigenlensError
from dashboard.genetics.contigs import is_sex_or_organelle, plink_human_codes
from dashboard.genetics.filters import SPECIAL
from dashboard.genetics.loci import in_alleles_of
from dashboard.genetics.matching import VariantMatches, check_sites, match_variants
from dashboard.genetics.measures import CallCounts
from dashboard.genetics.pc_flags import genotype_flags
from dashboard.genetics.placing import corrected, place_the_rest
from dashboard.genetics.preparation import GenotypeFit, fit_genotypes
from dashboard.genetics.region_report import region_report
from dashboard.genetics.relatives import TOO_INBRED
from dashboard.genetics.sexes import infer_sexes

_PLOIDY = {1: "haploid", 2: "diploid", 3: "triploid", 4: "tetraploid", 6: "hexaploid"}
_UNPLACED = "Without scores, for want of any call to place them by"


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
        ledger, basis, ignored = books.close(), fit.projection.basis, books.left_out_as(IGNORED)
        assert basis.spectrum
        shrinkage = basis.spectrum.shrinkage(len(basis), fit.significance.noise)
        placed, known = place_the_rest(dataset, fit, ledger.rows == KEPT, ignored, shrinkage)
        regions = region_report(dataset, ledger, fit.scan, fit.significance.peaks)
        scored = np.isfinite(placed.scores[:, 0])
        said = (
            *notes.of_fit(dataset, ledger, basis, fit.missing, options.components, fit.n_filling),
            *_on_preparation(dataset, ledger, fit),
            *_on_shrinkage(shrinkage, int((scored & ~placed.fitted).sum())),
            *_on_samples(_UNPLACED, ~scored & ~ignored),
        )
        return Outcome(
            replace(self.model(dataset, basis), shrinkage=shrinkage, known=known),
            placed,
            said,
            ledger,
            verdicts.genotype_verdict(basis, ledger, fit.significance, regions),
            genotype_flags(placed, fit.significance, fit.samples, dataset.ids),
            samples=fit.samples,
            sexes=fit.sexes,
            relatives=fit.relatives,
            regions=regions,
        )

    def project(self, dataset: Dataset, model: Model, correct_shrinkage: bool) -> Outcome:
        matches, said, variants = None, [], model.features
        dataset = in_alleles_of(variants, dataset)
        if _has_names(dataset.features) or _has_names(variants):
            matches = match_variants(variants, dataset.features)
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
        ignored = np.zeros(len(dataset), bool) if dataset.ignored is None else dataset.ignored
        said += _on_samples(_UNPLACED, (placed.n_present == 0) & ~ignored)
        if not (scored := (placed.n_present > 0) & ~ignored).any():
            raise EigenlensError("No sample has a call at any of the reference's variants.")
        scores = np.where(scored[:, None], placed.scores, np.nan)
        variances = placed.scores[scored].var(axis=0) * scored.sum() / max(scored.sum() - 1, 1)
        # Corrected scores are no part of any variance, so the shares stay those of the axes.
        result = Projection(
            model.basis,
            scores,
            np.zeros(len(dataset), bool),
            variances,
            model.basis.fractions,
            placed.errors,
        )
        counts = CallCounts(dataset.matrix, scaling.columns, scaling.centre)
        assert dataset.ploidy is not None
        return Outcome(
            model,
            result,
            tuple(said),
            samples=counts.measures(dataset.ploidy, is_given=False),
            sexes=infer_sexes(dataset, np.flatnonzero(~ignored)),
            matches=matches,
            n_calls=placed.n_present,
        )


def _has_names(variants: pd.DataFrame) -> bool:
    return bool((variants["position"] > 0).any() or (~variants["id"].isin(["", "."])).any())


def _on_samples(words: str, mask: np.ndarray) -> Iterator[Note]:
    if mask.any():
        yield Note(f"{words}: {mask.sum():,} of the samples.")


def _on_preparation(dataset: Dataset, ledger: Ledger, fit: GenotypeFit) -> Iterator[Note]:
    assert dataset.features is not None and dataset.ploidy is not None
    fitted, contigs = ledger.rows == KEPT, pd.Series(fit.sexes.contigs, dtype="str")
    if len(told := contigs[~is_sex_or_organelle(contigs)]):
        left_out = dataset.features["chromosome"][ledger.left_out_by(SPECIAL.name)].isin(told).any()
        yield Note(
            f"By their lack of heterozygous calls, these look like sex or organelle chromosomes"
            f"{', and were left out' if left_out else ''}: {listed(told, 8)}."
        )
    inbred = (fit.samples.inbreeding > 0) & fitted
    yield from _on_samples(
        "Weighted by their noise, as they are inbred or have single alleles", inbred
    )
    if not ((kinship := ledger.step("kinship")).off or kinship.skipped):
        unjudged = (dataset.ploidy != 2) | (fit.samples.inbreeding >= TOO_INBRED)
        yield from _on_samples(
            "Not outbred diploids, so checked for copies but not for relatives", unjudged
        )
    codes = plink_human_codes(dataset.features)
    if codes and dataset.features["chromosome"][ledger.features == KEPT].isin(codes).any():
        text = (
            f"Chromosomes {', '.join(codes)} look like PLINK's codes for human X, Y, XY and MT. "
            f"If so, leave them out: {mention('exclude', ','.join(codes))}."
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
