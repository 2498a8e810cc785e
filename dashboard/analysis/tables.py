"""The tables of an analysis, for result folders, reports and the page."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis, Outcome
from dashboard.analysis.units import described, unit_quality
from dashboard.core.caching import MemoryCache, while_alive
from dashboard.core.ledger import FEATURES, KEPT, ROWS
from dashboard.spikes.dataset import labels_of
from dashboard.spikes.summaries import REFRACTORY_MS

ACCOUNTS = "ledger", "left_out_samples", "left_out_variants", "relatives"


def tables(analysis: Analysis, refractory_ms: float = REFRACTORY_MS) -> dict[str, pd.DataFrame]:
    """Return the tables that apply, by their file's name. They cover every row."""
    whole = analysis.whole
    outcome = whole.outcome
    found = {
        "scores": whole.scores,
        "variance": whole.variance,
        **accounts(whole),
        "significance": whole.significance if outcome.verdict else None,
        "flags": pd.DataFrame(whole.flags).drop(columns="rows") if whole.flags else None,
        "errors": None if outcome.projection.errors is None else whole.errors,
        "matching": matching(whole),
        "units": units(whole, refractory_ms),
        "regions": whole.regions if outcome.regions else None,
        "karyotypes": whole.karyotypes if outcome.regions and len(whole.regions) else None,
        "ancestry": whole.ancestry if whole.assignment else None,
        "confusion": confusion(whole) if whole.assignment else None,
    }
    return {name: table for name, table in found.items() if table is not None}


def accounts(analysis: Analysis) -> dict[str, pd.DataFrame | None]:
    """Return the tables of what a fit left out; None where one does not apply."""
    return {name: account(analysis, name) for name in ACCOUNTS}


def account(analysis: Analysis, name: str) -> pd.DataFrame | None:
    whole = analysis.whole
    match name:
        case "ledger":
            return ledger(whole)
        case "left_out_samples":
            return left_out(whole, ROWS)
        case "left_out_variants" if whole.outcome.samples:
            return left_out(whole, FEATURES)
    return relatives(whole) if name == "relatives" else None


def units(analysis: Analysis, refractory_ms: float) -> pd.DataFrame | None:
    """Each unit with its description and its quality. Noise is no unit."""
    whole = analysis.whole
    if not whole.dataset.snippets or not (labels := labels_of(whole.dataset)).any():
        return None
    key = hashlib.sha256(labels.tobytes()).digest(), refractory_ms
    measured = _qualities(whole.outcome).remembered(key, lambda: _quality(whole, refractory_ms))
    return described(measured, whole.edits)


@while_alive(16)
def _qualities(_outcome: Outcome) -> MemoryCache:
    """They are kept by their labels, so that an undo, a grade or a note measures nothing again."""
    return MemoryCache(fewest_items=0)


def _quality(whole: Analysis, refractory_ms: float) -> pd.DataFrame:
    assert whole.as_read
    spikes = replace(whole.as_read, annotations=whole.dataset.annotations)
    scores = whole.coordinates if whole.outcome.projection.fitted.all() else None
    return unit_quality(spikes, refractory_ms, scores)


def ledger(analysis: Analysis) -> pd.DataFrame | None:
    """One line for each step. What is left out and what remains add up to the line before."""
    books, kind = analysis.outcome.ledger, analysis.dataset.kind
    lines: list[tuple[object, ...]] = []
    if not books:
        return None
    for axis, noun in ((FEATURES, kind.features), (ROWS, kind.observations)):
        lines.append((noun, "As read", np.nan, 0, len(getattr(books, axis)), ""))
        for step, remaining in books.running(axis):
            state = "off" if step.off else step.skipped and f"skipped, as {step.skipped}"
            lines.append((noun, step.title, step.threshold, step.left_out, remaining, state))
    return pd.DataFrame(lines, columns=["of", "step", "threshold", "left_out", "remaining", "note"])


def left_out(analysis: Analysis, axis: str) -> pd.DataFrame | None:
    """Each row or feature that was left out, with its `number` in the file, counted from 1."""
    books, dataset = analysis.outcome.ledger, analysis.dataset
    if not books or not len(places := np.flatnonzero(getattr(books, axis) != KEPT)):
        return None
    names = pd.DataFrame({"id": dataset.ids}) if axis == ROWS else dataset.features
    assert names is not None
    table = names.iloc[places].drop(columns="passed", errors="ignore")
    return table.assign(number=places + 1, reason=books.reasons(axis)[places])


def relatives(analysis: Analysis) -> pd.DataFrame | None:
    found = analysis.outcome.relatives
    if not found or not len(found.pairs):
        return None
    first, second = (analysis.dataset.ids.iloc[rows].to_numpy() for rows in found.pairs.T)
    measures = {"kinship": found.kinship, "ibs0": found.ibs0, "concordance": found.concordance}
    return pd.DataFrame({"id_a": first, "id_b": second, **measures, "degree": found.degrees})


def confusion(analysis: Analysis) -> pd.DataFrame:
    return analysis.confusion.reset_index(names="label", allow_duplicates=True)


def matching(analysis: Analysis) -> pd.DataFrame | None:
    """How many of the reference's variants met each fate."""
    matches = analysis.outcome.matches
    return pd.DataFrame(matches.counts.items(), columns=["fate", "variants"]) if matches else None
