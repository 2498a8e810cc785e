"""A VCF or BCF file as VCF text, so that one parser serves both."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dashboard.readers.contract import head_of
from dashboard.readers.genotypes.partners import ending
from dashboard.readers.genotypes.vcf_header import Header, split_header
from dashboard.readers.isolated import Decoder, Read
from dashboard.readers.streams import PIECE_BYTES, line_blocks, pieces, unzipped_head

_BCF = Decoder("bcf", "cyvcf2", "Convert it to VCF with bcftools view.")
_SIGNS = re.compile(
    rb"\s*##fileformat\s*=\s*VCF|(\s*#.*\n)*#CHROM\s+POS\s+ID\s+REF\s+ALT\s+QUAL\s", re.IGNORECASE
)


def is_bcf(head: bytes) -> bool:
    return unzipped_head(head).startswith((b"BCF\x02", b"BCF\x04"))


def holds_records(path: Path, head: bytes) -> bool:
    if ending(path) == ".pvar":
        return False
    return (
        is_bcf(head) or bool(_SIGNS.match(unzipped_head(head))) or ending(path) in (".vcf", ".bcf")
    )


@contextmanager
def opened(path: Path) -> Iterator[tuple[Header, Iterator[bytes]]]:
    """Give the header, and the records as blocks of whole lines."""
    if is_bcf(head_of(path)):
        # Unpacked here, as htslib takes a file that was cut between two blocks for whole.
        with _BCF.running(path, pieces(path)) as read:
            yield split_header(path, line_blocks(path, _decoded(read)))
    else:
        with closing(pieces(path)) as parts:
            yield split_header(path, line_blocks(path, parts))


def _decoded(read: Read) -> Iterator[bytes]:
    n_lines = 0
    while part := read(PIECE_BYTES, f"line {n_lines + 1:,} or later, as VCF"):
        n_lines += part.count(b"\n")
        yield part


def sample_names(path: Path) -> list[str]:
    with opened(path) as (header, _):
        return header.samples
