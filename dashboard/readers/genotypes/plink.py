"""PLINK's binary sets: .bed with .bim and .fam, and .pgen with .pvar and .psam."""

import filecmp
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from dashboard.core.parallel import spans
from dashboard.core.progress import report
from dashboard.errors import InputError
from dashboard.genetics.dataset import joined_variants
from dashboard.genetics.packed import PackedGenotypes
from dashboard.readers.contract import Contents, Format, ReadOptions, head_of
from dashboard.readers.genotypes import packing, partners
from dashboard.readers.genotypes.columns import coded
from dashboard.readers.genotypes.lists import read_plink_samples, read_plink_variants
from dashboard.readers.genotypes.packing import packed_width
from dashboard.readers.genotypes.partners import beside, ending, mismatch
from dashboard.readers.isolated import running
from dashboard.readers.limits import require_size
from dashboard.readers.streams import COPY_AGAIN

_BY_VARIANT, _BY_SAMPLE = b"\x6c\x1b\x01", b"\x6c\x1b\x00"
_bed_files = partners.file_set([".bed"], [".bim", ".pvar"], [".fam", ".psam"])

# The storage modes of the PGEN specification, apart from mode 1, which is a .bed file.
_PGEN_MAGICS = tuple(b"\x6c\x1b" + bytes([mode]) for mode in (2, 3, 4, 0x10, 0x11, 0x20, 0x21))
_PGEN_HEADER = struct.Struct("<3xII")  # variants, samples
_pgen_files = partners.file_set([".pgen"], [".pvar", ".bim"], [".psam", ".fam"])
_OUR_BYTE = packing.recoding(first_is_highest=False)
_CALLS_PER_STEP = 1 << 22

_MEMBERS = 3  # of a set: the calls, the variants and the samples


def _is_bed(path: Path, head: bytes) -> bool:
    return head.startswith((_BY_VARIANT, _BY_SAMPLE)) or ending(path) in (".bed", ".bim", ".pvar")


def _magic(bed: Path) -> bytes:
    magic = head_of(bed)[:3]
    if magic not in (_BY_VARIANT, _BY_SAMPLE):
        problem = (
            "this does not start as PLINK genotypes do: it is a BED list of genome regions, "
            "compressed, or damaged. Give the .bed file as plink --make-bed writes it."
        )
        raise InputError(bed, problem, "byte 0")
    return magic


def _gather_bed(path: Path, given: Sequence[Path]) -> tuple[Path, ...]:
    if ending(path) == ".bed":
        _magic(path)  # a list of regions has no partners to miss
    return _bed_files(path, given)


def _read_bed(bed: Path, bim: Path, fam: Path) -> Contents:
    magic = _magic(bed)
    variants, samples = read_plink_variants(bim), read_plink_samples(fam)
    n_variants, n_samples = len(variants), len(samples)
    promise = f"the {n_variants:,} variants of {bim.name} and {n_samples:,} samples of {fam.name}"
    if magic == _BY_VARIANT:
        rows = packing.map_rows(bed, len(magic), (n_variants, packed_width(n_samples)), promise)
        return samples.contents("PLINK bed", rows, variants, {})
    stored = packing.map_rows(bed, len(magic), (n_samples, packed_width(n_variants)), promise)
    rows = packing.transposed(bed, stored, n_variants)
    return samples.contents("PLINK bed", rows, variants, {"Stored": "sample by sample"})


def _is_pgen(path: Path, head: bytes) -> bool:
    if ending(path) in (".pvar", ".bim"):  # either can serve a .bed too
        has_bed, has_pgen = (beside(path, [main]) is not None for main in (".bed", ".pgen"))
        return (has_pgen or not has_bed) if ending(path) == ".pvar" else has_pgen and not has_bed
    return head.startswith(_PGEN_MAGICS) or (ending(path) == ".pgen" and head[:3] != _BY_VARIANT)


