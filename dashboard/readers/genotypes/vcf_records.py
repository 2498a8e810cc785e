"""The records of a VCF, parsed block by block on all cores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.core.doors import advice, mention
from dashboard.core.parallel import thread_map
from dashboard.core.wording import counted
from dashboard.errors import InputError
from dashboard.genetics.packed import COUNT_OF_CODE, pack, unpack
from dashboard.readers.contract import Contents, head_of
from dashboard.readers.genotypes import packing
from dashboard.readers.genotypes import vcf_kernel as kernel
from dashboard.readers.genotypes.columns import TEXT, SplitLines, coded, split_lines
from dashboard.readers.genotypes.lists import VCF_COLUMNS, SampleList, variant_table
from dashboard.readers.genotypes.packing import DOSAGES, MULTIALLELIC, UNCALLED
from dashboard.readers.genotypes.partners import mismatch
from dashboard.readers.genotypes.vcf_text import VcfHeader, is_bcf, opened, sample_names
from dashboard.readers.limits import Forecast, matrix_limit, require_size
from dashboard.readers.streams import COPY_AGAIN

# A file with less text than this is read sooner than the kernel compiles.
COMPILE_FROM_BYTES = 1 << 20
MAX_PLOIDY = 128

_PROBLEMS = {
    kernel.TOO_FEW: "the line lacks the tab-separated column of sample {sample}.",
    kernel.TOO_MANY: "the line has more columns than the header has samples.",
    kernel.BAD_CALL: "the GT of sample {sample} is no call such as 0/1.",
    kernel.BAD_ALLELE: "the GT of sample {sample} names an allele that ALT does not list.",
    kernel.LONG_CALL: f"the GT of sample {{sample}} has more than {MAX_PLOIDY} alleles.",
    kernel.SECOND_HEADER: "a second header starts here, as when VCFs are joined end to end.",
}

_UNREAD = "Without reads"
# A caller can give a few other genotypes a depth of 0, by leaving poor reads out of the count.
MAX_IMPUTED_SHARE = 0.03
_ROUNDING = 0.02  # dosages are written with two or three decimals


@dataclass(frozen=True)
class Calls:
    variants: pa.Table
    rows: np.ndarray  # one per variant: packed bytes, or float32 values
    lengths: dict[int, np.ndarray]  # for each length of call, how many each sample has
    counts: dict[str, int]  # of the variants, and of the calls, that deserve a fact

    def take(self, samples: np.ndarray) -> "Calls":
        """Put the samples into another order."""
        if self.rows.dtype == np.uint8:
            rows = pack(unpack(self.rows, len(samples)).take(samples, axis=1))
        else:
            rows = self.rows[:, samples]
        return replace(self, rows=rows, lengths={k: n[samples] for k, n in self.lengths.items()})


@dataclass(frozen=True)
class _Scan:
    """What `parse_records` has filled."""

    sites: bytes
    records: np.ndarray
    packed: np.ndarray
    alleles: np.ndarray
    unread: np.ndarray
    n_diploid: np.ndarray
    dosages: np.ndarray

    def of_kind(self, *kinds: int) -> np.ndarray:
        return np.isin(self.records[:, kernel.KIND], kinds)

    def dense_rows(self) -> np.ndarray:
        """Return values for the DOSED and the PACKED records, and room for the others."""
        packed = self.of_kind(kernel.PACKED)
        self.dosages[packed] = _dense_rows(self.packed[packed], self.dosages.shape[1])
        return self.dosages


def _dense_rows(rows: np.ndarray, n_samples: int) -> np.ndarray:
    if rows.dtype != np.uint8:
        return rows
    return COUNT_OF_CODE.astype(np.float32).take(unpack(rows, n_samples))


def read_parts(parts: list[Path], prefer_dosages: bool) -> tuple[Contents, set[bytes]]:
    """Return the one dataset that these files add up to, and the FORMAT keys that they declare."""
    ids = sample_names(parts[0])
    keys: set[bytes] = set()
    tables, counts = [], Counter[str]()
    rows = np.empty((0, packing.packed_width(len(ids))), np.uint8)
    lengths: dict[int, np.ndarray] = {}
    n_variants = row_bytes = site_bytes = 0
    for path in parts:
        forecast = Forecast(matrix_limit(), n_variants * row_bytes + site_bytes)
        for run in _runs(path, ids, prefer_dosages, keys, forecast):
            row_bytes = max(row_bytes, run.rows[:1].nbytes)
            site_bytes += run.variants.nbytes
            n_bytes = (n_variants + len(run.rows)) * row_bytes + site_bytes
            require_size(parts[0], "the genotypes", forecast.expected(n_bytes))
            rows = _continued(rows, n_variants, run.rows, len(ids))
            n_variants += len(run.rows)
            tables.append(run.variants)
            counts.update(run.counts)
            lengths |= {length: lengths.get(length, 0) + n for length, n in run.lengths.items()}
    rows.resize((n_variants, rows.shape[1]), refcheck=False)
    if prefer_dosages and not counts[DOSAGES]:
        remedy = advice(f"Leave out {mention('calls', 'dosages')}.", page="Choose its calls.")
        raise InputError(parts[0], f"no record has dosages (DS). {remedy}")
    facts = {"Joined": f"{len(parts)} files, samples matched by id"} if len(parts) > 1 else {}
    if n_unread := counts.pop(_UNREAD, 0):
        facts[_UNREAD] = f"{counted(n_unread, 'call')} of 0/0 at a depth of 0, read as missing"
    facts |= packing.count_facts(counts, n_variants)
    no_labels = pd.DataFrame(index=range(len(ids)))
    samples = SampleList(pd.Series(ids, dtype="str"), no_labels, ploidy=_usual_length(lengths))
    name = "BCF" if is_bcf(head_of(parts[0])) else "VCF"
    return samples.contents(name, rows, pa.concat_tables(tables), facts), keys


def _continued(rows: np.ndarray, n_used: int, more: np.ndarray, n_samples: int) -> np.ndarray:
    """Grow in place, as joining blocks at the end would hold the genotypes twice."""
    if more.dtype != rows.dtype:
        rows, more = _dense_rows(rows, n_samples), _dense_rows(more, n_samples)
    if (end := n_used + len(more)) > len(rows):
        rows.resize((end + end // 16, rows.shape[1]), refcheck=False)
    rows[n_used:end] = more
    return rows


def _runs(
    path: Path, ids: list[str], prefer_dosages: bool, keys: set[bytes], forecast: Forecast
) -> Iterator[Calls]:
    """Yield a file's records with the samples in the order of `ids`; add its FORMAT `keys`."""
    with opened(path, forecast) as (header, blocks):
        keys |= header.keys
        order = None
        if header.samples != ids:
            if sorted(header.samples) != sorted(set(ids)):
                raise mismatch(path, "its samples cannot be matched with those of the other files")
            order = pd.Index(header.samples).get_indexer(ids)
        run = None
        parsed = thread_map(lambda job: _parse(header, prefer_dosages, *job), _jobs(header, blocks))
        for run in filter(None, parsed):
            yield run if order is None else run.take(order)
    if run is None:
        problem = "there is a header but no variants. Check the filters of the export."
        raise InputError(path, problem, f"line {header.n_lines + 1:,}")


