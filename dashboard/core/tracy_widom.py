"""The Tracy-Widom law of the largest eigenvalue of noise, as Patterson et al. (2006) use it."""

import numpy as np

# The upper 1% point of the Tracy-Widom law, as Patterson et al. (2006) use it.
CRITICAL = 2.0234
# As in EIGENSOFT, fewer eigenvalues than this are too few to test.
MIN_EIGENVALUES = 10


def null_law(count: float | np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and scale of the largest of `count` noise eigenvalues with mean 1.

    Their variance, `spread`, gives the effective number of markers.
    """
    markers = (count + 2) / np.maximum(spread, 1e-12)
    long, short = np.sqrt(np.maximum(markers, count) - 1), np.sqrt(np.minimum(markers, count))
    return (long + short) ** 2 / markers, (long + short) * np.cbrt(1 / long + 1 / short) / markers
