"""How an analysis came about: enough to write its methods, and to name its inputs."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.api.reproducing import Sheets
from dashboard.api.sources import PathLike, Source, paths_of
from dashboard.core.dataset import Kind
from dashboard.core.options import FitOptions
from dashboard.reports import methods, provenance
from dashboard.reports.studies import Study
from dashboard.store import score_formats


@dataclass(frozen=True)
class Origin:
    files: list[Path] = field(default_factory=list)
    options: FitOptions = field(default_factory=FitOptions)
    electrode: int | None = None
    realigned: bool = False
    units: str = methods.CARRIED  # a sentence on where they came from
    # Of a projection:
    reference: Study | None = None
    reference_record: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        source: Source,
        labels: Sheets,
        units: PathLike | None,
        electrode: int | None,
        realigned: bool,
    ) -> "Origin":
        """Take what a command was given."""
        files = [
            *provenance.with_partners(paths_of(source)),
            *paths_of(labels or []),
            *paths_of(units or []),
        ]
        return cls(
            files,
            FitOptions(),
            electrode,
            realigned,
            f"Units were taken from {Path(units).name}." if units else cls.units,
        )

    def methods(self, analysis: Analysis) -> str:
        whole = analysis.electrode if isinstance(analysis, SortedAnalysis) else analysis
        told = [
            self.reference_record.get("methods", "").removesuffix(f" {methods.SOFTWARE}"),
            methods.of_data(whole.dataset, [path.name for path in self.files], self.electrode),
            methods.REALIGNED * self.realigned,
            methods.of_fit(whole, self.options)
            if whole.outcome.ledger
            else methods.of_projection(whole),
            methods.of_units(analysis, self.units),
        ]
        return " ".join(filter(None, told))

    def record(self, text: str) -> dict[str, Any]:
        """Return what a result folder keeps for its report."""
        earlier = self.reference_record.get("inputs", [])
        own = [asdict(one) for one in provenance.hashed(self.files)]
        inputs = [*earlier, *(one for one in own if one not in earlier)]
        return {
            "methods": f"{text} {methods.SOFTWARE}",
            "inputs": inputs,
            "versions": provenance.versions(),
        }


def for_other_tools(study: Study, files: list[Path]) -> dict[str, str]:
    """Return the scores of genotypes as PLINK and smartpca write them, by the file's ending."""
    dataset, projection = study.analysis.dataset, study.analysis.outcome.projection
    # The axes were fitted to these rows, or to those of the reference.
    n_fitted = int((study.reference or study).analysis.outcome.projection.fitted.sum())
    if dataset.kind is not Kind.GENOTYPES or not n_fitted:
        return {}
    basis, annotations = projection.basis, dataset.annotations
    vectors = score_formats.unit_vectors(projection.scores, basis, n_fitted)
    ids, families = dataset.ids, None
    if (names := provenance.plink_names(files, ids)) is not None:
        ids, families = names["IID"], names["FID"]
    groups = annotations[dataset.group] if dataset.group else None
    return {
        "eigenvec": score_formats.eigenvec(vectors, ids, families),
        "eigenval": score_formats.eigenval(basis, n_fitted),
        "evec": score_formats.evec(vectors, basis, n_fitted, dataset.ids, groups),
    }
