"""NWB 2 files with spike snippets. Those with only a continuous signal are read as HDF5."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dashboard.readers.arrays import hdf5_probe
from dashboard.readers.arrays.hdf5 import DAMAGE, SIGNATURE
from dashboard.readers.contract import Contents, Format, ReadOptions
from dashboard.readers.snippets.recordings import assemble
from dashboard.readers.snippets.records import damaged


def recognises(path: Path, head: bytes) -> bool:
    if not head.startswith(SIGNATURE):
        return False
    from dashboard.readers.snippets.nwb_spikes import holds_spikes

    if hdf5_probe.survives(path):
        with suppress(*DAMAGE):
            return holds_spikes(path)
    return path.suffix.lower() == ".nwb"  # reading it will say what is wrong


def read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    from dashboard.readers.snippets.nwb_spikes import read_spikes

    if not hdf5_probe.survives(paths[0]):
        raise damaged(paths[0], "the NWB file is cut short or damaged")
    try:
        parts = read_spikes(paths[0])
    except DAMAGE as error:
        raise damaged(paths[0], f"the NWB file is cut short or damaged ({error})") from error
    return assemble(paths[0], "NWB", parts, options)


FORMAT = Format("NWB", recognises, read)
