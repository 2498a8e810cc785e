"""Any number can be an axis: of charts, of selections and of exported figures."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

import dashboard
from dashboard.analysis.comparing import Comparison
from dashboard.analysis.pipeline import as_shown
from dashboard.analysis.selecting import TimeOutline, selected
from dashboard.analysis.view import View
from dashboard.charts.export.numbers import numbers_of
from dashboard.charts.named import placements, score_charts, spike_charts
from dashboard.cli import main
from dashboard.core.density import Grid, dense_region, extent
from dashboard.core.selection import DenseRegion, Point, Polygon
from dashboard.genetics.simulate import Populations
from dashboard.reports.standard_figure import standard_figure
from dashboard.spikes.simulate import simulate_day
from dashboard.web.gestures import rule_of

ODD_NAMES = ["3", "PC1", "column:3", "label", 'a, "b" <b>&amp;</b> $x$']
RELEASED = Path(__file__).parents[1] / "released" / "1"


def box(axes, across, up):
    return Polygon(axes, (*across, *across[::-1]), tuple(np.repeat(up, 2).tolist()))


@pytest.fixture(scope="module")
def tetrode(tmp_path_factory):
    """Return the waveforms, (spikes, samples, wires), of which the last is dead; and their fit."""
    path, (waveforms, times_s, _) = tmp_path_factory.mktemp("tt") / "tt.npz", simulate_day(1, 6000)
    cube = np.stack([waveforms, waveforms[::-1], waveforms // 2, 0 * waveforms], axis=2)
    np.savez(path, waveforms=cube, times=1.7e9 + times_s, sampling_rate=30_000)
    return cube.astype(float), times_s, dashboard.pca(path)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Return a sheet whose first ten longitudes are empty, the fit, and the folder of all."""
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    bed = Populations(60, 600, (0.1, 0.1), admixed=0, seed=0).write_plink(folder / "panel")
    sheet = pd.DataFrame({name: rng.normal(size=60) for name in ["longitude", *ODD_NAMES]})
    sheet.insert(0, "id", [f"S{number}" for number in range(1, 61)])
    sheet = sheet.assign(site=np.repeat([*"abcdef"], 10), day=20_230_101.5 + np.arange(60))
    sheet.loc[:9, "longitude"] = np.nan
    sheet.to_csv(folder / "sheet.csv", index=False)
    return sheet, dashboard.pca(bed, folder / "fit", labels=folder / "sheet.csv"), folder


def test_wire_against_wire_is_drawn_to_one_scale_and_selected_on(tetrode):
    cube, _, analysis = tetrode
    view, peaks = View(x="peak_1", y="peak_2"), cube.max(axis=1)
    layout = score_charts.main_chart(analysis, view, None)["layout"]
    assert layout["xaxis"]["title"]["text"].startswith("Peak 1 (")
    assert layout["yaxis"]["scaleanchor"] == "x"
    view = View.from_query(view.but(selection=box(view.axes, (20.5, 99), (0.5, 25.5))).query())
    inside = (peaks[:, 0] > 20.5) & (peaks[:, 1] > 0.5) & (peaks[:, 1] < 25.5)
    assert 100 < inside.sum() < 5000
    assert (selected(analysis, view.selection) == inside).all()


@pytest.mark.parametrize("axes", [("peak_1", "width_1"), ("time_s", 1), (1, "energy_1")])
def test_two_units_have_no_equal_scales(tetrode, axes):
    assert not score_charts.cloud(tetrode[2], View(x=axes[0], y=axes[1])).equal_scales


def test_a_circle_on_axes_of_two_units_is_round_on_screen(tetrode):
    cube, times_s, analysis = tetrode
    # It is released 3 and 4 pixels from the press.
    corners = {"x0": 30, "x1": 30 + 3, "y0": -60, "y1": -60 + 4 * 2}
    gesture = {"drawn": {"type": "circle", **corners}, "aspect": 2}
    mask = selected(analysis, rule_of(gesture, analysis, View(x="time_s", y="trough_1")))
    pixels = np.hypot(times_s - times_s.min() - 30, (cube[..., 0].min(axis=1) + 60) / 2)
    assert mask.sum() > 10 and mask[pixels < 4.95].all() and not mask[pixels > 5.01].any()


