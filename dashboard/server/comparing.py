"""Which two recordings a view compares, and their analyses."""

from dataclasses import replace

import numpy as np

from dashboard.analysis import fitting, pipeline
from dashboard.analysis.comparing import Comparison
from dashboard.analysis.request import Cache, Request, cache_key
from dashboard.analysis.result import Analysis, Outcome
from dashboard.analysis.view import View
from dashboard.core.projection import signed_like
from dashboard.errors import EigenlensError
from dashboard.server import series
from dashboard.server.jobs import JobFailed
from dashboard.server.lab import Lab

AXES = "axes"  # the section of the Compare page that shows each on its own axes too


def request(lab: Lab, view: View) -> Request:
    """Return the other recording's, on the reference's axes and the same electrode."""
    first, other = lab.request(view.but(assign=None)), series.of(lab, view).other
    there = view.unrefitted(dataset=other.entry.id, recording=other.recording, electrode=None)
    second = replace(lab.request(there), onto=first)
    if len(held := lab.electrodes(there)) < 2:
        return second
    if first.electrode not in (None, *held):
        raise EigenlensError(f"{other.name} has no spike on electrode {first.electrode}.")
    return replace(second, electrode=first.electrode)


def compare(lab: Lab, view: View) -> Comparison:
    days, onto = series.of(lab, view), request(lab, view)
    projected = pipeline.shown(onto, lab)
    assert projected.reference
    # New samples are placed on a panel far more often than they are fitted themselves.
    wanted = projected.outcome.projection.errors is None or view.section == AXES
    own = _own(lab, onto, projected) if wanted else None
    return Comparison((days.reference.name, days.other.name), projected.reference, projected, own)


def _own(lab: Lab, onto: Request, projected: Analysis) -> Analysis | None:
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

    try:
        return lab.remembered(("own axes", onto.key, onto.options), flipped, projected)
    except JobFailed:
        raise
    except EigenlensError:
        return None


def _fitted_in_line(cache: Cache, onto: Request) -> Outcome:
    """Fit a day's own axes after bringing it into line, so that they compare with the other's."""
    return fitting.fit(pipeline.run(onto, cache).dataset, onto.options)
