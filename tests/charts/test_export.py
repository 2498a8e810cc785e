import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image
from pypdf import PdfReader

from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import colour_by
from dashboard.charts.export.fonts import shortfall
from dashboard.charts.export.paper import PanelFigure
from dashboard.charts.export.points import sharpened
from dashboard.charts.scatter import scatter, scatter3d
from dashboard.charts.style import axis, figure
from dashboard.errors import EigenlensError
from tests.charts.rendering import render

RED, BLUE = "#ff0000", "#0000ff"
NAMES = ["<b>bold</b>", "$x$ & $y$", "_hidden", "Sámi", "Ελλάς", "Саха", "a&amp;b"]


def cloud(groups, count=200, dimensions=2):
    points = np.random.default_rng(0).uniform(-1, 1, (dimensions, count))
    colouring = colour_by(pd.DataFrame({"group": np.resize(groups, count)}), "group")
    titles = [f"PC{number + 1}" for number in range(dimensions)]
    return Cloud(list(points), titles, ((-1, 1),) * dimensions, colouring, pd.Series(range(count)))


def page(chart, **sizes):
    return PdfReader(io.BytesIO(render(chart, "pdf", **sizes))).pages[0]


def svg_texts(chart, **sizes):
    root = ElementTree.fromstring(render(chart, "svg", **sizes))
    return root, list(root.iter("{http://www.w3.org/2000/svg}text"))


def inked(chart, colour):
    """Return where this colour lies, as shares of the picture from its lower left corner."""
    picture = Image.open(io.BytesIO(render(chart, "png", width_mm=60, height_mm=60, dpi=150)))
    pixels = np.asarray(picture.convert("RGB"), int)[::-1]
    near = np.abs(pixels - list(bytes.fromhex(colour[1:]))).max(axis=2) < 100
    return np.argwhere(near)[:, ::-1] / len(pixels)


def bare(traces, x=None, y=None, **layout):
    hidden = {"visible": False, "range": [0, 10]}
    return figure(traces, xaxis=hidden | (x or {}), yaxis=hidden | (y or {}), **layout)


def dots(x, y, colour=RED, **more):
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": {"color": colour},
    } | more


def test_the_size_is_exact_in_every_format():
    chart, sizes = scatter(cloud(NAMES)), {"width_mm": 89, "height_mm": 63.5, "font_pt": 6}
    box = page(chart, **sizes).mediabox
    assert [box.width, box.height] == pytest.approx([89 * 72 / 25.4, 180])
    root, texts = svg_texts(chart, **sizes)
    assert root.get("height") == "180pt"
    assert all("font-size: 6px" in text.get("style") for text in texts)
    assert Image.open(io.BytesIO(render(chart, "png", dpi=254, **sizes))).size == (890, 635)


@pytest.mark.parametrize("draw, dimensions", [(scatter, 2), (scatter3d, 3)])
def test_users_text_stays_text_and_can_be_edited(draw, dimensions):
    chart = draw(cloud([*NAMES, "bell\x07"], dimensions=dimensions))
    expected = {*NAMES, f"PC{dimensions}"}
    assert expected <= {text.text for text in svg_texts(chart)[1]}
    pdf = page(chart)
    assert all(name in pdf.extract_text() for name in expected)
    assert "/Type3" not in {
        font.get_object()["/Subtype"] for font in pdf["/Resources"]["/Font"].values()
    }
    assert not pdf.images


