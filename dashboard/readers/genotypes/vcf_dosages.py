"""The DS field: the expected copies of each ALT allele, read on request or for lack of GT."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.readers.genotypes.columns import TEXT, Rows
from dashboard.readers.genotypes.vcf_kernel import plain_dosages

_ROUNDING = 0.02  # dosages are written with two or three decimals


@dataclass(frozen=True)
class Dosages:
    """The records of a block that have DS, and for each the copies (samples, alleles)."""

    records: np.ndarray
    copies: list[np.ndarray]
    n_alleles: np.ndarray  # of every record in the block

    def added_to(self, tally: np.ndarray) -> np.ndarray:
        """Complete the tally of the block's multiallelic records."""
        tally, ends = tally.astype(float), np.cumsum(self.n_alleles * (self.n_alleles > 2))
        for end, copies in zip(ends[self.records], self.copies, strict=True):
            if copies.shape[1] > 2:
                # Rounded, so that equal sums tie whatever the order of adding.
                tally[end - copies.shape[1] : end] = np.nansum(copies, axis=0).round(6)
        return tally

    def counted(self, other: np.ndarray) -> np.ndarray:
        pairs = zip(self.copies, other[self.records], strict=True)
        return np.clip([2 - copies[:, allele] for copies, allele in pairs], 0, 2)


def read_dosages(
    rows: Rows,
    texts: dict[int, bytes],
    n_alleles: np.ndarray,
    ploidies: dict[int, np.ndarray],
    compiled: bool,
) -> Dosages:
    """Read DS where it is; `texts` holds records from their FORMAT column on."""
    found = {}
    for index, text in texts.items():
        format_column, _, calls = text.partition(b"\t")
        if b"DS" not in (keys := format_column.split(b":")):
            continue
        key = keys.index(b"DS")
        ploidy = ploidies[index].astype(np.int64)
        found[index] = np.empty((len(ploidy), 2))
        plain = compiled and n_alleles[index] == 2
        if plain and plain_dosages(np.frombuffer(calls, np.uint8), key, ploidy, found[index]):
            continue
        try:
            found[index] = _copies(calls, key, n_alleles[index] - 1, ploidy)
        except ValueError as error:
            problem = (
                "DS must give each ALT allele a number, together from 0 to the ploidy. "
                "Export the file with GT, which also tells the ploidy."
            )
            raise InputError(rows.path, problem, f"line {rows.line_numbers[index]:,}") from error
    return Dosages(np.array(list(found), np.int64), list(found.values()), n_alleles)


def _copies(calls: bytes, key: int, n_alts: int, ploidy: np.ndarray) -> np.ndarray:
    by_sample = pc.split_pattern(pa.array([calls.decode(errors="replace")], TEXT), "\t").flatten()
    subfields = pc.split_pattern(by_sample, ":", max_splits=key + 1)
    # Trailing subfields may be dropped; the fixed size fills them with nulls.
    text = pc.list_slice(subfields, key, key + 1, return_fixed_size_list=True).flatten()
    lists = pc.split_pattern(_without_dots(text), ",")
    if not pc.all(pc.equal(pc.list_value_length(lists), n_alts), min_count=0).as_py():
        raise ValueError("another number of dosages than of ALT alleles")
    alts = np.full((len(text), n_alts), np.nan)
    numbers = np.asarray(_without_dots(lists.flatten()).cast(pa.float64()))
    alts[np.asarray(lists.is_valid())] = numbers.reshape(-1, n_alts)
    alts *= 2 / ploidy[:, None]
    if (np.abs(alts - 1) > 1 + _ROUNDING).any() or (alts.sum(axis=1) > 2 + _ROUNDING).any():
        raise ValueError("a dosage beyond the ploidy")
    copies = np.column_stack([2 - alts.sum(axis=1), alts])
    copies[np.isnan(copies[:, 0])] = np.nan
    return copies


def _without_dots(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(text, pa.array([".", ""])), pa.scalar(None, TEXT), text)
