"""Measures the form of a day's snippets."""

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.model import SnippetFormat
from dashboard.core.sampling import evenly
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import cube_of, rows_by_electrode
from dashboard.spikes.ranks import median, of_ordered, quantiles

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
    level, spans = float(median(cube[:, 0].ravel())), np.ptp(cube, axis=1)
    # Unsigned converters put the baseline far from zero.
    level = level if abs(level) > median(spans.ravel()) else 0
    ordered = _outermost(cube)
    reach = {
        sign: of_ordered(values, SMALL_SPIKES)[0].max() - sign * level
        for sign, values in ordered.items()
    }
    furthest = max(reach, key=reach.__getitem__)
    sign, crossing = _crossing(dataset, ordered) or (furthest, None)
    (typical,) = of_ordered(ordered[sign], 0.5)
    lower, upper = quantiles(cube, 0.25, 0.75)
    noise = float(np.quantile((upper - lower).max(axis=0), 0.25))
    return SnippetFormat(
        snippets,
        polarity=sign,
        clear=bool(crossing or reach[sign] > CLEAR_POLARITY * abs(reach[-sign])),
        trough=_peak(typical),
        onset=_peak(np.diff(typical[: typical.argmax() + 1], prepend=typical[0])),
        crossing=crossing,
        height=float(quantiles(spans.max(axis=0), SMALL_SPIKES)[0]),
        noise=noise,
        stated_gain=dataset.facts.get("Gain", "") if snippets.microvolts else "",
        stated_polarity=dataset.facts.get("Polarity", ""),
        telling=bool(len(dataset) >= MIN_MEASURED and np.ptp(typical) > noise),
    )


def _cube(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return some of these rows as (channels, samples, spikes), with 0 for a missing value."""
    cube = cube_of(dataset, evenly(rows, MAX_MEASURED)).transpose(1, 2, 0).copy()
    return np.nan_to_num(cube, False, posinf=0, neginf=0) if dataset.matrix.may_have_gaps else cube


def _outermost(cube: np.ndarray) -> dict[int, np.ndarray]:
    """Return, for each sign, how far the spikes reach at each sample on any channel, in order."""
    return {-1: np.sort(-cube.min(axis=0)), 1: np.sort(cube.max(axis=0))}


def _peak(wave: np.ndarray) -> float:
    """Return the top of the parabola through the three highest samples."""
    top = int(wave.argmax())
    if not 0 < top < len(wave) - 1:
        return float(top)
    before, at, after = wave[top - 1 : top + 2]
    return float(top + (after - before) / (2 * (2 * at - before - after)))


def _crossing(dataset: Dataset, ordered: dict[int, np.ndarray]) -> tuple[int, int] | None:
    """Find the direction and sample in which every spike first passes some level.

    That is the rig's setting, exactly, whereas the trough also depends on the neurons.
    """
    # Each electrode has its own threshold.
    rows = max(rows_by_electrode(dataset).values(), key=len)
    if len(rows) < MIN_CROSSINGS:
        return None
    if len(rows) < len(dataset):
        ordered = _outermost(_cube(dataset, rows))
    levels = [CROSSING_OUTLIERS, 0.25, 0.75, 1 - CROSSING_OUTLIERS]
    found = []
    for sign, values in ordered.items():
        low, lower, upper, high = of_ordered(values, *levels)
        gap, ranges = low[1:] - high[:-1], upper - lower
        # Values pile up against a threshold from both sides, unlike on a large spike's slope.
        tight = np.minimum(ranges[1:], ranges[:-1]) * CROSSING_SHARPNESS
        found += [(sign, int(at) + 1) for at in np.flatnonzero((gap >= 0) & (gap < tight))]
    return found[0] if len(found) == 1 else None
