"""From a request to an analysis. The API runs this in its own process, and the server in jobs."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from dashboard.analysis import fitting, notes
from dashboard.analysis.annotating import annotated
from dashboard.analysis.assigning import assigned
from dashboard.analysis.edits import Edits
from dashboard.analysis.kinds import KINDS
from dashboard.analysis.parts import choose
from dashboard.analysis.request import Cache, Request, Source
from dashboard.analysis.result import Analysis, Outcome
from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.core.doors import mention
from dashboard.core.matrix import Matrix
from dashboard.core.wording import joined
from dashboard.errors import EigenlensError
from dashboard.readers.contract import Contents
from dashboard.spikes.alignment import realign
from dashboard.spikes.events import with_coverage


def run(
    request: Request, cache: Cache | None = None, reference: Analysis | None = None
) -> Analysis:
    """Return the analysis of every row, with the sort or the named groups as they stand now.

    `reference` is the analysis behind a request that gives only a model to project onto.
    """
    cache, source = cache or Cache(), request.source
    key = request.key, _identity(source)
    plain = cache.remembered(key, lambda: _unedited(request, cache))
    reference = shown(request.onto, cache) if isinstance(request.onto, Request) else reference

    def load() -> Analysis:
        edits = source.edits(request.recording, plain.dataset)
        analysis = edited(replace(plain, request=request, reference=reference), edits)
        return assigned(analysis, request.assign, cache) if request.assign else analysis

    version = plain, reference, source.revision(request.recording, request.electrode)
    return cache.remembered((key, "edited", request.assign), load, version)


def shown(request: Request, cache: Cache) -> Analysis:
    """Return the rows of an analysis that its charts show."""
    whole = run(request, cache)
    if _visible(whole).all():
        return whole
    key = request.key, _identity(request.source), "shown", request.assign
    return cache.remembered(key, lambda: as_shown(whole), whole)


def as_shown(whole: Analysis) -> Analysis:
    if (visible := _visible(whole)).all():
        return whole
    rows = np.flatnonzero(visible)
    return replace(
        whole,
        dataset=whole.dataset.take(rows),
        outcome=whole.outcome.take(rows),
        assignment=whole.assignment and whole.assignment.take(rows),
        part_of=whole,
        rows=rows,
    )


def edited(analysis: Analysis, edits: Edits) -> Analysis:
    dataset = KINDS[analysis.dataset.kind].annotate(analysis.dataset, edits)
    return replace(analysis, dataset=dataset, edits=edits)


def screened(contents: Contents) -> Contents:
    """What every source does to what its reader gave."""
    recordings = (KINDS[dataset.kind].screen(dataset) for dataset in contents.recordings)
    return replace(contents, recordings=tuple(recordings))


def contents_of(source: Source, cache: Cache) -> Contents:
    def load() -> Contents:
        contents = annotated(source, cache)
        return replace(contents, recordings=tuple(map(with_coverage, contents.recordings)))

    return cache.remembered(_identity(source), load)


def part(request: Request, cache: Cache) -> Dataset:
    """Return the rows that a request is about, without edits."""
    dataset = choose(contents_of(request.source, cache), request.recording, request.electrode)
    if not request.realigned:
        return dataset
    if not dataset.snippets:
        raise EigenlensError(
            f"{mention('realign')} needs spikes, and this was read as {dataset.kind}."
        )
    matrix = cache.computed(request.part_key, "Realigning", _realigned, request)
    return replace(dataset, matrix=matrix)


def part_and_edits(request: Request, cache: Cache) -> tuple[Dataset, Edits]:
    dataset = part(request, cache)
    return dataset, request.source.edits(request.recording, dataset)


def outcome_of(request: Request, cache: Cache) -> Outcome:
    title = f"{'Projecting' if request.onto else 'PCA of'} {request.source.name}"
    return cache.computed(request.key, title, _projected if request.onto else _fitted, request)


def _visible(analysis: Analysis) -> np.ndarray:
    fitted = analysis.outcome.projection.fitted
    if KINDS[analysis.dataset.kind].shows_left_out:
        return analysis.has_scores
    return fitted if fitted.any() else ~fitted


def _identity(source: Source) -> Hashable:
    return source.key, source.name, *source.files, *source.sheets


def _unedited(request: Request, cache: Cache) -> Analysis:
    outcome, dataset = outcome_of(request, cache), part(request, cache)
    hints = notes.of_choices(contents_of(request.source, cache), dataset)
    outcome = replace(outcome, notes=(*hints, *outcome.notes))
    lined = KINDS[dataset.kind].in_line(dataset, outcome.model) if request.onto else dataset
    name = joined(request.source.name, dataset.name)
    return Analysis(lined, outcome, name, request.electrode, request, dataset)


def _realigned(cache: Cache, request: Request) -> Matrix:
    progress.report("Realigning")
    return realign(part(replace(request, realigned=False), cache)).matrix


def _fitted(cache: Cache, request: Request) -> Outcome:
    outcome = fitting.fit(part(request, cache), request.options)
    if not ((request.options.rows or request.options.ignored) and request.keeps_signs):
        return outcome
    on_all_rows = replace(request, options=replace(request.options, rows=None, ignored=None))
    return fitting.signed_like(outcome, outcome_of(on_all_rows, cache))


def _projected(cache: Cache, request: Request) -> Outcome:
    assert request.onto
    onto = request.onto
    model = outcome_of(onto, cache).model if isinstance(onto, Request) else onto
    dataset = part(request, cache)
    if request.options.ignored:
        dataset = replace(dataset, ignored=fitting.ignored_rows(dataset, request.options))
    return fitting.project(dataset, model, request.correct_shrinkage)
