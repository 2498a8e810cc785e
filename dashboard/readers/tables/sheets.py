"""Joins a sample sheet to a dataset by id."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dashboard.core.dataset import ELECTRODE, TIME, UNIT, Dataset, Kind
from dashboard.core.wording import listed
from dashboard.readers.genotypes.lists import SEX_CODES
from dashboard.readers.genotypes.partners import ending
from dashboard.readers.tables.labels import annotations, best_group
from dashboard.readers.tables.names import FIXED_COLUMNS, Role, distinct, role_of
from dashboard.readers.tables.numbers import is_missing, is_numeral
from dashboard.readers.tables.sheet_cells import Sheet, best_sheet

# How PLINK and EIGENSOFT write that a value is not known.
_UNKNOWN = {"sex": ("0", "U"), "phenotype": ("-9",), "pheno1": ("-9",), "fid": ("0",)}


def annotate(dataset: Dataset, path: Path) -> Dataset:
    """Return the dataset with the sheet's columns first among its annotations."""
    sheet = best_sheet(dataset, path)
    _require_no_conflicts(sheet)
    _require_no_stray_words(sheet)
    found = sheet.join.rows >= 0
    described = _plink_codes(sheet.cells, path).drop(columns=sheet.join.columns[-1])
    joined = described.iloc[sheet.join.rows].reset_index(drop=True)
    joined.loc[~found] = ""
    added = annotations(joined.loc[:, (joined != "").any()])
    added, kept = _without_clashes(_with_named_group(added), dataset)
    return replace(
        dataset,
        annotations=pd.concat([added, kept], axis=1),
        group=best_group(added) or dataset.group,
        facts={**dataset.facts, f"Labels from {path.name}": _coverage(dataset, sheet)},
    )


def _with_named_group(added: pd.DataFrame) -> pd.DataFrame:
    """A sheet without a header only numbers its columns, which makes a poor title for a legend."""
    group = best_group(added)
    unnamed = group and re.fullmatch(r"column \d+", group) and "group" not in added
    return added.rename(columns={group: "group"}) if unnamed else added


def _require_no_conflicts(sheet: Sheet) -> None:
    keys = sheet.join.keys
    used = keys.isin(keys.iloc[sheet.join.rows[sheet.join.rows >= 0]])
    differing = keys[used & ~sheet.cells.duplicated()]
    repeats = differing[differing.duplicated()]
    if len(repeats):
        first = differing.index[differing == repeats.iloc[0]][0]
        raise sheet.source.error(
            f"the id “{repeats.iloc[0]}” is also on {sheet.source.line(first)}, with other "
            "values. Keep one of the two rows.",
            repeats.index[0],
        )


def _require_no_stray_words(sheet: Sheet) -> None:
    """One word would turn a measurement into as many groups as it has values."""
    for name, text in sheet.cells.drop(columns=list(sheet.join.columns)).items():
        cells = pa.array(text.tolist(), pa.string())
        numbers = is_numeral(cells)
        words = ~numbers & ~is_missing(cells)
        is_measured = role_of(name) is None and text[numbers].nunique() > max(2, numbers.sum() / 2)
        if is_measured and 0 < 4 * words.sum() <= numbers.sum():
            problem = f"“{text[words].iloc[0][:40]}” is no number like the others in its column."
            remedy = "Correct it, or leave the cell empty."
            raise sheet.source.error(
                f"{problem} {remedy}", text.index[words][0], name.removeprefix("column ")
            )


def _plink_codes(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    if ending(path) not in FIXED_COLUMNS:
        return cells
    cells = cells.copy()
    for name in cells:
        unknown = ("0",) if role_of(name) is Role.PARENT else _UNKNOWN.get(name.lower(), ())
        cells[name] = cells[name].mask(cells[name].isin(unknown), "")
        if role_of(name) is Role.SEX:
            cells[name] = cells[name].replace(SEX_CODES)
    return cells


def _without_clashes(added: pd.DataFrame, dataset: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A sheet overwrites nothing, and never takes a name that has a fixed meaning for spikes."""
    old = dataset.annotations
    fixed = (TIME, ELECTRODE, UNIT) if dataset.kind is Kind.WAVEFORMS else ()
    same = [
        name
        for name in added
        if name in old and name not in fixed and _extends(added[name], old[name])
    ]
    kept = old.drop(columns=same)
    taken = list(dict.fromkeys([*kept, *fixed]))
    names = [f"{name} (sheet)" if name in taken else name for name in added]
    return added.set_axis(distinct(taken + names)[len(taken) :], axis=1), kept


def _extends(new: pd.Series, old: pd.Series) -> bool:
    """Does the new column say all that the old one does?"""
    known = old.notna()
    return new[known].astype("str").equals(old[known].astype("str"))


def _coverage(dataset: Dataset, sheet: Sheet) -> str:
    join, what = sheet.join, dataset.kind.observations
    absent = dataset.ids[join.rows < 0]
    unused = join.keys[~join.keys.isin(join.keys.iloc[join.rows[join.rows >= 0]])]
    parts = [f"{join.n_matched:,} of {len(dataset):,} {what} matched by {listed(join.columns)}"]
    if sheet.source.worksheet:
        parts[0] += f" of worksheet {sheet.source.worksheet}"
    if len(absent):
        parts.append(f"{len(absent):,} not in the sheet ({listed(absent, 3)})")
    if len(unused):
        parts.append(f"{len(unused):,} in the sheet only ({listed(unused, 3)})")
    return "; ".join(parts)
