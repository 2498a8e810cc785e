"""Automatic spike sorting. docs/sorting-method.md describes the method."""

from typing import TYPE_CHECKING

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.parallel import on_threads
from dashboard.errors import EigenlensError
from dashboard.spikes.sorting.electrodes import electrodes_of

if TYPE_CHECKING:
    from dashboard.spikes.sorting.classifier import Classifier

# Whitening takes a time that grows with the cube of the samples on all channels.
MAX_WIDTH = 4096


def sort_spikes(dataset: Dataset, seed: int = 0) -> np.ndarray:
    """Return each row's unit, numbered on each electrode from 1 by falling amplitude.

    Noise crossings, and spikes that fit no unit, get 0.
    """
    from dashboard.spikes.sorting.learning import learn_classifier, with_rare_units

    electrodes = electrodes_of(dataset)
    if (width := dataset.matrix.shape[1]) > MAX_WIDTH:
        raise EigenlensError(
            f"Each spike has {width:,} values, and at most {MAX_WIDTH:,} can be sorted. "
            "Give shorter snippets, or fewer channels for each electrode."
        )
    learnt = on_threads("Finding units", lambda e: learn_classifier(e, seed), electrodes)
    labels = np.full(len(dataset), NO_UNIT, np.int32)
    strays = _label(list(filter(None, learnt)), labels)
    again = on_threads("Looking for rare units", lambda job: with_rare_units(*job, seed), strays)
    _label(list(filter(None, again)), labels)
    return labels


def _label(
    classifiers: list["Classifier"], labels: np.ndarray
) -> list[tuple["Classifier", np.ndarray]]:
    """Write into `labels`, and return each classifier with the rows that fit none of its units."""

    def label(job: tuple[int, np.ndarray]) -> np.ndarray:
        index, rows = job
        labels[rows], strays = classifiers[index].label(rows)
        return strays

    jobs = [(i, rows) for i, one in enumerate(classifiers) for rows in one.electrode.blocks()]
    strays: list[list[np.ndarray]] = [[] for _ in classifiers]
    for (index, _), rows in zip(jobs, on_threads("Labelling spikes", label, jobs), strict=True):
        strays[index].append(rows)
    return list(zip(classifiers, map(np.concatenate, strays), strict=True))
