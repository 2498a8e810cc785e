"""The folder of a match: its tables, and what it takes to draw the days again."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from dashboard.analysis.following import Matches
from dashboard.core.dataset import Snippets
from dashboard.spikes.matching.unit_summaries import UnitSummaries
from dashboard.store.folders import MATCH, NewResult, read_arrays, reading

ARRAYS = "portraits.npz"
_TABLES = ("matches", "units", "points", "axes")
_ARRAYS = ("means", "sds", "intervals")


def write(result: NewResult, matches: Matches) -> None:
    parts = vars(matches) | vars(matches.summaries)
    result.write_tables(matches.tables)
    for name in _TABLES:
        parts[name].to_feather(result.folder / f"match-{name}.arrow")
    result.write_arrays(ARRAYS, {name: parts[name] for name in _ARRAYS})
    about = {"names": matches.names, "notes": matches.notes, "snippets": asdict(matches.snippets)}
    result.record |= about | {"dates": matches.dates} | matches.record


def load(folder: Path) -> Matches:
    with reading(folder, MATCH) as record:
        pairs, units, points, axes = (pd.read_feather(folder / f"match-{n}.arrow") for n in _TABLES)
        summaries = UnitSummaries(**read_arrays(folder / ARRAYS), points=points, axes=axes)
        names, snippets = tuple(record["names"]), Snippets(**record["snippets"])
        notes, dates = tuple(record["notes"]), tuple(record.get("dates", ()))
        return Matches(names, snippets, pairs, units, summaries, notes, record, dates)
