"""From what a format stores to packed rows of two bits a call, the same way for every format.

`alleles` is (variants, slots, samples): each call's allele numbers, with ABSENT in the slots
that it does not fill. A missing or half-missing call fills none.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans, thread_map
from dashboard.genetics.packed import MISSING, ONE, TWO, ZERO, pack, unpack
from dashboard.readers.genotypes.columns import TEXT
from dashboard.readers.genotypes.partners import mismatch
from dashboard.readers.limits import require_size

ABSENT = -1
# By the length of a call, then by its copies of the counted allele.
_CODES = np.array([[MISSING] * 3, [ZERO, TWO, MISSING], [ZERO, ONE, TWO]], np.uint8)
MULTIALLELIC, DOSAGES, UNCALLED = "Multiallelic", "Dosages", "Without calls"
_FACTS = {
    MULTIALLELIC: "each counts all but its commonest allele",
    DOSAGES: "read from DS, as diploid unless GT tells otherwise",
    UNCALLED: "neither GT nor DS, so all calls are missing",
}


def call_lengths(alleles: np.ndarray) -> np.ndarray:
    return (alleles != ABSENT).sum(axis=1, dtype=np.uint8)


def counted_rows(
    alleles: np.ndarray, lengths: np.ndarray, other: np.ndarray, polyploid: bool = False
) -> np.ndarray:
    """Count what is not each variant's `other` allele: packed, or float32 if polyploid."""
    is_other = alleles == other.astype(alleles.dtype)[:, None, None]
    copies = lengths - is_other.sum(axis=1, dtype=np.uint8)
    if not polyploid and lengths.max(initial=0) <= 2:
        return pack(_CODES.take(3 * lengths + copies))
    return 2 * copies.astype(np.float32) / np.where(lengths, lengths, np.float32("nan"))


def tally(alleles: np.ndarray, n_alleles: np.ndarray) -> np.ndarray:
    """Return the copies of every allele: all of variant 1, then all of variant 2."""
    first = np.cumsum(n_alleles) - n_alleles
    entries = (alleles + first[:, None, None])[alleles != ABSENT]
    return np.bincount(entries, minlength=n_alleles.sum())


def allele_counts(variants: pa.Table) -> np.ndarray:
    """Return how many alleles each variant lists."""
    commas = [np.empty(0, np.int64)]
    for alleles in variants["counted"].chunks:
        commas.append(pc.count_substring(alleles.cast(TEXT), ",").to_numpy())
    return np.concatenate(commas) + 2


