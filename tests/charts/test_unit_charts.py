import base64
import io

import numpy as np
import plotly.graph_objects as go
import pytest
from PIL import Image

from dashboard.charts.colouring import unit_swatch
from dashboard.charts.raster import PNG_PREFIX
from dashboard.charts.spike_times import correlogram_grid, firing_rates, isi_histogram
from dashboard.charts.style import ACCENT, rgb
from dashboard.charts.thresholds import error_histogram
from dashboard.charts.thumbnails import density_thumbnail, waveform_thumbnail
from dashboard.charts.waveforms import covariance_matrix, pc_shapes, waveform_density
from dashboard.core import pca, scaling
from dashboard.spikes.correlograms import correlograms
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.quality import leading_scores
from tests.charts.rendering import render
from tests.spikes.electrodes import awkward, only_times, simulated


def pixels(address):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.removeprefix(PNG_PREFIX)))))


def every_row(dataset):
    return np.arange(len(dataset))


def scores_thumbnail(dataset, labels):
    return density_thumbnail(leading_scores(dataset), labels)


def charts(dataset, labels):
    values = dataset.matrix.block()
    errors = np.square(values - values[0]).mean(axis=1)
    yield waveform_density(dataset, every_row(dataset), None)
    yield waveform_density(dataset, np.flatnonzero(labels), labels)
    yield firing_rates(dataset, labels)
    yield covariance_matrix(dataset, every_row(dataset))
    yield error_histogram(errors, np.median(errors), ACCENT, False)
    if dataset.times_s is not None and labels.any():
        yield correlogram_grid(correlograms(dataset, labels, np.unique(labels[labels > 0])), 1.5)


def test_every_chart_is_valid_plotly_and_exports():
    for figure in charts(*simulated(6000)):
        go.Figure(figure)
        assert render(figure, "pdf", dpi=40).startswith(b"%PDF")


@pytest.mark.parametrize("case", awkward())
def test_awkward_electrodes_give_a_finite_chart_or_a_reason(case):
    dataset, labels = awkward()[case]
    for figure in charts(dataset, labels):
        layout = figure["layout"]
        assert figure["data"] or layout["meta"]["message"]
        assert "nan" not in str([layout["xaxis"], layout["yaxis"]])
        for name in ("xaxis", "yaxis"):
            low, high = layout[name].get("range", (0, 1))
            assert low < high
    for thumbnail in (scores_thumbnail, waveform_thumbnail):
        assert pixels(thumbnail(dataset, labels)).shape == (96, 128, 4)


def test_waveform_density_lies_where_the_lines_do():
    waveform = np.column_stack([np.linspace(0, 10, 20), np.full(20, -30)])
    dataset = waveform_dataset(np.tile(waveform, (5, 1, 1)), sampling_rate_hz=20_000)
    (picture,) = waveform_density(dataset, every_row(dataset), None)["layout"]["images"]
    drawn = pixels(picture["source"])[..., 3]
    rows, columns = np.nonzero(drawn)
    x = picture["x"] + (columns + 0.5) / drawn.shape[1] * picture["sizex"]
    y = picture["y"] - (rows + 0.5) / drawn.shape[0] * picture["sizey"]
    places = dataset.snippets.positions
    assert y == pytest.approx(np.interp(x, places.ravel(), waveform.T.ravel()), abs=0.3)
    assert np.unique(x > places[0, -1]).size == 2
    assert not ((x > places[0, -1]) & (x < places[1, 0])).any()


def test_rates_survive_a_late_unsorted_clock():
    times_s = 1.7e9 + np.linspace(100, 0, 3001)
    dataset, labels = only_times(times_s), np.where(np.arange(3001) % 3, 1, 2)
    first, second = firing_rates(dataset, labels)["data"]
    assert first["y"] == pytest.approx(20, rel=0.05)
    assert second["y"] == pytest.approx(10, rel=0.1)


def test_a_follower_peaks_right_of_centre_in_its_leaders_row():
    leader_s = np.arange(50.0)
    dataset = only_times(np.append(leader_s, leader_s + 0.01))
    cells = correlogram_grid(correlograms(dataset, np.repeat([1, 2], 50), [1, 2]), 1.5)["data"][-4:]
    peak = cells[1]["y"].argmax()
    assert cells[1]["customdata"][peak].tolist() == [10, 50]
    assert 1 < cells[1]["x"][peak] < 1.5
    assert 0 < cells[1]["y"][peak] < 1


def test_pc_shapes_are_the_eigenvectors_of_the_covariance_shown():
    values = simulated(500)[0].matrix.block()
    values[:, 0] = 0
    dataset = waveform_dataset(values)
    moments = dataset.matrix.moments()
    basis = pca.fit(dataset.matrix, scaling.centred(moments, np.arange(1, 48)), moments, 3).basis
    figure, covariance = (
        pc_shapes(basis, dataset.snippets),
        covariance_matrix(dataset, every_row(dataset))["data"][0]["z"],
    )
    for trace, variance in zip(figure["data"], basis.variances, strict=True):
        shape = trace["y"][:-1]
        assert covariance @ shape == pytest.approx(variance * shape, abs=1e-2)
    assert b"PC3" in render(figure, "svg")


@pytest.mark.parametrize("threshold", [0, 1e-3, 20, 1e9])
def test_error_histogram_counts_every_spike_on_its_side_of_the_threshold(threshold):
    errors = np.append(np.random.default_rng(0).lognormal(3, 1, 9000), [0, 1e12])
    figure = error_histogram(errors, threshold, ACCENT, False)
    (whole, within, line), (low, high) = figure["data"], figure["layout"]["xaxis"]["range"]
    assert (whole["y"].sum(), within["y"].sum()) == (len(errors), (errors < threshold).sum())
    assert low <= line["x"][0] <= high
    assert line["x"][0] == pytest.approx(np.log10(threshold) if threshold else low)


@pytest.mark.parametrize(
    ("dead_ms", "expected"), [(None, [(0, 1.5)]), (1, [(0, 1), (1, 1.5)]), (2, [(0, 2)])]
)
def test_dead_time_is_shaded(dead_ms, expected):
    figure = isi_histogram([(unit_swatch(1), np.arange(3.0, 9))], 1.5, 10, dead_ms)
    assert [(shape["x0"], shape["x1"]) for shape in figure["layout"]["shapes"]] == expected


@pytest.mark.parametrize("thumbnail", [scores_thumbnail, waveform_thumbnail])
def test_thumbnails_show_each_unit_in_its_colour(thumbnail):
    colours = pixels(thumbnail(*simulated(2000)))[..., :3].astype(int)
    for unit in (1, 2, 3):
        assert (np.abs(colours - rgb(unit_swatch(unit).colour)).max(axis=2) < 8).sum() > 20
