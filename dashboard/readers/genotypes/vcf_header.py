"""The header of a VCF, of which only the sample names and the FORMAT keys matter here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from dashboard.errors import InputError
from dashboard.readers.streams import COPY_AGAIN

_N_FIXED_COLUMNS = 9
_COLUMN_LINE = re.compile(rb"^[ \t]*#?CHROM[ \t].*\n?", re.MULTILINE | re.IGNORECASE)
_FORMAT_KEY = re.compile(rb"^##FORMAT=<ID=(\w+)", re.MULTILINE)
_RECORD = re.compile(rb"^[^#\s][^\t\n]*\t\d+(\t[^\t\n]*){6}", re.MULTILINE)


@dataclass(frozen=True)
class Header:
    path: Path
    samples: list[str]
    n_lines: int
    keys: frozenset[bytes] = frozenset()  # of FORMAT, as declared


def split_header(path: Path, blocks: Iterator[bytes]) -> tuple[Header, Iterator[bytes]]:
    """Return the header, and the blocks of lines that follow it."""
    n_lines, keys = 0, frozenset[bytes]()
    for block in blocks:
        found = _COLUMN_LINE.search(block)
        keys |= set(_FORMAT_KEY.findall(block, 0, found.start() if found else len(block)))
        if record := _RECORD.search(block, 0, found.start() if found else len(block)):
            n_lines += block.count(b"\n", 0, record.start())
            break
        if found:
            n_lines += block.count(b"\n", 0, found.start()) + 1
            header = Header(path, _samples(path, found[0], n_lines), n_lines, keys)
            return header, chain([block[found.end() :]], blocks)
        n_lines += block.count(b"\n")
    problem = f"the #CHROM line, which names a VCF's samples, is missing. {COPY_AGAIN}"
    raise InputError(path, problem, f"line {n_lines + 1:,}")


def _samples(path: Path, line: bytes, line_number: int) -> list[str]:
    text = line.decode(errors="replace").strip()
    names = text.split("\t")
    if len(names[:_N_FIXED_COLUMNS]) != len(" ".join(names[:_N_FIXED_COLUMNS]).split()):
        names = text.split()  # spaces have replaced some tabs
    if len(names) <= _N_FIXED_COLUMNS:
        problem = "this VCF lists sites only, and no samples. Give one that holds genotypes."
        raise InputError(path, problem, f"line {line_number:,}")
    return names[_N_FIXED_COLUMNS:]
