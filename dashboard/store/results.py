"""Result folders: tables for people, and the model that other data can be projected onto."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from dashboard.core.basis import Basis
from dashboard.core.dataset import Kind, Snippets
from dashboard.core.matrix import Scaling
from dashboard.core.model import KnownRows, Model
from dashboard.core.snippet_format import SnippetFormat
from dashboard.errors import InputError
from dashboard.store.csv_export import write_csv
from dashboard.store.files import read_record, replacing, write_record

RECORD, BASIS, FEATURES = "result.json", "basis.npz", "features.arrow"
KNOWN = "known.npz"
_OF_BASIS = ("components", "variances", "total_variance", "resolved")


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame | None]) -> None:
    """A table that is None does not apply, so an earlier result's copy of it goes."""
    folder.mkdir(parents=True, exist_ok=True)
    earlier = read_record(folder / RECORD).get("tables", []) if (folder / RECORD).is_file() else []
    for name, table in tables.items():
        if table is not None:
            with replacing(folder / f"{name}.csv") as file:
                write_csv(table, file)
        elif name in earlier:
            (folder / f"{name}.csv").unlink(missing_ok=True)


def write_model(folder: Path, model: Model, about: dict[str, Any]) -> None:
    """The record goes last, so a folder that has one is complete."""
    (folder / RECORD).unlink(missing_ok=True)
    write_arrays(folder / BASIS, basis_arrays(model.basis))
    if model.known and model.shrinkage is not None:
        more = {"ids": model.known.ids.to_numpy(str), "shrinkage": model.shrinkage}
        write_arrays(folder / KNOWN, vars(model.known) | more)
    if model.features is not None:
        with replacing(folder / FEATURES) as file:
            model.features.to_feather(file)
    record = {
        "kind": model.kind,
        "n_features": model.n_features,
        "known": model.known is not None,
        "snippets": model.snippets and asdict(model.snippets),
        "form": model.form and asdict(model.form),
    }
    write_record(folder / RECORD, record | about)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Without arrays, an earlier result's file goes."""
    if not arrays:
        path.unlink(missing_ok=True)
        return
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path, prefix: str = "") -> dict[str, np.ndarray]:
    """Return the arrays whose names start like this, without that start; none without the file."""
    if not path.exists():
        return {}
    try:
        with np.load(path) as arrays:
            names = [name for name in arrays if name.startswith(prefix)]
            return {name.removeprefix(prefix): arrays[name] for name in names}
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(path, "the file is damaged. Compute the result again.") from error


def basis_arrays(basis: Basis) -> dict[str, Any]:
    return {name: getattr(basis, name) for name in _OF_BASIS} | vars(basis.scaling)


def basis_of(arrays: Mapping[str, np.ndarray]) -> Basis:
    components, variances, total_variance, resolved = (arrays[name] for name in _OF_BASIS)
    scaling = Scaling(arrays["columns"], arrays["centre"], arrays["scale"])
    return Basis(scaling, components, variances, float(total_variance), resolved)


def read_about(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise InputError(folder, "this is not a result folder. Make one with `eigenlens pca`.")
    return read_record(folder / RECORD)


def read_model(folder: Path) -> Model:
    record = read_about(folder)
    try:
        with np.load(folder / BASIS) as arrays:
            basis = basis_of(arrays)
        snippets = record["snippets"] and Snippets(**record["snippets"])
        features = None if snippets else pd.read_feather(folder / FEATURES)
        form = SnippetFormat.from_record(record["form"]) if record.get("form") else None
        model = Model(
            Kind(record["kind"]), basis, record["n_features"], features, snippets, form=form
        )
        return _with_known_rows(model, folder) if record.get("known") else model
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(
            folder, "the result is incomplete or damaged. Compute it again."
        ) from error


def _with_known_rows(model: Model, folder: Path) -> Model:
    with np.load(folder / KNOWN) as arrays:
        ids = pd.Series(arrays["ids"], dtype="str")
        known = KnownRows(ids, arrays["scores"], arrays["products"], arrays["call_rate"])
        return replace(model, shrinkage=arrays["shrinkage"], known=known)
