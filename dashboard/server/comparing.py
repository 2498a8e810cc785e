"""Which two recordings a view compares, and their analyses."""

from dataclasses import replace

import numpy as np

from dashboard.analysis import fits, fitting, pipeline
from dashboard.analysis.comparing import Comparison
from dashboard.analysis.request import Cache, Request, cache_key
from dashboard.analysis.result import Analysis, Outcome
from dashboard.analysis.view import ALL_ELECTRODES, View
from dashboard.core.dataset import Kind
from dashboard.core.projection import signed_like
from dashboard.errors import EigenlensError
from dashboard.server import series
from dashboard.server.analyses import Analyses
from dashboard.server.jobs import JobFailed

AXES = "axes"  # the section of the Compare page that shows each on its own axes too
MAX_REFERENCES_TRIED = 6


def request(lab: Analyses, view: View) -> Request:
    """Return the other recording's, on the reference's axes and the same electrode.

    Its options are those of its own fit, of which a projection heeds only the ignored rows.
    """
    first, other = lab.request(view.but(assign=None)), series.of(lab, view).other
    there = fits.seen_from(view, other.id).but(electrode=None)
    if len(held := lab.electrodes(there)) > 1:
        if first.electrode not in (None, *held):
            raise EigenlensError(f"{other.name} has no spike on electrode {first.electrode}.")
        electrode = ALL_ELECTRODES if first.electrode is None else first.electrode
        there = fits.seen_from(view.but(electrode=electrode), other.id)
    return replace(lab.request(there.but(assign=view.assign)), onto=first)


def for_single(lab: Analyses, view: View) -> View:
    """Return the view that places a single sample on the chosen reference, or on one that fits."""
    days, errors = series.of(lab, view), []
    chosen = [day for day in days.references if day.id == view.other]
    for day in chosen or days.references[:MAX_REFERENCES_TRIED]:
        placed = fits.with_reference(view.but(other=day.id), day.id)
        try:
            compare(lab, placed)
        except JobFailed:
            raise
        except EigenlensError as error:
            errors.append(f"It cannot be placed on {day.name}: {error}")
        else:
            return placed
    raise EigenlensError(f"{days.reference.name} has no axes of its own. {errors[0]}")


def compare(lab: Analyses, view: View) -> Comparison:
    days, onto = series.of(lab, view), request(lab, view)
    projected = pipeline.shown(onto, lab)
    assert projected.reference
    # New samples are placed on a panel far more often than they are fitted themselves.
    wanted = projected.outcome.projection.errors is None or view.section == AXES
    wanted &= days.other.has_axes
    both = Comparison((days.reference.name, days.other.name), projected.reference, projected, None)
    try:
        return replace(both, own=_own(lab, onto, projected)) if wanted else both
    except JobFailed:
        raise
    except EigenlensError as error:
        return replace(both, why_not_own=str(error))


def _measured_alike(onto: Request, projected: Analysis) -> Request:
    """Shares of variance compare only on the same columns and scale. Genotypes are given none."""
    assert isinstance(onto.onto, Request)
    own, theirs = onto.options, onto.onto.options
    own = replace(own, components=max(own.components, theirs.components))
    if projected.dataset.kind is not Kind.GENOTYPES:
        own = replace(own, scale=theirs.scale, exclude=theirs.exclude)
    return replace(onto, options=own)


def _own(lab: Analyses, onto: Request, projected: Analysis) -> Analysis:
    onto = _measured_alike(onto, projected)

    def flipped() -> Analysis:
        if projected.as_read and projected.whole.dataset.matrix is projected.as_read.matrix:
            outcome = pipeline.outcome_of(replace(onto, onto=None), lab)
        else:
            key = cache_key("own axes", onto.key, onto.options)
            outcome = lab.computed(key, f"PCA of {onto.source.name}", _fitted_in_line, onto)
        if isinstance(projected.rows, np.ndarray):
            outcome = outcome.take(projected.rows)
        projection = signed_like(outcome.projection, projected.outcome.projection)
        return replace(projected, outcome=replace(outcome, projection=projection), reference=None)

    return lab.remembered(("own axes", onto.key, onto.options), flipped, projected)


def _fitted_in_line(cache: Cache, onto: Request) -> Outcome:
    """Fit a day's own axes after bringing it into line, so that they compare with the other's."""
    return fitting.fit(pipeline.run(onto, cache).dataset, onto.options)
