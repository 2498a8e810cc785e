"""Reading, fitting and projecting.

A `source` is a path, several paths, an array with one row per observation, a DataFrame, or a
mapping with the names of the plain waveform file. `reading` takes the fields of ReadOptions.
"""

import inspect
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dashboard.analysis import description, pipeline
from dashboard.analysis import groups as differences
from dashboard.analysis.groups import Labels
from dashboard.analysis.parts import choose
from dashboard.analysis.request import Cache, Request
from dashboard.analysis.result import Analysis
from dashboard.analysis.row_sets import Ids, encode_rows, named_rows, rows_by_name
from dashboard.analysis.tables import tables
from dashboard.api.reproducing import rows_in, with_edits_of, with_units_of
from dashboard.api.sources import (
    Events,
    Opened,
    PathLike,
    Sheets,
    Source,
    about,
    open_source,
    paths_of,
)
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.doors import mention
from dashboard.core.options import OPTIONS, FitOptions
from dashboard.core.wording import listed
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.contract import ReadOptions
from dashboard.reports import provenance
from dashboard.spikes.summaries import REFRACTORY_MS
from dashboard.store import digests, event_files, result_folders
from dashboard.store.csv_export import write_csv
from dashboard.store.edit_files import read_edit_file
from dashboard.store.files import replacing
from dashboard.store.folders import ANALYSIS, new_result, writing


