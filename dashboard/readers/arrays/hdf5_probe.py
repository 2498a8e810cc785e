"""Tries an HDF5 file's structure in a process of its own.

The HDF5 library loops for ever on some damaged text, where Python cannot interrupt it.
This file is also that process's script, so it imports nothing from the package.
"""

import faulthandler
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

# Sound files take milliseconds for each group or array.
STALL_S = 10.0
_TEXTS_PER_SECOND = 100_000
_MAX_TEXTS = 100_000_000


def survives(path: Path) -> bool:
    """Can the library walk this file, and read its text, without hanging or crashing?"""
    status = path.stat()
    return _survives(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _survives(path: Path, *version: int) -> bool:
    """Recognising a file and reading it both ask, and one process answers for both."""
    command = [sys.executable, "-P", __file__, str(path), str(STALL_S)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def _rehearse(path: str, stall_s: float) -> None:
    import h5py

    def touch(name: str, node: h5py.HLObject) -> None:
        texts = isinstance(node, h5py.Dataset) and node.dtype.hasobject and node.size
        texts = texts if texts and not (node.is_virtual or node.external) else 0
        if texts > _MAX_TEXTS:
            sys.exit(1)
        faulthandler.dump_traceback_later(stall_s + texts / _TEXTS_PER_SECOND, exit=True)
        for key in node.attrs:
            # An attribute of a type that h5py lacks is no damage.
            with suppress(OSError, TypeError):
                node.attrs[key]
        if texts:
            node[()]

    faulthandler.dump_traceback_later(stall_s, exit=True)
    with h5py.File(path, "r", locking=False) as file:
        touch("", file)
        file.visititems(touch)


if __name__ == "__main__":
    _rehearse(sys.argv[1], float(sys.argv[2]))