def _usual_length(lengths: dict[int, np.ndarray]) -> np.ndarray:
    """Return each sample's commonest call length, the longer of equals.

    A sample without calls gets that of the whole file, and a file without any gets 2.
    """
    candidates = np.array(sorted(lengths, reverse=True))
    counts = np.array([lengths[length] for length in candidates])
    overall = candidates[counts.sum(axis=1).argmax()] if counts.any() else 2
    return np.where(counts.any(axis=0), candidates[counts.argmax(axis=0)], overall)


def _jobs(header: VcfHeader, blocks: Iterable[bytes]) -> Iterator[tuple[bytes, range, bool]]:
    """Yield each block with its line numbers, and whether to use the compiled kernel."""
    first_line = header.n_lines + 1
    n_bytes = 0
    for block in filter(None, blocks):
        n_lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == kernel.LINE_FEED))
        if not block.endswith(b"\n"):
            _require_whole(header, block, first_line + n_lines)
            block, n_lines = block + b"\n", n_lines + 1
        n_bytes += len(block)
        yield block, range(first_line, first_line + n_lines), n_bytes >= COMPILE_FROM_BYTES
        first_line += n_lines


def _require_whole(header: VcfHeader, block: bytes, line_number: int) -> None:
    """Refuse a last line without a line feed where 0 could be what is left of 0/1 or 0.95.

    Its last call passes if it is as long as the sample's call before, or as any on the line.
    """
    *earlier, line = (text.rstrip(b"\r").split(b"\t") for text in block.rsplit(b"\n", 2)[-2:])
    if len(line) != len(header.samples) + 9 or block.endswith((b"\r", b"\t.")):
        return
    keys = line[8].split(b":")
    index = next((keys.index(key) for key in (b"GT", b"DS") if key in keys), None)
    if index is None or line[-1].count(b":") > index:
        return

    def size(field: bytes) -> int:
        return len(b"".join(field.split(b":")[index : index + 1]))

    if size(line[-1]) < min([max(map(size, line[9:]))] + [size(row[-1]) for row in earlier]):
        problem = f"the file seems to end within a call. {COPY_AGAIN} If it is whole, end the line."
        raise InputError(header.path, problem, f"line {line_number:,}")


