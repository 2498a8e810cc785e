"""What a dataset of genotypes holds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from dashboard.core.dataset import Dataset, Kind
from dashboard.core.matrix import Matrix

# `counted` is the allele whose copies the matrix counts, and `other` the one that counts as 0.
# `passed` is false where the file itself marks a variant as failing a filter.
UNKNOWN_VARIANT = {
    "chromosome": "",
    "position": 0,
    "id": "",
    "counted": "",
    "other": "",
    "passed": True,
}
# These are categories, which halves a table of millions of variants.
REPETITIVE = ("chromosome", "counted", "other")
# Only where some locus has a variant for each of its alleles: the name of each variant's locus.
LOCUS = "locus"


def genotype_dataset(
    matrix: Matrix,
    ids: Sequence[str] | pd.Series | None = None,
    variants: pd.DataFrame | None = None,
    *,
    ploidy: int | np.ndarray = 2,
    annotations: pd.DataFrame | None = None,
    group: str | None = None,
    facts: dict[str, str] | None = None,
) -> Dataset:
    """Assemble samples × variants; `variants` gives whichever columns the file knows.

    Whatever the ploidy, a value is twice the counted allele's share of the call: a haploid
    call is 0 or 2, and one copy in a tetraploid is 0.5. Haploid and diploid calls are therefore
    packed, while polyploid calls and dosages need a dense float32 matrix.
    """
    n_samples, n_variants = matrix.shape
    known = pd.DataFrame(index=range(n_variants)) if variants is None else variants
    absent = {name: value for name, value in UNKNOWN_VARIANT.items() if name not in known}
    columns = [*UNKNOWN_VARIANT, LOCUS] if LOCUS in known else list(UNKNOWN_VARIANT)
    features = known.assign(**absent)[columns].reset_index(drop=True)
    return Dataset(
        Kind.GENOTYPES,
        matrix,
        pd.DataFrame(index=range(n_samples)) if annotations is None else annotations,
        features.assign(**{name: _as_categories(features[name]) for name in REPETITIVE}),
        pd.Series([] if ids is None else list(ids), dtype="str"),
        group=group,
        facts=facts or {},
        ploidy=np.broadcast_to(ploidy, n_samples).astype(np.uint8),
    )


def _as_categories(words: pd.Series) -> pd.Series:
    """In the order of their text, so that they sort as it would."""
    words = words.astype("category")
    return words.cat.reorder_categories(words.cat.categories.sort_values())


def joined_variants(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    words = {
        name: union_categoricals([table[name] for table in tables], sort_categories=True)
        for name in REPETITIVE
    }
    rest = pd.concat([table.drop(columns=list(words)) for table in tables], ignore_index=True)
    return rest.assign(**words)[tables[0].columns]
