"""Spikes and firing rates against time, which show drift and units that come and go."""

import numpy as np

from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import unit_colouring, unit_swatch
from dashboard.charts.scatter import scatter
from dashboard.charts.style import Figure, axis, compact, message, panel
from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.density import extent
from dashboard.spikes.grouping import rows_by_label

# A file's clock can start so late that a browser's single precision would merge its seconds.
TIME_TITLE = "Time since the first spike (s)"
RATE_BINS, SPIKES_PER_BIN = (5, 120), 25
MAX_LEGEND_UNITS = 5


def time_cloud(dataset: Dataset, labels: np.ndarray, values: np.ndarray, title: str) -> Cloud:
    """Place a value of every spike against time; without times, against the spike's number."""
    x, x_title = _elapsed_s(dataset), TIME_TITLE
    if x is None:
        x, x_title = np.arange(1.0, len(dataset) + 1), "Spike, in file order"
    end = float(np.nanmax(x))
    ranges = ((-0.01 * end, 1.01 * end), extent(values))
    # A spike without a time lies outside the picture.
    coordinates = [np.nan_to_num(x, nan=-end), np.asarray(values, float)]
    return Cloud(coordinates, [x_title, title], ranges, unit_colouring(labels), dataset.ids, False)


def against_time(
    dataset: Dataset,
    labels: np.ndarray,
    values: np.ndarray,
    title: str,
    mask: np.ndarray | None = None,
) -> Figure:
    return scatter(time_cloud(dataset, labels, values, title), mask)


def firing_rates(dataset: Dataset, labels: np.ndarray) -> Figure:
    """Draw each unit's rate; without units, that of all spikes."""
    elapsed_s = _elapsed_s(dataset)
    if elapsed_s is None:
        return message("A firing rate needs spikes at different times, and this file gives none.")
    groups = rows_by_label(labels)
    groups = {unit: rows for unit, rows in groups.items() if unit != NO_UNIT} or groups
    typical = np.median([len(rows) for rows in groups.values()])
    bins, end_s = int(np.clip(typical / SPIKES_PER_BIN, *RATE_BINS)), float(np.nanmax(elapsed_s))
    traces = []
    for unit, rows in groups.items():
        counts, edges_s = np.histogram(elapsed_s[rows], bins, (0, end_s))
        swatch = unit_swatch(unit)
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": swatch.name,
                "x": compact(edges_s),
                "y": compact(np.append(counts, counts[-1]) * bins / end_s),
                "line": {"color": swatch.colour, "width": 1.4, "shape": "hv"},
                "hovertemplate": "%{y:.3~r} Hz",
            }
        )
    return panel(
        traces,
        legend=1 < len(traces) <= MAX_LEGEND_UNITS,
        xaxis=axis(TIME_TITLE, range=[0, end_s]),
        yaxis=axis("Rate (Hz)", rangemode="tozero"),
    )


def _elapsed_s(dataset: Dataset) -> np.ndarray | None:
    """Return None unless the spikes span some time. An unknown time is NaN."""
    if dataset.times_s is None:
        return None
    known = np.isfinite(dataset.times_s)
    elapsed_s = np.where(known, dataset.times_s, np.nan) - dataset.times_s[known].min(
        initial=np.inf
    )
    return elapsed_s if (elapsed_s > 0).any() else None
