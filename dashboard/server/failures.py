"""Turns what went wrong on the server into words for its users."""

import errno
import sqlite3

from dashboard.errors import EigenlensError

_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")


class RetryableError(EigenlensError):
    """The fault lies with the moment and not with the data, so trying again may help."""


def explained(error: Exception) -> Exception:
    """Return a RetryableError if the machine ran out of something, or else the error itself."""
    match error:
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return disk_full()
        case sqlite3.Error() if getattr(error, "sqlite_errorname", "") in _NO_ROOM:
            return disk_full()
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return RetryableError(
                "This needs more memory than the server has free. "
                "Try again when other jobs have ended, or split the data."
            )
    return error


def disk_full() -> RetryableError:
    return RetryableError("The server's disk is full. Free some space and try again.")
