"""The folder of a fit or a projection: tables for people, the axes, and what its figure needs."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dashboard import __version__
from dashboard.analysis.pipeline import as_shown
from dashboard.analysis.result import Analysis
from dashboard.core.basis import Projection
from dashboard.core.dataset import Kind, Snippets
from dashboard.core.model import KnownRows, Model, SnippetFormat
from dashboard.core.parallel import spans
from dashboard.store import event_files, packing
from dashboard.store.folders import ANALYSIS, NewResult, read_arrays, reading
from dashboard.store.score_formats import for_other_tools, is_for_other_tools

BASIS, FEATURES, KNOWN = "basis.npz", "features.arrow", "known.npz"
# CSV loses types and guards formulas, so ids and annotations are also kept exactly.
ROWS = "rows.arrow"
# For the figure: mean waveforms and findings, and the reference that a projection is drawn with.
DRAWN, REFERENCE = "figure.npz", "reference.npz"
# A sort in the same folder has a units.csv of its own.
UNITS = "unit_quality"
FEATURES_AT_ONCE = 1 << 18


def write(result: NewResult, analysis: Analysis, tables: Mapping[str, pd.DataFrame]) -> None:
    # The axes of millions of variants take as long as all else.
    with ThreadPoolExecutor(1) as beside:
        basis = packing.packed_basis(analysis.outcome.model.basis)
        axes = beside.submit(result.write_arrays, BASIS, basis)
        _write_rows(result, analysis, tables)
        _write_model(result, analysis.outcome.model)
    axes.result()


def _write_rows(result: NewResult, analysis: Analysis, tables: Mapping[str, pd.DataFrame]) -> None:
    tables = {UNITS if name == "units" else name: table for name, table in tables.items()}
    result.write_tables(tables)
    tables["scores"].drop(columns=analysis.names).reset_index(drop=True).to_feather(
        result.folder / ROWS
    )
    for name, text in for_other_tools(analysis).items():
        (result.folder / name).write_bytes(text)
    result.write_arrays(DRAWN, packing.packed_extras(as_shown(analysis)))
    if analysis.reference:
        result.write_arrays(REFERENCE, packing.packed(analysis.reference))
    result.record |= {
        "version": __version__,
        "name": analysis.name,
        "electrode": analysis.electrode,
        "notes": analysis.notes,
        "findings": analysis.findings,
        "group": analysis.dataset.group,
        "tables": list(tables),
    }


def load(folder: Path) -> Analysis:
    """Open the rows that charts show, without the data that they came from."""
    model = load_model(folder)
    with reading(folder, ANALYSIS) as record:
        rows = pd.read_feather(folder / ROWS)
        projection = _projection(folder, model, rows.pop("fitted").to_numpy(), record)
        scored = np.flatnonzero(np.isfinite(projection.scores[:, 0]))
        rows, projection = rows.iloc[scored].reset_index(drop=True), projection.take(scored)
        extras = read_arrays(folder / DRAWN)
        analysis = packing.without_data(model, projection, rows, record["group"], extras)
        files = {
            f"{'units' if t == UNITS else t}.csv": folder / f"{t}.csv" for t in record["tables"]
        }
        files |= {name: folder / name for name in record["files"] if is_for_other_tools(name)}
        reference = None
        if REFERENCE in record["files"]:
            reference = packing.unpacked(read_arrays(folder / REFERENCE), model)
        assert analysis.stored
        stored = replace(analysis.stored, record=record, files=files)
        about = {"name": record["name"], "electrode": record.get("electrode")}
        analysis = event_files.restored(analysis, folder, ANALYSIS)
        return as_shown(replace(analysis, **about, reference=reference, stored=stored))


def load_model(folder: Path) -> Model:
    with reading(folder, ANALYSIS) as record:
        basis = packing.unpacked_basis(read_arrays(folder / BASIS))
        snippets = record["snippets"] and Snippets(**record["snippets"])
        features = None if snippets else pd.read_feather(folder / FEATURES)
        form = record["form"] and SnippetFormat.from_record(record["form"])
        model = Model(
            Kind(record["kind"]), basis, record["n_features"], features, snippets, form=form
        )
        if not record["known"]:
            return model
        arrays = read_arrays(folder / KNOWN)
        ids = pd.Series(arrays["ids"], dtype="str")
        known = KnownRows(ids, arrays["scores"], arrays["products"], arrays["call_rate"])
        return replace(model, shrinkage=arrays["shrinkage"], known=known)


def _write_model(result: NewResult, model: Model) -> None:
    if model.known:
        more = {"ids": model.known.ids.to_numpy(str), "shrinkage": model.shrinkage}
        result.write_arrays(KNOWN, vars(model.known) | more)
    if model.listed is not None:
        _write_features(result.folder / FEATURES, model)
    result.record |= {
        "kind": model.kind,
        "n_features": model.n_features,
        "known": model.known is not None,
        "snippets": model.snippets and asdict(model.snippets),
        "form": model.form and asdict(model.form),
    }


def _write_features(path: Path, model: Model) -> None:
    def table(part: slice) -> pa.Table:
        return pa.Table.from_pandas(model.some_features(part), preserve_index=False)

    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_file(str(path), table(slice(1)).schema, options=options) as writer:
        for part in spans(len(model.basis.components), FEATURES_AT_ONCE):
            writer.write_table(table(part))


def _projection(
    folder: Path, model: Model, fitted: np.ndarray, record: dict[str, Any]
) -> Projection:
    variance = pd.read_csv(folder / "variance.csv")
    names = [f"PC{number}" for number in variance["component"]]
    scores = pd.read_csv(folder / "scores.csv", usecols=names, dtype=float).to_numpy()
    errors = None
    if "errors" in record["tables"]:
        errors = np.zeros_like(scores)
        errors[~fitted & np.isfinite(scores[:, 0])] = pd.read_csv(
            folder / "errors.csv", usecols=names, dtype=float
        )
    spread = variance["variance"].to_numpy(), variance["fraction"].to_numpy()
    return Projection(model.basis, scores, fitted, *spread, errors)
