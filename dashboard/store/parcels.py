"""A tree of this package's dataclasses in one file: JSON, arrays and tables, never pickles.

The file holds the arrays and tables, then the tree as JSON, where that starts, and a CRC-32.
"""

import dataclasses
import enum
import io
import json
import mmap
import os
import struct
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any
from weakref import WeakKeyDictionary

import deflate
import numpy as np
import pandas as pd
import pyarrow as pa

from dashboard.core.parallel import spans
from dashboard.store.files import BLOCK_BYTES, checksum

ALIGNMENT = 64
_START, _CHECK = struct.Struct("<Q"), struct.Struct("<I")
_in_use: WeakKeyDictionary[mmap.mmap, tuple[Path, os.stat_result]] = WeakKeyDictionary()
_listing = threading.Lock()


def write_parcel(path: Path, value: object) -> None:
    try:
        with path.open("wb") as file:
            _Writer(file).write(value)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def read_parcel(path: Path, copied_up_to: int = 0) -> Any:
    """Arrays come back read-only, and memory-mapped unless the file is small enough to be copied.

    A damaged file raises ValueError.
    """
    data = _copied(path) if path.stat().st_size <= copied_up_to else _mapped(path)
    end = len(data) - _START.size - _CHECK.size
    (start,) = _START.unpack_from(data, end)
    return _decode(json.loads(bytes(data[start:end])), data)


def let_go_of_changed(let_go: Callable[[], None]) -> None:
    """Call `let_go` if the file behind some arrays was cut or overwritten after they were read.

    Those must not be used any more: to touch a page that its file has lost kills the process.
    """
    with _listing:
        if changed := [data for data, mapped in _in_use.items() if _was_changed(data, *mapped)]:
            let_go()
        for data in changed:
            del _in_use[data]


def _was_changed(data: mmap.mmap, path: Path, then: os.stat_result) -> bool:
    """A file that was deleted or replaced stays whole for those who have it mapped."""
    try:
        now = path.stat()
    except OSError:
        now = then
    is_written = now.st_ino == then.st_ino and now.st_ctime_ns != then.st_ctime_ns
    return is_written or data.size() < len(data)


def _copied(path: Path) -> Any:
    data = np.fromfile(path, np.uint8)
    data.flags.writeable = False
    _require_check(path, data[-_CHECK.size :].tobytes(), deflate.crc32(data[: -_CHECK.size]))
    return data


def _mapped(path: Path) -> Any:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        _require_intact(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        data = mmap.mmap(file.fileno(), status.st_size, access=mmap.ACCESS_READ)
    with _listing:
        _in_use[data] = path, status
    return data


@lru_cache(maxsize=1024)
def _require_intact(path: Path, size: int, *_times_ns: int) -> None:
    with path.open("rb") as file:
        file.seek(end := max(size - _CHECK.size, 0))
        _require_check(path, file.read(), checksum(path, end))


def _require_check(path: Path, stored: bytes, found: int) -> None:
    if stored != _CHECK.pack(found) or path.stat().st_size < _START.size + _CHECK.size:
        raise ValueError(f"{path.name} is damaged")


@dataclasses.dataclass
class _Writer:
    file: IO[bytes]
    check: int = 0

    def write(self, value: object) -> None:
        tree = json.dumps(self._encode(value)).encode()
        self._append(tree + _START.pack(self.file.tell()))
        self.file.write(_CHECK.pack(self.check))

    def _encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, pd.DataFrame):
            return {"rows": len(value)} if value.columns.empty else self._table(value)
        if isinstance(value, pd.Series):
            return {"series": self._table(value.to_frame("values"))}
        if isinstance(value, enum.Enum):
            return {"type": _type_name(value), "fields": {"value": {"json": value.value}}}
        if dataclasses.is_dataclass(value):
            names = (field.name for field in dataclasses.fields(value))
            fields = {name: self._encode(getattr(value, name)) for name in names}
            return {"type": _type_name(value), "fields": fields}
        if isinstance(value, tuple):
            return [self._encode(item) for item in value]
        return {"json": value.item() if isinstance(value, np.generic) else value}

    def _array(self, array: np.ndarray) -> Any:
        description = np.lib.format.dtype_to_descr(_plain(array.dtype))
        self._append(bytes(-self.file.tell() % ALIGNMENT))
        start, order = self.file.tell(), "F" if np.isfortran(array) else "C"
        rows = np.atleast_1d(array.T if order == "F" else array)
        for part in spans(len(rows), BLOCK_BYTES // max(rows[:1].nbytes, 1)):
            self._append(np.ascontiguousarray(rows[part]).reshape(-1).view(np.uint8))
        return {"array": [array.shape, description, start, order]}

    def _table(self, table: pd.DataFrame) -> Any:
        table.to_feather(arrow := io.BytesIO(), compression="uncompressed")
        return {"table": self._array(np.frombuffer(arrow.getbuffer(), np.uint8))}

    def _append(self, data: Any) -> None:
        self.file.write(data)
        self.check = deflate.crc32(data, self.check)


def _decode(tree: Any, data: mmap.mmap | np.ndarray) -> Any:
    match tree:
        case list():
            return tuple(_decode(item, data) for item in tree)
        case {"array": [shape, description, start, order]}:
            dtype = _plain(np.lib.format.descr_to_dtype(description))
            return np.ndarray(shape, dtype, data, start, order=order)
        case {"table": array}:
            return pd.read_feather(pa.BufferReader(_decode(array, data)))
        case {"rows": count}:
            return pd.DataFrame(index=range(count))
        case {"series": table}:
            return _decode(table, data)["values"]
        case {"type": name, "fields": fields}:
            return _named_type(*name)(**{key: _decode(item, data) for key, item in fields.items()})
    return tree["json"]


def _plain(dtype: np.dtype) -> np.dtype:
    if dtype.hasobject:
        raise TypeError("an array of objects would need a pickle")
    return dtype


def _type_name(value: object) -> list[str]:
    return [type(value).__module__, type(value).__name__]


def _named_type(module: str, name: str) -> Any:
    found = getattr(import_module(module), name, None) if module.startswith("dashboard.") else None
    if not (dataclasses.is_dataclass(found) or isinstance(found, enum.EnumType)):
        raise ValueError(f"{module}.{name} is not a type that a parcel holds")
    return found
