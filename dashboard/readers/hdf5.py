"""HDF5 files, among them MATLAB's v7.3 files and NWB 2 files.

The modules that read them are imported late, so that other formats do not wait for h5py.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dashboard.errors import InputError
from dashboard.readers.arrays.interpret import interpret
from dashboard.readers.contract import Contents, Format, ReadOptions, per_version
from dashboard.readers.isolated import HDF5_DAMAGE, running
from dashboard.readers.snippets.recordings import assemble
from dashboard.readers.snippets.records import damaged

SIGNATURE = b"\x89HDF\r\n\x1a\n"
# The signature follows any user block, such as MATLAB's header.
_OFFSETS = (0, 512, 1024, 2048, 4096, 8192)
# Sound files take milliseconds for each group or array.
STALL_S = 10.0


@per_version  # recognising a file and reading it both ask, and one process answers for both
def survives(path: Path) -> bool:
    """Can the library walk this file, and read its text, without hanging or crashing?"""
    with suppress(InputError), running(path, "hdf5", (), str(path), str(STALL_S)) as read:
        return not read(1, "")
    return False


def _is_hdf5(path: Path, head: bytes) -> bool:
    return head.startswith(b"MATLAB 7.3") or any(head.startswith(SIGNATURE, at) for at in _OFFSETS)


def _read_hdf5(paths: Sequence[Path], options: ReadOptions) -> Contents:
    from dashboard.readers.arrays.hdf5_tree import DAMAGED, load

    if not survives(paths[0]):
        raise InputError(paths[0], DAMAGED, "HDF5 structure")
    return interpret(paths[0], *load(paths[0]), options)


def _is_nwb(path: Path, head: bytes) -> bool:
    """An NWB file with only a continuous signal is left to be read as HDF5."""
    if not head.startswith(SIGNATURE):
        return False
    from dashboard.readers.snippets.nwb import holds_spikes

    if survives(path):
        with suppress(*HDF5_DAMAGE):
            return holds_spikes(path)
    return path.suffix.lower() == ".nwb"  # reading it will say what is wrong


def _read_nwb(paths: Sequence[Path], options: ReadOptions) -> Contents:
    from dashboard.readers.snippets.nwb import read_spikes, read_start
    from dashboard.readers.snippets.nwb_events import read_events

    if not survives(paths[0]):
        raise damaged(paths[0], "the NWB file is cut short or damaged")
    try:
        parts, started = read_spikes(paths[0]), read_start(paths[0])
    except HDF5_DAMAGE as error:
        raise damaged(paths[0], f"the NWB file is cut short or damaged ({error})") from error
    return assemble(paths[0], "NWB", parts, options, started, read_events(paths[0]))


HDF5 = Format(_is_hdf5, _read_hdf5)
NWB = Format(_is_nwb, _read_nwb)
