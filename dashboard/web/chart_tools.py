"""The toolbar of the main charts."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, html, no_update, set_props

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.named import score_charts
from dashboard.core.numerals import Numeral
from dashboard.core.selection import Circle
from dashboard.server.lab import Lab
from dashboard.web import main_chart, typed, widgets
from dashboard.web.state import SELECTION, ZOOM, control, on_press, on_view, part, select

# In a narrow card, tools move to the next line rather than shrink until they cannot be read.
_WRAPS = {"flexWrap": "wrap", "rowGap": 4}
_AXIS_MENU: Any = {"w": 136, "maxDropdownHeight": "70vh"}
RADIUS_FIELDS = "radius-fields"
_CHARTS = {
    "scatter": "2D",
    "scatter3d": "3D",
    "density": "Density",
    "surface": "Surface",
    "pairs": "Pairs",
}
_DRAGS = {"lasso": "Lasso", "select": "Box", "drawcircle": "Circle", "pan": "Pan"}
_CLICKS = {"cluster": "Cluster", "point": "Point"}
_COUNTS = {"linear": "Linear", "log": "Log"}
_CIRCLE = {"x": "Centre x", "y": "Centre y", "radius": "Radius"}
_CIRCLE_NUMERALS = Numeral(), Numeral(), Numeral(0)
# Which tools apply, by the name of their group in the toolbar.
_APPLIES = {
    "xy": lambda view: view.chart != "pairs",
    "z": lambda view: view.chart == "scatter3d",
    "drag": lambda view: view.flat or view.chart == "pairs",
    "circle": lambda view: view.flat and view.drag == "drawcircle",
    "bins": lambda view: view.chart in ("density", "surface"),
}


def chart_controls(analysis: Analysis, view: View, *others: Analysis) -> list[Any]:
    x, y, z = axis_controls(view, "xyz", analysis, *others)
    chart = widgets.segments("chart", _CHARTS, view.chart, "Chart")
    return [widgets.row(chart, _tools("xy", view, x, y), _tools("z", view, z), style=_WRAPS)]


def axis_controls(view: View, fields: str, first: Analysis, *others: Analysis) -> list[Any]:
    """Offer the components of the first analysis, and the names that all of them have."""
    labels = {
        axis: label
        for axis, label in first.axis_labels(len(fields)).items()
        if all(side.has_axis(axis) for side in others)
    }
    view = view.within(first, *others)
    menus = {
        name: widgets.choice(name, labels, getattr(view, name), **_AXIS_MENU) for name in fields
    }
    return [widgets.inline(name, menu) for name, menu in menus.items()]


def gesture_controls(analysis: Analysis, view: View) -> list[Any]:
    clicks = widgets.segments("click", _CLICKS, view.click, "A click picks")
    drags = widgets.segments("drag", _DRAGS, view.drag, "Dragging draws")
    usual_bins = str(score_charts.default_bins(analysis))
    bins = widgets.number(control("bins"), view.bins, step=10, w=58, placeholder=usual_bins)
    counts = widgets.segments("counts", _COUNTS, view.counts, "Scale of counts")
    return [
        widgets.row(html.Span("Click", className="muted"), clicks),
        _tools("drag", view, html.Span("Drag", className="muted"), drags),
        _tools("circle", view, *_circle_fields(view)),
        _tools("bins", view, widgets.inline("Bins", bins), counts),
        widgets.button("Reset zoom", "reset-zoom", key="0", display="none"),
    ]


def _circle_fields(view: View) -> list[Any]:
    """They come with their tool, so that their callbacks do not run for any other."""
    fields = [
        widgets.inline(label, widgets.number(part("circle", name), None, w=78))
        for name, label in _CIRCLE.items()
    ]
    is_in_use = _APPLIES["circle"](view)
    return [widgets.row(*fields, id=RADIUS_FIELDS, style=_WRAPS)] if is_in_use else []


def register(app: Dash, lab: Lab) -> None:
    @app.callback(Output(ZOOM, "data"), Input("reset-zoom", "n_clicks"), State(ZOOM, "data"))
    def reset_zoom(_clicks: int, zoom: Any) -> Any:
        return main_chart.unzoomed(zoom)

    @app.callback(Output("reset-zoom", "display"), Input(ZOOM, "data"))
    def offer_reset(zoom: Any) -> str:
        return "block" if zoom and "frame" in zoom else "none"

    groups = [Output(part("tools", name), "hidden") for name in _APPLIES]

    @on_view(app, [*groups, Output(part("tools", "circle"), "children")], ("chart", "drag"))
    def show_tools(view: View) -> list[Any]:
        return [*(not applies(view) for applies in _APPLIES.values()), _circle_fields(view)]

    @on_view(app, Output(RADIUS_FIELDS, "hidden"), ("base", "x", "y"))
    def offer_radius(view: View) -> bool:
        return not lab.shown(view).share_a_unit((view.x, view.y))

    _register_selecting(app)


def _register_selecting(app: Dash) -> None:
    fields = [part("circle", name) for name in _CIRCLE]
    outputs = [Output(field, "value") for field in fields]

    @on_view(app, outputs, ("base", "selection"), [Input(field, "value") for field in fields])
    def keep_circle(view: View, *texts: Any) -> list[Any]:
        """Typed numbers make a circle, and a drawn circle fills them in."""
        rule = view.selection
        drawn = [*rule.centre, rule.radius] if isinstance(rule, Circle) else [None] * 3
        x, y, radius = given = list(map(typed.number, fields, texts, _CIRCLE_NUMERALS))
        if ctx.triggered_id in (SELECTION, None) or len(ctx.triggered) > 1:
            return list(map(_refilled, fields, given, drawn))
        if None not in given and given != drawn:
            select(view, Circle((view.x, view.y), (x, y), radius), view.selected_in)
        return [no_update] * 3

    @on_press(app, "clear")
    def clear_selection(view: View) -> None:
        select(view, None)


def _refilled(field: Any, old: float | None, new: float | None) -> Any:
    if old == new:
        return no_update
    set_props(field, {"error": None})
    return widgets.printed(new)


def _tools(name: str, view: View, *controls: Any) -> html.Div:
    hidden = not _APPLIES[name](view)
    return widgets.row(*controls, id=part("tools", name), hidden=hidden, style=_WRAPS)
