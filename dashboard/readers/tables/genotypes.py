"""A table read as genotypes: counts of an allele, PLINK .raw and .traw among them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dashboard.core.matrix import DenseMatrix, Matrix
from dashboard.genetics.dataset import genotype_dataset
from dashboard.readers.arrays.axes import Order, arrange, axes_choice
from dashboard.readers.arrays.calls import MISSING_MARKS, first_non_count, packed_counts
from dashboard.readers.contract import Contents, NeedsAnswer, ReadOptions
from dashboard.readers.genotypes.lists import FAM_COLUMNS, plink_samples
from dashboard.readers.tables.labels import best_group
from dashboard.readers.tables.names import SAMPLE_NAME, VARIANT_NAME, Role, words
from dashboard.readers.tables.table import Table

_RAW_COLUMNS: tuple[str, ...] = ("fid", "iid", "pat", "mat", "sex", "phenotype")
_TRAW_COLUMNS = ("chr", "snp", "c m", "pos", "counted", "alt")
_PLINK_FORMATS = {_RAW_COLUMNS: "PLINK .raw", _TRAW_COLUMNS: "PLINK .traw"}
# So few other values among so many calls are slips, and no sign of another kind of table.
MAX_SLIPS, MIN_CALLS = 2, 100
# More -1 than this, with no 2 beside it, is the coding -1, 0, 1.
MAX_SHARE_OF_MINUS_ONE = 0.2
# Of the values under the names of variants, as opposed to, say, a list of test statistics.
MIN_FITTING_SHARE = 0.8
_PROBED_CELLS = 1 << 18

BY_SAMPLE = ("samples", "variants")
BY_VARIANT = BY_SAMPLE[::-1]
_NAMES_LOOKED_AT = 200
# Studies have more variants than samples as a rule, so a table this tall may well be turned.
DOUBTFUL_ROWS, DOUBTFUL_RATIO = 100, 4
# Both samples and variants have an "id", so that word outweighs only a milder doubt.
DOUBTFUL_RATIO_WITH_ID = 25

# rs1_A, or rs1_A(/G) where PLINK was asked to name the other allele too.
_RAW_NAME = r"^(?P<id>.*)_(?P<counted>[^_(]*)(?:\(/(?P<other>.*)\))?$"
_PLACE = r"^(?P<chromosome>(?:[Cc]hr)?(?:\d\d?|[XY]|MT)):(?P<position>\d{1,12})(?:\D|$)"


def looks_like_genotypes(table: Table) -> bool:
    probe = table.values[: _PROBED_CELLS // table.values.shape[1] + 1].astype(np.float64)
    present = probe[~np.isnan(probe)]
    n_others = np.sum(~np.isin(present, (0, 1, 2, *MISSING_MARKS)))
    if _plink_format(table):
        return True
    if first_non_count(table.times):
        return False
    if not (present == 2).any() and np.sum(present == -1) > MAX_SHARE_OF_MINUS_ONE * len(present):
        return False
    placed = table.named(Role.CHROMOSOME) and table.named(Role.ALLELE)
    if placed or _rows_match(table, VARIANT_NAME) or _columns_match(table, VARIANT_NAME):
        fitting = ((present >= 0) & (present <= 2)) | np.isin(present, MISSING_MARKS)
        return bool(fitting.sum() > MIN_FITTING_SHARE * len(present))
    slips = MAX_SLIPS if len(present) >= MIN_CALLS else 0
    return bool(n_others <= slips and np.isin(present, (0, 1, 2)).any())


def read_genotypes(table: Table, options: ReadOptions) -> Contents:
    plink = _plink_format(table)
    if plink == _PLINK_FORMATS[_RAW_COLUMNS]:
        # `--export AD` follows each variant with a column that says who is heterozygous.
        table = table.with_values(np.array([not n.endswith("_HET") for n in table.value_names]))
    table = table.with_times_as_values()
    order, reason = _orient(table, options.axes)
    matrix, ploidy, more = _matrix(table, order, 2 if plink else None)
    facts = table.facts({"Stored as": f"{' × '.join(order)} ({reason})"} | more)
    if order == BY_SAMPLE:
        ids, annotations, variants = _sample_rows(table, bool(plink))
    else:
        ids = pd.Series(table.value_names if table.layout.header else [], dtype="str")
        annotations = pd.DataFrame(index=range(matrix.shape[0]))
        variants = _variant_rows(table)
        if not plink and "counted" in variants and "counted" not in map(words, table.labels):
            facts["Counted allele"] = "ALT (assumed)"
    group = best_group(annotations)
    dataset = genotype_dataset(
        matrix, ids, variants, ploidy=ploidy, annotations=annotations, group=group, facts=facts
    )
    choice = axes_choice(table.values, BY_SAMPLE, order)
    return Contents(plink or table.layout.source.format, (dataset,), (choice,))


def _plink_format(table: Table) -> str:
    leading = tuple(map(words, table.layout.names[:6]))
    return _PLINK_FORMATS.get(leading, "")


def _matrix(table: Table, order: Order, ploidy: int | None) -> tuple[Matrix, int, dict[str, str]]:
    counts = _as_bytes(table.values) if table.values.dtype == np.float16 else table.values
    place = first_non_count(counts)
    if place is None:
        matrix, ploidy, facts = packed_counts(arrange(counts, order, BY_SAMPLE), ploidy)
        if counts is not table.values:
            facts["Read as missing"] = "NA, empty, -1, 9 or -9"
        return matrix, ploidy, facts
    if 0 < table.values[place] < 2:
        dosages = np.where(np.isin(table.values, MISSING_MARKS), np.nan, table.values)
        outside = np.argwhere((dosages < 0) | (dosages > 2))
        if not len(outside):
            dosages = arrange(dosages, order, BY_SAMPLE)
            matrix = DenseMatrix(np.ascontiguousarray(dosages, np.float32))
            return matrix, 2, {"Calls": "dosages from 0 to 2"}
        place = tuple(outside[0])
    raise table.layout.error(
        f"{table.values[place]:g} is no genotype (0, 1 or 2; NA, -1 or 9 if missing). "
        "Correct it, or give --kind table.",
        table.lines[place[0]],
        table.columns.values[place[1]],
    )


def _as_bytes(values: np.ndarray) -> np.ndarray:
    """NumPy compares float16 slowly, so look up each bit pattern's call once; 3 is none."""
    calls = np.array([0, -0.0, 1, 2, *MISSING_MARKS], np.float16)
    byte_of_bits = np.full(1 << 16, 3, np.int8)
    byte_of_bits[np.isnan(np.arange(1 << 16, dtype=np.uint16).view(np.float16))] = MISSING_MARKS[0]
    byte_of_bits[calls.view(np.uint16)] = calls
    return byte_of_bits[values.view(np.uint16)]


