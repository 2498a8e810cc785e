"""Finds compiled kernels a place where the installation and the home folder are read-only.

numba tries NUMBA_CACHE_DIR, the source's own folder and the user's cache, and then refuses to run.
"""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def find_place() -> None:
    """Call before any kernel is defined. Worker processes inherit the choice."""
    if any(map(_is_writable, _usual_places())):
        return
    if folder := private_folder():
        os.environ["NUMBA_CACHE_DIR"] = str(folder)
        # matplotlib would warn, and list all fonts anew for each figure.
        os.environ.setdefault("MPLCONFIGDIR", str(folder))
        if numba := sys.modules.get("numba"):
            numba.config.reload_config()
    else:
        from numba.core.dispatcher import Dispatcher

        # No setting of numba's turns its cache off.
        Dispatcher.enable_caching = lambda self: None  # type: ignore[method-assign]


def _usual_places() -> Iterator[Path]:
    if named := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(named)
    yield Path(__file__).with_name("__pycache__")
    from platformdirs import user_cache_path

    yield user_cache_path("numba", appauthor=False)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def private_folder() -> Path | None:
    """Return a temporary folder that no other user can fill or replace, as its files are run."""
    # Windows has no such owners and modes to go by.
    with suppress(OSError, AttributeError):
        user, shared = os.geteuid(), Path(tempfile.gettempdir())
        folder = shared / f"eigenlens-{user}"
        if _protects_entries(shared.stat(), user):
            folder.mkdir(0o700, exist_ok=True)
            own = folder.lstat()
            is_private = stat.S_ISDIR(own.st_mode) and own.st_uid == user and not own.st_mode & 0o77
            return folder if is_private and _is_writable(folder) else None
    return None


def _protects_entries(folder: os.stat_result, user: int) -> bool:
    """Whoever can write to a folder can rename what is in it, unless it is sticky, as /tmp is."""
    is_open = folder.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not folder.st_mode & stat.S_ISVTX
    return folder.st_uid in (0, user) and not is_open
