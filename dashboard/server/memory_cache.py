"""What the server keeps open, so that each gesture finds it ready. Its memory is bounded."""

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

Value = TypeVar("Value")
# Each item may hold a few files open, and a process gets 256 on macOS.
MOST_ITEMS = 64
# What one comparison needs at once. With fewer, every gesture would open it all again.
FEWEST_ITEMS = 8


class _Item(NamedTuple):
    version: Hashable
    value: Any
    n_bytes: int


class MemoryCache:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._items: OrderedDict[Hashable, _Item] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, load: Callable[[], Value], version: Hashable = None) -> Value:
        """A new version of a key takes the place of the old."""
        with self._lock:
            if item := self._current(key, version):
                return item.value
        value = load()
        loaded = _Item(version, value, held_bytes(value))
        with self._lock:
            self._items[key] = item = self._current(key, version) or loaded
            self._items.move_to_end(key)
            while self._overfull():
                self._items.popitem(last=False)
        return item.value

    def _current(self, key: Hashable, version: Hashable) -> _Item | None:
        if (item := self._items.get(key)) and item.version == version:
            self._items.move_to_end(key)
            return item
        return None

    def _overfull(self) -> bool:
        heavy = sum(item.n_bytes for item in self._items.values()) > self._max_bytes
        return len(self._items) > (FEWEST_ITEMS if heavy else MOST_ITEMS)


def held_bytes(value: object) -> int:
    """Count arrays and tables, but not what is mapped from a file: the system can drop that."""
    match value:
        case np.ndarray():
            return value.nbytes if value.base is None else held_bytes(value.base)
        case pd.DataFrame() | pd.Series():
            return int(np.sum(value.memory_usage()))
        case tuple() | list():
            return sum(map(held_bytes, value))
    if dataclasses.is_dataclass(value):
        return sum(held_bytes(getattr(value, field.name)) for field in dataclasses.fields(value))
    return 0
