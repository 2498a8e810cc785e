"""An analysis with all that its figure needs, so that it can be drawn without the data."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis, Outcome
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.analysis.verdicts import Verdict
from dashboard.core.basis import Projection
from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.flags import Flag
from dashboard.core.matrix import DenseMatrix
from dashboard.core.model import Model
from dashboard.genetics.samples import SampleMeasures
from dashboard.server.sorts import labels_of
from dashboard.spikes.grouping import rows_by_label
from dashboard.spikes.summaries import MeanWaveform, mean_waveform

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Study:
    analysis: Analysis
    name: str = ""
    # Of spikes: each unit's mean waveform; without units, that of all spikes as NO_UNIT.
    shapes: Mapping[int, MeanWaveform] = field(default_factory=dict)
    reference: "Study | None" = None  # whose axes these are

    @classmethod
    def of(cls, analysis: Analysis, name: str = "", reference: "Study | None" = None) -> "Study":
        dataset, outcome = analysis.dataset, analysis.outcome
        if not dataset.snippets or not dataset.matrix.shape[1]:
            return cls(analysis, name, {}, reference)
        rows = np.flatnonzero(outcome.projection.fitted | (outcome.ledger is None))
        groups = rows_by_label(labels_of(dataset)[rows])
        noise = analysis.sort.noise_units if isinstance(analysis, SortedAnalysis) else ()
        units = {u: rows[places] for u, places in groups.items() if u not in (NO_UNIT, *noise)}
        shapes = {u: _shape(dataset, part) for u, part in (units or {NO_UNIT: rows}).items()}
        return cls(analysis, name, shapes, reference)


def _shape(dataset: Dataset, rows: np.ndarray) -> MeanWaveform:
    """A day that was brought into line may lack some samples, which stay gaps."""
    shape = mean_waveform(dataset, rows)
    return replace(shape, mean=np.where(np.isnan(shape.examples).all(axis=0), np.nan, shape.mean))


def without_data(model: Model, rows: pd.DataFrame, group: str | None, name: str = "") -> Dataset:
    """Return a dataset of these ids and annotations, with no features."""
    nothing = DenseMatrix(np.empty((len(rows), 0)))
    about = {"ids": rows["id"], "group": group, "name": name, "snippets": model.snippets}
    return Dataset(model.kind, nothing, rows.drop(columns="id"), **about)


def as_shown(study: Study) -> Study:
    """After a refit of spikes, the page shows only those that were fitted."""
    analysis, fitted = study.analysis, study.analysis.outcome.projection.fitted
    if not analysis.dataset.snippets or fitted.all() or not fitted.any():
        return study
    kept = replace(analysis.outcome.projection, scores=analysis.coordinates[fitted])
    outcome = replace(analysis.outcome, projection=replace(kept, fitted=fitted[fitted]))
    return replace(study, analysis=Analysis(analysis.dataset.take(np.flatnonzero(fitted)), outcome))


def packed_shapes(shapes: Mapping[int, MeanWaveform]) -> Arrays:
    """Example waveforms are only drawn beneath a single mean."""
    if not shapes:
        return {}
    first = next(iter(shapes.values()))
    return {
        "units": np.array(list(shapes)),
        "counts": np.array([shape.count for shape in shapes.values()]),
        "means": np.array([shape.mean for shape in shapes.values()]),
        "sds": np.array([shape.sd for shape in shapes.values()]),
        "examples": first.examples[: None if len(shapes) == 1 else 0].astype(np.float32),
    }


def unpacked_shapes(arrays: Arrays) -> dict[int, MeanWaveform]:
    columns = (arrays.get(name, ()) for name in ("units", "counts", "means", "sds"))
    return {
        int(unit): MeanWaveform(int(count), mean, sd, arrays["examples"])
        for unit, count, mean, sd in zip(*columns, strict=True)
    }


def packed_findings(outcome: Outcome) -> Arrays:
    """Return what charts draw of a fit besides its scores: noise, peaks and samples' measures."""
    verdict = outcome.verdict and vars(outcome.verdict) | {
        "above_noise": outcome.verdict.above_noise.tolist()
    }
    peaks = [vars(flag) | {"rows": ()} for flag in outcome.flags if flag.cause == "region"]
    said = json.dumps({"verdict": verdict, "flags": peaks}, default=lambda number: number.item())
    return {"findings": np.array(said), **(vars(outcome.samples) if outcome.samples else {})}


def with_findings(outcome: Outcome, arrays: Arrays) -> Outcome:
    if "findings" not in arrays:
        return outcome
    said = json.loads(arrays["findings"].item())
    kept, measures = said["verdict"], [field.name for field in fields(SampleMeasures)]
    return replace(
        outcome,
        verdict=kept and Verdict(**kept | {"above_noise": np.array(kept["above_noise"], bool)}),
        flags=tuple(Flag(**flag | {"rows": ()}) for flag in said["flags"]),
        samples=SampleMeasures(*(arrays[name] for name in measures))
        if measures[0] in arrays
        else None,
    )


def packed(study: Study) -> Arrays:
    """Return all of a study but its model. Single precision is ample for drawing."""
    dataset, projection = study.analysis.dataset, study.analysis.outcome.projection
    rows = io.BytesIO()
    annotations = dataset.annotations.rename(columns={"id": "id_annotation"})
    annotations.assign(id=dataset.ids).to_feather(rows)
    return packed_shapes(study.shapes) | {
        **packed_findings(study.analysis.outcome),
        "rows": np.frombuffer(rows.getbuffer(), np.uint8),
        "words": np.array([study.name, dataset.group or ""]),
        "scores": projection.scores.astype(np.float32),
        **{name: getattr(projection, name) for name in ("fitted", "variances", "fractions")},
    }


def unpacked(arrays: Arrays, model: Model) -> Study:
    name, group = arrays["words"].tolist()
    dataset = without_data(model, pd.read_feather(io.BytesIO(arrays["rows"].data)), group or None)
    spread = (arrays[name] for name in ("fitted", "variances", "fractions"))
    projection = Projection(model.basis, np.asfortranarray(arrays["scores"], float), *spread)
    outcome = with_findings(Outcome(model, projection, ()), arrays)
    return Study(Analysis(dataset, outcome), name, unpacked_shapes(arrays))
