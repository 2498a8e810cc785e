"""Input past these limits is refused before it is read. They lie well above what labs bring."""

from pathlib import Path

import psutil

from dashboard.core import memory
from dashboard.errors import InputError

GIB = 1 << 30
MAX_FILE_BYTES = 512 * GIB
MAX_UNPACKED_BYTES = 64 * GIB  # all that one archive or compressed container holds
MAX_MATRIX_BYTES = 32 * GIB  # one matrix, as it is held in memory
MAX_ARCHIVE_FILES = 10_000
MAX_NESTING = 16  # structs, cells, groups or folders within each other


def require_size(path: Path, what: str, n_bytes: int, limit: int = MAX_MATRIX_BYTES) -> None:
    if n_bytes > limit:
        raise InputError(
            path,
            f"{what} would take {n_bytes / GIB:,.0f} GiB, and the limit is {limit // GIB} GiB. "
            "Split the data, or check that the file is not damaged.",
        )
    if limit != MAX_MATRIX_BYTES:
        return
    if n_bytes > (room := min(psutil.virtual_memory().total, memory.budget())):
        raise InputError(
            path,
            f"{what} would take {n_bytes / memory.MB:,.0f} MB of memory, and this machine or "
            f"{memory.BUDGET} allows {room / memory.MB:,.0f} MB. Split the data.",
        )
