"""PLINK text sets: .ped with .map, and their transpose, .tped with .tfam."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans
from dashboard.genetics.packed import PackedGenotypes
from dashboard.readers.contract import Contents, Format, ReadOptions
from dashboard.readers.genotypes.columns import SplitLines, row_blocks
from dashboard.readers.genotypes.lists import (
    FAM_COLUMNS,
    MAP_COLUMNS,
    SampleList,
    plink_samples,
    read_plink_samples,
    read_variants,
    text_table,
    variant_table,
)
from dashboard.readers.genotypes.packing import ABSENT, count_symbols
from dashboard.readers.genotypes.partners import FileSet, beside, ending
from dashboard.readers.limits import require_size
from dashboard.readers.streams import unzipped_head

_NO_ALLELE = ("0", ".", "N", "NA", "-9", "?")
_DASH = "-"
# Six columns with a code for the sex, then calls; a bare pedigree is a sample sheet.
_PED_LINE = re.compile(rb"\s*(\S+[ \t]+){4}-?\d[ \t]+\S+([ \t]+\S{1,2}){2,}\s")
_MAP_LINE = re.compile(rb"\s*\S+[ \t]+\S+([ \t]+[-+.\deE]+){1,2}\s*\n")


@dataclass(frozen=True)
class _Symbols:
    """Collects the alleles of a file's lines as numbers into one growing list of names."""

    numbers: dict[str, int] = field(default_factory=dict)
    blocks: list[np.ndarray] = field(default_factory=list)  # each (lines, calls, 2)

    def read(self, path: Path, n_leading: int, n_calls: int, listed: str) -> Iterator[SplitLines]:
        """Collect a file's calls, and yield its lines for their leading columns."""
        reason = f" for the {n_calls:,} {listed}"
        for rows in row_blocks(path, comment="#"):
            # A call is two fields (A G), or one of two letters (AG).
            compound = rows.widths[0] == n_leading + n_calls
            rows.require_width(n_leading + (1 if compound else 2) * n_calls, reason)
            encoded = pc.list_slice(rows.fields, n_leading).flatten().dictionary_encode()
            calls = [list(t) if compound else [t] for t in encoded.dictionary.to_pylist()]
            tokens = np.asarray(encoded.indices).reshape(len(rows), -1)
            if compound:
                odd = np.array([len(call) != 2 for call in calls])[tokens].any(axis=1)
                rows.refuse(odd, f"half of the alleles are lacking{reason}. Export the set again.")
            table = np.array([[self._number(name) for name in call] for call in calls])
            narrow = table.astype(np.min_scalar_type(-len(self.numbers) - 1))
            self.blocks.append(narrow[tokens].reshape(len(rows), n_calls, 2))
            require_size(path, "the alleles", sum(block.nbytes for block in self.blocks))
            yield rows

    def _number(self, name: str) -> int:
        return ABSENT if name in _NO_ALLELE else self.numbers.setdefault(name, len(self.numbers))

    def contents(
        self, name: str, samples: SampleList, variants: pa.Table, axes: tuple[int, int, int]
    ) -> Contents:
        """`axes` turns (lines, calls, 2) into (variants, 2, samples)."""
        facts = {"Counted allele": "all but the commonest, as the format names no reference"}
        symbols = np.concatenate(self.blocks)
        self.blocks.clear()
        parts = [symbols[part] for part in spans(len(symbols), BLOCK_CELLS // symbols[0].size)]
        no_call = ABSENT
        if _DASH in self.numbers:
            # Arrays write a failed call as "- -"; a deletion also occurs beside another allele.
            dash = self.numbers[_DASH]
            deletion = any(((p[..., 0] == dash) != (p[..., 1] == dash)).any() for p in parts)
            no_call = ABSENT if deletion else dash
            facts["Dashes"] = "read as deletions" if deletion else "read as missing calls"
        for part in parts:
            lacking = (part == ABSENT) | (part == no_call)
            part[lacking[..., 0] | lacking[..., 1]] = ABSENT
        rows, alleles = count_symbols(symbols.transpose(axes), list(self.numbers))
        for column in alleles.column_names:
            variants = variants.append_column(column, alleles[column])
        matrix = PackedGenotypes(rows, len(samples))
        return Contents(name, (samples.dataset(matrix, variants, facts),))


def _recognises_ped(path: Path, head: bytes) -> bool:
    if ending(path) == ".map":
        return bool(beside(path, [".ped"]) or _MAP_LINE.match(head))
    if ending(path) != ".ped":
        return False
    return bool(_PED_LINE.match(unzipped_head(head)) or beside(path, [".map"]))


def _read_ped(paths: Sequence[Path], options: ReadOptions) -> Contents:
    ped, map_path = paths
    variants = read_variants(map_path, MAP_COLUMNS, ("#CHROM", "ID", "POS"))
    symbols = _Symbols()
    blocks = symbols.read(ped, len(FAM_COLUMNS), len(variants), f"variants of {map_path.name}")
    tables = [text_table(rows, FAM_COLUMNS) for rows in blocks]
    samples = plink_samples(pd.concat(tables, ignore_index=True))
    return symbols.contents("PLINK ped", samples, variants, axes=(1, 2, 0))


def _read_tped(paths: Sequence[Path], options: ReadOptions) -> Contents:
    tped, tfam = paths
    samples = read_plink_samples(tfam)
    symbols = _Symbols()
    blocks = symbols.read(tped, len(MAP_COLUMNS), len(samples), f"samples of {tfam.name}")
    tables = [variant_table(rows, MAP_COLUMNS) for rows in blocks]
    return symbols.contents("PLINK tped", samples, pa.concat_tables(tables), axes=(0, 2, 1))


PED = Format(_recognises_ped, _read_ped, FileSet(((".ped",), (".map",))).gather)
TPED = Format(
    lambda path, head: ending(path) == ".tped", _read_tped, FileSet(((".tped",), (".tfam",))).gather
)
