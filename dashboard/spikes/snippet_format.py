"""Measures the form of a day's snippets."""

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.model import SnippetFormat
from dashboard.core.sampling import evenly
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import cube_of, rows_by_electrode

MIN_MEASURED, MAX_MEASURED = 30, 5000
# Every spike passed the threshold, so the smallest ones show the rig more than the neurons.
SMALL_SPIKES = 0.1
CLEAR_POLARITY = 1.3  # how much further they must point one way than the other
MIN_CROSSINGS, CROSSING_OUTLIERS, CROSSING_SHARPNESS = 100, 0.005, 0.15


def format_of(dataset: Dataset) -> SnippetFormat:
    snippets = dataset.snippets
    if snippets is None:
        raise EigenlensError(f"This holds {dataset.kind}, not spike waveforms.")
    cube = _cube(dataset, np.arange(len(dataset)))
    level = np.median(cube[..., 0])
    # Unsigned converters put the baseline far from zero.
    level = level if abs(level) > np.median(np.ptp(cube, axis=2)) else 0
    reach = {
        sign: np.quantile((sign * (cube - level)).max(axis=1), SMALL_SPIKES, axis=0).max()
        for sign in (-1, 1)
    }
    furthest = max(reach, key=reach.__getitem__)
    sign, crossing = _crossing(dataset) or (furthest, None)
    typical = np.median((sign * cube).max(axis=1), axis=0)
    ranges = np.ptp(np.quantile(cube, [0.25, 0.75], axis=0), axis=0).max(axis=0)
    noise = float(np.quantile(ranges, 0.25))
    return SnippetFormat(
        snippets,
        polarity=sign,
        clear=bool(crossing or reach[sign] > CLEAR_POLARITY * abs(reach[-sign])),
        trough=_peak(typical),
        onset=_peak(np.diff(typical[: typical.argmax() + 1], prepend=typical[0])),
        crossing=crossing,
        height=float(np.quantile(np.ptp(cube, axis=2).max(axis=1), SMALL_SPIKES)),
        noise=noise,
        stated_gain=dataset.facts.get("Gain", "") if snippets.microvolts else "",
        stated_polarity=dataset.facts.get("Polarity", ""),
        telling=bool(len(cube) >= MIN_MEASURED and np.ptp(typical) > noise),
    )


def _cube(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return some of these rows as (spikes, channels, samples), with 0 for a missing value."""
    return np.nan_to_num(cube_of(dataset, evenly(rows, MAX_MEASURED)), posinf=0, neginf=0)


def _peak(wave: np.ndarray) -> float:
    """Return the top of the parabola through the three highest samples."""
    top = int(wave.argmax())
    if not 0 < top < len(wave) - 1:
        return float(top)
    before, at, after = wave[top - 1 : top + 2]
    return float(top + (after - before) / (2 * (2 * at - before - after)))


def _crossing(dataset: Dataset) -> tuple[int, int] | None:
    """Find the direction and sample in which every spike first passes some level.

    That is the rig's setting, exactly, whereas the trough also depends on the neurons.
    """
    # Each electrode has its own threshold.
    cube = _cube(dataset, max(rows_by_electrode(dataset).values(), key=len))
    if len(cube) < MIN_CROSSINGS:
        return None
    levels = [CROSSING_OUTLIERS, 0.25, 0.75, 1 - CROSSING_OUTLIERS]
    found = []
    for sign in (-1, 1):
        low, lower, upper, high = np.quantile((sign * cube).max(axis=1), levels, axis=0)
        gap, ranges = low[1:] - high[:-1], upper - lower
        # Values pile up against a threshold from both sides, unlike on a large spike's slope.
        tight = np.minimum(ranges[1:], ranges[:-1]) * CROSSING_SHARPNESS
        found += [(sign, int(at) + 1) for at in np.flatnonzero((gap >= 0) & (gap < tight))]
    return found[0] if len(found) == 1 else None
