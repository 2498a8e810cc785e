"""numba's `njit`, for kernels that start sooner from its cache. Importing this loads numba."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _RuntimeOnlyCache(FunctionCache):
    """numba readies its whole compiler, and SciPy's BLAS with it, before it looks into the cache.

    That is a sixth of a short run. Machine code needs only the runtime, and the compiler readies
    itself where a kernel is not found.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        kernel = numba.njit(**options)(function)
        if isinstance(getattr(kernel, "_cache", None), FunctionCache):
            kernel._cache = _RuntimeOnlyCache(function)
        return kernel

    return decorate