def _parse(
    header: VcfHeader, prefer_dosages: bool, block: bytes, lines: range, compiled: bool
) -> Calls | None:
    to_dose = kernel.ALL_RECORDS if prefer_dosages else kernel.THOSE_WITHOUT_GT
    scan = _scan(header, block, lines, compiled, to_dose if compiled else kernel.NO_RECORDS)
    # The kernel takes the sample of a missing call for diploid, which other records may refute.
    if (
        scan.of_kind(kernel.DOSED).any()
        and not np.isin(packing.call_lengths(scan.alleles), (0, 2)).all()
    ):
        scan = _scan(header, block, lines, compiled, kernel.NO_RECORDS)
    records, packed, alleles = scan.records, scan.packed, scan.alleles
    if not len(records):
        return None
    n_unread = _clear_unread(alleles, scan.unread)
    fields = pc.split_pattern(split_lines(scan.sites), "\t")
    rows = SplitLines(header.path, fields, lines.start + records[:, kernel.LINE])
    variants = variant_table(rows, VCF_COLUMNS)
    n_alleles = packing.allele_counts(variants)
    multiallelic = n_alleles > 2
    listed = scan.of_kind(kernel.LISTED, kernel.WITHOUT_GT)

    lengths = packing.call_lengths(alleles)
    uncalled = scan.of_kind(kernel.WITHOUT_GT)
    texts = {
        index: block[records[index, kernel.FORMAT_START] : records[index, kernel.LINE_END]]
        for index in np.flatnonzero(listed if prefer_dosages else uncalled).tolist()
    }
    ploidies = _ploidies(lengths, listed) if texts else {}
    dosages = _read_dosages(rows, texts, n_alleles, ploidies, compiled)
    copies = packing.tally(alleles[multiallelic[listed]], n_alleles[multiallelic]).astype(float)
    ends = np.cumsum(np.where(multiallelic, n_alleles, 0))
    for index in filter(multiallelic.__getitem__, dosages):
        # Rounded, so that equal sums tie whatever the order of adding.
        expected = np.nansum(dosages[index], axis=0).round(6)
        copies[ends[index] - len(expected) : ends[index]] = expected
    variants, other = packing.rebase_multiallelic(variants, copies)

    values = packing.counted_rows(alleles, lengths, other[listed])
    n_dosed = len(dosages) + scan.of_kind(kernel.DOSED).sum()
    if values.dtype != np.uint8 or n_dosed:
        packed, values = scan.dense_rows(), _dense_rows(values, len(header.samples))
    packed[listed] = values
    if dosed := list(dosages):
        counted = np.clip([2 - dosages[index][:, other[index]] for index in dosed], 0, 2)
        # plink2 writes no DS where it equals the call.
        packed[dosed] = np.where(np.isnan(counted), packed[dosed], counted)
        uncalled[dosed] = False

    n_calls = {n: (lengths == n).sum(axis=0) for n in range(1, int(lengths.max(initial=2)) + 1)}
    n_calls[2] += scan.n_diploid
    counts = {MULTIALLELIC: multiallelic.sum(), DOSAGES: n_dosed, UNCALLED: uncalled.sum()}
    return Calls(coded(variants), packed, n_calls, counts | {_UNREAD: n_unread})


