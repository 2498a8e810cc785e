"""Automatic spike sorting. docs/sorting-method.md describes the method."""

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.parallel import on_threads
from dashboard.errors import EigenlensError
from dashboard.spikes.sorting.electrodes import Electrode, electrodes_of

# Whitening takes a time that grows with the cube of the samples on all channels.
MAX_WIDTH = 4096


def sort_spikes(dataset: Dataset, seed: int = 0) -> np.ndarray:
    """Return each row's unit, numbered on each electrode from 1 by falling amplitude.

    Noise crossings, and spikes that fit no unit, get 0.
    """
    from dashboard.spikes.sorting.classifier import Classifier, learn_classifier

    electrodes = electrodes_of(dataset)
    if (width := dataset.matrix.shape[1]) > MAX_WIDTH:
        raise EigenlensError(
            f"Each spike has {width:,} values, and at most {MAX_WIDTH:,} can be sorted. "
            "Give shorter snippets, or fewer channels for each electrode."
        )
    learnt = on_threads("Finding units", lambda e: learn_classifier(e, seed), electrodes)
    labels = np.full(len(dataset), NO_UNIT, np.int32)

    def label(job: tuple[Electrode, Classifier, np.ndarray]) -> None:
        electrode, classifier, rows = job
        labels[rows] = classifier.label(electrode.waveforms(rows))

    sortable = [
        (e, classifier) for e, classifier in zip(electrodes, learnt, strict=True) if classifier
    ]
    jobs = [(e, classifier, rows) for e, classifier in sortable for rows in e.blocks()]
    on_threads("Labelling spikes", label, jobs)
    return labels
