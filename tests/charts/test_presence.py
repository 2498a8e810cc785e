import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.days import presence
from tests.charts.rendering import render

NEURONS = pd.DataFrame(
    {"day": [1, 1, 2, 4, 4], "neuron": [1, 2, 2, 2, 3], "electrode": 1, "unit": 1}
)


def test_each_sighting_is_a_point_on_its_neurons_row():
    chart = presence(NEURONS, 4, None)
    y = go.Figure(chart).layout.yaxis
    labels = dict(zip(y.tickvals, y.ticktext, strict=True))
    points = [
        (day, neuron, labels[row])
        for trace in chart["data"]
        if trace["mode"] == "markers"
        for day, neuron, row in zip(trace["x"], trace["customdata"], trace["y"], strict=True)
    ]
    assert sorted(points) == [
        (row.day, row.neuron, str(row.neuron)) for row in NEURONS.itertuples()
    ]
    (dotted,) = (trace for trace in chart["data"] if "dash" in trace.get("line", {}))
    np.testing.assert_array_equal(dotted["x"], [2, 4, np.nan])


def test_it_exports_with_a_neuron_picked_out():
    chart = presence(NEURONS, 4, selected=2)
    assert chart["data"][-1]["customdata"] == [2, 2, 2]
    assert b">Neuron<" in render(chart, "svg")


def test_no_units_give_a_message():
    assert "no units" in presence(NEURONS[:0], 2, None)["layout"]["meta"]["message"]