def test_another_script_takes_a_font_that_has_it(tmp_path, monkeypatch):
    rune = "\U00016a40"
    chart = scatter(cloud([rune, "b"]))
    own = [font for font in font_manager.fontManager.ttflist if "DejaVu" in font.name]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    assert rune in shortfall(PanelFigure.of(chart))
    assert rune in {text.text for text in svg_texts(chart)[1]}

    builder, pen = FontBuilder(1000), TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((0, 500)), pen.lineTo((500, 0)), pen.closePath()
    builder.setupGlyphOrder(names := [".notdef", "rune"])
    builder.setupCharacterMap({ord(rune): "rune"})
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (600, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Runes", "styleName": "Regular", "psName": "Runes"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "runes.ttf")
    font_manager.fontManager.addfont(tmp_path / "runes.ttf")
    assert shortfall(PanelFigure.of(chart)) == ""
    fonts = page(chart)["/Resources"]["/Font"].values()
    assert any("Runes" in font.get_object()["/BaseFont"] for font in fonts)


def test_a_legend_of_116_groups_lies_on_the_page_in_a_readable_size():
    names = [f"Population {number}" for number in range(116)]
    root, texts = svg_texts(scatter(cloud(names, 600)), width_mm=89)
    entries = [text for text in texts if text.text in names]
    places = np.array([[float(text.get(name)) for name in "xy"] for text in entries])
    assert len(np.unique(places, axis=0)) == 116
    assert (places > 0).all()
    assert (places < np.array(root.get("viewBox").split()[2:], float) - [40, 0]).all()
    sizes = {float(text.get("style").split("font-size: ")[1].split("px")[0]) for text in entries}
    assert np.diff(np.unique(places[:, 1])).min() >= max(sizes) >= 5


def test_dense_points_become_a_picture_of_the_chosen_resolution_under_vector_axes():
    points = cloud(["a", "b"], 50_000)
    chart = sharpened(scatter(points), [points])
    coarse, fine = (page(chart, width_mm=89, dpi=dpi) for dpi in (150, 600))
    assert fine.images[0].image.width == pytest.approx(4 * coarse.images[0].image.width, rel=0.02)
    assert "PC1" in fine.extract_text()


LINE = {"line": {"color": RED, "width": 3}}
BOX = {"x0": 2, "x1": 4, "y0": 6, "y1": 9}
EMPTY = dots([None], [None], BLUE)
# Each chart, with the lower left and upper right corners of its red ink, from 0 to 10.
PLACED = {
    "rect": (bare([EMPTY], shapes=[{"type": "rect", **BOX, **LINE}]), [2, 6, 4, 9]),
    "circle": (bare([EMPTY], shapes=[{"type": "circle", **BOX, **LINE}]), [2, 6, 4, 9]),
    "line": (
        bare(
            [EMPTY], shapes=[{"type": "line", **BOX, "yref": "paper", "y0": 0.1, "y1": 1, **LINE}]
        ),
        [2, 1, 4, 10],
    ),
    "path": (
        bare([EMPTY], shapes=[{"type": "path", "path": "M1,1L7,2L3,5e0Z", **LINE}]),
        [1, 1, 7, 5],
    ),
    "log": (
        bare([dots([2, 3], [10, 1000])], y={"type": "log", "range": [0, 4]}),
        [2, 2.5, 3, 7.5],
    ),
    "bars": (
        bare([{"type": "bar", "x": [3], "y": [4], "width": 4, "marker": {"color": RED}}]),
        [1, 0, 5, 4],
    ),
    "subplot": (
        bare(
            [EMPTY, dots([0.2, 0.8], [0.5, 0.5], xaxis="x2", yaxis="y2")],
            {"domain": [0, 0.4]},
            xaxis2={"visible": False, "range": [0, 1], "domain": [0.5, 1]},
            yaxis2={"visible": False, "range": [0, 1], "domain": [0, 0.4]},
        ),
        [6, 2, 9, 2],
    ),
}


@pytest.mark.parametrize("name", PLACED)
def test_each_thing_is_drawn_where_plotly_puts_it(name):
    chart, corners = PLACED[name]
    ink = 10 * inked(chart, RED)
    assert [*ink.min(axis=0), *ink.max(axis=0)] == pytest.approx(corners, abs=0.35)


def test_an_open_symbol_is_hollow_and_each_point_has_its_own():
    marker = {"color": RED, "size": 40, "symbol": ["square", "square-open"]}
    ink = inked(bare([dots([2.5, 7.5], [5, 5], marker=marker)]), RED)
    filled, hollow = (np.abs(ink - [x, 0.5]).max(axis=1).min() for x in (0.25, 0.75))
    assert filled < 0.005 < 0.03 < hollow


def test_labels_ticks_and_names_are_written():
    look = {"font": {"color": BLUE}, "opacity": 1}
    notes = [{"x": 5, "y": 5, "text": f"name {n}", **look} for n in (1, 2)]
    x = axis("Across", tickvals=[1, 9], ticktext=["one", "nine"], range=[0, 10])
    bars = dots([1, 9], [1, 9], type="bar", text=["first", "&lt;last&gt;"])
    texts = {t.text: t for t in svg_texts(figure([bars], xaxis=x, annotations=notes))[1]}
    assert {"first", "<last>", "Across", "nine"} <= set(texts)
    assert abs(float(texts["name 1"].get("y")) - float(texts["name 2"].get("y"))) > 5


@pytest.mark.parametrize("side, front, left", [(-2, RED, BLUE), (2, BLUE, RED)])
def test_the_camera_decides_what_is_in_front_and_what_is_left(side, front, left):
    def seen(red, blue):
        chart = scatter3d(cloud(["a"], dimensions=3))
        chart["data"] = [
            dots([x], [y], colour, z=[0], type="scatter3d")
            for (x, y), colour in ((red, RED), (blue, BLUE))
        ]
        chart["layout"]["scene"]["camera"] = {"eye": {"x": 0, "y": side, "z": 0}}
        return {colour: inked(chart, colour) for colour in (RED, BLUE)}

    assert [colour for colour, ink in seen((0, -0.5), (0, 0.5)).items() if len(ink)] == [front]
    beside = seen((0.5, 0), (-0.5, 0))
    assert min(beside, key=lambda colour: beside[colour][:, 0].mean()) == left


@pytest.mark.parametrize(
    "sizes, words",
    [
        ({"width_mm": 5}, "width lies between"),
        ({"font_pt": float("nan")}, "font size lies between"),
        ({"width_mm": 40, "height_mm": 25, "font_pt": 24}, "no room"),
        ({"width_mm": 500, "dpi": 1200}, "too many pixels"),
    ],
)
def test_an_impossible_size_is_refused(sizes, words):
    with pytest.raises(EigenlensError, match=words):
        render(scatter(cloud(NAMES)), "png", **sizes)
