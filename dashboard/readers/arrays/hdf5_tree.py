"""The arrays in an HDF5 file. Nothing that lies in another file is read."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import h5py
import numpy as np
from h5py import HLObject as Node

from dashboard.core.parallel import spans
from dashboard.core.progress import report
from dashboard.errors import InputError
from dashboard.readers.arrays.names import Named, element_name, joined_cells, require_depth
from dashboard.readers.isolated import HDF5_DAMAGE
from dashboard.readers.limits import MAX_UNPACKED_BYTES, require_size

# A larger compressed array is unpacked into a temporary file, a piece of this size at a time.
IN_MEMORY_BYTES = 256 << 20
LARGE_BYTES = 1 << 20
MAX_PACKING = 10_000  # deflate reaches about 1,000 on an array of zeros
_MATLAB_DATA = ("double", "single", "logical", "char", "cell", "struct", "")
DAMAGED = "the file is cut short or damaged, or packed with a plug-in. Copy or save it again."


def load(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    """Return the name of the format, and the arrays."""
    tree = _Tree(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            if any("MATLAB_class" in node.attrs for _, node in _members(file)):
                variables = (tree.matlab(n, key) for key, n in _members(file) if key[0] != "#")
                return "MATLAB v7.3", dict(chain.from_iterable(variables))
            if "nwb_version" in file.attrs:
                return "NWB", _electrical_series(tree, file)
            return "HDF5", dict(tree.plain(file, ""))
    except HDF5_DAMAGE as error:
        raise InputError(path, DAMAGED, tree.place) from error


@dataclass
class _Tree:
    path: Path
    place: str = "HDF5 header"
    unpacked_bytes: int = 0
    seen: set[Node] = field(default_factory=set)

    def first_visit(self, node: Node, name: str, depth: int) -> bool:
        """Links can lead to one node by countless ways, or in a circle."""
        self.place = name or self.place
        require_depth(self.path, name, depth)
        new = node not in self.seen
        self.seen.add(node)
        return new

    def walk(self, node: Node, name: str, depth: int = 0) -> Iterator[tuple[str, Node]]:
        if self.first_visit(node, name, depth):
            yield name, node
            for key, member in _members(node):
                yield from self.walk(member, f"{name}/{key}".lstrip("/"), depth + 1)

    def plain(self, root: Node, root_name: str) -> Iterator[Named]:
        for name, node in self.walk(root, root_name):
            for key in node.attrs:
                if _readable(node.attrs.get_id(key)):
                    yield f"{name}.{key}".lstrip("."), decoded(np.asarray(node.attrs[key]))
            if _readable(node):
                values = self.values(node)
                for column in values.dtype.names or ():
                    yield f"{name}.{column}", decoded(values[column])
                if not values.dtype.names:
                    yield name, decoded(values)

    def matlab(self, node: Node, name: str, depth: int = 0) -> Iterator[Named]:
        """MATLAB stores axes in reverse, and cells and struct arrays as references."""
        kind = attribute_text(node, "MATLAB_class")
        if "MATLAB_empty" in node.attrs or "MATLAB_sparse" in node.attrs:
            return
        if not (kind in _MATLAB_DATA or "int" in kind) or not self.first_visit(node, name, depth):
            return
        if isinstance(node, h5py.Group):
            for key, member in _members(node):
                if _holds_references(member) and "MATLAB_class" not in member.attrs:
                    for index, element in enumerate(self.referred(member)):
                        owner = element_name(name, index, member.size)
                        yield from self.matlab(element, f"{owner}.{key}", depth + 1)
                else:
                    yield from self.matlab(member, f"{name}.{key}", depth + 1)
        elif _holds_references(node):
            cells = enumerate(self.referred(node), 1)
            found = [a for i, cell in cells for a in self.matlab(cell, f"{name}{{{i}}}", depth + 1)]
            yield from joined_cells(name, found, node.size)
        elif _readable(node) and kind == "char":
            rows = np.atleast_2d(self.values(node).T).astype("<u2")
            texts = [row.tobytes().decode("utf-16-le", "replace").rstrip() for row in rows]
            yield name, np.array(texts)
        elif _readable(node):
            yield name, self.values(node).T

    def referred(self, node: h5py.Dataset) -> Iterator[Node]:
        return (node.file[reference] for reference in self.values(node).ravel())

    def values(self, node: h5py.Dataset) -> np.ndarray:
        if node.is_virtual or node.external:
            problem = (
                "keeps its values in other files, which are never read. Save them in this one."
            )
            raise InputError(self.path, problem, self.place)
        large = node.nbytes > LARGE_BYTES
        stored_bytes = node.id.get_storage_size()
        if large and not node.chunks and stored_bytes == node.nbytes and node.dtype.kind in "iuf":
            return np.memmap(self.path, node.dtype, "r", node.id.get_offset(), node.shape)
        self.unpacked_bytes += node.nbytes
        require_size(self.path, "its arrays", self.unpacked_bytes, MAX_UNPACKED_BYTES)
        if large and node.nbytes > MAX_PACKING * min(stored_bytes, self.path.stat().st_size):
            problem = f"promises {node.nbytes:,} bytes of values that were never written."
            raise InputError(self.path, f"{problem} Save it again.", self.place)
        if node.nbytes <= IN_MEMORY_BYTES or node.dtype.hasobject:
            return np.asarray(node[()])
        return _unpacked_to_disk(node)


def _unpacked_to_disk(node: h5py.Dataset) -> np.ndarray:
    with tempfile.TemporaryFile() as file:
        for rows in spans(len(node), len(node) * IN_MEMORY_BYTES // node.nbytes):
            report("Unpacking", rows.start / len(node))
            file.write(node[rows].data)
        file.flush()
        return np.memmap(file, node.dtype, "r", shape=node.shape)


def _electrical_series(tree: _Tree, file: h5py.File) -> dict[str, np.ndarray]:
    """Return each continuous series of an NWB file under names that the interpreter knows."""
    arrays: dict[str, np.ndarray] = {}
    for name, node in tree.walk(file, ""):
        if attribute_text(node, "neurodata_type") != "ElectricalSeries":
            continue
        parts = dict(_members(node))
        if "data" not in parts:
            continue
        volts = parts["data"].attrs.get("conversion", 1.0)
        if "channel_conversion" in parts:
            volts = volts * tree.values(parts["channel_conversion"])
        arrays[f"{name}/signal"] = tree.values(parts["data"])
        arrays[f"{name}/gain_to_uV"] = np.asarray(volts, np.float64) * 1e6
        if "starting_time" in parts:
            arrays[f"{name}/starting_time"] = tree.values(parts["starting_time"])
            arrays[f"{name}/rate_hz"] = np.asarray(parts["starting_time"].attrs["rate"])
        elif "timestamps" in parts:
            arrays[f"{name}/sample_times_s"] = tree.values(parts["timestamps"])
    if not arrays:
        problem = "this NWB file holds neither spike waveforms nor an ElectricalSeries."
        raise InputError(tree.path, f"{problem} Open one with the extracellular recording.")
    return arrays


def _members(node: Node) -> Iterator[tuple[str, Node]]:
    """Yield a group's own members. A soft link can lead through an external one."""
    for key in node if isinstance(node, h5py.Group) else ():
        if isinstance(node.get(key, getlink=True), h5py.HardLink):
            member = node[key]
            if isinstance(member, h5py.Group | h5py.Dataset):
                yield str(key), member


def _holds_references(node: Node) -> bool:
    return isinstance(node, h5py.Dataset) and h5py.check_ref_dtype(node.dtype) is h5py.Reference


def _readable(stored: Node | h5py.h5a.AttrID) -> bool:
    if not isinstance(stored, h5py.Dataset | h5py.h5a.AttrID):
        return False
    dtype = stored.dtype
    simple = dtype.kind in "biufS" or h5py.check_string_dtype(dtype) is not None
    return stored.shape is not None and (simple or bool(dtype.names and not dtype.hasobject))


def attribute_text(node: Node, name: str, default: str = "") -> str:
    return str(decoded(np.asarray(node.attrs.get(name, default))))


def decoded(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "SO":
        return values
    texts = [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values.flat]
    return np.array(texts, str).reshape(values.shape)
