"""Spikes and firing rates against time, which show drift and units that come and go."""

import numpy as np

from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import unit_colouring, unit_swatch
from dashboard.charts.style import Figure, axis, compact, curve, message, panel
from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.density import extent
from dashboard.spikes.grouping import rows_by_label
from dashboard.spikes.summaries import elapsed_s, time_axis

# A file's clock can start so late that a browser's single precision would merge its seconds.
TIME_TITLE = "Time since the first spike (s)"
RATE_BINS, SPIKES_PER_BIN = (5, 120), 25
MAX_LEGEND_UNITS = 5


def time_cloud(dataset: Dataset, labels: np.ndarray, values: np.ndarray, title: str) -> Cloud:
    """Place a value of every spike against time; without times, against the spike's number."""
    x = time_axis(dataset)
    titles = ["Spike, in file order" if elapsed_s(dataset) is None else TIME_TITLE, title]
    ranges = ((-0.01 * float(x.max()), 1.01 * float(x.max())), extent(values))
    coordinates = [x, np.asarray(values, float)]
    return Cloud(coordinates, titles, ranges, unit_colouring(labels), dataset.ids, False)


def firing_rates(dataset: Dataset, labels: np.ndarray) -> Figure:
    """Draw each unit's rate; without units, that of all spikes."""
    times_s = elapsed_s(dataset)
    if times_s is None:
        return message("A firing rate needs spikes at different times, and this file gives none.")
    groups = rows_by_label(labels)
    groups = {unit: rows for unit, rows in groups.items() if unit != NO_UNIT} or groups
    typical = np.median([len(rows) for rows in groups.values()])
    bins, end_s = int(np.clip(typical / SPIKES_PER_BIN, *RATE_BINS)), float(np.nanmax(times_s))
    traces = []
    for unit, rows in groups.items():
        counts, edges_s = np.histogram(times_s[rows], bins, (0, end_s))
        swatch = unit_swatch(unit)
        rates = compact(np.append(counts, counts[-1]) * bins / end_s)
        trace = curve(compact(edges_s), rates, swatch.colour, 1.4, hovertemplate="%{y:.3~r} Hz")
        trace["line"]["shape"] = "hv"
        traces.append(trace | {"name": swatch.name})
    return panel(
        traces,
        legend=1 < len(traces) <= MAX_LEGEND_UNITS,
        xaxis=axis(TIME_TITLE, range=[0, end_s]),
        yaxis=axis("Rate (Hz)", rangemode="tozero"),
    )
