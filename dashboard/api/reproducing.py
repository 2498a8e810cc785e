"""What the page can do to data before a fit, for commands that are to give the same result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.analysis.parts import choose, with_sheets
from dashboard.api.sources import PathLike, paths_of
from dashboard.core.dataset import ELECTRODE, UNIT
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.contract import Contents
from dashboard.server import sorts
from dashboard.spikes.grouping import electrode_numbers

Sheets = PathLike | Sequence[PathLike] | None


def annotated(
    contents: Contents, labels: Sheets, units: PathLike | None, recording: int
) -> Contents:
    """Join sample sheets in their order, and give a recording the units of a labels.csv."""
    contents = with_sheets(contents, paths_of(labels or []))
    if units is None:
        return contents
    dataset, recordings = choose(contents, recording), list(contents.recordings)
    try:
        table = pd.read_csv(units, usecols=[ELECTRODE, UNIT], dtype="int64")
    except (OSError, ValueError) as error:
        problem = "cannot be read as units. Give the labels.csv of a sort, or units from the page."
        raise InputError(Path(units), problem) from error
    if not dataset.snippets or not np.array_equal(table[ELECTRODE], electrode_numbers(dataset)):
        problem = f"its {len(table):,} spikes are not this recording's {len(dataset):,}"
        raise InputError(Path(units), f"{problem}. Give the units of the whole recording.")
    recordings[recording - 1] = sorts.labelled(dataset, table[UNIT].to_numpy())
    return replace(contents, recordings=tuple(recordings))


def refit_rows(path: PathLike, *others: object) -> str:
    """Read the rows of a refit, as the page writes them down."""
    if any(other is not None for other in others):
        raise EigenlensError("--refit says which rows to fit on, so leave out --keep and --remove.")
    try:
        return Path(path).read_text("ascii").strip()
    except (OSError, UnicodeError) as error:
        raise InputError(
            Path(path), "cannot be read. Copy the command from the page again."
        ) from error
