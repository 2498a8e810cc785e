"""All that a report tells of a result, gathered from a result folder."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.export.paper import PanelFigure
from dashboard.core.dataset import ELECTRODE, TIME, UNIT
from dashboard.errors import InputError
from dashboard.reports import sort_studies, standard_figure
from dashboard.reports.studies import Study
from dashboard.server.sorts import labels_of
from dashboard.spikes.grouping import electrode_numbers
from dashboard.store import match_folders, result_folders, results, sort_folders

# The tables that a report shows, by name, with their headings. The zip has these and the rest.
SHOWN = {
    "variance": "Variance",
    "ledger": "What was left out",
    "matching": "Variants matched to the reference",
    "relatives": "Relatives",
    "units": "Units",
    "days": "Days",
    "matches": "Pairs of units that are, or may be, one neuron",
    "neurons": "Neurons",
}
Files = Iterator[tuple[str, bytes | pd.DataFrame]]


@dataclass(frozen=True)
class Report:
    title: str
    plate: PanelFigure
    record: Mapping[str, Any]  # `methods`, `inputs` and `versions`
    findings: Sequence[str]
    tables: Mapping[str, pd.DataFrame]  # of SHOWN
    files: Callable[[], Files]  # only the zip needs these, and some are large


def record_in(folder: Path) -> str:
    """Name the record of the result in a folder; of the latest, if several commands wrote there."""
    names = (results.RECORD, sort_folders.RECORD, match_folders.RECORD)
    if not (found := [folder / name for name in names if (folder / name).is_file()]):
        problem = "this is not a result folder. Make one with `eigenlens pca`, `sort` or `match`."
        raise InputError(folder, problem)
    return max(found, key=lambda path: path.stat().st_mtime_ns).name


def study_in(folder: Path, electrode: int | None = None) -> Study:
    if record_in(folder) == sort_folders.RECORD:
        return sort_studies.load(folder, electrode)
    if electrode is not None:
        raise InputError(folder, "--electrode chooses within the folder of a sort. Leave it out.")
    return result_folders.load_study(folder)


def of_folder(folder: Path, study: Study, view: View) -> Report:
    of_sort = record_in(folder) == sort_folders.RECORD
    record = sort_studies.about(folder) if of_sort else results.read_about(folder)
    names = ["units", "labels"] if of_sort else record["tables"]

    def files() -> Files:
        paths = [*(folder / f"{name}.csv" for name in names), *folder.glob("scores.e*")]
        yield from ((path.name, _read(path)) for path in paths)
        yield "loadings.csv", study.analysis.loadings
        if study.analysis.dataset.snippets and not of_sort:
            yield "labels.csv", spike_labels(study.analysis)
        if of_sort:
            yield "scores.csv", study.analysis.scores

    tables = {name: shown_table(folder, name) for name in names if name in SHOWN}
    tables = {"variance": study.analysis.variance} | tables
    findings = record.get("findings", [study.analysis.verdict])
    return Report(
        study.name or folder.name,
        standard_figure.standard(study, view),
        record,
        findings,
        tables,
        files,
    )


def spike_labels(analysis: Analysis) -> pd.DataFrame:
    dataset = analysis.dataset
    times_s = np.nan if dataset.times_s is None else dataset.times_s
    columns = {ELECTRODE: electrode_numbers(dataset), TIME: times_s, UNIT: labels_of(dataset)}
    return pd.DataFrame({"id": dataset.ids, **columns})


def shown_table(folder: Path, name: str) -> pd.DataFrame:
    """Ids such as 007 must stay as they are written."""
    file = io.BytesIO(_read(folder / f"{name}.csv"))
    return pd.read_csv(file, dtype={"id_a": "str", "id_b": "str"})


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, "this table is missing. Compute the result again.") from error
