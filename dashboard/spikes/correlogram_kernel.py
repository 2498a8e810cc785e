"""The loop over pairs of spikes."""

import numpy as np

from dashboard.core.compiling import njit


@njit(cache=True, nogil=True)
def count_later_spikes(
    times_ns: np.ndarray, codes: np.ndarray, firsts: np.ndarray, bin_ns: int, counts: np.ndarray
) -> None:
    """Add to counts[unit of first, unit of later, lag in bins]. The times ascend."""
    for first in firsts:
        for later in range(first + 1, len(times_ns)):
            lag = (times_ns[later] - times_ns[first] + bin_ns // 2) // bin_ns
            if lag >= counts.shape[2]:
                break
            counts[codes[first], codes[later], lag] += 1
