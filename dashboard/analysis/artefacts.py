"""Counts clipped spikes and artefacts, and marks them so that they can be coloured and selected."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.readers.contract import Contents
from dashboard.spikes.artefacts import clipped, coincident

ARTEFACT = "artefact"
KINDS = ("clipped", "on many electrodes")


def with_artefacts(contents: Contents) -> Contents:
    return replace(contents, recordings=tuple(map(marked, contents.recordings)))


def marked(dataset: Dataset) -> Dataset:
    if not dataset.snippets or ARTEFACT in dataset.annotations:
        return dataset
    progress.report("Looking for artefacts")
    codes = np.select([coincident(dataset), clipped(dataset)], [1, 0], -1)
    if (codes < 0).all():
        return dataset
    column = pd.Categorical.from_codes(codes, KINDS)
    return replace(dataset, annotations=dataset.annotations.assign(**{ARTEFACT: column}))


def artefact_facts(dataset: Dataset) -> dict[str, str]:
    if not dataset.snippets:
        return {}
    counts = dataset.annotations.get(ARTEFACT, pd.Series()).value_counts(sort=False)
    found = [f"{n:,} {kind} ({n / len(dataset):.1%})" for kind, n in counts.items() if n]
    return {"Artefacts": ", ".join(found) or "none found"}
