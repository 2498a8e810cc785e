"""The result folder of a match: its tables, and what it takes to draw the days again."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from dashboard.analysis.following import Matches
from dashboard.core.dataset import Dataset, Snippets
from dashboard.errors import InputError
from dashboard.reports import provenance
from dashboard.server.sorts import labels_of
from dashboard.spikes.matching.unit_summaries import UnitSummaries
from dashboard.store.csv_export import write_csv
from dashboard.store.files import read_record, replacing, write_record
from dashboard.store.result_folders import writing
from dashboard.store.unit_export import write_units

RECORD, ARRAYS = "match.json", "portraits.npz"
_TABLES = ("matches", "units", "points", "axes")
_ARRAYS = ("means", "sds", "intervals")


def holds_match(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def tables(followed: Matches) -> dict[str, pd.DataFrame]:
    """Return the tables for people, by the name of their CSV file."""
    days = pd.DataFrame({"day": np.arange(1, len(followed.names) + 1), "name": followed.names})
    return {"matches": followed.matches, "neurons": followed.neurons, "days": days}


def save(
    followed: Matches, sorted_here: Mapping[int, Dataset], files: list[Path], folder: Path
) -> None:
    """`sorted_here` has the days whose unit numbers would mean nothing without their labels."""
    parts = vars(followed) | vars(followed.portraits)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _discard_earlier(folder)
        for name, table in tables(followed).items():
            with replacing(folder / f"{name}.csv") as file:
                write_csv(table, file)
        for day, dataset in sorted_here.items():
            with replacing(_labels(folder, day)) as file:
                write_units(dataset, labels_of(dataset), "csv", file)
        for name in _TABLES:
            with replacing(_exact(folder, name)) as file:
                parts[name].to_feather(file)
        with replacing(folder / ARRAYS) as file:
            np.savez(file, **{name: parts[name] for name in _ARRAYS})
        record: dict[str, Any] = {
            "names": followed.names,
            "notes": followed.notes,
            "sorted": list(sorted_here),
        }
        record["inputs"] = [
            asdict(one) for one in provenance.hashed(provenance.with_partners(files))
        ]
        # The record goes last, so a folder that has one is complete.
        write_record(folder / RECORD, record | {"snippets": asdict(followed.snippets)})


def load(folder: Path) -> Matches:
    if not holds_match(folder):
        raise InputError(
            folder, "this is not the folder of a match. Make one with `eigenlens match`."
        )
    record = read_record(folder / RECORD)
    try:
        matches, units, points, axes = (pd.read_feather(_exact(folder, name)) for name in _TABLES)
        with np.load(folder / ARRAYS) as arrays:
            means, sds, intervals = (arrays[name] for name in _ARRAYS)
        return Matches(
            tuple(record["names"]),
            Snippets(**record["snippets"]),
            matches,
            units,
            UnitSummaries(means, sds, intervals, points, axes),
            tuple(record["notes"]),
        )
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(folder, "the result is incomplete or damaged. Match again.") from error


def _discard_earlier(folder: Path) -> None:
    if holds_match(folder):
        for day in read_record(folder / RECORD).get("sorted", []):
            _labels(folder, int(day)).unlink(missing_ok=True)
        (folder / RECORD).unlink()


def _labels(folder: Path, day: int) -> Path:
    return folder / f"labels-day{day}.csv"


def _exact(folder: Path, table: str) -> Path:
    return folder / f"match-{table}.arrow"
