"""Saves an analysis to a folder, and opens it again without the data that it came from."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dashboard import __version__
from dashboard.analysis import projecting
from dashboard.analysis.result import Analysis, Outcome
from dashboard.analysis.tables import findings
from dashboard.analysis.tables import tables as accounts
from dashboard.api.sources import PathLike
from dashboard.core.basis import Projection
from dashboard.errors import InputError
from dashboard.reports import studies
from dashboard.reports.origins import Origin, for_other_tools
from dashboard.reports.studies import Study
from dashboard.store import results, score_formats
from dashboard.store.files import replacing

# CSV loses types and guards formulas, so ids and annotations are also kept exactly.
ROWS = "rows.arrow"
# For the figure: mean waveforms and findings, and the reference that a projection is drawn with.
DRAWN, REFERENCE = "figure.npz", "reference.npz"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            path, f"cannot be written ({error.strerror}). Choose another place."
        ) from error


def tables(analysis: Analysis) -> dict[str, pd.DataFrame | None]:
    return {"scores": analysis.scores, "variance": analysis.variance} | accounts(analysis)


def save(analysis: Analysis, folder: Path, origin: Origin | None = None) -> None:
    origin = origin or Origin()
    for path in origin.files:
        if path.resolve() in {
            (folder / f"scores.{end}").resolve() for end in score_formats.FORMATS
        }:
            raise InputError(path, "the result would overwrite this input. Give another --out.")
    name = " ".join([*(path.name for path in origin.files[:1]), analysis.dataset.name]).strip()
    study, written = Study.of(_in_line(analysis), name, origin.reference), tables(analysis)
    about: dict[str, Any] = {
        "version": __version__,
        "name": name,
        "notes": analysis.notes,
        "findings": findings(analysis),
        "group": analysis.dataset.group,
        "tables": tuple(name for name, table in written.items() if table is not None),
    }
    with writing(folder), ThreadPoolExecutor(1) as beside:
        # Hashing the inputs takes about as long as writing all else.
        record = beside.submit(origin.record, origin.methods(analysis))
        results.write_tables(folder, written)
        with replacing(folder / ROWS) as file:
            analysis.scores.drop(columns=analysis.names).to_feather(file)
        _write_for_other_tools(folder, for_other_tools(study, origin.files))
        drawn = studies.packed_shapes(study.shapes) | studies.packed_findings(analysis.outcome)
        results.write_arrays(folder / DRAWN, drawn)
        reference = studies.packed(origin.reference) if origin.reference else {}
        results.write_arrays(folder / REFERENCE, reference)
        results.write_model(folder, analysis.outcome.model, about | record.result())


def load(folder: Path) -> Analysis:
    model, about = results.read_model(folder), results.read_about(folder)
    try:
        rows, variance = pd.read_feather(folder / ROWS), pd.read_csv(folder / "variance.csv")
        names = [f"PC{number}" for number in variance["component"]]
        scores = pd.read_csv(folder / "scores.csv", usecols=names, dtype=float).to_numpy()
        spread = variance["variance"].to_numpy(), variance["fraction"].to_numpy()
        fitted, errors = rows.pop("fitted").to_numpy(), None
        if "errors" in about["tables"]:
            errors = np.zeros_like(scores)
            errors[~fitted] = pd.read_csv(folder / "errors.csv", usecols=names, dtype=float)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(folder, "its tables are missing or changed. Compute it again.") from error
    projection = Projection(model.basis, scores, fitted, *spread, errors)
    dataset = studies.without_data(model, rows, about["group"])
    outcome = Outcome(model, projection, tuple(about["notes"]))
    return Analysis(dataset, studies.with_findings(outcome, results.read_arrays(folder / DRAWN)))


def load_study(folder: Path) -> Study:
    analysis, name = load(folder), results.read_about(folder).get("name", "")
    shapes = studies.unpacked_shapes(results.read_arrays(folder / DRAWN))
    arrays = results.read_arrays(folder / REFERENCE)
    reference = studies.unpacked(arrays, analysis.outcome.model) if arrays else None
    return studies.as_shown(Study(analysis, name, shapes, reference))


def projected_onto(origin: Origin, onto: PathLike | Analysis) -> Origin:
    """Add the reference. A folder that has only its axes left can still be projected onto."""
    if isinstance(onto, Analysis):
        return replace(origin, reference=Study.of(onto, onto.dataset.name))
    with suppress(InputError):
        study, about = load_study(Path(onto)), results.read_about(Path(onto))
        return replace(origin, reference=study, reference_record=about)
    return origin


def _in_line(analysis: Analysis) -> Analysis:
    """Projected spikes are drawn in the form of their reference."""
    if analysis.outcome.ledger or not analysis.dataset.snippets:
        return analysis
    return Analysis(
        projecting.in_line(analysis.dataset, analysis.outcome.model)[0], analysis.outcome
    )


def _write_for_other_tools(folder: Path, texts: dict[str, str]) -> None:
    ours = (folder / results.RECORD).is_file()
    for ending in score_formats.FORMATS:
        if ending in texts:
            with replacing(folder / f"scores.{ending}") as file:
                file.write(texts[ending].encode())
        elif ours:
            (folder / f"scores.{ending}").unlink(missing_ok=True)
