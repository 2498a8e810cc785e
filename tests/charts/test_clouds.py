"""How the main charts look: found rows, colours in both themes, and dots of any number."""

import base64
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dashboard.charts import density, found, pairs, style
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import colour_by, group_swatch
from dashboard.charts.export.numbers import numbers_of
from dashboard.charts.export.points import sharpened
from dashboard.charts.raster import PNG_PREFIX
from dashboard.charts.scatter import scatter, scatter3d
from tests.charts.rendering import render

DARK_CARD, LIGHT_CARD = "#202329", "#ffffff"
CHARTS = {
    "markers": lambda row: scatter(*with_row(cloud(300), row)),
    "picture": lambda row: scatter(*with_row(cloud(6000), row)),
    "3D": lambda row: scatter3d(*with_row(cloud(13_000, 3), row)),
    "density": lambda row: density.heat_map(cloud(300), 20, False, "rows", np.arange(300) == row),
    "surface": lambda row: density.surface(cloud(300), 20, False, "rows", np.arange(300) == row),
    "pairs": lambda row: pairs.pairs_grid([cloud(2000)], 2, np.arange(2000) == row),
}
AMID, OUTSIDE = 7, 8


def cloud(count, axes=2):
    points = np.random.default_rng(0).normal(size=(axes, count))
    points[:, AMID], points[0, OUTSIDE] = 0, 90
    colouring = colour_by(pd.DataFrame(index=range(count)), None)
    ids = pd.Series([f"<{row}>" for row in range(count)])
    return Cloud(list(points), [*"xyz"][:axes], ((-4, 4),) * axes, colouring, ids)


def with_row(points, row):
    return points, np.arange(len(points)) == row


def pixels_of(picture):
    png = base64.b64decode(picture["source"].removeprefix(PNG_PREFIX))
    return np.asarray(Image.open(io.BytesIO(png)))


def contrast(colour, card, opacity=1):
    """WCAG 2's ratio."""
    behind = np.array(style.rgb(card))
    shown = np.array([opacity * np.array(style.rgb(colour)) + (1 - opacity) * behind, behind]) / 255
    linear = np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)
    low, high = np.sort(linear @ [0.2126, 0.7152, 0.0722]) + 0.05
    return high / low


@pytest.mark.parametrize("row", [AMID, OUTSIDE])
@pytest.mark.parametrize("chart", CHARTS)
def test_a_found_row_shows_on_paper(chart, row):
    png = render(CHARTS[chart](row), "png", dpi=110)
    picture = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)
    assert (np.abs(picture - style.rgb(style.FOUND)).max(axis=2) < 25).sum() > 15


def test_a_scene_names_found_rows_over_all_else():
    notes = [CHARTS[name](OUTSIDE)["layout"]["scene"]["annotations"] for name in ("3D", "surface")]
    assert [(one[0]["text"], one[0]["x"] < 4) for one in notes] == [
        ("&lt;8&gt; (farther out)", True)
    ] * 2


def test_a_few_rows_are_marked_but_not_a_cluster_and_no_mark_is_a_row():
    points = cloud(300)
    few, many = (scatter(points, np.arange(300) < count) for count in (5, 50))
    assert any(map(found.is_mark, few["data"])) and not any(map(found.is_mark, many["data"]))
    assert len(numbers_of(few)) == 300


def test_every_colour_shows_on_both_cards():
    groups = {group_swatch("", index).colour for index in range(120)}
    assert len(groups) == 36 and style.FOUND not in groups
    for colour in (*groups, *style.RAMP, style.GREY, style.INK, style.FOUND):
        assert contrast(colour, DARK_CARD) >= 3, colour
        assert contrast(colour, LIGHT_CARD) >= 1.5, colour
        assert contrast(colour, DARK_CARD, style.DIMMED * style.MARKER_OPACITY) >= 1.35, colour


@pytest.mark.parametrize("frame_px", [(300, 500), (1200, 700)])
def test_a_dot_of_a_picture_is_a_marker_at_any_size(frame_px):
    marker = scatter(cloud(4900))["data"][0]
    points = replace(cloud(5100), frame_px=frame_px)
    _, chosen = scatter(points, np.isin(np.arange(5100), [AMID, OUTSIDE]))["layout"]["images"]
    dot = pixels_of(chosen)
    assert dot.shape[1] == pytest.approx(chosen["sizex"] * points.px_per_unit[0], abs=1)
    ink = marker["opacity"] * np.pi * (marker["marker"]["size"] / 2) ** 2
    assert dot[..., 3].sum() / 255 == pytest.approx(ink, rel=0.05)
    assert dot[dot[..., 3] > 0, :3].mean(axis=0) == pytest.approx(style.rgb(style.ACCENT), abs=4)


@pytest.mark.parametrize("left", [-9, 0.5], ids=["from the edge", "amid"])
def test_a_selection_s_picture_is_a_cutting_of_the_whole_frame(left):
    points = cloud(6000)
    x, y = points.coordinates
    mask = (x > left) & (y > 0.2) & (y < 1)
    whole, chosen = scatter(points, mask)["layout"]["images"]
    uncut, part = pixels_of({"source": points.stipple.png(mask)}), pixels_of(chosen)
    top = round(len(uncut) * (whole["y"] - chosen["y"]) / whole["sizey"])
    start = round(uncut.shape[1] * (chosen["x"] - whole["x"]) / whole["sizex"])
    assert part.size < uncut.size / 4 and part.sum() == uncut.sum()
    assert (uncut[top:, start:][: len(part), : part.shape[1]] == part).all()


def test_paper_draws_both_alike_too():
    small, large = (sharpened(scatter(one), [one])["data"][0] for one in map(cloud, (4900, 5100)))
    assert large["opacity"] == pytest.approx(small["opacity"], abs=0.01)
    assert large["marker"]["size"] == pytest.approx(small["marker"]["size"], rel=0.02)


def test_the_cells_of_pairs_have_small_markers():
    assert pairs.pairs_grid([cloud(300)], 2, None)["data"][0]["marker"]["size"] < 12


def test_a_box_shrinks_to_fit_a_narrow_frame():
    wide, narrow = (
        scatter3d(replace(cloud(50, 3), frame_px=(width, 500)))["layout"]["scene"]["aspectratio"]
        for width in (900, 350)
    )
    assert narrow["x"] < 0.6 * wide["x"]