def _clear_unread(alleles: np.ndarray, unread: np.ndarray) -> int:
    """Empty the reference calls that rest on no reads, and return their number.

    Where other genotypes rest on none too, the calls were imputed, and they all stand.
    """
    records, samples = np.nonzero(unread)
    highest = alleles[records, :, samples].max(axis=1, initial=packing.ABSENT)
    reference = highest == 0
    if (highest > 0).sum() > MAX_IMPUTED_SHARE * reference.sum():
        return 0
    alleles[records[reference], :, samples[reference]] = packing.ABSENT
    return int(reference.sum())


def _ploidies(lengths: np.ndarray, listed: np.ndarray) -> dict[int, np.ndarray]:
    """Return each listed record's call lengths; for a missing call, its sample's longest, or 2."""
    longest = lengths.max(axis=0)
    filled = np.where(lengths, lengths, np.where(longest, longest, 2))
    return dict(zip(np.flatnonzero(listed).tolist(), filled, strict=True))


def _scan(header: VcfHeader, block: bytes, lines: range, compiled: bool, to_dose: int) -> _Scan:
    """Run the kernel, again with more room if calls are longer than it has slots."""
    n_samples = len(header.samples)
    n_slots = 2
    # A record has a byte or more for each column, so no more than this many can start.
    capacity = min(len(lines), len(block) // (n_samples + 9) + 1)
    sites, records = np.empty(len(block), np.uint8), np.empty((capacity, 4), np.int64)
    packed = np.zeros((capacity, packing.packed_width(n_samples)), np.uint8)
    codes = np.zeros(4 * packed.shape[1], np.uint8)
    dosages = np.empty((capacity, n_samples), np.float32)
    parse = kernel.parse_records if compiled else kernel.parse_records.py_func
    text: Any = np.frombuffer(block, np.uint8) if compiled else block
    while True:
        alleles = np.empty((capacity, n_slots, n_samples), np.int16)
        unread, n_diploid = np.empty((capacity, n_samples), bool), np.zeros(n_samples, np.int32)
        outcome, line, sample, n_records, n_site_bytes = parse(
            text, sites, records, packed, alleles, unread, codes, n_diploid, dosages, to_dose
        )
        if outcome != kernel.LONG_CALL or n_slots == MAX_PLOIDY:
            break
        n_slots *= 2
    if outcome != kernel.DONE:
        problem = _PROBLEMS[outcome].format(sample=header.samples[sample])
        raise InputError(header.path, f"{problem} {COPY_AGAIN}", f"line {lines[line]:,}")
    records = records[:n_records]
    alleles = alleles[: np.count_nonzero(records[:, kernel.KIND] >= kernel.LISTED)]
    return _Scan(
        sites[:n_site_bytes].tobytes(),
        records,
        packed[:n_records],
        alleles,
        unread[: len(alleles)],
        n_diploid,
        dosages[:n_records],
    )


def _read_dosages(
    rows: SplitLines,
    texts: dict[int, bytes],
    n_alleles: np.ndarray,
    ploidies: dict[int, np.ndarray],
    compiled: bool,
) -> dict[int, np.ndarray]:
    """Return the expected copies (samples, alleles) for each record that has DS.

    `texts` holds records from their FORMAT column on.
    """
    found = {}
    for index, text in texts.items():
        format_column, _, calls = text.partition(b"\t")
        if b"DS" not in (keys := format_column.split(b":")):
            continue
        key = keys.index(b"DS")
        ploidy = ploidies[index].astype(np.int64)
        found[index] = np.empty((len(ploidy), 2))
        codes = np.frombuffer(calls + b"\n", np.uint8)
        plain = compiled and n_alleles[index] == 2
        if plain and kernel.plain_dosages(codes, key, ploidy, found[index]):
            continue
        try:
            found[index] = _copies(calls, key, n_alleles[index] - 1, ploidy)
        except ValueError as error:
            problem = (
                "DS must give each ALT allele a number, together from 0 to the ploidy. "
                "Export the file with GT, which also tells the ploidy."
            )
            raise InputError(rows.path, problem, f"line {rows.line_numbers[index]:,}") from error
    return found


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