def rebase_multiallelic(variants: pa.Table, copies: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    """Make its commonest allele the `other` of each variant that lists more than two.

    `copies` is the tally of those variants. Also returns the number of every variant's `other`.
    """
    n_alleles = allele_counts(variants)
    multiallelic = n_alleles > 2
    other = np.zeros(len(variants), np.int64)
    if not multiallelic.any():
        return variants, other
    other_text, counted_text = (
        variants[n].cast(TEXT).combine_chunks() for n in ("other", "counted")
    )
    # A tab parts them, as no field can hold one, whereas a faulty REF can hold a comma.
    alts = pc.replace_substring(counted_text.filter(multiallelic), ",", "\t")
    listed = pc.binary_join_element_wise(
        other_text.filter(multiallelic), alts, pa.scalar("\t", TEXT)
    )
    text = pc.split_pattern(listed, "\t").flatten()
    other[multiallelic], named, rest = _commonest(n_alleles[multiallelic], text, copies)
    for name, words, renamed in (("other", other_text, named), ("counted", counted_text, rest)):
        column = pc.replace_with_mask(words, multiallelic, renamed)
        variants = variants.set_column(variants.column_names.index(name), name, column)
    return variants, other


def count_symbols(
    symbols: np.ndarray, names: list[str], sites: pa.Table, reference: np.ndarray | None = None
) -> tuple[np.ndarray, pa.Table]:
    """Count all but each variant's `reference` allele, or where that is ABSENT, its commonest.

    `symbols` is like `alleles`, but numbers `names` at every variant. Returns the rows, which are
    packed unless there are over two slots, and `sites` with the columns `other` and `counted`.
    """
    text = pa.array([*names, ""], TEXT)

    def count(part: slice) -> tuple[np.ndarray, pa.Table]:
        alleles = np.ascontiguousarray(symbols[part])
        copies = tally(alleles, np.full(len(alleles), len(text))).reshape(-1, len(text))
        if reference is not None:
            _favour(copies, reference[part])
        seen = copies > 0
        seen[:, -1] = ~seen.any(axis=1)  # the nameless allele stands in where nobody is called
        n_seen, numbers = seen.sum(axis=1), np.nonzero(seen)[1]
        chosen, named, rest = _commonest(n_seen, text.take(numbers), copies[seen])
        other = np.where(seen[:, -1], 0, numbers[np.cumsum(n_seen) - n_seen + chosen])
        variants = sites[part].append_column("other", named).append_column("counted", rest)
        return counted_rows(alleles, call_lengths(alleles), other, alleles.shape[1] > 2), variants

    parts = spans(len(symbols), BLOCK_CELLS // max(symbols[0].size, len(text)))
    rows, tables = zip(*thread_map(count, parts), strict=True)
    return np.concatenate(rows), pa.concat_tables(tables)


def _favour(copies: np.ndarray, reference: np.ndarray) -> None:
    """Make each reference the commonest, unless two other alleles show it to be the wrong one."""
    fits = (copies[np.arange(len(copies)), reference] > 0) | ((copies > 0).sum(axis=1) < 2)
    variants = np.flatnonzero(fits & (reference != ABSENT))
    copies[variants, reference[variants]] = copies.max() + 1


def _commonest(
    n_alleles: np.ndarray, text: pa.Array, copies: np.ndarray
) -> tuple[np.ndarray, pa.Array, pa.Array]:
    """Return each variant's commonest allele, and the names of it and of the rest.

    Ties and the order of the rest go by text, so that the numbering of alleles never matters.
    """
    bounds = np.concatenate([[0], np.cumsum(n_alleles)])
    variant = np.repeat(np.arange(len(n_alleles)), n_alleles)
    rank = pc.rank(text, tiebreaker="first").to_numpy()
    chosen = np.lexsort((rank, -copies, variant))[bounds[:-1]]
    by_text = np.lexsort((rank, variant))
    rest = text.take(by_text[by_text != chosen[variant]])
    lists = pa.LargeListArray.from_arrays(bounds - np.arange(len(bounds)), rest)
    return chosen - bounds[:-1], text.take(chosen), pc.binary_join(lists, pa.scalar(",", TEXT))


def count_facts(counts: dict[str, int], n_variants: int) -> dict[str, str]:
    return {k: f"{n:,} of {n_variants:,} variants: {_FACTS[k]}" for k, n in counts.items() if n}


def packed_width(n_calls: int) -> int:
    return -(-n_calls // 4)


def map_rows(path: Path, offset: int, shape: tuple[int, int], promise: str) -> np.ndarray:
    """Map (records, bytes) into memory, if the file is just as large as `promise` needs."""
    expected, found = offset + shape[0] * shape[1], path.stat().st_size
    if found != expected:
        problem = f"the file has {found:,} bytes, but {promise} need {expected:,}"
        raise mismatch(path, problem, f"byte {min(found, expected):,}")
    return np.asarray(np.memmap(path, np.uint8, "r", offset, shape))


def transposed(path: Path, by_sample: np.ndarray, n_variants: int) -> np.ndarray:
    """Turn a packed row per sample into a packed row per variant."""
    shape = (n_variants, packed_width(len(by_sample)))
    require_size(path, "the genotypes", shape[0] * shape[1])
    rows = np.empty(shape, np.uint8)

    def turn(part: slice) -> None:
        target = rows[4 * part.start : 4 * part.stop]
        target[:] = pack(unpack(by_sample[:, part], len(target)).T)

    list(thread_map(turn, spans(packed_width(n_variants), max(64, BLOCK_CELLS // len(by_sample)))))
    return rows


def recoding(*, first_is_highest: bool) -> bytes:
    """Return the table that translates bytes of four counts, where 3 is missing, into ours."""
    counts = unpack(np.arange(256, dtype=np.uint8)[:, None], 4)
    codes = np.array([ZERO, ONE, TWO, MISSING])[counts]
    return pack(codes[:, ::-1] if first_is_highest else codes).tobytes()
