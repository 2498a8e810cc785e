"""One recording on its axes, beside another on those axes and on its own."""

from typing import Any

from dash import Dash, Input, Output, ctx, html

from dashboard.analysis.comparing import SIDES, Comparison
from dashboard.analysis.view import View
from dashboard.charts.named import day_charts
from dashboard.server import comparing
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, chart_tools, gestures, main_chart, widgets
from dashboard.web.compare import cards, shared_legend, sorting
from dashboard.web.explore.panels import timing
from dashboard.web.state import ZOOM, on_press, on_view, select

NAME, TITLE = comparing.AXES, "Axes"
BOTH, WAVEFORMS, INTERVALS = "both-densities", "both-waveforms", "both-intervals"


def layout(lab: Lab, view: View) -> tuple[list[Any], list[Any]]:
    comparison = comparing.compare(lab, view)
    reference, (first, second) = comparison.reference, comparison.names
    tools = chart_tools.chart_controls(reference, view, comparison.projected)
    tools += chart_tools.gesture_controls(reference, view)
    if not reference.dataset.snippets:
        current = view.colour_of(reference)
        tools.append(
            cards.colour_picker(view, "colour", "Colour by", reference.colourable, current)
        )
    titles = {
        "reference": f"{first} on its own axes",
        "projected": f"{second} on the axes of {first}",
        "own": f"{second} on its own axes",
        BOTH: f"Both on the axes of {first}",
    }
    sides = [chart_cards.card(name, title, zoomable=True) for name, title in titles.items()]
    notes = [*sorting.last(comparison), *comparison.notes]
    below, actions = [cards.words("How the axes carry over", notes)], []
    if reference.dataset.snippets:
        limits = timing.interval_controls(reference, view)
        below.append(chart_cards.card(WAVEFORMS, "Waveforms"))
        below.append(chart_cards.card(INTERVALS, "Intervals", *limits))
        actions = sorting.controls(lab, view, comparison)
    status = cards.status_bar(
        html.Span(id="both-status", role="status"),
        widgets.button("Clear", "clear", key="Escape"),
        *actions,
        widgets.download("Projected scores as CSV", "projected.csv"),
    )
    body = [html.Div(sides, className="sides"), shared_legend.card()]
    body += [html.Div(below, className="below"), status]
    return [widgets.row(*tools, class_name="chart-tools")], body


def register(app: Dash, lab: Lab) -> None:
    shared_legend.register(app, lab)
    outputs = [output for side in SIDES for output in main_chart.outputs(side)]
    inputs: Any = [Input(ZOOM, "data"), *map(main_chart.last_frame, SIDES)]

    outputs += [*chart_cards.outputs(BOTH), Output(shared_legend.ID, "children")]

    @on_view(app, outputs, main_chart.FIELDS, inputs)
    def draw_sides(view: View, zoom: Any, *frames: Any) -> list[Any]:
        comparison, values = comparing.compare(lab, view), []
        view = view.within(comparison.reference, comparison.projected)
        for side, last in zip(SIDES, frames, strict=True):
            values += _side(comparison, side, view, zoom, last)
        return [*values, *_both(comparison, view, zoom), shared_legend.lines(comparison, view)]

    @on_press(app, *map(main_chart.gesture, (*SIDES, BOTH)))
    def take_gesture(view: View) -> None:
        touched, gesture = ctx.triggered_id["of"], ctx.triggered[0]["value"]
        comparison = comparing.compare(lab, view)
        view = view.within(comparison.reference, comparison.projected)
        # The overlay shows densities. A click where the reference has none is for the other day.
        seen = view.but(chart="density") if touched == BOTH else view
        for side in SIDES[:2] if touched == BOTH else [touched]:
            analysis = comparison.drawn(side)
            if rule := gestures.rule_of(gesture, analysis, seen) if analysis else None:
                break
        select(view, rule, side)

    @on_view(app, chart_cards.outputs(WAVEFORMS, INTERVALS), ("base", *timing.INTERVALS.fields))
    def draw_spikes(view: View) -> list[Any]:
        comparison = comparing.compare(lab, view)
        drawn = [
            chart_cards.shown(draw, comparison, view)
            for draw in (day_charts.both_waveforms, day_charts.both_intervals)
        ]
        for figure, *_ in drawn:
            figure["layout"]["showlegend"] = False
        return [value for values in drawn for value in values]

    @on_view(app, [Output("both-status", p) for p in ("children", "title")], ("base", "selection"))
    def show_status(view: View) -> list[str]:
        return [comparing.compare(lab, view).describe(view)] * 2


def _side(comparison: Comparison, side: str, view: View, zoom: Any, last: Any) -> list[Any]:
    if (analysis := comparison.drawn(side)) is None:
        return [*chart_cards.absent(comparison.why_not_own), None]
    mask, whole = comparison.masks(view)[side != "reference"], comparison.ranges(view)
    same_axes = (side == "own") == (view.selected_in == "own")
    return main_chart.draw(side, analysis, view, mask, zoom, last, whole, outlined=same_axes)


def _both(comparison: Comparison, view: View, zoom: Any) -> list[Any]:
    """The overlay zooms and takes clicks with the three views, while those are flat."""
    ranges = main_chart.zoomed(view, zoom) if view.flat else None
    figure, caption = day_charts.both_densities(comparison, view, ranges)
    if view.flat:
        chart_cards.give_tool(figure, main_chart.frame_of(view), "pan")
    return [figure, "", caption]
