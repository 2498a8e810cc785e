"""Charts of selected spikes, each with its caption."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.analysis import spike_rules
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import selected_rows
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.analysis.spike_rules import TemplateMatch
from dashboard.analysis.view import View
from dashboard.charts.colouring import Swatch, unit_swatch
from dashboard.charts.intervals import isi_histogram
from dashboard.charts.style import ACCENT, INK, Figure
from dashboard.charts.waveforms import lines, mean_waveforms, reconstruction
from dashboard.core.dataset import Dataset
from dashboard.core.wording import percent
from dashboard.errors import EigenlensError
from dashboard.server.editing import whole_units
from dashboard.spikes.summaries import intervals_ms, mean_waveform

MAX_LEGEND = 3
NOTABLE_DEAD_TIME_MS = 0.2


@dataclass(frozen=True)
class Spikes:
    swatch: Swatch
    dataset: Dataset
    rows: np.ndarray
    template: np.ndarray | None = None
    dead_time_ms: float | None = None


def of_unit(shown: SortedAnalysis, number: int) -> Spikes:
    unit, rows = shown.sort.units.get(number), np.flatnonzero(shown.labels == number)
    template = unit.template.mean if unit and unit.template else None
    return Spikes(unit_swatch(number), shown.dataset, rows, template, shown.dead_time_ms)


def selection(analysis: Analysis, view: View) -> list[Spikes]:
    """Return the selected spikes; unit by unit where units are selected, or nothing is."""
    rule, swatch, template, dead_time_ms = view.selection, Swatch(None, "mean", ACCENT), None, None
    if isinstance(analysis, SortedAnalysis):
        neurons = [unit for unit in analysis.sort.units if unit not in analysis.sort.noise_units]
        if units := whole_units(rule) if rule else neurons:
            return [of_unit(analysis, unit) for unit in units]
        dead_time_ms = analysis.dead_time_ms
    if isinstance(rule, TemplateMatch):
        proposal = spike_rules.proposal(analysis, rule.source)
        swatch, template = unit_swatch(proposal.unit), proposal.mean
    return [Spikes(swatch, analysis.dataset, selected_rows(analysis, rule), template, dead_time_ms)]


def waveforms(sets: Sequence[Spikes]) -> tuple[Figure, str]:
    sets, snippets = _occupied(sets), sets[0].dataset.snippets
    assert snippets
    summaries = [(spikes.swatch, mean_waveform(spikes.dataset, spikes.rows)) for spikes in sets]
    figure = _tidy(mean_waveforms(summaries, snippets), sets)
    if len(sets) > 1:
        counts = " and ".join(f"{len(spikes.rows):,}" for spikes in sets)
        return (
            figure,
            f"Mean ± SD of {f'{counts} spikes' if len(sets) == 2 else f'{len(sets)} units'}.",
        )
    only = summaries[0][1]
    caption = f"Mean ± SD of {only.count:,} spikes, over {len(only.examples)} of them."
    if sets[0].template is None:
        return figure, caption
    template = lines(sets[0].template, snippets, INK, 1.5, "template")
    template["line"]["dash"] = "dot"
    figure["data"].append(template)
    return figure, f"{caption} Dots: template."


def one_spike(analysis: Analysis, row: int, count: int) -> tuple[Figure, str]:
    dataset, basis = analysis.dataset, analysis.outcome.projection.basis
    assert dataset.snippets
    count = min(count, len(basis))
    (waveform,) = dataset.matrix.block(np.array([row]))
    rebuilt = waveform.copy()
    rebuilt[basis.scaling.columns] = basis.reconstruct(analysis.coordinates[row, :count])
    when = "" if dataset.times_s is None else f" at {dataset.times_s[row]:,.4f} s"
    error = np.sqrt(np.nanmean((waveform - rebuilt) ** 2))
    caption = f"Spike {dataset.ids.iloc[row]}{when}. RMS error of the reconstruction: {error:.3g}."
    return reconstruction(waveform, rebuilt, count, dataset.snippets), caption


def intervals(sets: Sequence[Spikes], view: View) -> tuple[Figure, str]:
    gaps = [(s.swatch, intervals_ms(s.dataset, s.rows)) for s in _occupied(sets)]
    gaps = [(swatch, values) for swatch, values in gaps if len(values)]
    if not gaps:
        raise EigenlensError("One spike has no intervals. Select a cluster to see them.")
    short = [np.count_nonzero(values < view.refractory_ms) / len(values) for _, values in gaps]
    if len(gaps) == 1:
        count = len(gaps[0][1])
        shares = f"{round(short[0] * count):,} of {count:,} ({percent(short[0])})"
    else:
        shares = (
            " and ".join(map(percent, short)) if len(gaps) == 2 else f"Up to {percent(max(short))}"
        )
    caption, dead_time_ms = f"{shares} are under {view.refractory_ms:g} ms.", sets[0].dead_time_ms
    if dead_time_ms and dead_time_ms > NOTABLE_DEAD_TIME_MS:
        caption += f" The detector's dead time, in grey, hides those under {dead_time_ms:.2g} ms."
    return _tidy(
        isi_histogram(gaps, view.refractory_ms, view.longest_ms, dead_time_ms), sets
    ), caption


def _tidy(figure: Figure, sets: Sequence[Spikes]) -> Figure:
    """A long legend would crowd out the chart, and the table of units has the same colours."""
    figure["layout"]["showlegend"] &= len(sets) <= MAX_LEGEND
    return figure


def _occupied(sets: Sequence[Spikes]) -> list[Spikes]:
    if not (occupied := [spikes for spikes in sets if len(spikes.rows)]):
        raise EigenlensError("No spikes are selected.")
    return occupied
