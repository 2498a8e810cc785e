"""Fst as the page asks for it. It counts every call, so it is an errand."""

import numpy as np
import pandas as pd

from dashboard.analysis import groups
from dashboard.analysis.request import Cache
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.errors import EigenlensError


def fst_tables(cache: Cache, analysis: Analysis, view: View) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the square of all groups, and the pairs with their standard errors."""
    if not (name := view.grouping(analysis)):
        raise EigenlensError("Fst compares groups. Drop a sample sheet, or name some selections.")
    labels = pd.Categorical(analysis.dataset.annotations[name])
    return cache.derived(f"Fst by {name}", groups.fst, analysis, labels)


def contrast(
    cache: Cache, analysis: Analysis, chosen: np.ndarray, others: np.ndarray
) -> tuple[float, float, pd.DataFrame]:
    return cache.derived("Fst of the selection", groups.contrast, analysis, chosen, others)