def test_an_outline_against_time_from_an_old_address_selects_the_same(tetrode):
    cube, times_s, analysis = tetrode
    rule = TimeOutline(0, box((0, 0), (-1, 40), (90.5, 999)))
    inside = (times_s - times_s.min() < 40) & (np.ptp(cube, axis=1).max(axis=1) > 90.5)
    assert inside.any() and (selected(analysis, rule) == inside).all()


def test_a_refit_shows_the_measures_of_its_own_spikes(tmp_path):
    waveforms = simulate_day(1, 300)[0]
    np.savez(tmp_path / "a.npz", waveforms=waveforms)
    shown = as_shown(dashboard.pca(tmp_path / "a.npz", remove=["1", "2", "3"]))
    assert shown.along("trough_1").tolist() == waveforms[3:].min(axis=1).tolist()
    assert spike_charts.timeline(shown, "absent").titles[0] == "Spike, in file order"


def test_an_axis_that_no_row_has_gives_a_reason(tetrode, tmp_path):
    analysis, view = tetrode[2], View(x="width_4", y="width_1")
    with pytest.raises(dashboard.EigenlensError, match="6,000 spikes without Width 4"):
        dashboard.figure(analysis, tmp_path / "a.png", chart="scatter3d", x=view.x, y=view.y)
    assert rule_of({"click": [0, 0.3, 0]}, analysis, view) is None
    assert not selected(analysis, DenseRegion(("width_4", 1), (0, 0))).any()


def test_rows_without_the_number_are_left_out_and_counted(study):
    sheet, analysis, _ = study
    view = View(x="longitude", y=1, colour="site", marks="both")
    figure = score_charts.cloud_chart(analysis, view, None)
    table = numbers_of(figure).set_index("label").loc[sheet["id"][10:]]
    np.testing.assert_allclose(table["longitude"], sheet["longitude"][10:], rtol=1e-6)
    assert sorted(note["text"] for note in figure["layout"]["annotations"]) == [*"bcdef"]
    assert score_charts.cloud(analysis, view).outside == 0
    everything = box(view.axes, (-1e9, 1e9), (-1e9, 1e9))
    assert (selected(analysis, everything) == sheet["longitude"].notna()).all()
    click = {"click": [sheet["longitude"][20], analysis.coordinates[20, 0]]}
    assert rule_of(click, analysis, view.but(click="point")) == Point(20)
    caption = standard_figure(analysis, view).rows[0].panels[0].caption
    assert "on longitude and PC1" in caption and "10 samples without longitude" in caption


@pytest.mark.parametrize("chart", ["scatter3d", "density", "surface"])
def test_the_other_charts_leave_those_rows_out_too(study, chart):
    _, analysis, folder = study
    traces = score_charts.main_chart(analysis, View(chart=chart, x="longitude"), None)["data"]
    counts = [
        len(one["z"]) if chart == "scatter3d" else np.nansum(one.get("z", 0)) for one in traces
    ]
    assert sum(counts) == 50
    dashboard.figure(folder / "fit", folder / "a.png", chart=chart, x="longitude", dpi=40)


def test_a_number_far_from_zero_keeps_its_digits(study):
    sheet, analysis, _ = study
    table = numbers_of(score_charts.cloud_chart(analysis, View(x="day"), None))
    assert sorted(table["day"]) == sheet["day"].tolist()


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_column_of_any_name_stays_itself(study, name):
    sheet, analysis, folder = study
    labels = analysis.axis_labels()
    (axis,) = (
        axis
        for axis, label in labels.items()
        if label in (name, f"{name} (column)") and isinstance(axis, str)
    )
    view = View.from_query(View(x=axis).query())
    table = numbers_of(score_charts.cloud_chart(analysis, view, None)).set_index("label")
    np.testing.assert_allclose(table[labels[axis]][sheet["id"]], sheet[name], rtol=1e-6)
    words = ["figure", folder / "fit", "--chart", "scatter", "--x", axis, "--out", folder / "a.pdf"]
    assert CliRunner().invoke(main, list(map(str, words))).exit_code == 0
    assert labels[axis] in PdfReader(folder / "a.pdf").pages[0].extract_text()


