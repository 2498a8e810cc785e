"""Each unit's waveform and intervals, beside the main chart. A click on a unit selects it.

Its callbacks have their outputs within it, so none of them runs while it is shut.
"""

from typing import Any

import numpy as np
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts import sketches
from dashboard.charts.named import spike_charts
from dashboard.charts.named.spike_charts import GALLERY, SpikeSet
from dashboard.charts.waveforms import reach, scale_in_words
from dashboard.core.dataset import UNIT
from dashboard.core.density import Range
from dashboard.core.selection import Group
from dashboard.core.wording import joined, percent, three_figures
from dashboard.server.lab import Lab
from dashboard.spikes.editing import NOISE
from dashboard.spikes.summaries import MeanWaveform, intervals_ms, mean_waveform
from dashboard.web import chart_cards, panes, widgets
from dashboard.web.state import BASE, control, on_press, on_view, part, select

OPENER, CLOSER, TILES, DRAWN = "open-gallery", "close-gallery", "gallery-tiles", "gallery-drawn"
_LIMITS = ("refractory_ms", "longest_ms")
_NO_UNITS = "There are no units yet."


def opener(view: View) -> Any:
    hint = "Show or hide each unit's waveforms and intervals (g)"
    return widgets.button("Gallery", OPENER, "subtle", hint, key="g", **_expanded(view))


def layout(view: View) -> list[Any]:
    place = html.Div(_content(view), GALLERY, className="gallery")
    return [place, widgets.unseen("gallery", view.gallery)]


def register(app: Dash, lab: Lab) -> None:
    shown = [Output(control("gallery"), "value"), Output(GALLERY, "children")]

    @on_press(app, OPENER, Input(CLOSER, "n_clicks", allow_optional=True), outputs=shown)
    def toggle(view: View) -> list[Any]:
        view = view.but(gallery="shut" if view.gallery == "open" else "open")
        set_props(OPENER, _expanded(view))
        return [view.gallery, _content(view)]

    outputs = [Output(TILES, "children"), Output(DRAWN, "data")]

    @on_view(
        app, outputs, ("base", "selection", *_LIMITS), [State(DRAWN, "data"), State(BASE, "data")]
    )
    def follow(view: View, drawn: Any, base: str) -> Any:
        """A new selection only marks the tiles, so that the one just pressed keeps the focus."""
        analysis = lab.shown(view)
        marks = _marks(analysis, view)
        now = [base, list(marks), view.model_dump(include={"revision", *_LIMITS})]
        if now != drawn:
            return [_tiles(analysis.whole, view, marks), now]
        for unit, mark in marks.items():
            set_props(part("tile", unit), mark)
        return [no_update, no_update]

    @on_press(app, part("tile", ALL))
    def pick(view: View) -> None:
        unit = ctx.triggered_id["of"]
        is_picked = selecting.whole_units(view.selection) == (unit,)
        select(view, None if is_picked else Group(UNIT, str(unit)))


def _expanded(view: View) -> dict[str, Any]:
    return {"aria-expanded": str(view.gallery == "open").lower()}


def _content(view: View) -> list[Any]:
    if view.gallery != "open":
        return []
    look: Any = {"className": "icon-button closer", **widgets.named("Close the Gallery")}
    head = [
        html.H2("Gallery"),
        chart_cards.export_menu(GALLERY),
        panes.enlarger(GALLERY, "the Gallery"),
        html.Button(id=CLOSER, title="Back to the panels (g)", **look),
    ]
    card = widgets.card(head, [html.Div(id=TILES, className="slot"), dcc.Store(DRAWN)])
    return [panes.handle(GALLERY, "right", "the Gallery"), card]


def _marks(analysis: Analysis, view: View) -> dict[int, dict[str, Any]]:
    """Return the attributes that say how much of each unit is selected."""
    mask, whole, marks = selecting.selected(analysis, view.selection), analysis.whole, {}
    ticked = selecting.whole_units(view.selection)
    for unit in (*whole.sort.neurons, *whole.sort.noise_units):
        own = selecting.unit_rows(whole, (unit,))
        # A ticked unit is selected whole, also where a refit shows only a part of it.
        picked = own if mask is None or unit in ticked else own & analysis.in_whole(mask)
        total, chosen = np.count_nonzero(own), np.count_nonzero(picked)
        marks[int(unit)] = {
            "aria-pressed": str(unit in ticked).lower(),
            "className": "unit-tile" if chosen else "unit-tile faint",
            "data-count": f"{total:,}" if chosen in (0, total) else f"{chosen:,} of {total:,}",
        }
    return marks


def _tiles(analysis: Analysis, view: View, marks: dict[int, dict[str, Any]]) -> list[Any]:
    snippets = analysis.dataset.snippets
    if not (marks and snippets):
        return [html.P(_NO_UNITS, className="caption")]
    sets = {unit: spike_charts.of_unit(analysis, unit) for unit in marks}
    means = {n: mean_waveform(one.dataset, one.rows) for n, one in sets.items() if len(one.rows)}
    # Artefacts would flatten the neurons, so noise has scales of its own.
    neurons = [mean for unit, mean in means.items() if unit in analysis.sort.neurons]
    span, tiles = reach(neurons), []
    for unit, spikes in sets.items():
        pictures: list[Any] = []
        if mean := means.get(unit):
            own_span = span if unit in analysis.sort.neurons else reach([mean])
            pictures = [_waveform(spikes, mean, own_span), *_intervals(spikes, view)]
        content = [_title(analysis, unit), *pictures]
        tiles.append(html.Button(content, part("tile", unit), **marks[unit]))
    caption = joined(
        f"Mean ± SD. {scale_in_words(span, snippets)}" if neurons else "",
        "Noise has its own scale." if analysis.sort.noise_units else "",
        "" if analysis.dataset.times_s is None else _intervals_in_words(view),
    )
    return [html.Div(tiles, className="unit-tiles"), html.P(caption, className="caption")]


def _title(analysis: Analysis, number: int) -> html.Span:
    unit, name = analysis.sort.units[number], selecting.unit_name(analysis, number).capitalize()
    template = f"template, under {three_figures(unit.template.threshold)}" if unit.template else ""
    grade = "" if unit.grade == NOISE else unit.grade
    return html.Span(" · ".join(filter(None, [name, unit.name, grade, template])), className="name")


def _waveform(spikes: SpikeSet, mean: MeanWaveform, span: Range) -> html.Img:
    snippets, colour = spikes.dataset.snippets, spikes.swatch.colour
    assert snippets
    source = sketches.waveform(mean, snippets, span, colour, spikes.template)
    return html.Img(src=source, alt="Mean waveform", className="waveform")


def _intervals(spikes: SpikeSet, view: View) -> list[Any]:
    if spikes.dataset.times_s is None:
        return []
    gaps_ms = intervals_ms(spikes.dataset, spikes.rows)
    source = sketches.intervals(gaps_ms, view.refractory_ms, view.longest_ms, spikes.swatch.colour)
    short = percent(float(np.mean(gaps_ms < view.refractory_ms))) if len(gaps_ms) else "–"
    picture = html.Img(src=source, alt="Intervals", className="intervals")
    return [picture, html.Span(short, className="short")]


def _intervals_in_words(view: View) -> str:
    return f"Intervals to {view.longest_ms:g} ms, and the share under {view.refractory_ms:g} ms."
