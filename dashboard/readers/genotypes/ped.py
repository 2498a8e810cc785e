"""PLINK text sets: .ped with .map, and their transpose, .tped with .tfam."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans
from dashboard.readers.contract import Contents, Format, ReadOptions
from dashboard.readers.genotypes import lists
from dashboard.readers.genotypes.columns import SplitLines, joined, row_blocks
from dashboard.readers.genotypes.packing import ABSENT, count_symbols
from dashboard.readers.genotypes.partners import beside, ending, file_set
from dashboard.readers.limits import require_size
from dashboard.readers.streams import unzipped_head

_NO_ALLELE = ("0", ".", "N", "NA", "-9", "?")
_DASH = "-"
# Six columns with a code for the sex, then calls; a bare pedigree is a sample sheet.
_PED_LINE = re.compile(rb"\s*(\S+[ \t]+){4}-?\d[ \t]+\S+([ \t]+\S{1,2}){2,}\s")
_MAP_LINE = re.compile(rb"\s*\S+[ \t]+\S+([ \t]+[-+.\deE]+){1,2}\s*\n")


def _recognises_ped(path: Path, head: bytes) -> bool:
    if ending(path) == ".map":
        return bool(beside(path, [".ped"]) or _MAP_LINE.match(head))
    if ending(path) != ".ped":
        return False
    return bool(_PED_LINE.match(unzipped_head(head)) or beside(path, [".map"]))


def _read_ped(paths: Sequence[Path], options: ReadOptions) -> Contents:
    ped, map_path = paths
    variants = lists.read_variants(map_path, lists.MAP_COLUMNS, ("#CHROM", "ID", "POS"))
    listed = f"variants of {map_path.name}"
    leading, symbols, names = _read_lines(ped, len(lists.FAM_COLUMNS), len(variants), listed)
    samples = lists.plink_samples(leading.frame(lists.FAM_COLUMNS))
    facts = _clear_missing(symbols, names)
    rows, variants = count_symbols(symbols.transpose(1, 2, 0), names, variants)
    return samples.contents("PLINK ped", rows, variants, facts)


def _read_tped(paths: Sequence[Path], options: ReadOptions) -> Contents:
    tped, tfam = paths
    samples = lists.read_plink_samples(tfam)
    listed = f"samples of {tfam.name}"
    leading, symbols, names = _read_lines(tped, len(lists.MAP_COLUMNS), len(samples), listed)
    variants = lists.variant_table(leading, lists.MAP_COLUMNS)
    facts = _clear_missing(symbols, names)
    rows, variants = count_symbols(symbols.transpose(0, 2, 1), names, variants)
    return samples.contents("PLINK tped", rows, variants, facts)


def _read_lines(
    path: Path, n_leading: int, n_calls: int, listed: str
) -> tuple[SplitLines, np.ndarray, list[str]]:
    """Return the leading columns, the alleles (lines, calls, 2) as numbers, and their names."""
    reason = f" for the {n_calls:,} {listed}"
    numbers: dict[str, int] = {}

    def number(name: str) -> int:
        return ABSENT if name in _NO_ALLELE else numbers.setdefault(name, len(numbers))

    leading, blocks = [], []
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
        table = np.array([[number(name) for name in call] for call in calls])
        narrow = table.astype(np.min_scalar_type(-len(numbers) - 1))
        blocks.append(narrow[tokens].reshape(len(rows), n_calls, 2))
        require_size(path, "the alleles", sum(block.nbytes for block in blocks))
        leading.append(replace(rows, fields=pc.list_slice(rows.fields, 0, n_leading)))
    return joined(leading), np.concatenate(blocks), list(numbers)


def _clear_missing(symbols: np.ndarray, names: list[str]) -> dict[str, str]:
    """Empty each call that lacks an allele. Return the facts on how calls are read."""
    facts = {"Counted allele": "all but the commonest, as the format names no reference"}
    parts = [symbols[part] for part in spans(len(symbols), BLOCK_CELLS // symbols[0].size)]
    no_call = ABSENT
    if _DASH in names:
        # Arrays write a failed call as "- -"; a deletion also occurs beside another allele.
        dash = names.index(_DASH)
        deletion = any(((p[..., 0] == dash) != (p[..., 1] == dash)).any() for p in parts)
        no_call = ABSENT if deletion else dash
        facts["Dashes"] = "read as deletions" if deletion else "read as missing calls"
    for part in parts:
        lacking = (part == ABSENT) | (part == no_call)
        part[lacking[..., 0] | lacking[..., 1]] = ABSENT
    return facts


PED = Format(_recognises_ped, _read_ped, file_set([".ped"], [".map"]))
TPED = Format(
    lambda path, head: ending(path) == ".tped", _read_tped, file_set([".tped"], [".tfam"])
)
