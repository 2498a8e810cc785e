"""What `vcftools --012` writes: a table of calls, with its samples and sites in two more files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from dashboard.genetics.dataset import genotype_dataset
from dashboard.readers.contract import Contents, Format, ReadOptions
from dashboard.readers.genotypes.columns import row_blocks
from dashboard.readers.genotypes.lists import VCF_COLUMNS, read_variants
from dashboard.readers.genotypes.partners import ending, mismatch, missing, stem
from dashboard.readers.tables.reading import read_source
from dashboard.readers.tables.text import text_source

NAME = "vcftools 012"
_LISTS = (".indv", ".pos")
_AS_WRITTEN = ReadOptions(kind="genotypes", axes="samples,variants")


def _calls_file(path: Path) -> Path:
    return path.with_name(stem(path)) if ending(path) in _LISTS else path


def _lists(calls: Path) -> list[Path]:
    return [calls.with_name(calls.name + end) for end in _LISTS]


def _recognises(path: Path, head: bytes) -> bool:
    """The calls alone are a table like any other."""
    calls = _calls_file(path)
    return calls.suffix == ".012" and any(file.is_file() for file in _lists(calls))


def _gather(path: Path, given: Sequence[Path]) -> tuple[Path, ...]:
    files = _calls_file(path), *_lists(_calls_file(path))
    if absent := [file.name for file in files if not file.is_file()]:
        raise missing(path, absent)
    return files


def _read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    calls, indv, pos = paths
    source = replace(text_source(calls), rows_are_named=True)
    matrix = read_source(source, _AS_WRITTEN).recordings[0].matrix
    ids = pa.chunked_array([rows.column(0) for rows in row_blocks(indv)]).to_pandas()
    sites = read_variants(pos, VCF_COLUMNS[:2], VCF_COLUMNS[:2]).to_pandas()
    if matrix.shape != (len(ids), len(sites)):
        held = "it holds {:,} samples and {:,} variants".format(*matrix.shape)
        listed = f"{indv.name} lists {len(ids):,} and {pos.name} {len(sites):,}"
        raise mismatch(calls, f"{held}, but {listed}")
    return Contents(NAME, (genotype_dataset(matrix, ids, sites),))


FORMAT = Format(NAME, _recognises, _read, _gather)
