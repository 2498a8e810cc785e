"""One recording on its axes, beside another on those axes and on its own."""

from typing import Any

from dash import Dash, Input, Output, ctx, html

from dashboard.analysis.comparing import SIDES, Comparison
from dashboard.analysis.view import View
from dashboard.charts.named import day_charts
from dashboard.charts.style import message
from dashboard.server import comparing
from dashboard.server.lab import Lab
from dashboard.web import chart_tools, gestures, main_chart, widgets
from dashboard.web.compare import cards, sorting
from dashboard.web.explore.panels import timing
from dashboard.web.panel import chart_outputs, shown
from dashboard.web.state import ZOOM, on_press, on_view, select

NAME, TITLE = comparing.AXES, "Axes"
BOTH, WAVEFORMS, INTERVALS = "both-densities", "both-waveforms", "both-intervals"


def layout(lab: Lab, view: View) -> tuple[list[Any], list[Any]]:
    comparison = comparing.compare(lab, view)
    reference, (first, second) = comparison.reference, comparison.names
    tools = widgets.row(
        *chart_tools.chart_controls(reference, view),
        *chart_tools.gesture_controls(reference, view),
        class_name="chart-tools",
    )
    titles = {
        "reference": f"{first} on its own axes",
        "projected": f"{second} on the axes of {first}",
        "own": f"{second} on its own axes",
        BOTH: f"Both on the axes of {first}",
    }
    sides = [cards.chart(name, title, zoomable=True) for name, title in titles.items()]
    below, actions = [cards.words("How the axes carry over", comparison.notes)], []
    if reference.dataset.snippets:
        below = [
            cards.words("How the axes carry over", [*sorting.last(comparison), *comparison.notes]),
            cards.chart(WAVEFORMS, "Waveforms"),
            cards.chart(INTERVALS, "Intervals", *timing.interval_controls(reference, view)),
        ]
        actions = sorting.controls(lab, view, comparison)
    status = cards.status_bar(
        html.Span(id="both-status", role="status"),
        widgets.button("Clear", "clear", **widgets.data(key="Escape")),
        *actions,
        widgets.download("Projected scores as CSV", "projected.csv"),
    )
    return [tools], [html.Div(sides, className="sides"), html.Div(below, className="below"), status]


def register(app: Dash, lab: Lab) -> None:
    outputs = [output for side in SIDES for output in main_chart.outputs(side)] + chart_outputs(
        BOTH
    )

    @on_view(
        app, outputs, main_chart.FIELDS, [Input(ZOOM, "data"), *map(main_chart.last_frame, SIDES)]
    )
    def draw_sides(view: View, zoom: Any, *frames: Any) -> list[Any]:
        comparison, lasts = comparing.compare(lab, view), zip(SIDES, frames, strict=True)
        sides = [
            _side(comparison, main_chart.Drawing(side, view, last, zoom)) for side, last in lasts
        ]
        both = _both(comparison, view, zoom, sides[0][-1]["frame"] if view.flat else None)
        return [value for values in (*sides, both) for value in values]

    @on_press(app, *map(main_chart.gesture, (*SIDES, BOTH)))
    def take_gesture(view: View) -> None:
        touched, gesture = ctx.triggered_id["of"], ctx.triggered[0]["value"]
        comparison = comparing.compare(lab, view)
        # On the overlay, a click where the reference has nothing is meant for the other day.
        for side in SIDES[:2] if touched == BOTH else [touched]:
            analysis = comparison.side(side)
            if rule := gestures.rule_of(gesture, analysis, view) if analysis else None:
                break
        select(view, rule, side)

    @on_view(
        app, chart_outputs(WAVEFORMS) + chart_outputs(INTERVALS), ("base", *timing.INTERVALS.fields)
    )
    def draw_spikes(view: View) -> list[Any]:
        comparison = comparing.compare(lab, view)
        waveforms = shown(lambda: day_charts.both_waveforms(comparison, view))
        return waveforms + shown(lambda: day_charts.both_intervals(comparison, view))

    @on_view(app, [Output("both-status", p) for p in ("children", "title")], ("base", "selection"))
    def show_status(view: View) -> list[str]:
        return [comparing.compare(lab, view).describe(view)] * 2


def _side(comparison: Comparison, drawing: main_chart.Drawing) -> list[Any]:
    side, view = drawing.name, drawing.view
    if (analysis := comparison.side(side)) is None:
        words = "There is too little here to have axes of its own."
        return [message(words), words, "", None]
    mask = comparison.masks(view)[side != "reference"]
    same_axes = (side == "own") == (view.selected_in == "own")
    return drawing.values(analysis, mask, comparison.ranges(view), outlined=same_axes)


def _both(comparison: Comparison, view: View, zoom: Any, frame: str | None) -> list[Any]:
    """The overlay zooms and takes clicks with the three views, while those are flat."""
    zoomed = zoom and zoom["frame"] == frame
    ranges = tuple((min(zoom[name]), max(zoom[name])) for name in "xy") if zoomed else None
    figure, caption = day_charts.both_densities(comparison, view, ranges)
    figure["layout"] |= {"meta": {"frame": frame}, "dragmode": "pan"} if frame else {}
    return [figure, "", caption]
