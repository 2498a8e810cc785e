"""Results that are kept in memory, within bounds."""

import dataclasses
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import wraps
from itertools import count
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")
# Each item may hold a few files open, and a process gets 256 on macOS.
MOST_ITEMS = 64
# What one comparison needs at once. With fewer, every gesture would open it all again.
FEWEST_ITEMS = 12
# The same for a cache of one kind of result, such as the axes of a chart.
FEWEST_OF_A_KIND = 3
# To weigh a table exactly would take longer than the edit that made it.
CELL_BYTES = 8
_uses = count()


@dataclass
class _Item:
    version: Hashable
    value: Future[Any] = field(default_factory=Future)
    n_bytes: int = 0
    last_use: int = 0


class Allowance:
    """The memory that several caches share. What was used least recently, in any, goes first."""

    def __init__(self, max_bytes: float = np.inf) -> None:
        self.max_bytes = max_bytes
        self.caches: weakref.WeakSet[MemoryCache] = weakref.WeakSet()
        # Evicting an item can end an object, whose own results are then dropped.
        self.lock = threading.RLock()

    @property
    def n_bytes(self) -> int:
        with self.lock:
            return sum(item.n_bytes for one in self.caches for item in list(one.items.values()))

    def make_room(self) -> None:
        with self.lock:
            while self.n_bytes > self.max_bytes:
                if not (able := [one for one in self.caches if len(one.items) > one.fewest_items]):
                    return
                oldest = min(able, key=lambda one: next(iter(one.items.values())).last_use)
                oldest.items.popitem(last=False)

    def clear(self) -> None:
        with self.lock:
            for one in self.caches:
                while one.items:
                    one.items.popitem()


# A server gives it a limit.
OF_THE_PROCESS = Allowance()


class MemoryCache:
    def __init__(
        self,
        most_items: int = MOST_ITEMS,
        fewest_items: int = FEWEST_ITEMS,
        allowance: Allowance = OF_THE_PROCESS,
    ) -> None:
        self.most_items = most_items
        self.fewest_items = fewest_items
        self.items: OrderedDict[Hashable, _Item] = OrderedDict()
        self._allowance = allowance
        with allowance.lock:
            allowance.caches.add(self)

    def remembered(
        self, key: Hashable, load: Callable[[], Value], version: Hashable = None
    ) -> Value:
        """Return what `load` gave. A new version of a key takes the place of the old.

        Of the threads that ask for one thing at once, the first loads it for all.
        """
        with self._allowance.lock:
            known = self._current(key, version)
            item = known or self._entered(key, version)
        if not known:
            self._fill(key, item, load)
        return item.value.result()

    def at_hand(self, key: Hashable, version: Hashable = None) -> Any:
        """Return what is loaded already, or else None. This never waits."""
        with self._allowance.lock:
            item = self._current(key, version)
            return item.value.result() if item and item.value.done() else None

    def put(self, key: Hashable, value: object, version: Hashable = None) -> None:
        self._fill(key, self._entered(key, version), lambda: value)

    def drop(self, key: Hashable) -> None:
        with self._allowance.lock:
            self.items.pop(key, None)

    def _current(self, key: Hashable, version: Hashable) -> _Item | None:
        if (item := self.items.get(key)) and item.version == version:
            item.last_use = next(_uses)
            self.items.move_to_end(key)
            return item
        return None

    def _entered(self, key: Hashable, version: Hashable) -> _Item:
        with self._allowance.lock:
            self.drop(key)
            self.items[key] = item = _Item(version, last_use=next(_uses))
            return item

    def _fill(self, key: Hashable, item: _Item, load: Callable[[], object]) -> None:
        try:
            item.n_bytes = held_bytes(value := load())
        except BaseException as error:
            with self._allowance.lock:
                if self.items.get(key) is item:
                    del self.items[key]
            item.value.set_exception(error)
            raise
        item.value.set_result(value)
        with self._allowance.lock:
            while len(self.items) > self.most_items:
                self.items.popitem(last=False)
            self._allowance.make_room()


def held_bytes(value: object) -> int:
    """Count arrays and tables, but not what is mapped from a file: the system can drop that."""
    return sum(dict(_holdings(value)).values())


def _holdings(value: Any) -> Iterator[tuple[int, int]]:
    """Yield the identity and the size of each, so that what is shared counts once."""
    match value:
        case np.ndarray() if value.base is not None:
            yield from _holdings(value.base)
        case pd.DataFrame():
            yield id(value), CELL_BYTES * value.size
        case _ if hasattr(value, "nbytes"):
            yield id(value), value.nbytes
        case tuple() | list() | dict():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _holdings(item)
        case _ if dataclasses.is_dataclass(value):
            yield from _holdings([getattr(value, one.name) for one in dataclasses.fields(value)])


def while_alive(most: int) -> Callable[[Function], Function]:
    """Like `lru_cache`, but a result goes with its first argument, and never keeps that alive."""

    def decorate(function: Function) -> Function:
        results = MemoryCache(most, FEWEST_OF_A_KIND)

        @wraps(function)
        def remembering(owner: object, *arguments: Hashable) -> Any:
            key = id(owner), arguments

            def load() -> tuple[Any, object]:
                return function(owner, *arguments), weakref.ref(owner, lambda _: results.drop(key))

            return results.remembered(key, load)[0]

        return cast(Function, remembering)

    return decorate
