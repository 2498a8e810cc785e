"""Lets a caller have the repeated product of large PCAs computed elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dashboard.core.matrix import GramProduct, Matrix, Scaling

Spreader = Callable[[Matrix, Scaling], GramProduct]

_spreader: ContextVar[Spreader | None] = ContextVar("spreader", default=None)


def gram_product(matrix: Matrix, scaling: Scaling) -> GramProduct:
    spreader = _spreader.get()
    return spreader(matrix, scaling) if spreader else matrix.gram_product(scaling)


@contextmanager
def spreading(spreader: Spreader) -> Iterator[None]:
    token = _spreader.set(spreader)
    try:
        yield
    finally:
        _spreader.reset(token)
