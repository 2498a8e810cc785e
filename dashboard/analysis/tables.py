"""The tables that account for an analysis, for the result folder and the page."""

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis
from dashboard.core.ledger import FEATURES, KEPT, ROWS


def tables(analysis: Analysis) -> dict[str, pd.DataFrame | None]:
    """Return each table by its file's name; None where it does not apply."""
    outcome = analysis.outcome
    return {
        "ledger": ledger(analysis),
        "left_out_samples": left_out(analysis, ROWS),
        "left_out_variants": left_out(analysis, FEATURES) if outcome.samples else None,
        "relatives": relatives(analysis),
        "significance": analysis.significance if outcome.verdict else None,
        "flags": flags(analysis),
        "errors": None if outcome.projection.errors is None else analysis.errors,
        "matching": matching(analysis),
    }


def findings(analysis: Analysis) -> list[str]:
    """The verdict and the warnings, for those who see no scree plot."""
    warnings = [flag.text for flag in analysis.flags if flag.warning]
    return [analysis.verdict, *warnings] if analysis.verdict else []


def ledger(analysis: Analysis) -> pd.DataFrame | None:
    """One line for each step. What is left out and what remains add up to the line before."""
    books, kind = analysis.outcome.ledger, analysis.dataset.kind
    lines: list[tuple[object, ...]] = []
    if not books:
        return None
    for axis, noun in ((FEATURES, kind.features), (ROWS, kind.observations)):
        remaining = len(getattr(books, axis))
        lines.append((noun, "As read", np.nan, 0, remaining, ""))
        for step in (step for step in books.steps if step.axis == axis):
            remaining -= step.left_out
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
    return pd.DataFrame({"id_a": first, "id_b": second, "kinship": found.kinship})


def flags(analysis: Analysis) -> pd.DataFrame | None:
    return pd.DataFrame(analysis.flags).drop(columns="rows") if analysis.flags else None


def matching(analysis: Analysis) -> pd.DataFrame | None:
    """How many of the reference's variants met each fate."""
    matches = analysis.outcome.matches
    return pd.DataFrame(matches.counts.items(), columns=["fate", "variants"]) if matches else None