def _read_pgen(pgen: Path, pvar: Path, psam: Path) -> Contents:
    variants, samples = read_plink_variants(pvar), read_plink_samples(psam)
    head = head_of(pgen)
    if not head.startswith(_PGEN_MAGICS) or len(head) < _PGEN_HEADER.size:
        raise InputError(pgen, f"this does not start as a PGEN file does. {COPY_AGAIN}", "byte 0")
    n_variants, n_samples = _PGEN_HEADER.unpack_from(head)
    if (n_variants, n_samples) != (len(variants), len(samples)):
        problem = (
            f"it holds {n_variants:,} variants and {n_samples:,} samples, but {pvar.name} "
            f"lists {len(variants):,} and {psam.name} {len(samples):,}"
        )
        raise mismatch(pgen, problem, "byte 3")
    require_size(pgen, "the genotypes", n_variants * packed_width(n_samples))
    n_multiallelic = (packing.allele_counts(variants) > 2).sum()
    facts = packing.count_facts({packing.MULTIALLELIC: n_multiallelic}, n_variants)
    rows, variants = _decode(pgen, variants, n_samples)
    return samples.contents("PLINK 2 pgen", rows, variants, facts)


def _decode(pgen: Path, variants: pa.Table, n_samples: int) -> tuple[np.ndarray, pa.Table]:
    """Return packed rows, and the variants with the alleles that are counted."""
    rows = np.empty((len(variants), packed_width(n_samples)), np.uint8)
    n_alleles = packing.allele_counts(variants)
    step = max(_CALLS_PER_STEP // n_samples, 1)
    tables = []
    with running(pgen, "pgen", [n_alleles.tobytes()], str(pgen), str(n_samples), str(step)) as read:
        for part in spans(len(variants), step):
            report(f"Reading {pgen.name}", part.start / len(variants))
            place = f"variants {part.start + 1:,} to {part.stop:,}"
            counts = read(rows[part].size, place).translate(_OUR_BYTE)
            rows[part] = np.frombuffer(counts, np.uint8).reshape(rows[part].shape)
            multiallelic = np.flatnonzero(n_alleles[part] > 2)
            n_listed = n_alleles[part][multiallelic]
            pairs = np.frombuffer(read(len(multiallelic) * n_samples * 8, place), np.int32)
            by_slot = pairs.reshape(-1, n_samples, 2).transpose(0, 2, 1)
            alleles = np.maximum(by_slot, packing.ABSENT, order="C")
            if (alleles >= n_listed[:, None, None]).any():
                raise mismatch(pgen, "a call names an allele that the variant list lacks", place)
            copies = packing.tally(alleles, n_listed)
            rebased, other = packing.rebase_multiallelic(variants[part], copies)
            lengths = packing.call_lengths(alleles)
            rows[part][multiallelic] = packing.counted_rows(alleles, lengths, other[multiallelic])
            tables.append(coded(rebased))
    return rows, pa.concat_tables(tables)


def _series(gather: Callable, path: Path, given: Sequence[Path]) -> tuple[Path, ...]:
    """Return the set's files, joined by those of the same samples on other chromosomes."""
    own = gather(path, given)
    sets = {own[0].resolve(): own}
    name = partners.series_name(path)
    for other in given:
        if partners.series_name(other) == name and other.suffix == path.suffix:
            with suppress(InputError):  # it gets its message when it is read itself
                files = gather(other, given)
                if filecmp.cmp(files[-1], own[-1], shallow=False):
                    sets.setdefault(files[0].resolve(), files)
    series = sorted(sets.values(), key=lambda files: partners.natural_order(files[0]))
    if len(series) == 1:
        return own
    held = [read_plink_variants(files[1])["chromosome"].unique().to_pylist() for files in series]
    share_a_chromosome = len(set().union(*held)) < sum(map(len, held))
    return own if share_a_chromosome else tuple(file for files in series for file in files)


def _read_series(read: Callable, paths: Sequence[Path], options: ReadOptions) -> Contents:
    sets = [read(*paths[at : at + _MEMBERS]) for at in range(0, len(paths), _MEMBERS)]
    if len(sets) == 1:
        return sets[0]
    parts = [contents.recordings[0] for contents in sets]
    rows = [part.matrix.rows for part in parts if isinstance(part.matrix, PackedGenotypes)]
    require_size(paths[0], "the joined genotypes", sum(block.nbytes for block in rows))
    joined = replace(
        parts[0],
        matrix=PackedGenotypes(np.concatenate(rows), len(parts[0])),
        features=joined_variants([part.features for part in parts]),
        facts={"Joined": f"{len(parts)} sets with the same samples"},
    )
    return replace(sets[0], recordings=(joined,))


BED = Format(_is_bed, partial(_read_series, _read_bed), partial(_series, _gather_bed))
PGEN = Format(_is_pgen, partial(_read_series, _read_pgen), partial(_series, _pgen_files))
