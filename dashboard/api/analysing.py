"""The Python API. Each command of the command line is one of these functions.

A `source` is a path, several paths, an array with one row per observation, a DataFrame, or a
mapping with the names of the plain waveform file. `reading` takes the fields of ReadOptions.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from dashboard.analysis import description, fitting, projecting, tables
from dashboard.analysis.parts import choose, electrodes
from dashboard.analysis.result import Analysis, Outcome
from dashboard.analysis.row_sets import Ids, rows_by_id
from dashboard.api.reproducing import Sheets, annotated, refit_rows
from dashboard.api.sources import PathLike, Source, about, open_source, paths_of
from dashboard.core.dataset import Dataset
from dashboard.core.options import FitOptions
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.contract import Contents, NeedsAnswer, ReadOptions
from dashboard.reports.origins import Origin
from dashboard.spikes import alignment
from dashboard.store import result_folders
from dashboard.store.results import read_model


def info(
    source: Source,
    *,
    labels: Sheets = None,
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Say what a source holds: `kind`, `observations` and `features` as read, and more."""
    with about(source):
        contents = annotated(open_source(source, ReadOptions(**reading)), labels, None, recording)
        return description.record(contents, choose(contents, recording, electrode))


def pca(
    source: Source,
    out: PathLike | None = None,
    *,
    components: int = 10,
    labels: Sheets = None,
    scale: str | None = None,
    filters: str = "default",
    chromosomes: str | None = None,
    exclude: str | None = None,
    drop_sex_contigs: bool | None = None,
    drop_failed: bool | None = None,
    variant_call_rate: float | None = None,
    sample_call_rate: float | None = None,
    maf: float | None = None,
    prune_r2: float | None = None,
    kinship: float | None = None,
    outlier_sd: float | None = None,
    keep: Ids | None = None,
    remove: Ids | None = None,
    refit: PathLike | None = None,
    units: PathLike | None = None,
    realign: bool = False,
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> Analysis:
    """Fit principal components, and write a result folder if `out` is given.

    The filters are those of FitOptions. `keep` and `remove` choose the rows to fit on, as ids or
    a file of them; the other rows are projected. `refit` is a file of a refit's rows from the
    page, and `units` a sort's labels.csv to colour spikes by.

    >>> rows = [[1, 1, 1, 1, 1], [0, 1, 0, 0, 1], [1, 1, 0, 1, 1]]
    >>> pca(rows, scale="none").variance["fraction"].round(6).tolist()
    [0.788675, 0.211325]
    """
    options = FitOptions(
        components,
        scale,
        filters,
        chromosomes,
        exclude=exclude,
        drop_sex_contigs=drop_sex_contigs,
        drop_failed=drop_failed,
        variant_call_rate=variant_call_rate,
        sample_call_rate=sample_call_rate,
        maf=maf,
        prune_r2=prune_r2,
        kinship=kinship,
        outlier_sd=outlier_sd,
    )
    with about(source):
        contents = annotated(open_source(source, ReadOptions(**reading)), labels, units, recording)
        dataset = _part(contents, recording, electrode, realign)
        rows = refit_rows(refit, keep, remove) if refit else rows_by_id(dataset.ids, keep, remove)
        outcome = fitting.fit(dataset, replace(options, rows=rows))
        if refit:
            outcome = fitting.signed_like(outcome, fitting.fit(dataset, options))
        origin = Origin.of(source, labels, units, electrode, realign)
        return _deliver(source, contents, dataset, outcome, out, replace(origin, options=options))


def project(
    source: Source,
    onto: PathLike | Analysis,
    out: PathLike | None = None,
    *,
    correct_shrinkage: bool = True,
    labels: Sheets = None,
    units: PathLike | None = None,
    realign: bool = False,
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> Analysis:
    """Put a source on the axes of an analysis or a result folder, about that one's mean."""
    model = onto.outcome.model if isinstance(onto, Analysis) else read_model(Path(onto))
    if out and not isinstance(onto, Analysis) and Path(out).resolve() == Path(onto).resolve():
        raise EigenlensError("The projection would overwrite its reference. Give another --out.")
    reading["kind"] = reading.get("kind") or (None if paths_of(source) else str(model.kind))
    with about(source):
        contents = annotated(open_source(source, ReadOptions(**reading)), labels, units, recording)
        dataset = _part(contents, recording, electrode, realign)
        outcome = projecting.project(dataset, model, correct_shrinkage)
        origin = Origin.of(source, labels, units, electrode, realign)
        origin = result_folders.projected_onto(origin, onto) if out else origin
        return _deliver(source, contents, dataset, outcome, out, origin)


def _part(contents: Contents, recording: int, electrode: int | None, realign: bool) -> Dataset:
    dataset = choose(contents, recording, electrode)
    if realign and not dataset.snippets:
        raise EigenlensError(f"--realign needs spikes, and this was read as {dataset.kind}.")
    return alignment.realign(dataset) if realign else dataset


def _deliver(
    source: Source,
    contents: Contents,
    dataset: Dataset,
    outcome: Outcome,
    out: PathLike | None,
    origin: Origin,
) -> Analysis:
    notes = [*_choices_made(source, contents, dataset), *outcome.notes]
    notes += tables.findings(Analysis(dataset, outcome))
    analysis = Analysis(dataset, replace(outcome, notes=tuple(notes)))
    if out:
        _require_inputs_safe(source, Path(out))
        result_folders.save(analysis, Path(out), origin)
    return analysis


def _choices_made(source: Source, contents: Contents, dataset: Dataset) -> list[str]:
    notes = []
    if (count := len(contents.recordings)) > 1:
        notes.append(f"This is {dataset.name or 'one'} of {count} recordings; see --recording.")
    if (count := len(electrodes(dataset))) > 1:
        notes.append(f"{count} electrodes share these axes; --electrode takes one alone.")
    path = next(iter(paths_of(source)), Path())
    return notes + [NeedsAnswer(path, c).problem for c in contents.choices if c.chosen is None]


def _require_inputs_safe(source: Source, out: Path) -> None:
    for path in paths_of(source):
        if path.parent.resolve() == out.resolve() and path.name in ("scores.csv", "variance.csv"):
            raise InputError(path, "the result would overwrite this input. Give another --out.")
