"""The image that a browser gets has each point where its trace had it."""

import base64
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from dashboard.charts import style
from dashboard.charts.colouring import colour_by
from dashboard.charts.scatter import scatter
from dashboard.charts.screen import LINE_STEPS, STEPS, on_screen
from dashboard.web.sending import fingerprint
from tests.charts.test_clouds import OUTSIDE, cloud

COUNT = 400
TABLES = {
    "plain": {},
    "many groups": {"colour": pd.Categorical(np.arange(COUNT) % 60)},
    "numbers": {"colour": np.linspace(0.5, 9.5, COUNT)},
}


def coloured(name):
    table = pd.DataFrame(TABLES[name], index=range(COUNT))
    return replace(cloud(COUNT), colouring=colour_by(table, next(iter(table), None)))


def places_in(image):
    """Return (places, 2) on the chart's axes, of all dots, symbols and corners of lines."""
    shares = []
    for one in ElementTree.fromstring(base64.b64decode(image["source"].split(",")[1])).iter():
        if one.tag.endswith("use"):
            shares.append([float(one.get(axis).rstrip("%")) / 100 for axis in "xy"])
        elif one.tag.endswith("}path"):
            shares += list(np.array(re.findall(r"M(\d+),(\d+)", one.get("d")), float) / STEPS)
        elif one.tag.endswith("polyline"):
            shares += list(
                np.array(one.get("points").split(","), float).reshape(-1, 2) / LINE_STEPS
            )
    return np.multiply(shares, (image["sizex"], -image["sizey"])) + np.array(
        [image["x"], image["y"]]
    )


@pytest.mark.parametrize("name", TABLES)
def test_each_point_is_drawn_once_in_its_place_and_can_be_found(name):
    points = coloured(name)
    figure = on_screen(scatter(points, points.coordinates[0] > 0.3))
    true, drawn = np.transpose(points.coordinates), places_in(*figure["layout"]["images"])
    near = np.delete(true, OUTSIDE, axis=0)
    assert len(drawn) == len(near)
    assert np.abs(near[:, None] - drawn).max(axis=2).min(axis=1).max() < 0.003
    found = pd.concat(
        pd.DataFrame({"x": trace["x"], "y": trace["y"]}, trace["text"])
        for trace in figure["data"]
        if trace.get("text")
    )
    assert found.loc[[f"&lt;{row}&gt;" for row in range(COUNT)]].to_numpy() == pytest.approx(true)
    assert sum("colorbar" in one.get("marker", {}) for one in figure["data"]) == (name == "numbers")


def test_a_selection_changes_the_image_alone():
    points = coloured("many groups")
    first, second = (on_screen(scatter(points, values > 0)) for values in points.coordinates)
    assert fingerprint(first["data"]) == fingerprint(second["data"])
    assert first["layout"]["images"] != second["layout"]["images"]


@pytest.mark.parametrize(("count", "is_imaged"), [(50, True), (3, False)])
def test_many_lines_become_an_image_but_a_few_stay(count, is_imaged):
    y = np.random.default_rng(1).normal(size=(count, 9))
    y[:, -1] = np.nan
    lines = style.curve(np.tile(np.arange(9.0), count), y.ravel(), style.GREY, 1, hoverinfo="skip")
    images = on_screen(style.figure([lines]))["layout"]["images"]
    assert bool(images) == is_imaged
    for image in images:
        assert places_in(image)[:, 1] == pytest.approx(y[:, :-1].ravel(), abs=0.01)
