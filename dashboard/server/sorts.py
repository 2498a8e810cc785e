"""The sorts of a recording, as its journal has them. Before any edit they are the file's own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dashboard.core.dataset import UNIT, Dataset
from dashboard.spikes.editing import Sort, Unit
from dashboard.spikes.grouping import electrode_numbers, rows_by_label
from dashboard.spikes.templates import Template
from dashboard.store.journal import Change, History, Journal

# The rules of the steps that the sorter makes: for one electrode, and for several at once.
AUTOMATIC, TOGETHER = "automatic", "automatic together"


@dataclass(frozen=True, eq=False)
class ElectrodeLog:
    """One electrode's place in a journal."""

    journal: Journal
    recording: int
    electrode: int
    rows: np.ndarray  # within the dataset that it was found in
    carried: np.ndarray  # the file's own labels

    @property
    def subject(self) -> str:
        # Another detection threshold finds other spikes, which get a sort of their own.
        return f"{prefix(self.recording, self.electrode)}{len(self.rows)}"

    def history(self) -> History:
        return self.journal.history(self.subject)

    def sort(self, history: History | None = None) -> Sort:
        if not (done := (history or self.history()).done):
            return Sort.of(self.carried)
        state, labels = self.journal.state(done[-1])
        units = {record["unit"]: _unit(record) for record in state["units"]}
        return Sort(labels, units, state["next_unit"])


def prefix(recording: int, electrode: int | None = None) -> str:
    return f"sort/{recording}/" + ("" if electrode is None else f"{electrode}/")


def tracks(journal: Journal, recording: int, dataset: Dataset) -> list[ElectrodeLog]:
    carried = labels_of(dataset)
    return [
        ElectrodeLog(journal, recording, electrode, rows, carried[rows])
        for electrode, rows in rows_by_label(electrode_numbers(dataset)).items()
    ]


def whole_track(journal: Journal, recording: int, dataset: Dataset) -> ElectrodeLog:
    """Return the one track of a dataset that has no electrodes."""
    return ElectrodeLog(
        journal, recording, 0, np.arange(len(dataset)), np.zeros(len(dataset), np.int32)
    )


def change_to(sort: Sort, seen: int, words: str, rule: Any = None) -> Change:
    units = [{"unit": number, **_record(unit)} for number, unit in sort.units.items()]
    state = {"units": units, "next_unit": sort.next_unit}
    return Change(seen, words, rule=rule, state=state, labels=sort.labels)


def labels_of(dataset: Dataset) -> np.ndarray:
    if UNIT in dataset.annotations:
        return dataset.annotations[UNIT].to_numpy(np.int32)
    return np.zeros(len(dataset), np.int32)


def labelled(dataset: Dataset, labels: np.ndarray) -> Dataset:
    if labels.any():
        annotations = dataset.annotations.assign(**{UNIT: pd.Categorical(labels.astype(np.int64))})
        return replace(dataset, annotations=annotations, group=UNIT)
    annotations = dataset.annotations.drop(columns=UNIT, errors="ignore")
    return replace(
        dataset, annotations=annotations, group=None if dataset.group == UNIT else dataset.group
    )


def neurons(
    journal: Journal, recording: int, dataset: Dataset
) -> tuple[np.ndarray, dict[tuple[int, int], Unit]]:
    """Return every row's label with noise in no unit, and the units by electrode and number."""
    labels = np.zeros(len(dataset), np.int32)
    units: dict[tuple[int, int], Unit] = {}
    for track in tracks(journal, recording, dataset):
        sort = track.sort()
        labels[track.rows] = sort.neural_labels
        units |= {(track.electrode, number): unit for number, unit in sort.units.items()}
    return labels, units


def _record(unit: Unit) -> dict[str, Any]:
    template = unit.template and {
        "mean": unit.template.mean.tolist(),
        "threshold": unit.template.threshold,
    }
    return {"name": unit.name, "grade": unit.grade, "note": unit.note, "template": template}


def _unit(record: dict[str, Any]) -> Unit:
    kept = record["template"]
    template = kept and Template(record["unit"], np.array(kept["mean"]), kept["threshold"])
    return Unit(record["name"], record["grade"], record["note"], template)
