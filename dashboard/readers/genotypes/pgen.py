"""PLINK 2 sets: .pgen, .pvar and .psam."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from dashboard.core.parallel import spans
from dashboard.core.progress import report
from dashboard.errors import InputError
from dashboard.genetics.packed import MISSING, ONE, TWO, ZERO, PackedGenotypes
from dashboard.readers.contract import Contents, Format, ReadOptions, head_of
from dashboard.readers.genotypes.alleles import (
    ABSENT,
    allele_counts,
    call_lengths,
    counted_rows,
    rebase_multiallelic,
    tally,
)
from dashboard.readers.genotypes.calls import MULTIALLELIC, count_facts
from dashboard.readers.genotypes.chromosomes import across_chromosomes
from dashboard.readers.genotypes.partners import FileSet, beside, ending, mismatch
from dashboard.readers.genotypes.records import packed_width, recoding
from dashboard.readers.genotypes.samples import read_plink_samples
from dashboard.readers.genotypes.variants import read_plink_variants
from dashboard.readers.isolated import Decoder, Read
from dashboard.readers.limits import require_size
from dashboard.readers.streams import COPY_AGAIN

# The storage modes of the PGEN specification, apart from mode 1, which is a .bed file.
_MAGICS = tuple(b"\x6c\x1b" + bytes([mode]) for mode in (2, 3, 4, 0x10, 0x11, 0x20, 0x21))
_HEADER = struct.Struct("<3xII")  # variants, samples
_FILES = FileSet(((".pgen",), (".pvar", ".bim"), (".psam", ".fam")))
_DECODER = Decoder("pgen", "pgenlib", "Convert it with plink2 --make-bed.")
_OUR_BYTE = recoding([ZERO, ONE, TWO, MISSING])
_CALLS_PER_STEP = 1 << 22


def _recognises(path: Path, head: bytes) -> bool:
    if ending(path) in (".pvar", ".bim"):  # either can serve a .bed too
        has_bed, has_pgen = (beside(path, [main]) is not None for main in (".bed", ".pgen"))
        return (has_pgen or not has_bed) if ending(path) == ".pvar" else has_pgen and not has_bed
    return head.startswith(_MAGICS) or (ending(path) == ".pgen" and head[:3] != b"\x6c\x1b\x01")


def _read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    pgen, pvar, psam = paths
    variants, samples = read_plink_variants(pvar), read_plink_samples(psam)
    head = head_of(pgen)
    if not head.startswith(_MAGICS) or len(head) < _HEADER.size:
        raise InputError(pgen, f"this does not start as a PGEN file does. {COPY_AGAIN}", "byte 0")
    n_variants, n_samples = _HEADER.unpack_from(head)
    if (n_variants, n_samples) != (len(variants), len(samples)):
        problem = (
            f"it holds {n_variants:,} variants and {n_samples:,} samples, but {pvar.name} "
            f"lists {len(variants):,} and {psam.name} {len(samples):,}"
        )
        raise mismatch(pgen, problem, "byte 3")
    require_size(pgen, "the genotypes", n_variants * packed_width(n_samples))
    facts = count_facts({MULTIALLELIC: (allele_counts(variants) > 2).sum()}, n_variants)
    rows, variants = _decode(pgen, variants, n_samples)
    dataset = samples.dataset(PackedGenotypes(rows, n_samples), variants, facts)
    return Contents("PLINK 2 pgen", (dataset,))


def _decode(pgen: Path, variants: pa.Table, n_samples: int) -> tuple[np.ndarray, pa.Table]:
    rows, tables = np.empty((len(variants), packed_width(n_samples)), np.uint8), []
    step, feed = max(_CALLS_PER_STEP // n_samples, 1), [allele_counts(variants).tobytes()]
    with _DECODER.running(pgen, feed, str(pgen), str(n_samples), str(step)) as read:
        for part in spans(len(variants), step):
            report(f"Reading {pgen.name}", part.start / len(variants))
            tables.append(_read_step(pgen, read, part, variants[part], rows[part], n_samples))
    return rows, pa.concat_tables(tables)


def _read_step(
    pgen: Path, read: Read, part: slice, variants: pa.Table, rows: np.ndarray, n_samples: int
) -> pa.Table:
    """Fill `rows` with these variants, and return them with the alleles that are counted."""
    place = f"variants {part.start + 1:,} to {part.stop:,}"
    counts = read(rows.size, place).translate(_OUR_BYTE)
    rows[:] = np.frombuffer(counts, np.uint8).reshape(rows.shape)
    n_alleles = allele_counts(variants)
    multiallelic = np.flatnonzero(n_alleles > 2)
    pairs = np.frombuffer(read(len(multiallelic) * n_samples * 8, place), np.int32)
    alleles = np.maximum(pairs.reshape(-1, n_samples, 2).transpose(0, 2, 1), ABSENT, order="C")
    if (alleles >= n_alleles[multiallelic, None, None]).any():
        raise mismatch(pgen, "a call names an allele that the variant list lacks", place)
    variants, other = rebase_multiallelic(variants, tally(alleles, n_alleles[multiallelic]))
    rows[multiallelic] = counted_rows(alleles, call_lengths(alleles), other[multiallelic])
    return variants


PGEN = across_chromosomes(Format("PLINK 2 pgen", _recognises, _read, _FILES.gather))
