"""Keeps the C library from hoarding memory that a long-lived process has freed.

Only glibc needs this, and only it has these functions.
"""

import ctypes
import platform

_IS_GLIBC = platform.libc_ver()[0] == "glibc"
_M_ARENA_MAX = -8  # from malloc.h


def share_among_threads() -> None:
    """Otherwise each thread keeps a heap that is as large as its largest request ever was."""
    if _IS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
