"""No text of an exported figure overlaps another or leaves the page."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.transforms import Affine2D

import dashboard
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import colour_by
from dashboard.charts.density import surface
from dashboard.charts.scatter import scatter3d
from dashboard.charts.style import ACCENT, axis, curve, figure
from tests.charts.rendering import render

pytestmark = pytest.mark.filterwarnings("error:No font")
FITS = ("genotypes", "table", "spikes", "tetrode")
KINDS = (*FITS, *(f"on-{kind}" for kind in FITS), "sort", "match")


@pytest.fixture
def drawn(monkeypatch):
    """Collect each text that goes into a PNG, with its corners and the size of the page."""
    texts = []

    def note(renderer, gc, x, y, text, font, angle, **_):
        width, height, descent = renderer.get_text_width_height_descent(text, font, False)
        upright = Affine2D().scale(width, height).translate(0, -descent)
        placed = upright.rotate_deg(angle).translate(x, renderer.height - y)
        corners = placed.transform([(0, 0), (1, 0), (1, 1), (0, 1)])
        texts.append((text, corners, (renderer.width, renderer.height)))

    monkeypatch.setattr(RendererAgg, "draw_text", note)
    return texts


def clashes(texts):
    outside = [text for text, box, page in texts if ((box < 0) | (box > page)).any()]
    return outside + [(a[0], b[0]) for a, b in combinations(texts, 2) if overlap(a[1], b[1])]


def overlap(one, other):
    for corners in (one, other):
        for side in np.diff(corners[:3], axis=0):
            if min(one @ side) >= max(other @ side) or min(other @ side) >= max(one @ side):
                return False
    return True


@pytest.mark.parametrize("width", [89, 183])
@pytest.mark.parametrize("kind", KINDS)
def test_the_texts_of_a_standard_figure_keep_apart(results, drawn, tmp_path, kind, width):
    dashboard.figure(results / kind, tmp_path / "a.png", width=width, dpi=120)
    assert {*"abc"} <= {text for text, *_ in drawn}
    assert clashes(drawn) == []


@pytest.mark.parametrize("width", [89, 183])
@pytest.mark.parametrize("settings", [{"colour": "metres_above_sea_level"}, {"marks": "both"}])
def test_colour_bars_and_names_keep_apart_too(results, drawn, tmp_path, settings, width):
    dashboard.figure(results / "genotypes", tmp_path / "a.png", width=width, dpi=120, **settings)
    assert clashes(drawn) == []


@pytest.mark.parametrize("width, lines", [(89, 3), (183, 2)])
def test_a_row_wraps_only_where_it_must(results, drawn, tmp_path, width, lines):
    dashboard.figure(results / "genotypes", tmp_path / "a.png", width=width, dpi=120)
    assert len({round(box[0, 1] / 10) for text, box, _ in drawn if text in {*"abcde"}}) == lines


def test_every_bar_of_a_tables_loadings_keeps_its_name(results, drawn, tmp_path):
    dashboard.figure(results / "table", tmp_path / "a.png", width=89, dpi=120)
    assert sum(text.startswith("LENGTH") for text, *_ in drawn) == 20


def test_both_axes_keep_their_zero_at_the_origin(drawn):
    across, up = axis(range=[0, 50]), axis(range=[0, 50])
    render(figure([curve([0, 50], [0, 50], ACCENT, 1)], xaxis=across, yaxis=up), "png", dpi=100)
    assert [text for text, *_ in drawn].count("0") == 2
    assert clashes(drawn) == []


def cameras():
    """Go around the box, from below it to straight above, near and far, and with a roll."""
    turns, tilts = np.radians(np.arange(0, 360, 45)), np.radians([-50, 0, 20, 65, 90])
    for number, (turn, tilt) in enumerate(product(turns, tilts)):
        turn += 0.13 * (number % 3)
        toward = np.array([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)])
        eye, up = (2.5, 1.7, 5, 2.5)[number % 4] * toward, (0.5 * (number % 7 == 6), 0, 1)
        vectors = {"eye": eye, "up": up, "center": (0, 0, -0.2)}
        yield {name: dict(zip("xyz", v, strict=True)) for name, v in vectors.items()}


@pytest.mark.parametrize("width", [89, 183])
@pytest.mark.parametrize("kind", ["surface", "scatter3d"])
def test_the_labels_of_a_box_keep_apart_from_any_side(drawn, kind, width):
    count = 3 if kind == "scatter3d" else 2
    points = np.random.default_rng(0).uniform(-1020, 1020, (count, 300))
    titles = [f"PC{number + 1} (12.3%)" for number in range(count)]
    plain, ids = colour_by(pd.DataFrame(index=range(300)), None), pd.Series(range(300))
    cloud = Cloud(list(points), titles, ((-1080, 1080),) * count, plain, ids)
    chart = scatter3d(cloud) if kind == "scatter3d" else surface(cloud, 12, False, "spikes", None)
    counts = []
    for camera in cameras():
        chart["layout"]["scene"]["camera"] = camera
        render(chart, "png", width_mm=width, dpi=100)
        assert clashes(drawn) == [], camera
        counts.append(len(drawn))
        drawn.clear()
    assert np.median(counts) >= 12, "labels are not kept apart by leaving them all out"
