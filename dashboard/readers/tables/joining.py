"""Finds the column, or pair of columns, of a sample sheet that holds a dataset's ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.errors import InputError
from dashboard.readers.tables.labels import as_it_looks
from dashboard.readers.tables.names import IDENTIFYING, Role, role_of

# PLINK joins family and individual with "_" when it writes a VCF, and smartpca with ":".
JOINERS = "_:"


class Unmatched(InputError):
    """The sheet names none of the dataset's rows."""


@dataclass(frozen=True)
class Join:
    columns: tuple[str, ...]  # the id, or the family and the id
    keys: pd.Series  # what each row of the sheet was looked up by
    rows: np.ndarray  # the sheet's row for each observation, or -1

    @property
    def n_matched(self) -> int:
        return int((self.rows >= 0).sum())


def best_join(dataset: Dataset, cells: pd.DataFrame, path: Path) -> Join:
    columns = _id_columns(dataset, cells, path)
    joins = _joins(dataset, cells, columns)
    best = max(joins, key=lambda join: (join.n_matched, role_of(join.columns[-1]) in IDENTIFYING))
    if not best.n_matched:
        likely = max(
            columns, key=lambda name: (role_of(name) in IDENTIFYING, cells[name].nunique())
        )
        raise Unmatched(
            path,
            f"none of its ids is in the data: the sheet has “{cells[likely].iloc[0]}” where the "
            f"data has “{dataset.ids.iloc[0]}”. Check that the files belong together and "
            "spell ids alike.",
        )
    return best


def _id_columns(dataset: Dataset, cells: pd.DataFrame, path: Path) -> list[str]:
    """Small numbers match by chance, so a column of them must give a reason to be the id."""
    named = [name for name in cells if role_of(name) in IDENTIFYING]
    if dataset.ids.dtype.kind == "i":
        if named:
            return named
        raise Unmatched(
            path,
            f"these {dataset.kind.observations} have no ids, only row numbers from 1, and no "
            "column of the sheet is named as an id. Add a column “id” with those numbers.",
        )

    def may_be_id(name: str) -> bool:
        if role_of(name) in (Role.PARENT, Role.SEX):
            return False
        if name in named or not cells[name].str.fullmatch(r"\d*").all():
            return True
        return not named and cells[name].nunique() > len(cells) / 2

    return [name for name in cells if may_be_id(name)] or [cells.columns[0]]


def _joins(dataset: Dataset, cells: pd.DataFrame, columns: list[str]) -> Iterator[Join]:
    """Yield each way to look the ids up, the most exact first."""
    ids = dataset.ids.astype("str")
    known = (text for name, text in dataset.annotations.items() if role_of(name) is Role.FAMILY)
    families = next((text.astype("str") for text in known), None)
    pairs = [
        (family, name)
        for family, name in zip(cells.columns, cells.columns[1:], strict=False)
        if family == cells.columns[0] or role_of(family) is Role.FAMILY
    ]
    if families is not None:
        for family, name in pairs:
            if name in columns:
                keys = cells[family] + " " + cells[name]
                yield _look_up((family, name), keys, families + " " + ids)
    endings = set(_endings(ids))
    # A sheet can have hundreds of columns, and nearly all of them are ruled out at a glance.
    hopeful = [name for name in columns if not endings.isdisjoint(_endings(cells[name]))]
    for name in hopeful or columns[:1]:
        for keys, wanted in _spellings(cells[name], ids, families):
            yield _look_up((name,), keys, wanted)
    for (family, name), joiner in product(pairs, JOINERS):
        yield _look_up((family, name), cells[family] + joiner + cells[name], ids)


def _spellings(
    keys: pd.Series, ids: pd.Series, families: pd.Series | None
) -> Iterator[tuple[pd.Series, pd.Series]]:
    """Yield both sides as they are written, then with or without the family, or in any case."""
    yield keys, ids
    for joiner in JOINERS:
        yield keys, ids + joiner + ids
        yield keys + joiner + keys, ids
        if families is not None:
            yield keys, families + joiner + ids
    plain_keys, plain_ids = _plain(keys), _plain(ids)
    if plain_keys.nunique() == keys.nunique() and plain_ids.nunique() == ids.nunique():
        yield plain_keys, plain_ids
    # Underscores are common within ids, so only PLINK's 0 for no family is taken away there.
    bare_keys, bare_ids = (
        side.str.replace(r"^([^:]*:|0_)", "", regex=True) for side in (keys, ids)
    )
    yield bare_keys, ids
    if bare_ids.is_unique:
        yield keys, bare_ids


def _plain(text: pd.Series) -> pd.Series:
    if text.str.fullmatch("[!-~]*").all():
        return text.str.lower()
    return as_it_looks(text).str.normalize("NFKC").str.casefold()


def _endings(text: pd.Series) -> list[str]:
    """Return what follows each text's last joiner, which all spellings of an id have in common."""
    ending = _plain(text.drop_duplicates()).str.replace(f"(?s)^.*[{JOINERS}]", "", regex=True)
    return ending.str.strip().tolist()


def _look_up(columns: tuple[str, ...], keys: pd.Series, ids: pd.Series) -> Join:
    first = np.flatnonzero(~keys.duplicated() & (keys != ""))
    found = pd.Index(keys.iloc[first]).get_indexer(ids)
    return Join(columns, keys, np.append(first, -1)[found])
