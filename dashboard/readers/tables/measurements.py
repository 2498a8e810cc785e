"""A table read as any measurements."""

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset, Kind
from dashboard.core.matrix import DenseMatrix
from dashboard.core.wording import listed
from dashboard.errors import InputError
from dashboard.readers.arrays.axes import arrange, axes_choice
from dashboard.readers.contract import Contents, ReadOptions
from dashboard.readers.tables.labels import best_group
from dashboard.readers.tables.names import distinct
from dashboard.readers.tables.table import Table

BY_OBSERVATION = ("observations", "features")


def read_measurements(table: Table, options: ReadOptions) -> Contents:
    table = table.with_times_as_values()
    facts = dict(table.facts)
    names = [table.layout.name(column) for column in table.columns.values]
    measured = ~np.isnan(table.values).all(axis=0)
    if not measured.any():
        raise InputError(table.layout.source.path, "every value is missing. Export the data again.")
    if not measured.all():
        facts["Left out as empty"] = listed(np.array(names)[~measured], most=5)
        table, names = table.with_values(measured), np.array(names)[measured].tolist()
    order = table.given_order(options.axes, BY_OBSERVATION) if options.axes else BY_OBSERVATION
    id_column = table.id_column()
    ids, annotations = table.ids(id_column), table.annotations(id_column)
    if id_column:
        facts["Ids from"] = id_column
    if len(annotations.columns):
        facts["Labels, not measurements"] = listed(annotations.columns, most=5)
    if order != BY_OBSERVATION:
        row_names = ids.tolist() or [table.layout.source.line(line) for line in table.lines]
        ids, names = pd.Series(names if table.layout.header else [], dtype="str"), row_names
        annotations = pd.DataFrame(index=range(table.values.shape[1]))
        facts["Stored as"] = " × ".join(order)
    dtype = np.float32 if table.values.dtype == np.float16 else table.values.dtype
    matrix = DenseMatrix(np.ascontiguousarray(arrange(table.values, order, BY_OBSERVATION), dtype))
    features = pd.DataFrame({"name": distinct(names)})
    group = best_group(annotations)
    dataset = Dataset(Kind.TABLE, matrix, annotations, features, ids, group, facts=facts)
    choice = axes_choice(table.values, BY_OBSERVATION, order)
    return Contents(table.layout.source.format, (dataset,), (choice,))
