"""EIGENSOFT sets: .geno (text, packed or transposed), .snp and .ind."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.core.doors import mention
from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans, thread_map
from dashboard.core.wording import listed
from dashboard.errors import InputError
from dashboard.genetics.contigs import bare_name, plink_human_codes
from dashboard.genetics.packed import MISSING, ONE, TWO, ZERO, pack
from dashboard.readers.contract import (
    Candidate,
    Choice,
    Contents,
    Format,
    NeedsAnswer,
    ReadOptions,
    head_of,
)
from dashboard.readers.genotypes.columns import TEXT, row_blocks
from dashboard.readers.genotypes.lists import read_ind, read_variants
from dashboard.readers.genotypes.packing import map_rows, packed_width, recoding, transposed
from dashboard.readers.genotypes.partners import beside, ending, file_set, mismatch
from dashboard.readers.limits import require_size
from dashboard.readers.streams import unzipped_head

_GENO_ENDINGS = (".geno", ".eigenstratgeno", ".packedancestrymapgeno", ".tgeno")
_PACKED_HEADER = re.compile(rb"(T?)GENO +(\d{1,12}) +(\d{1,12}) +([0-9a-f]+) +([0-9a-f]+)")
_DIGIT_LINE = re.compile(rb"\s*\d+ *(\r?\n|\Z)")
_SNP_LINE = re.compile(
    rb"(#.*\n)*\s*\S+[ \t]+\S+[ \t]+[-+.\deE]+[ \t]+[-+.\deE]+(\s+\w\s+\w)?\s*\n"
)
_SNP_COLUMNS = ("ID", "#CHROM", "CM", "POS", "ALT", "REF")  # calls count the first allele
_MIN_RECORD_BYTES = 48
_CODE_OF_DIGIT = bytes.maketrans(b"0129", bytes([ZERO, ONE, TWO, MISSING]))
_OUR_BYTE = np.frombuffer(recoding(first_is_highest=True), np.uint8)

_HASH_MASK = 0xFFFFFFFF
_UNCHECKED = Candidate(
    "no", "Open it anyway", "right only if ids were renamed, and every line kept its place"
)
# The format's codes for chromosomes, unless smartpca's `numchrom` says that there are more.
_SEX_CODES, _HIGH_CODES = {"23": "X", "24": "Y"}, {"90": "MT", "91": "XY"}
_PLINK_CODES = ("25", "26")  # convertf passes them on


def _recognises(path: Path, head: bytes) -> bool:
    # Other programs give these endings to ordinary tables.
    if ending(path) == ".snp":
        return bool(beside(path, _GENO_ENDINGS) or _SNP_LINE.match(head))
    if ending(path) in _GENO_ENDINGS and _DIGIT_LINE.match(unzipped_head(head)):
        return True
    in_set = ending(path) in _GENO_ENDINGS and beside(path, [".snp"]) is not None
    return in_set or bool(_PACKED_HEADER.match(head))


def _read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    geno, snp, ind = paths
    variants = read_variants(snp, _SNP_COLUMNS, _SNP_COLUMNS[:4])
    samples = read_ind(ind)
    n_variants, n_samples = len(variants), len(samples)
    require_size(geno, "the genotypes", n_variants * packed_width(n_samples))
    promise = f"the {n_variants:,} variants of {snp.name} and {n_samples:,} samples of {ind.name}"
    if not (header := _PACKED_HEADER.match(head_of(geno))):
        layout, rows = "text", _read_text(geno, n_variants, n_samples, promise)
    elif (int(header[3]), int(header[2])) != (n_variants, n_samples):
        held = f"{int(header[3]):,} variants and {int(header[2]):,} samples"
        raise mismatch(geno, f"it holds {held}, not {promise}", "byte 0")
    elif header[1]:
        by_sample = _read_packed(geno, n_samples, n_variants, True, promise)
        layout, rows = "transposed", transposed(geno, by_sample, n_variants)
    else:
        layout, rows = "packed", _read_packed(geno, n_variants, n_samples, False, promise)
    facts = {"Counted allele": f"the first of {snp.name}"}
    choices: tuple[Choice, ...] = ()
    if header:
        lists = {ind: pa.array(samples.ids, TEXT), snp: variants["id"]}
        facts["Id hashes"], choices = _check_hashes(geno, header, lists, options.hashcheck)
    if names := _coded_chromosomes(variants):
        facts["Chromosomes"] = listed(f"{code} is {name}" for code, name in names.items())
        variants = _renamed(variants, names)
    contents = samples.contents(f"EIGENSTRAT ({layout})", rows, variants, facts)
    return replace(contents, choices=choices)


def _check_hashes(
    geno: Path, header: re.Match[bytes], lists: dict[Path, pa.Array], answer: str | None
) -> tuple[str, tuple[Choice, ...]]:
    """Return a fact on whether the lists are those that the calls were written with."""
    if answer not in (None, _UNCHECKED.value):
        known = f"{_UNCHECKED.value} or left out"
        raise InputError(geno, f"{mention('hashcheck')} is {known}, not {answer!r}.")
    stored = dict(zip(lists, (int(digits, 16) for digits in header.group(4, 5)), strict=True))
    # Some writers store 0 in the place of a hash.
    hashed = [path for path in lists if stored[path]]
    if changed := listed(path.name for path in hashed if _hash(lists[path]) != stored[path]):
        question = (
            f"The ids in {changed} are not those that the calls were written with, or are in "
            "another order. If lines were moved, calls would go to the wrong ids, so use the "
            "original. Were ids only renamed?"
        )
        choice = Choice("hashcheck", question, (_UNCHECKED,), answer)
        if answer is None:
            raise NeedsAnswer(geno, choice)
        return f"do not match {changed}; its order is taken on trust", (choice,)
    if unhashed := listed(path.name for path in lists if path not in hashed):
        return f"none stored for {unhashed}, whose order cannot be checked", ()
    return f"match {listed(path.name for path in lists)}", ()


def _hash(ids: pa.Array | pa.ChunkedArray) -> int:
    """EIGENSOFT's `hasharr`: each id's signed bytes as digits in base 23, folded in order."""
    text = pa.chunked_array(ids).combine_chunks()
    bounds = np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, 8 * text.offset)
    letters = np.frombuffer(text.buffers()[2], np.int8)
    hashes = np.zeros(len(text), np.int32)
    rows, places = np.arange(len(text)), bounds[:-1]
    while len(rows):
        hashes[rows] = hashes[rows] * 23 + letters[places]
        goes_on = places + 1 < bounds[rows + 1]
        rows, places = rows[goes_on], places[goes_on] + 1
    folded = 0
    for one in hashes.tolist():
        folded = (folded * 17 ^ one) & _HASH_MASK
    return folded


def _coded_chromosomes(variants: pa.Table) -> dict[str, str]:
    """Return the name that each code stands for. In many species 23 and 24 are autosomes."""
    sites = variants.select(["chromosome", "position"]).to_pandas()
    ends = sites.groupby("chromosome")["position"].max()
    end = {bare_name(contig): position for contig, position in ends.items()}
    others = {int(name) for name in end if name.isdecimal() and name not in _HIGH_CODES}
    names = {} if max(others, default=0) >= 89 else _HIGH_CODES
    has_human_codes = bool(plink_human_codes(sites))
    goes_on = any(n > 24 and not (has_human_codes and str(n) in _PLINK_CODES) for n in others)
    # Autosomes shrink with their number, whereas X is among the longest.
    is_next = "23" in end and end["23"] <= 1.5 * end.get("22", 0)
    stands_alone = min(others, default=23) > 22
    if not (goes_on or stands_alone or "x" in end or (is_next and end.keys().isdisjoint(names))):
        names = _SEX_CODES | names
    codes = sorted(contig for contig in ends.index if bare_name(contig) in names)
    return {code: names[bare_name(code)] for code in codes}


def _renamed(variants: pa.Table, names: dict[str, str]) -> pa.Table:
    codes = variants["chromosome"].cast(TEXT)
    places = pc.index_in(codes, pa.array(names, TEXT))
    column = pc.coalesce(pa.array(names.values(), TEXT).take(places), codes)
    return variants.set_column(variants.column_names.index("chromosome"), "chromosome", column)


def _read_text(geno: Path, n_variants: int, n_samples: int, promise: str) -> np.ndarray:
    blocks = []
    for rows in row_blocks(geno):
        lines = rows.column(0)
        foreign = np.asarray(pc.match_substring_regex(lines, "[^0129]")) | (rows.widths > 1)
        rows.refuse(foreign, "calls must be 0, 1, 2 or 9, with no spaces. Export the set again.")
        if (wrong := np.asarray(pc.binary_length(lines)) != n_samples).any():
            problem = f"the line does not have a call for each sample, given {promise}"
            raise mismatch(geno, problem, f"line {rows.line_numbers[wrong.argmax()]:,}")
        digits = lines.buffers()[2][: len(lines) * n_samples].to_pybytes()
        codes = np.frombuffer(digits.translate(_CODE_OF_DIGIT), np.uint8)
        blocks.append(pack(codes.reshape(-1, n_samples)))
        if sum(map(len, blocks)) > n_variants:
            break
    if sum(map(len, blocks)) != n_variants:
        problem = f"there is not one line for each variant, given {promise}"
        raise mismatch(geno, problem, f"line {rows.line_numbers[-1]:,}")
    return np.concatenate(blocks)


def _read_packed(
    geno: Path, n_records: int, n_calls: int, turned: bool, promise: str
) -> np.ndarray:
    """Return a row for each record: a variant's calls, or a sample's if the file is turned."""
    width = packed_width(n_calls)
    # The header takes up the first record. In a turned file it has the least size of a record,
    # and the file's size tells if records are padded.
    header_bytes = record_bytes = max(width, _MIN_RECORD_BYTES)
    if turned:
        header_bytes = _MIN_RECORD_BYTES
        if geno.stat().st_size == header_bytes + n_records * width:
            record_bytes = width
    stored = map_rows(geno, header_bytes, (n_records, record_bytes), promise)[:, :width]
    rows = np.empty(stored.shape, np.uint8)
    parts = spans(n_records, BLOCK_CELLS // width)
    list(thread_map(lambda part: _OUR_BYTE.take(stored[part], out=rows[part]), parts))
    return rows


EIGENSTRAT = Format(_recognises, _read, file_set(_GENO_ENDINGS, [".snp"], [".ind", ".indiv"]))
