"""The lists of samples (.fam, .psam, .ind) and of variants (.bim, .pvar, .map, .snp)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.core.matrix import DenseMatrix
from dashboard.core.parallel import thread_map
from dashboard.core.wording import counted
from dashboard.errors import InputError
from dashboard.genetics.dataset import genotype_dataset
from dashboard.genetics.packed import PackedGenotypes
from dashboard.readers.contract import Contents
from dashboard.readers.genotypes.columns import SplitLines, all_rows, coded, row_blocks
from dashboard.readers.streams import COPY_AGAIN

FAM_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "phenotype")
PLINK_IDS = ("FID", "IID", "SID")
_NOT_ANNOTATIONS = {*PLINK_IDS, "PAT", "MAT", "SEX"}
SEX_CODES = {"1": "male", "2": "female", "M": "male", "F": "female"}
_NO_VALUE = ("NA", "nan", "NaN", "NONE", "-9", ".")
_POPULATION_NAME = re.compile("pop|group|clust|ancestry|breed|species|region", re.IGNORECASE)
# Many small families are pedigrees; few or large ones are populations under another name.
_FEW_GROUPS, _LARGE_GROUP = 20, 5

# What each column holds, by its name in VCF and .pvar headers.
VCF_COLUMNS = ("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER")
MAP_COLUMNS = ("#CHROM", "ID", "CM", "POS")
_TEXT_COLUMNS = {"#CHROM": "chromosome", "ID": "id", "ALT": "counted", "REF": "other"}


@dataclass(frozen=True)
class SampleList:
    ids: pd.Series
    annotations: pd.DataFrame
    id_note: str = ""
    ploidy: int | np.ndarray = 2
    ignored: np.ndarray | None = None
    plink_ids: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def contents(
        self, name: str, rows: np.ndarray, variants: pa.Table, facts: dict[str, str]
    ) -> Contents:
        """`rows` has a row for each variant: packed bytes, or float32 values."""
        n_repeated = self.ids.duplicated().sum()
        note = f"{n_repeated:,} repeat an earlier one" if n_repeated else self.id_note
        dataset = genotype_dataset(
            PackedGenotypes(rows, len(self)) if rows.dtype == np.uint8 else DenseMatrix(rows.T),
            self.ids,
            # Arrow would join the chunks anew for each pick of a few rows.
            coded(variants).combine_chunks().to_pandas(split_blocks=True),
            ploidy=self.ploidy,
            annotations=self.annotations,
            group=_population_column(self.annotations),
            facts=facts | ({"Sample ids": note} if note else {}),
        )
        if self.ignored is not None and self.ignored.any():
            fact = {
                "Labelled Ignore": f"{counted(self.ignored.sum(), 'sample')}, left out altogether"
            }
            dataset = replace(dataset, ignored=self.ignored, facts=dataset.facts | fact)
        return Contents(name, (replace(dataset, plink_ids=self.plink_ids),))


def read_plink_samples(path: Path) -> SampleList:
    """Read a .psam, or a .fam, which is one without a header."""
    rows = all_rows(path)
    headers = np.flatnonzero(rows.column(0).to_pandas().isin(["#FID", "#IID"]))
    if not len(headers):
        rows.require_width(max(rows.widths[0], 5))
        return plink_samples(rows.frame(FAM_COLUMNS[: rows.widths[0]]))
    names = [name.removeprefix("#") for name in rows.fields[headers[0]].as_py()]
    rows = rows.below(headers[0])
    if "IID" not in names or not len(rows):
        raise InputError(path, f"there are no samples, or no IID column. {COPY_AGAIN}")
    rows.require_width(len(names))
    return plink_samples(rows.frame(names))


def read_ind(path: Path) -> SampleList:
    rows = all_rows(path, comment="#")
    rows.require_width(3, or_more=True)
    table = rows.frame(("id", "sex", "population"))
    columns = {"population": table["population"], "sex": _sex(table["sex"])}
    ignored = table["population"].str.lower().eq("ignore").to_numpy()
    return SampleList(table["id"], _informative(columns, table.index), ignored=ignored)


def plink_samples(table: pd.DataFrame) -> SampleList:
    columns = {name: _trait(table[name]) for name in table if name not in _NOT_ANNOTATIONS}
    if "FID" in table:
        columns = {"family": table["FID"].mask(table["FID"] == "0")} | columns
    if "SEX" in table:
        columns["sex"] = _sex(table["SEX"])
    ids, note = unique_ids(table)
    annotations = _informative(columns, table.index)
    return SampleList(ids, annotations, note, plink_ids=table.filter(PLINK_IDS))


def unique_ids(table: pd.DataFrame) -> tuple[pd.Series, str]:
    """Return IID, with FID and SID where it takes them to tell samples apart, and a note if so."""
    ids, parts = table["IID"], ["IID"]
    if ids.duplicated().any() and "FID" in table and table["FID"].nunique() > 1:
        ids, parts = table["FID"] + ":" + ids, ["FID", *parts]
    if ids.duplicated().any() and "SID" in table:
        ids, parts = ids + ":" + table["SID"], [*parts, "SID"]
    return ids, f"{':'.join(parts)}, as individual ids repeat" if len(parts) > 1 else ""


def _sex(codes: pd.Series) -> pd.Series:
    return codes.str.upper().map(SEX_CODES | {"MALE": "male", "FEMALE": "female"})


def _trait(text: pd.Series) -> pd.Series:
    """Read a phenotype as PLINK does: a status (1, 2; 0 unknown), a quantity, or groups."""
    text = text.mask(text.isin(_NO_VALUE))
    if text.dropna().isin(["0", "1", "2"]).all():
        # Files that code the status as 0 and 1 keep their codes, which we cannot name.
        return text.map({"1": "control", "2": "case"}) if (text == "2").any() else text
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers if np.isfinite(numbers).sum() == text.count() else text


def _informative(columns: dict[str, pd.Series], index: pd.Index) -> pd.DataFrame:
    """Keep the measurements that vary, and the labels that put samples into groups."""
    kept = {}
    for name, values in columns.items():
        if values.dtype == float and values.nunique() > 1:
            kept[name] = values
        elif 1 < values.nunique() < values.count():
            kept[name] = values.astype("category")
    return pd.DataFrame(kept, index)


def _population_column(annotations: pd.DataFrame) -> str | None:
    groups = annotations.select_dtypes("category")
    if named := next(filter(_POPULATION_NAME.search, groups), None):
        return named
    most = max(_FEW_GROUPS, len(groups) / _LARGE_GROUP)
    return "family" if "family" in groups and groups["family"].nunique() <= most else None


def variant_table(rows: SplitLines, names: Sequence[str]) -> pa.Table:
    position = rows.positions(names.index("POS"))
    passed = position >= 0  # PLINK marks a variant to leave out with a negative position
    if "FILTER" in names:
        filters = pc.ascii_upper(rows.column(names.index("FILTER")))
        passed &= np.asarray(pc.is_in(filters, pa.array(["PASS", ".", "", "0"])))
    text = {ours: rows.column(names.index(n)) for n, ours in _TEXT_COLUMNS.items() if n in names}
    return pa.table(text | {"position": np.abs(position), "passed": passed})


def read_variants(
    path: Path, full: Sequence[str], short: Sequence[str], comment: str = "#"
) -> pa.Table:
    """Read a list whose first line names its columns, or shows whether it has the optional ones."""
    blocks = row_blocks(path, comment)
    first = next(blocks)
    names = short if len(short) <= first.widths[0] < len(full) else full
    if first.column(0)[0].as_py() == "#CHROM":
        names = list(takewhile(lambda name: name != "FORMAT", first.fields[0].as_py()))
        if absent := [name for name in VCF_COLUMNS[:5] if name not in names]:
            first.refuse(np.array([True]), f"the header lacks {absent[0]}. Export the set again.")
        first = first.below(0)

    def table(rows: SplitLines) -> pa.Table:
        rows.require_width(len(names), or_more=True)
        return coded(variant_table(rows, names))

    variants = pa.concat_tables(thread_map(table, chain([first], blocks)))
    if not len(variants):
        raise InputError(path, "there are no variants. Check the filters of the export.")
    return variants


def read_plink_variants(path: Path) -> pa.Table:
    """Read a .pvar, or a .bim, which is one without a header and may lack the CM column."""
    without_cm = ("#CHROM", "ID", "POS", "ALT", "REF")
    return read_variants(path, (*MAP_COLUMNS, "ALT", "REF"), without_cm, comment="##")
