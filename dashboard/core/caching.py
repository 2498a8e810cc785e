"""Results that are kept in memory, within bounds."""

import dataclasses
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")
# Each item may hold a few files open, and a process gets 256 on macOS.
MOST_ITEMS = 64
# What one comparison needs at once. With fewer, every gesture would open it all again.
FEWEST_ITEMS = 12


class _Item(NamedTuple):
    version: Hashable
    value: Any
    n_bytes: int


class MemoryCache:
    def __init__(self, max_bytes: float = np.inf, most_items: int = MOST_ITEMS) -> None:
        self._most_items = most_items
        self._max_bytes = max_bytes
        self._items: OrderedDict[Hashable, _Item] = OrderedDict()
        # Evicting an item can end an object, whose own results are then dropped.
        self._lock = threading.RLock()

    def remembered(
        self, key: Hashable, load: Callable[[], Value], version: Hashable = None
    ) -> Value:
        """Return what `load` gave. A new version of a key takes the place of the old."""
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

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._items.pop(key, None)

    def _current(self, key: Hashable, version: Hashable) -> _Item | None:
        if (item := self._items.get(key)) and item.version == version:
            self._items.move_to_end(key)
            return item
        return None

    def _overfull(self) -> bool:
        heavy = sum(item.n_bytes for item in list(self._items.values())) > self._max_bytes
        return len(self._items) > (FEWEST_ITEMS if heavy else self._most_items)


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


def while_alive(most: int) -> Callable[[Function], Function]:
    """Like `lru_cache`, but a result goes with its first argument, and never keeps that alive."""

    def decorate(function: Function) -> Function:
        results = MemoryCache(most_items=most)

        @wraps(function)
        def remembering(owner: object, *arguments: Hashable) -> Any:
            key = id(owner), arguments

            def load() -> tuple[Any, object]:
                return function(owner, *arguments), weakref.ref(owner, lambda _: results.drop(key))

            return results.remembered(key, load)[0]

        return cast(Function, remembering)

    return decorate
