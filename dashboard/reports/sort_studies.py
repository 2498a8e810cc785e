"""What a sort's folder keeps for its figure and report: a study of each electrode."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dashboard.analysis import fitting
from dashboard.analysis.result import Analysis
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.model import Model
from dashboard.core.options import FitOptions
from dashboard.errors import EigenlensError, InputError
from dashboard.reports import methods, studies
from dashboard.reports.origins import Origin
from dashboard.reports.studies import Study
from dashboard.server import sorts
from dashboard.spikes.grouping import electrode_numbers, rows_by_label
from dashboard.store import results, sort_folders
from dashboard.store.files import read_record, write_record

ARRAYS, RECORD = "electrodes.npz", "about.json"


def save(folder: Path, dataset: Dataset, labels: np.ndarray, origin: Origin, how: str) -> None:
    """`dataset` is what was sorted, and `how` says in a sentence how that was done."""
    arrays: studies.Arrays = {}
    labelled = sorts.labelled(dataset, labels)
    name = " ".join([*(path.name for path in origin.files[:1]), dataset.name]).strip()
    for electrode, rows in rows_by_label(electrode_numbers(dataset)).items():
        part = labelled.take(rows) if len(rows) < len(dataset) else labelled
        arrays |= {f"{electrode}/{key}": one for key, one in _packed(part, name).items()}
    results.write_arrays(folder / ARRAYS, arrays)
    read = methods.of_data(dataset, [path.name for path in origin.files], origin.electrode)
    text = " ".join(filter(None, [read, methods.REALIGNED * origin.realigned, how]))
    drawable = sorted({int(key.partition("/")[0]) for key in arrays})
    write_record(folder / RECORD, {"electrodes": drawable, **origin.record(text)})


def about(folder: Path) -> dict:
    if not (folder / RECORD).is_file():
        raise InputError(folder, "the sort is incomplete. Sort again.")
    return read_record(folder / RECORD)


def load(folder: Path, electrode: int | None = None) -> Study:
    """Return the study of this electrode, or of the first."""
    present = about(folder)["electrodes"]
    chosen = next(iter(present), None) if electrode is None else electrode
    if not (arrays := results.read_arrays(folder / ARRAYS, f"{chosen}/")):
        there = f"Choose from {', '.join(map(str, present))}." if present else "Sort more spikes."
        raise InputError(folder, f"there are no spikes to draw on that electrode. {there}")
    basis, snippets = results.basis_of(_basis_part(arrays)), sort_folders.read(folder).form.snippets
    study = studies.unpacked(
        arrays, Model(Kind.WAVEFORMS, basis, len(basis.components), None, snippets)
    )
    name = study.name + f", electrode {chosen}" * (len(present) > 1)
    return Study(study.analysis, name.removeprefix(", "), study.shapes)


def _packed(part: Dataset, name: str) -> dict[str, np.ndarray]:
    try:
        analysis = Analysis(part, fitting.fit(part, FitOptions()))
    except EigenlensError:
        # One spike, or spikes that are all alike, have no components.
        return {}
    basis = results.basis_arrays(analysis.outcome.model.basis)
    return studies.packed(Study.of(analysis, name)) | {f"basis/{k}": v for k, v in basis.items()}


def _basis_part(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {key.removeprefix("basis/"): one for key, one in arrays.items() if "/" in key}
