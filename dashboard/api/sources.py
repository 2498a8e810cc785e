"""Opens what the command line or a Python program hands over: paths or arrays."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dashboard.analysis.parts import with_sheets
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.archives import expand
from dashboard.readers.arrays.axes import curves_run_across
from dashboard.readers.arrays.calls import holds_counts
from dashboard.readers.arrays.interpret import interpret
from dashboard.readers.contract import Contents, NeedsAnswer, NoData, ReadOptions
from dashboard.readers.drops import Found, read_drop
from dashboard.readers.tables.labels import listed

PathLike = str | os.PathLike[str]
Source: TypeAlias = PathLike | Sequence[PathLike] | np.ndarray | pd.DataFrame | Mapping[str, Any]
MAX_UNUSED_SHOWN = 5
_IN_MEMORY = Path("the array")
# An array in memory has its observations in rows, as everywhere in NumPy.
_ROWS_FIRST = {
    "genotypes": "samples,variants",
    "waveforms": "spikes,samples",
    "table": "observations,features",
}


def open_source(source: Source, options: ReadOptions, labels: PathLike | None = None) -> Contents:
    with _scratch() as scratch:
        if isinstance(source, pd.DataFrame):
            source.to_csv(scratch / "table.csv", index=not isinstance(source.index, pd.RangeIndex))
            source = scratch / "table.csv"
        paths = paths_of(source)
        contents = _from_files(paths, scratch, options) if paths else _from_arrays(source, options)
    return with_sheets(contents, [Path(labels)] if labels else [])


def paths_of(source: Source) -> list[Path]:
    items = source if isinstance(source, list | tuple) else [source]
    return [Path(item) for item in items if isinstance(item, str | os.PathLike)]


@contextmanager
def about(source: Source) -> Iterator[None]:
    """Make every error inside name the file that it concerns."""
    try:
        yield
    except EigenlensError as error:
        if isinstance(error, InputError) or not paths_of(source):
            raise
        raise InputError(paths_of(source)[0], str(error)) from error


@contextmanager
def _scratch() -> Iterator[Path]:
    # Windows cannot delete a file that is still memory-mapped.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _from_files(paths: list[Path], scratch: Path, options: ReadOptions) -> Contents:
    drop = read_drop(expand(paths, scratch), options)
    parts = [_answered(found) for found in drop.found]
    # A folder or an archive may hold other things too; a file that was named must be usable.
    for path, error in drop.refused.items():
        if not parts or (path in paths and not isinstance(error, NoData)):
            raise error
    return _noting_unused(_together(drop.found, parts), list(drop.refused.values()))


def _together(sources: list[Found], parts: list[Contents]) -> Contents:
    """Several datasets become the recordings of one."""
    if len(parts) == 1:
        return parts[0]
    recordings = [
        replace(dataset, name=f"{found.files[0].name} {dataset.name}".strip())
        for found, part in zip(sources, parts, strict=True)
        for dataset in part.recordings
    ]
    formats = ", ".join(dict.fromkeys(part.format for part in parts))
    choices = {
        choice.option: choice for part in parts for choice in part.choices if not choice.chosen
    }
    return Contents(formats, tuple(recordings), tuple(choices.values()))


def _noting_unused(contents: Contents, errors: list[InputError]) -> Contents:
    facts = {f"Not used: {error.path.name}": error.problem for error in errors[:MAX_UNUSED_SHOWN]}
    if more := errors[MAX_UNUSED_SHOWN:]:
        facts["Also not used"] = listed(error.path.name for error in more)
    recordings = (replace(part, facts=part.facts | facts) for part in contents.recordings)
    return replace(contents, recordings=tuple(recordings))


def _answered(found: Found) -> Contents:
    if isinstance(found.contents, NeedsAnswer):
        raise found.contents
    return with_sheets(found.contents, found.sheets)


def _from_arrays(source: Any, options: ReadOptions) -> Contents:
    if isinstance(source, Mapping):
        arrays = {name: _as_array(values) for name, values in source.items()}
        return interpret(_IN_MEMORY, "arrays", arrays, options, plain=True)
    array = _as_array(source)
    is_matrix = array.ndim > 1 and array.size and array.dtype.kind in "biuf"
    if is_matrix and not options.axes and options.kind != "continuous":
        kind = options.kind or _kind_of_rows(array)
        axes = _ROWS_FIRST.get(kind, "") + ",channels" * (array.ndim == 3)
        options = replace(options, kind=kind, axes=axes)
    return interpret(_IN_MEMORY, "array", {"array": array}, options)


def _as_array(values: Any) -> np.ndarray:
    """A masked value or a None is missing."""
    try:
        if np.ma.is_masked(values):
            return values.astype(float).filled(np.nan)
        array = np.asarray(values)
        if array.dtype.hasobject:
            return array.astype(str if pd.api.types.infer_dtype(array) == "string" else float)
    except (TypeError, ValueError) as error:
        raise EigenlensError(f"Give paths, or an array of numbers ({error}).") from error
    return array


def _kind_of_rows(array: np.ndarray) -> str:
    if array.ndim == 2 and holds_counts(array):
        return "genotypes"
    smooth = array.ndim > 2 or curves_run_across(array)
    return "waveforms" if smooth else "table"
