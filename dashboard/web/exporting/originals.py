"""Draws a chart again with traces, where the browser was given an image of them."""

from dashboard.analysis import selecting
from dashboard.analysis.comparing import SIDES
from dashboard.charts.named import placements, score_charts
from dashboard.charts.screen import has_image_of_traces
from dashboard.charts.style import Figure
from dashboard.server import comparing
from dashboard.server.exporting import COMPARE, Screen
from dashboard.web.explore.slots import PANELS
from dashboard.web.sending import plain


def with_traces(screen: Screen, name: str, shown: Figure) -> Figure:
    """The layout stays the browser's, as only it knows the frame. The Gallery has no figure."""
    if not (shown and has_image_of_traces(shown)):
        return shown
    drawn = plain(_drawn(screen, name))
    images = drawn["layout"].get("images", [])
    return {"data": drawn["data"], "layout": shown["layout"] | {"images": images}}


def _drawn(screen: Screen, name: str) -> Figure:
    lab, view = screen.lab, screen.view
    if screen.page == COMPARE:
        comparison = comparing.compare(lab, view)
        if name not in SIDES:
            return placements.chart(comparison, view)[0]
        view = view.within(comparison.reference, comparison.projected)
        side, mask = comparison.drawn(name), comparison.masks(view)[name != "reference"]
        assert side
        return score_charts.main_chart(side, view, mask, comparison.ranges(view))
    analysis = lab.shown(view)
    if name in PANELS:
        return PANELS[name].drawn(analysis, view)[0]
    mask = selecting.selected(analysis, view.selection)
    return score_charts.main_chart(analysis, view.within(analysis), mask)
