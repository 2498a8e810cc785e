"""Eigenlens: principal component analysis of genotypes and spike waveforms.

The functions load on first use, so importing this package costs nothing.
"""

from importlib import import_module
from typing import Any

from dashboard import kernel_cache
from dashboard.errors import EigenlensError

__version__ = "0.1.0"
_VERBS = {
    **dict.fromkeys(("info", "pca", "project", "fst"), "dashboard.api.analysing"),
    "match": "dashboard.api.matching",
    **dict.fromkeys(("figure", "report"), "dashboard.api.drawing"),
    "sort": "dashboard.api.sorting",
}
__all__ = ["EigenlensError"]
__all__ += _VERBS

kernel_cache.find_place()


def __getattr__(name: str) -> Any:
    if name in _VERBS:
        return getattr(import_module(_VERBS[name]), name)
    raise AttributeError(f"module 'dashboard' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
