"""NumPy's quantiles and medians along the last axis, of values without NaN.

Its sort is vectorised, and so several times faster than the selection that its own functions use.
"""

import numpy as np


def quantiles(values: np.ndarray, *shares: float) -> list[np.ndarray]:
    return of_ordered(np.sort(values), *shares)


def of_ordered(values: np.ndarray, *shares: float) -> list[np.ndarray]:
    """Return the quantiles of values that already ascend."""
    ordered, last = values.T, values.shape[-1] - 1
    found = []
    for share in shares:
        below, beyond = divmod(share * last, 1)
        low, high = ordered[int(below)], ordered[min(int(below) + 1, last)]
        found.append((low + (high - low) * beyond).T)
    return found


def median(values: np.ndarray) -> np.ndarray:
    return quantiles(values, 0.5)[0]
