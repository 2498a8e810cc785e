"""Arrays read as genotypes, or as a table of any measurements."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset, Kind
from dashboard.core.matrix import DenseMatrix
from dashboard.genetics.dataset import genotype_dataset
from dashboard.readers.arrays import axes, calls, companions, names
from dashboard.readers.arrays.variables import Array, Source, require_finite
from dashboard.readers.contract import Choice, ReadOptions

ROLES = {"genotypes": ("samples", "variants"), "table": ("observations", "features")}


def read_rows(source: Source, options: ReadOptions, kind: str) -> tuple[Dataset, list[Choice]]:
    require_finite(source)
    stored, roles = axes.squeezed(source.array.values), ROLES[kind]
    if stored.ndim != 2:
        raise source.error(f"is {source.array.size_text}, but --kind {kind} needs two axes.")
    order: axes.Order = roles
    if options.axes:
        order = axes.given_order(source, options.axes, roles)
    elif _ids(source, stored.shape[1]) and not _ids(source, len(stored)):
        order = roles[::-1]
    values = axes.arrange(stored, order, roles)
    id_array = _ids(source, len(values))
    ids = pd.Series(id_array.values.ravel() if id_array else [], dtype="str")
    labels = companions.other_labels(source, len(values), [id_array])
    group = next(iter(labels), None)
    facts = {"Variable": source.array.name.text, "Stored as": " × ".join(order)}
    if kind == "genotypes":
        if at := calls.first_non_count(stored):
            raise source.error(
                f"row {at[0] + 1:,}, column {at[1] + 1:,} holds {stored[at]:g}, which is no "
                "genotype (0, 1 or 2; NaN, -1 or 9 if missing). Correct it, or give --kind table."
            )
        matrix, ploidy, more = calls.packed_counts(values)
        dataset = genotype_dataset(
            matrix, ids, ploidy=ploidy, annotations=labels, group=group, facts=facts | more
        )
    else:
        matrix = DenseMatrix(np.array(values, values.dtype.newbyteorder("="), order="C"))
        features = pd.DataFrame({"name": np.arange(1, values.shape[1] + 1).astype(str)})
        dataset = Dataset(Kind.TABLE, matrix, labels, features, ids, group, facts=facts)
    named = replace(dataset, name=names.recording_name(source.array.name))
    return named, [axes.axes_choice(stored, roles, order)]


def counted_alleles(source: Source) -> Source:
    """scikit-allel and sgkit store variants × samples × two alleles, with -1 for a missing one."""
    alleles = source.array.values
    is_pairs = alleles.ndim == 3 and alleles.shape[2] == 2 and alleles.dtype.kind == "i"
    if not (is_pairs and source.array.name.says("gt|(call)?genotypes?")):
        return source
    counts = (alleles > 0).sum(axis=2, dtype=np.int8)
    counts[(alleles < 0).any(axis=2)] = calls.MISSING_MARKS[0]
    return replace(source, array=replace(source.array, values=counts.T))


def _ids(source: Source, length: int) -> Array | None:
    texts = (a for a in source.named(names.IDS) if a.values.dtype.kind == "U" and a.is_vector)
    # Bare "names" or "ids" could be the columns' just as well.
    rows_only = length == len(axes.squeezed(source.array.values))
    fitting = (a for a in texts if rows_only or not a.name.says("ids?|names?"))
    return next((array for array in fitting if array.values.size == length), None)
