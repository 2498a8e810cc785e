"""Reading, fitting and projecting.

A `source` is a path, several paths, an array with one row per observation, a DataFrame, or a
mapping with the names of the plain waveform file. `reading` takes the fields of ReadOptions.
"""

import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from dashboard.analysis import description, pipeline
from dashboard.analysis.parts import choose
from dashboard.analysis.request import Cache, Request
from dashboard.analysis.result import Analysis
from dashboard.analysis.row_sets import Ids, rows_by_id
from dashboard.analysis.tables import tables
from dashboard.api.reproducing import rows_in, with_edits_of, with_units_of
from dashboard.api.sources import Opened, PathLike, Sheets, Source, about, open_source, paths_of
from dashboard.core.options import OPTIONS, FitOptions
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.contract import ReadOptions
from dashboard.reports import provenance
from dashboard.spikes.summaries import REFRACTORY_MS
from dashboard.store import result_folders
from dashboard.store.edit_files import read_edit_file
from dashboard.store.folders import ANALYSIS, new_result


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
        opened = open_source(source, ReadOptions(**reading), labels)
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
    keep: Ids | None = None,
    remove: Ids | None = None,
    refit: PathLike | None = None,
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
    on, as ids or a file of them; the other rows are projected. `units` is a sort's labels.csv.
    `refit` and `edits` are files that the page's copied command comes with.

    >>> rows = [[1, 1, 1, 1, 1], [0, 1, 0, 0, 1], [1, 1, 0, 1, 1]]
    >>> pca(rows, scale="none").variance["fraction"].round(6).tolist()
    [0.788675, 0.211325]
    """
    options = FitOptions(**{name: reading.pop(name) for name in OPTIONS if name in reading})
    if refit and not (keep is None and remove is None):
        raise EigenlensError("--refit says which rows to fit on, so leave out --keep and --remove.")
    with about(source):
        opened = _open(source, reading, labels, units, edits, recording)
        request, cache = Request(opened, recording, electrode, realign), Cache()
        ids = pipeline.part(request, cache).ids
        rows = rows_in(refit) if refit else rows_by_id(ids, keep, remove)
        request = replace(request, options=replace(options, rows=rows), keeps_signs=bool(refit))
        analysis = pipeline.run(request, cache)
    if out:
        _save(analysis, Path(out), refractory_ms, provenance.inputs_of([request]))
    return analysis


def project(
    source: Source,
    onto: PathLike | Analysis,
    out: PathLike | None = None,
    *,
    correct_shrinkage: bool = True,
    labels: Sheets = None,
    units: PathLike | None = None,
    edits: PathLike | None = None,
    realign: bool = False,
    refractory_ms: float = REFRACTORY_MS,
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> Analysis:
    """Put a source on the axes of an analysis or a result folder, about that one's mean."""
    reference = None
    if isinstance(onto, Analysis):
        model, reference = onto.outcome.model, pipeline.as_shown(onto)
    else:
        model = result_folders.load_model(Path(onto))
        # A folder that has only its axes left can still be projected onto.
        with suppress(InputError):
            reference = result_folders.load(Path(onto)) if out else None
    reading["kind"] = reading.get("kind") or (None if paths_of(source) else str(model.kind))
    with about(source):
        opened = _open(source, reading, labels, units, edits, recording)
        request = Request(
            opened, recording, electrode, realign, onto=model, correct_shrinkage=correct_shrinkage
        )
        analysis = pipeline.run(request)
    if out:
        inputs = [*provenance.inputs_of([request]), *(path / ANALYSIS for path in paths_of(onto))]
        _save(replace(analysis, reference=reference), Path(out), refractory_ms, inputs)
    return analysis


def _open(
    source: Source,
    reading: dict[str, Any],
    labels: Sheets,
    units: PathLike | None,
    edits: PathLike | None,
    recording: int,
) -> Opened:
    if units and edits:
        raise EigenlensError("--units and --edits both say what the units are. Give one of them.")
    opened = open_source(source, ReadOptions(**reading), labels)
    if edits:
        return with_edits_of(opened, recording, read_edit_file(Path(edits))[0][0], Path(edits))
    return with_units_of(opened, recording, Path(units)) if units else opened


def _save(analysis: Analysis, folder: Path, refractory_ms: float, inputs: list[Path]) -> None:
    with new_result(folder, ANALYSIS, inputs) as result, ThreadPoolExecutor(1) as beside:
        # Hashing the inputs takes about as long as writing all else.
        record = beside.submit(provenance.of_analysis, analysis)
        result_folders.write(result, analysis, tables(analysis, refractory_ms))
        result.record |= record.result()
