"""An analysis as arrays, with all that its figure needs and none of the data."""

import io
import json
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from dashboard.analysis.result import Analysis, Assignment, Outcome, Stored
from dashboard.analysis.verdicts import Verdict
from dashboard.core.basis import Basis, Projection
from dashboard.core.dataset import Dataset
from dashboard.core.flags import Cause, Flag
from dashboard.core.matrix import DenseMatrix, Scaling
from dashboard.core.model import Model
from dashboard.genetics.measures import SampleMeasures
from dashboard.genetics.region_report import RegionReport
from dashboard.spikes.summaries import MeanWaveform
from dashboard.store.folders import Arrays

_OF_BASIS = ("components", "variances", "total_variance", "resolved")
_OF_PROJECTION = ("fitted", "variances", "fractions")


def packed_basis(basis: Basis) -> Arrays:
    return {name: getattr(basis, name) for name in _OF_BASIS} | vars(basis.scaling)


def unpacked_basis(arrays: Arrays) -> Basis:
    components, variances, total_variance, resolved = (arrays[name] for name in _OF_BASIS)
    scaling = Scaling(arrays["columns"], arrays["centre"], arrays["scale"])
    return Basis(scaling, components, variances, float(total_variance), resolved)


def packed_extras(shown: Analysis) -> Arrays:
    """Return what charts draw besides the scores: noise, peaks, measures and mean waveforms."""
    outcome, shapes = shown.outcome, list(shown.shapes.values())
    verdict = outcome.verdict and vars(outcome.verdict)
    peaks = [vars(flag) for flag in outcome.flags if flag.cause is Cause.REGION]
    said = json.dumps({"verdict": verdict, "flags": peaks}, default=lambda value: value.tolist())
    arrays = {"findings": np.array(said), **(vars(outcome.samples) if outcome.samples else {})}
    arrays |= _packed_regions(outcome.regions) | _packed_assignment(shown.assignment)
    if (measures := shown.measures) is not None:
        arrays["measures"] = measures
    if not shapes:
        return arrays
    return arrays | {
        "units": np.array(list(shown.shapes)),
        "counts": np.array([shape.count for shape in shapes]),
        "means": np.array([shape.mean for shape in shapes]),
        "sds": np.array([shape.sd for shape in shapes]),
        # These are only drawn beneath a single mean.
        "examples": shapes[0].examples[: None if len(shapes) == 1 else 0].astype(np.float32),
    }


def packed(shown: Analysis) -> Arrays:
    """Return all of an analysis but its model. Single precision is ample for drawing."""
    dataset, projection = shown.dataset, shown.outcome.projection
    if "id" in (annotations := dataset.annotations):
        annotations = annotations.rename(columns={"id": "id_annotation"})
    return packed_extras(shown) | {
        "rows": _packed_table(annotations.assign(id=dataset.ids)),
        "words": np.array([shown.name, dataset.group or ""]),
        "scores": projection.scores.astype(np.float32),
        **{name: getattr(projection, name) for name in _OF_PROJECTION},
    }


def unpacked(arrays: Arrays, model: Model) -> Analysis:
    name, group = arrays["words"].tolist()
    rows, scores = _table(arrays["rows"]), arrays["scores"]
    spread = (arrays[name] for name in _OF_PROJECTION)
    projection = Projection(model.basis, np.asfortranarray(scores, float), *spread)
    return replace(without_data(model, projection, rows, group or None, arrays), name=name)


def without_data(
    model: Model, projection: Projection, rows: pd.DataFrame, group: str | None, extras: Arrays
) -> Analysis:
    """Return an analysis of these ids and annotations, whose dataset has no features."""
    nothing = DenseMatrix(np.empty((len(rows), 0)))
    about = {"ids": rows["id"], "group": group, "snippets": model.snippets}
    dataset = Dataset(model.kind, nothing, rows.drop(columns="id"), **about)
    columns = (extras.get(name, ()) for name in ("units", "counts", "means", "sds"))
    shapes = {
        int(unit): MeanWaveform(int(count), mean, sd, extras["examples"])
        for unit, count, mean, sd in zip(*columns, strict=True)
    }
    return Analysis(
        dataset,
        _with_findings(model, projection, extras),
        stored=Stored(shapes, measures=extras.get("measures")),
        assignment=_assignment(extras),
    )


def _with_findings(model: Model, projection: Projection, extras: Arrays) -> Outcome:
    said = json.loads(extras["findings"].item())
    kept = said["verdict"]
    return Outcome(
        model,
        projection,
        (),
        verdict=kept and Verdict(**kept | {"above_noise": np.array(kept["above_noise"], bool)}),
        flags=tuple(Flag(**flag | {"cause": Cause.REGION, "rows": ()}) for flag in said["flags"]),
        samples=_samples(extras),
        regions=_regions(extras),
    )


def _samples(extras: Arrays) -> SampleMeasures | None:
    if "call_rate" not in extras:
        return None
    # The first release kept no inbreeding.
    known = {"inbreeding": np.zeros(len(extras["call_rate"]))} | extras
    return SampleMeasures(*(known[field.name] for field in fields(SampleMeasures)))


def _packed_regions(regions: RegionReport | None) -> Arrays:
    if regions is None:
        return {}
    tables = {"track": _packed_table(regions.track), "regions": _packed_table(regions.table)}
    return tables | {
        "region_scores": regions.scores.astype(np.float32),
        "karyotypes": regions.codes,
    }


def _regions(extras: Arrays) -> RegionReport | None:
    if "regions" not in extras:
        return None
    tables = _table(extras["track"]), _table(extras["regions"])
    return RegionReport(*tables, extras["region_scores"].astype(float), extras["karyotypes"])


def _packed_assignment(assignment: Assignment | None) -> Arrays:
    if assignment is None:
        return {}
    about = json.dumps([assignment.column, assignment.n_components, assignment.too_small])
    tables = {"ancestry": assignment.table, "confusion": assignment.confusion}
    return {name: _packed_table(one) for name, one in tables.items()} | {
        "assigned": np.array(about)
    }


def _assignment(extras: Arrays) -> Assignment | None:
    if "assigned" not in extras:
        return None
    column, count, too_small = json.loads(extras["assigned"].item())
    tables = _table(extras["ancestry"]), _table(extras["confusion"])
    return Assignment(column, *tables, count, tuple(too_small))


def _packed_table(table: pd.DataFrame) -> np.ndarray:
    # Threads would take longer to start than the columns to convert.
    arrow, options = (
        pa.Table.from_pandas(table, nthreads=1),
        pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False),
    )
    with pa.ipc.new_file(buffer := io.BytesIO(), arrow.schema, options=options) as file:
        file.write(arrow.combine_chunks())
    return np.frombuffer(buffer.getbuffer(), np.uint8)


def _table(packed_table: np.ndarray) -> pd.DataFrame:
    return pd.read_feather(io.BytesIO(packed_table.data))