def info(
    source: Source,
    *,
    labels: Sheets = None,
    events: Events = None,
    join: bool = False,
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Say what a source holds: `kind`, `observations` and `features` as read, and more."""
    with about(source):
        opened = open_source(source, ReadOptions(**reading), labels, events, join)
        contents = pipeline.contents_of(opened, Cache())
        return description.record(contents, choose(contents, recording, electrode))


def _naming_the_options(function: Callable[..., Analysis]) -> Callable[..., Analysis]:
    """Let `help` and notebooks list the options of a fit, which arrive among the keywords."""
    *named, rest = (signature := inspect.signature(function)).parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    named += [inspect.Parameter(n, keyword, default=one.default) for n, one in OPTIONS.items()]
    vars(function)["__signature__"] = signature.replace(parameters=[*named, rest])
    return function


@_naming_the_options
def pca(
    source: Source,
    out: PathLike | None = None,
    *,
    labels: Sheets = None,
    events: Events = None,
    join: bool = False,
    keep: Ids | None = None,
    remove: Ids | None = None,
    ignore: Ids | None = None,
    assign: str | None = None,
    refit: PathLike | None = None,
    hidden: PathLike | None = None,
    units: PathLike | None = None,
    edits: PathLike | None = None,
    realign: bool = False,
    refractory_ms: float = REFRACTORY_MS,
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> Analysis:
    """Fit principal components, and write a result folder if `out` is given.

    The options and filters are those of FitOptions. `keep` and `remove` choose the rows to fit
    on, as ids and names of groups or a file of them; the other rows are projected. Those in
    `ignore` are neither fitted nor listed. `assign` names the annotation whose groups the samples
    are assigned to. `units` is a sort's labels.csv. `events` is a table of event times.
    `join` reads all recordings as one.
    `refit`, `hidden` and `edits` are files that the page's copied command comes with.

    >>> rows = [[1, 1, 1, 1, 1], [0, 1, 0, 0, 1], [1, 1, 0, 1, 1]]
    >>> pca(rows, scale="none").variance["fraction"].round(6).tolist()
    [0.788675, 0.211325]
    """
    options = _take_options(reading)
    if refit and not (keep is None and remove is None):
        others = listed(map(mention, ("keep", "remove")))
        raise EigenlensError(
            f"{mention('refit')} says which rows to fit on, so leave out {others}."
        )
    with about(source):
        opened = _open(source, reading, labels, events, join, units, edits, recording)
        request, cache = Request(opened, recording, electrode, realign), Cache()
        dataset = pipeline.part(request, cache)
        rows = rows_in(refit) if refit else rows_by_name(dataset, keep, remove)
        options = replace(options, rows=rows, ignored=_ignored(dataset, ignore, hidden))
        request = replace(
            request, options=options, keeps_signs=bool(refit or hidden), assign=assign
        )
        analysis = _whole(pipeline.run(request, cache))
    if out:
        _save(analysis, Path(out), refractory_ms, provenance.inputs_of([request]))
    return analysis


def project(
    source: Source,
    onto: PathLike | Analysis,
    out: PathLike | None = None,
    *,
    correct_shrinkage: bool = True,
    assign: str | None = None,
    hidden: PathLike | None = None,
    labels: Sheets = None,
    events: Events = None,
    join: bool = False,
    units: PathLike | None = None,
    edits: PathLike | None = None,
    realign: bool = False,
    refractory_ms: float = REFRACTORY_MS,
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> Analysis:
    """Put a source on the axes of an analysis or a result folder, about that one's mean.

    `assign` names the reference's annotation whose groups the samples are assigned to.
    `hidden` and `edits` are files that the page's copied command comes with.
    """
    reference = None
    if isinstance(onto, Analysis):
        model, reference = onto.outcome.model, pipeline.as_shown(onto)
    else:
        # A folder that has only its axes left can still be projected onto.
        with nullcontext() if assign else suppress(InputError):
            reference = result_folders.load(Path(onto)) if out or assign else None
        model = reference.outcome.model if reference else result_folders.load_model(Path(onto))
    if not (reading.get("kind") or paths_of(source) or model.kind is Kind.SCORES):
        reading["kind"] = str(model.kind)
    with about(source):
        opened = _open(source, reading, labels, events, join, units, edits, recording)
        request = Request(
            opened,
            recording,
            electrode,
            realign,
            FitOptions(ignored=rows_in(hidden) if hidden else None),
            onto=model,
            correct_shrinkage=correct_shrinkage,
            assign=assign,
        )
        analysis = _whole(pipeline.run(request, reference=reference))
    if out:
        inputs = [*provenance.inputs_of([request]), *(path / ANALYSIS for path in paths_of(onto))]
        _save(analysis, Path(out), refractory_ms, inputs)
    return analysis


def fst(
    analysis: Analysis | Source,
    groups: Labels = None,
    *,
    errors: bool = False,
    out: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return Hudson's Fst between all groups of an annotation, or of one label for each sample.

    The table is square. With `errors` it has a row for each pair instead, with the standard error
    by block jackknife, and so has the CSV file `out`. In the place of an analysis you can give a
    source, with the `options` of `pca`.
    """
    if not isinstance(analysis, Analysis):
        request, sites = _screened(analysis, **options)
    elif options:
        raise EigenlensError(f"An analysis has its options already. Leave out {listed(options)}.")
    else:
        request, sites = analysis.request, differences.Sites.of(analysis)
    square, pairs = differences.fst_at(sites, groups)
    if out:
        inputs = provenance.inputs_of([request] if request else [])
        if Path(out).resolve() in (path.resolve() for path in inputs):
            raise InputError(
                Path(out), f"the result would overwrite this input. Give another {mention('out')}."
            )
        with writing(Path(out)), replacing(Path(out)) as file:
            write_csv(pairs, file)
    return pairs if errors else square


def _screened(source: Source, **given: Any) -> tuple[Request | None, differences.Sites]:
    """Apply what matters to Fst among the options of `pca`, and fit nothing."""
    options, bound = _take_options(given), inspect.signature(pca).bind(source, **given)
    bound.apply_defaults()
    opening = ("reading", "labels", "events", "join", "units", "edits", "recording")
    named = bound.arguments
    with about(source):
        opened = _open(source, *(named[name] for name in opening))
        request = Request(opened, named["recording"], named["electrode"])
        dataset, edits = pipeline.part_and_edits(request, Cache())
        options = replace(options, ignored=_ignored(dataset, named["ignore"], named["hidden"]))
        return request, differences.Sites.screened(dataset, edits, options)


def _take_options(keywords: dict[str, Any]) -> FitOptions:
    return FitOptions(**{name: keywords.pop(name) for name in OPTIONS if name in keywords})


def _ignored(dataset: Dataset, ignore: Ids | None, hidden: PathLike | None) -> str | None:
    if ignore is None:
        return rows_in(hidden) if hidden else None
    if hidden:
        both = listed(map(mention, ("hidden", "ignore")))
        raise EigenlensError(f"{both} both say which rows to ignore. Give one of them.")
    return encode_rows(named_rows(dataset, ignore, "ignore"))


def _whole(analysis: Analysis) -> Analysis:
    """A program gets all that it asked for, or an error."""
    if analysis.unassignable:
        raise EigenlensError(analysis.unassignable)
    return analysis


def _open(
    source: Source,
    reading: dict[str, Any],
    labels: Sheets,
    events: Events,
    join: bool,
    units: PathLike | None,
    edits: PathLike | None,
    recording: int,
) -> Opened:
    if units and edits:
        both = listed(map(mention, ("units", "edits")))
        raise EigenlensError(f"{both} both say what the units are. Give one of them.")
    opened = open_source(source, ReadOptions(**reading), labels, events, join)
    if edits:
        return with_edits_of(opened, recording, read_edit_file(Path(edits))[0][0], Path(edits))
    return with_units_of(opened, recording, Path(units)) if units else opened


def _save(analysis: Analysis, folder: Path, refractory_ms: float, inputs: list[Path]) -> None:
    with digests.ahead(inputs), new_result(folder, ANALYSIS, inputs) as result:
        result_folders.write(result, analysis, tables(analysis, refractory_ms))
        event_files.write(result, ANALYSIS, analysis.whole.dataset)
        result.record |= provenance.of_analysis(analysis)
