"""VCF and BCF files, one or several to a dataset."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from dashboard.errors import InputError
from dashboard.readers.contract import Candidate, Choice, Contents, Format, ReadOptions, head_of
from dashboard.readers.genotypes.calls import DOSAGES, Calls, assemble
from dashboard.readers.genotypes.partners import mismatch
from dashboard.readers.genotypes.vcf_parts import one_dataset
from dashboard.readers.genotypes.vcf_text import holds_records, is_bcf, opened, sample_names
from dashboard.readers.streams import unzipped_head

_INDEX_ENDINGS = (".tbi", ".csi")
_CALLS = (Candidate("hard", "Calls (GT)"), Candidate("dosages", "Dosages (DS)"))


def _is_index(head: bytes) -> bool:
    return unzipped_head(head).startswith((b"TBI\x01", b"CSI\x01"))


def _recognises(path: Path, head: bytes) -> bool:
    return holds_records(path, head) or _is_index(head)


def _gather(path: Path, given: Sequence[Path]) -> tuple[Path, ...]:
    """Return the dataset's files in order, then the indexes that came with them."""
    if _is_index(head_of(path)):
        if path.with_suffix("") not in given or path.suffix.lower() not in _INDEX_ENDINGS:
            problem = "this is only the index of a VCF or BCF file. Give that file itself."
            raise InputError(path, problem)
        path = path.with_suffix("")
    parts = one_dataset(path, given)
    indexes = [
        p for p in given if p.suffix.lower() in _INDEX_ENDINGS and p.with_suffix("") in parts
    ]
    return (*parts, *indexes)


def _read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    parts = [path for path in paths if path.suffix.lower() not in _INDEX_ENDINGS] or [paths[0]]
    ids = sample_names(parts[0])
    facts = {"Joined": f"{len(parts)} files, samples matched by id"} if len(parts) > 1 else {}
    if options.calls not in (None, *(candidate.value for candidate in _CALLS)):
        raise InputError(parts[0], f"--calls is hard or dosages, not {options.calls!r}.")
    keys: set[bytes] = set()
    runs = (
        calls for path in parts for calls in _calls(path, ids, options.calls == "dosages", keys)
    )
    dataset = assemble(parts[0], ids, runs, facts)
    if options.calls == "dosages" and DOSAGES not in dataset.facts:
        raise InputError(parts[0], "no record has dosages (DS). Leave out --calls dosages.")
    choice = Choice("calls", "Calls or dosages?", _CALLS, options.calls or "hard")
    choices = (choice,) if keys >= {b"GT", b"DS"} else ()
    return Contents("BCF" if is_bcf(head_of(parts[0])) else "VCF", (dataset,), choices)


def _calls(path: Path, ids: list[str], dosages: bool, keys: set[bytes]) -> Iterator[Calls]:
    """Yield a file's records with the samples in the order of `ids`; add its FORMAT `keys`."""
    # Imported here so that other formats do not wait for numba.
    from dashboard.readers.genotypes.vcf_records import read_records

    with opened(path) as (header, blocks):
        keys |= header.keys
        if header.samples == ids:
            yield from read_records(header, blocks, dosages)
        elif sorted(header.samples) == sorted(set(ids)):
            order = pd.Index(header.samples).get_indexer(ids)
            yield from (calls.take(order) for calls in read_records(header, blocks, dosages))
        else:
            raise mismatch(path, "its samples cannot be matched with those of the other files")


VCF = Format("VCF", _recognises, _read, _gather)
