"""What a result folder keeps of a recording's events: themselves, and the units' responses."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dashboard.analysis.responses import response_table
from dashboard.analysis.result import Analysis
from dashboard.core.dataset import Dataset
from dashboard.errors import InputError
from dashboard.spikes.events import with_coverage
from dashboard.store.folders import ANALYSIS, SORT, NewResult, reading

RESPONSES = "responses"
_COMMANDS = {ANALYSIS: "pca", SORT: "sort"}


def write(result: NewResult, record: str, dataset: Dataset) -> None:
    """`record` names the kind of result, and the dataset has its units."""
    if (events := with_coverage(dataset).events) is None:
        return
    events.to_feather(result.folder / _events_file(record))
    if (table := response_table(replace(dataset, events=events))) is not None:
        result.write_tables({_table_name(result.folder.parent, record): table})


def restored(analysis: Analysis, folder: Path, record: str) -> Analysis:
    """Return an analysis from this folder with its events, if it had any."""
    with reading(folder, record) as kept:
        if _events_file(record) not in kept["files"]:
            return analysis
        events = pd.read_feather(folder / _events_file(record))
    return replace(analysis, dataset=replace(analysis.dataset, events=events))


def _events_file(record: str) -> str:
    return f"{_COMMANDS[record]}-events.arrow"


def _table_name(folder: Path, record: str) -> str:
    """A fit and a sort may share a folder, where the first keeps the plain name."""
    with suppress(InputError), reading(folder, SORT if record == ANALYSIS else ANALYSIS) as other:
        if f"{RESPONSES}.csv" in other["files"]:
            return f"{_COMMANDS[record]}-{RESPONSES}"
    return RESPONSES