def _orient(table: Table, axes: str | None) -> tuple[Order, str]:
    """Return the stored order and the strongest evidence for it."""
    if axes:
        return table.given_order(axes, BY_SAMPLE), "as given"
    placed = table.named(Role.CHROMOSOME, Role.POSITION, Role.ALLELE)
    described = table.named(Role.SAMPLE, Role.FAMILY, Role.SEX, Role.POPULATION)
    variant = table.named(Role.VARIANT)
    evidence = (
        (placed, BY_VARIANT, f"known from the column {placed}"),
        (_columns_match(table, VARIANT_NAME), BY_SAMPLE, "the columns are named as variants"),
        (_rows_match(table, VARIANT_NAME), BY_VARIANT, "the rows are named as variants"),
        (_rows_match(table, SAMPLE_NAME), BY_SAMPLE, "the rows are named as samples"),
        (_columns_match(table, SAMPLE_NAME), BY_VARIANT, "the columns are named as samples"),
        (variant, BY_VARIANT, f"known from the column {variant}"),
        (described, BY_SAMPLE, f"known from the column {described}"),
    )
    for present, order, reason in evidence:
        if present:
            return order, reason
    n_rows, n_columns = table.values.shape
    ratio = DOUBTFUL_RATIO_WITH_ID if table.named(Role.ID) else DOUBTFUL_RATIO
    if n_rows >= max(DOUBTFUL_ROWS, ratio * n_columns):
        raise NeedsAnswer(table.layout.source.path, axes_choice(table.values, BY_SAMPLE, None))
    return BY_SAMPLE, "assumed, as no name tells"


def _rows_match(table: Table, pattern: re.Pattern[str]) -> bool:
    first = table.labels.iloc[:_NAMES_LOOKED_AT]
    return any(_most_match(first[name].tolist(), pattern) for name in first)


def _columns_match(table: Table, pattern: re.Pattern[str]) -> bool:
    return _most_match(table.value_names[:_NAMES_LOOKED_AT], pattern)


def _most_match(names: Sequence[str], pattern: re.Pattern[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(name)) for name in names) > len(names)


def _sample_rows(table: Table, is_plink: bool) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    """Return the ids, the annotations and the variants of a table with a row for each sample."""
    names = pd.Series(table.value_names, dtype="str")
    if not is_plink:
        return table.ids(), table.annotations(), _named_variants(names)
    samples = plink_samples(table.labels.iloc[:, :6].set_axis(FAM_COLUMNS, axis=1))
    variants = names.str.extract(_RAW_NAME).fillna({"id": names}).fillna("")
    return samples.ids, samples.annotations, variants


def _variant_rows(table: Table) -> pd.DataFrame:
    id_column = table.named(Role.VARIANT) or table.id_column
    names = table.labels[id_column] if id_column else pd.Series("", table.labels.index)
    variants = _named_variants(names)
    if chromosome := table.named(Role.CHROMOSOME):
        variants["chromosome"] = table.labels[chromosome]
    if position := table.named(Role.POSITION):
        variants["position"] = _positions(table.labels[position])
    alleles = {words(name): text for name, text in table.labels.items()}
    for counted, other in (("alt", "ref"), ("counted", "alt")):
        if counted in alleles and other in alleles:
            variants = variants.assign(counted=alleles[counted], other=alleles[other])
    return variants


def _named_variants(names: pd.Series) -> pd.DataFrame:
    places = names.str.extract(_PLACE).fillna("")
    return places.assign(id=names, position=_positions(places["position"]))


def _positions(text: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(text, errors="coerce")
    return numbers.where(numbers.between(0, 2**53), 0).astype(np.int64)
