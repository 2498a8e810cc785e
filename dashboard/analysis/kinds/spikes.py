"""Spike waveforms."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis.edits import Edits
from dashboard.analysis.kinds.table import DataKind
from dashboard.analysis.notes import Note
from dashboard.analysis.result import Outcome
from dashboard.analysis.units import with_units
from dashboard.core import progress, projection
from dashboard.core.basis import Basis
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import Bookkeeper
from dashboard.core.model import Model
from dashboard.core.options import FitOptions
from dashboard.errors import EigenlensError
from dashboard.spikes.artefacts import ARTEFACT, CLIPPED, SHARED, clipped, coincident
from dashboard.spikes.harmonising import bring_into_line
from dashboard.spikes.snippet_format import format_of


class Waveforms(DataKind):
    scales = ("none", "standard")
    feature = "waveform sample"
    # A refit is there to pull close units apart, which the others would cover.
    shows_left_out = False

    def screen(self, dataset: Dataset) -> Dataset:
        """Mark artefacts, so that they can be coloured and selected."""
        if ARTEFACT in dataset.annotations:
            return dataset
        progress.report("Looking for artefacts")
        shared, cut_off = coincident(dataset), clipped(dataset)
        if not (shared.any() or cut_off.any()):
            return dataset
        column = pd.Categorical.from_codes(
            np.select([shared, cut_off], [1, 0], -1), (CLIPPED, SHARED)
        )
        return replace(dataset, annotations=dataset.annotations.assign(**{ARTEFACT: column}))

    def facts(self, dataset: Dataset) -> dict[str, str]:
        return {"Artefacts": artefacts_in(dataset)}

    def annotate(self, dataset: Dataset, edits: Edits) -> Dataset:
        return with_units(dataset, edits)

    def model(self, dataset: Dataset, basis: Basis) -> Model:
        return replace(super().model(dataset, basis), form=format_of(dataset))

    def project(self, dataset: Dataset, model: Model, correct_shrinkage: bool) -> Outcome:
        assert model.form
        dataset, changes = bring_into_line(dataset, model.form)
        placed = projection.project(dataset.matrix, model.basis, model.basis.scaling)
        return Outcome(model, placed, tuple(map(Note, changes)))

    def in_line(self, dataset: Dataset, model: Model) -> Dataset:
        assert model.form
        return bring_into_line(dataset, model.form)[0]


def plain_fit(spikes: Dataset) -> Outcome | None:
    """Fit by default, without measuring the snippets' form, which only projecting needs.

    One spike, or spikes that are all alike, have no components.
    """
    with suppress(EigenlensError):
        return DataKind().fit(spikes, FitOptions(scale="none"), Bookkeeper(spikes.matrix.shape))
    return None


def artefacts_in(dataset: Dataset) -> str:
    counts = dataset.annotations.get(ARTEFACT, pd.Series()).value_counts(sort=False)
    found = [f"{n:,} {kind} ({n / len(dataset):.1%})" for kind, n in counts.items() if n]
    return ", ".join(found) or "none found"
