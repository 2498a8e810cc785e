"""Lets a caller have the repeated product of large PCAs computed elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dashboard.core.matrix import GramProduct, Matrix, Scaling

Distributor = Callable[[Matrix, Scaling], GramProduct]

_distributor: ContextVar[Distributor | None] = ContextVar("distributor", default=None)


def gram_product(matrix: Matrix, scaling: Scaling) -> GramProduct:
    distribute = _distributor.get()
    return distribute(matrix, scaling) if distribute else matrix.gram_product(scaling)


@contextmanager
def spreading(distribute: Distributor) -> Iterator[None]:
    """Within this context, `distribute` makes the products, as on the workers of a cluster."""
    token = _distributor.set(distribute)
    try:
        yield
    finally:
        _distributor.reset(token)