def test_digits_on_the_command_line_are_a_component_whatever_the_columns(study):
    folder = study[2]
    words = f"figure {folder}/fit --chart scatter --x 3 --y pc2 --out {folder}/a.pdf"
    CliRunner().invoke(main, words.split())
    text = PdfReader(folder / "a.pdf").pages[0].extract_text()
    assert re.findall(r"PC\d", text) == ["PC3", "PC2"]


def test_a_name_that_is_not_there_falls_back_on_the_page_and_is_refused_by_programs(study):
    _, analysis, folder = study
    assert View(x="peak_1", y=1).within(analysis).axes == (2, 1)
    assert View(x="site", y="day").within(analysis).axes == (1, "day")
    assert View.from_query("?x=0&y=3").axes == (1, 3)
    for asked in ({"x": "site"}, {"view": "y=site"}):
        with pytest.raises(dashboard.EigenlensError, match=r"no numeric axis 'site'.*longitude"):
            dashboard.figure(folder / "fit", folder / "a.pdf", **asked)


def test_new_samples_share_the_axes_that_both_sides_have(study):
    _, reference, folder = study
    new = dashboard.project(folder / "panel.bed", onto=folder / "fit")
    both = Comparison(("a", "b"), reference, new, None)
    figure, _ = placements.chart(both, View(x="longitude", y="heterozygosity"))
    titles = [figure["layout"][f"{name}axis"]["title"]["text"] for name in "xy"]
    assert titles[0].startswith("PC1") and titles[1] == "heterozygosity"
    at = new.coordinates[7, 0] + 0.01, new.scores["heterozygosity"][7]
    assert placements.nearest(both, View(y="heterozygosity"), at) == 7
    with pytest.raises(dashboard.EigenlensError, match="'longitude' in this result"):
        dashboard.figure(new, folder / "a.pdf", x="longitude")


@pytest.mark.parametrize("folder", ["spikes", "sorted"])
def test_a_folder_of_the_first_release_has_times_and_says_why_it_has_no_peaks(folder, tmp_path):
    dashboard.figure(RELEASED / folder, tmp_path / "a.png", chart="scatter", x="time", dpi=40)
    with pytest.raises(dashboard.EigenlensError, match="compute the folder again"):
        dashboard.figure(RELEASED / folder, tmp_path / "a.png", x="peak_1")


@pytest.mark.parametrize("bins", [30, 150])
def test_the_steps_of_a_coarse_converter_do_not_stripe_the_density(bins):
    values = 0.195 * np.random.default_rng(0).integers(-20, 50, 200_000)
    grid = Grid.over([values], (extent(values),), (bins,))
    counts = np.trim_zeros(grid.count(grid.cells(values)))
    assert counts.sum() == len(values) and counts[1:-1].min() > 0.85 * counts.max()


def test_other_values_keep_their_bins():
    rng = np.random.default_rng(0)
    for values in (rng.normal(size=999), rng.integers(0, 3, 999), np.repeat(rng.random(40), 9)):
        assert Grid.over([values], ((-3, 3),), (50,)) == Grid(((-3, 3),), (50,))


def test_a_click_gets_a_whole_cluster_of_coarse_values():
    labels = np.repeat([0, 1], 50_000)
    points = (np.random.default_rng(0).normal(0, 1.5, (2, len(labels))) + 14 * labels).round()
    found = dense_region(list(points), (0, 0))
    assert (found == (labels == 0)).mean() > 0.98
