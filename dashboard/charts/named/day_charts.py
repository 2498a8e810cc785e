"""Charts of days on top of each other, each with its caption.

`rows` are rows of `Matches.units`, all on one electrode: a pair, or one neuron's days.
"""

from collections.abc import Sequence

import numpy as np

from dashboard.analysis.comparing import Comparison
from dashboard.analysis.following import Matches
from dashboard.analysis.result import Ranges
from dashboard.analysis.view import View
from dashboard.charts import days as charts
from dashboard.charts.colouring import Swatch
from dashboard.charts.named import score_charts, spike_charts
from dashboard.charts.named.spike_charts import Drawn
from dashboard.core.wording import percent
from dashboard.errors import EigenlensError
from dashboard.spikes.matching.unit_summaries import COMPONENTS, INTERVAL_EDGES_MS
from dashboard.spikes.summaries import MeanWaveform


def both_densities(comparison: Comparison, view: View, ranges: Ranges | None) -> Drawn:
    """Without `ranges`, the frame is that of the three views."""
    flat = view.but(chart="scatter")
    sides = comparison.reference, comparison.projected
    clouds = [score_charts.cloud(side, flat, ranges or comparison.ranges(flat)) for side in sides]
    figure = charts.densities(list(zip(charts.swatches(comparison.names), clouds, strict=True)))
    shares = ", ".join(f"{share:.0%}" for share in reversed(charts.ENCLOSED))
    return figure, f"Contours hold {shares} of each."


def both_waveforms(comparison: Comparison, view: View) -> Drawn:
    figure, caption = spike_charts.waveforms(_selected(comparison, view))
    figure["layout"]["showlegend"] = True
    return figure, caption


def both_intervals(comparison: Comparison, view: View) -> Drawn:
    return spike_charts.intervals(_selected(comparison, view), view)


def waveforms(followed: Matches, rows: Sequence[int]) -> Drawn:
    known, counts = followed.summaries, followed.units["spikes"].iloc[rows].tolist()
    summaries = [
        (swatch, MeanWaveform(count, known.means[row], known.sds[row], known.means[:0]))
        for swatch, row, count in zip(_swatches(followed, rows), rows, counts, strict=True)
    ]
    spikes = " and ".join(f"{count:,}" for count in counts)
    caption = f"Mean ± SD of {spikes} spikes." if len(rows) < 3 else _ramp(followed, rows)
    return charts.waveforms(summaries, followed.snippets), caption


def intervals(followed: Matches, rows: Sequence[int]) -> Drawn:
    days = zip(_swatches(followed, rows), followed.summaries.intervals[rows], strict=True)
    if not (timed := [(swatch, shares) for swatch, shares in days if shares.any()]):
        raise EigenlensError("There are no intervals to show, for want of spike times.")
    untimed = len(rows) - len(timed)
    caption = f"Days without intervals: {untimed}." if untimed else "On a logarithmic scale."
    return charts.intervals(timed, INTERVAL_EDGES_MS), caption


def places(followed: Matches, rows: Sequence[int]) -> Drawn:
    units, summaries = followed.units.iloc[rows], followed.summaries
    electrode, points = units["electrode"].iloc[0], summaries.points
    points = points[(points["electrode"] == electrode) & points["day"].isin(units["day"])]
    keys = units[["day", "unit"]].to_numpy()
    masks = [((points["day"] == day) & (points["unit"] == unit)).to_numpy() for day, unit in keys]
    xy = points[COMPONENTS[:2]].to_numpy()
    days = [(s, xy[m]) for s, m in zip(_swatches(followed, rows), masks, strict=True) if m.any()]
    if not days:
        raise EigenlensError("The spikes of this electrode do not vary, so it has no axes.")
    axes = summaries.axes.set_index("electrode").loc[electrode]
    titles = [f"{name} ({percent(axes[name])})" for name in COMPONENTS[:2]]
    caption = f"Axes of day {axes['day']:.0f}. Grey: other spikes."
    return charts.places(days, xy[~np.any(masks, axis=0)], titles), caption


def _selected(comparison: Comparison, view: View) -> list[spike_charts.SpikeSet]:
    sides = zip(charts.swatches(comparison.names), comparison.rows(view), strict=True)
    return [spike_charts.SpikeSet(swatch, side.dataset, rows) for swatch, (side, rows) in sides]


def _swatches(followed: Matches, rows: Sequence[int]) -> list[Swatch]:
    keys = followed.units[["day", "unit"]].to_numpy()[list(rows)]
    return charts.swatches([f"Day {day}, unit {unit}" for day, unit in keys])


def _ramp(followed: Matches, rows: Sequence[int]) -> str:
    days = followed.units["day"].iloc[rows]
    return f"Means, from blue on day {days.min()} to yellow on day {days.max()}."


# The charts of a pair of units or of one neuron, by their name, with their titles.
OF_UNITS = {
    "waveforms": ("Waveforms", waveforms),
    "intervals": ("Intervals", intervals),
    "places": ("Place in PC space", places),
}
