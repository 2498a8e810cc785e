"""A table that has been read, before it is known what it holds."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.errors import InputError
from dashboard.readers.contract import Choice
from dashboard.readers.tables.columns import Columns
from dashboard.readers.tables.labels import annotations
from dashboard.readers.tables.layout import Layout
from dashboard.readers.tables.names import IDENTIFYING, Role, role_of


@dataclass(frozen=True)
class Table:
    layout: Layout
    columns: Columns
    values: np.ndarray  # in the smallest type that loses nothing; NaN where missing
    times: np.ndarray
    labels: pd.DataFrame  # text as written
    lines: np.ndarray
    facts: dict[str, str]
    choices: tuple[Choice, ...]

    @property
    def value_names(self) -> list[str]:
        """The header's names for `values`, which are empty where it has none."""
        return [self.layout.names[column] for column in self.columns.values]

    def named(self, *roles: Role) -> str | None:
        """Return the label column with the first of these roles that any has."""
        return next((n for role in roles for n in self.labels if role_of(n) is role), None)

    def id_column(self, roles: tuple[Role, ...] = IDENTIFYING) -> str | None:
        """Return a column that is named as an id, or else a first one that never repeats."""
        named = [name for role in roles for name in self.labels if role_of(name) is role]
        leading = self.columns.labels[:2] < self.columns.values.min(initial=self.layout.width)
        unnamed = [name for name in self.labels.columns[:2][leading] if role_of(name) is None]
        unique = (name for name in named + unnamed if self.labels[name].is_unique)
        varied = (name for name in named if 2 * self.labels[name].nunique() > len(self.lines))
        return next(unique, None) or next(varied, None)

    def ids(self, column: str | None) -> pd.Series:
        return self.labels[column] if column else pd.Series([], dtype="str")

    def annotations(self, *without: str | None) -> pd.DataFrame:
        return annotations(self.labels[[name for name in self.labels if name not in without]])

    def with_values(self, kept: np.ndarray) -> "Table":
        columns = replace(self.columns, values=self.columns.values[kept])
        return replace(self, columns=columns, values=self.values[:, kept])

    def with_times_as_values(self) -> "Table":
        if not self.times.size:
            return self
        positions = np.r_[self.columns.values, self.columns.times]
        columns = replace(self.columns, values=np.sort(positions), times=positions[:0])
        values = np.hstack([self.values, self.times])[:, np.argsort(positions)]
        return replace(self, columns=columns, values=values, times=self.times[:, :0])

    def given_order(self, axes: str, roles: tuple[str, ...]) -> tuple[str, ...]:
        order = tuple(part.strip().lower() for part in axes.split(","))
        if order not in (roles, roles[::-1]):
            either = " or ".join(map(",".join, (roles, roles[::-1])))
            raise InputError(self.layout.source.path, f"--axes {axes} does not fit. Give {either}.")
        return order
