"""Each column of a report's panel-*.csv holds what its heading says."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

import dashboard
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import colour_by
from dashboard.charts.export.numbers import numbers_of
from dashboard.charts.export.points import sharpened
from dashboard.charts.scatter import scatter
from dashboard.charts.spike_times import TIME_TITLE, correlogram_grid
from dashboard.spikes.correlograms import correlograms
from dashboard.spikes.simulate import RATE_HZ
from tests.spikes.electrodes import simulated

VARIANT = ("chromosome", "position", "id")


@pytest.fixture
def panels(results, tmp_path):
    def read(kind, **settings):
        dashboard.report(results / kind, tmp_path / "r.zip", dpi=30, **settings)
        with ZipFile(tmp_path / "r.zip") as archive:
            names = [Path(name) for name in archive.namelist() if name.endswith(".csv")]
            return {
                name.stem.removeprefix("panel-"): pd.read_csv(archive.open(name.as_posix()))
                for name in names
            }

    return read


def assert_close(found, expected, within=1e-3):
    np.testing.assert_allclose(found, expected, atol=within)


def test_genotypes_give_samples_components_and_variants(panels):
    found = panels("genotypes", marks="both")
    scores, variance, loadings = found["scores"], found["variance"], found["loadings"]
    drawn = found["b"].set_index("label").loc[scores["id"]]
    assert len(found["b"]) == len(scores), "ellipses have no rows"
    assert drawn["series"].tolist() == scores["place"].tolist()
    assert_close(drawn.iloc[:, 1:], scores[["PC3", "PC4"]])
    assert_close(found["c"]["Share (%)"], 100 * variance["fraction"])
    assert_close(found["c"]["Running total (%)"], 100 * variance["fraction"].cumsum())
    assert list(found["d"]) == ["Chromosome", "Position", "Variant", "Loading on PC1"]
    assert found["d"].values[:, :3].tolist() == loadings[list(VARIANT)].values.tolist()
    assert_close(found["e"]["Loading on PC2"], loadings["PC2"], 1e-5)


def test_a_colour_scale_gives_its_values(panels, results):
    drawn = panels("genotypes", colour="metres_above_sea_level")["a"].set_index("label")
    sheet = pd.read_csv(results / "s.csv", index_col="id").loc[drawn.index]
    assert_close(drawn["colour: metres_above_sea_level"], sheet["metres_above_sea_level"])


def test_a_table_gives_the_whole_names_of_its_columns(panels):
    found = panels("table")
    drawn, loadings = found["d"], found["loadings"]
    assert_close(drawn["Loading on PC1"], loadings.set_index("name")["PC1"][drawn["Column"]])


def test_new_samples_have_their_errors_beside_them(panels, results):
    drawn = panels("on-genotypes")["a"]
    new = drawn[drawn["series"].str.endswith("(new)")]
    placed = dashboard.project(results / "panel.bed", results / "genotypes")
    new = new.set_index("label").loc[placed.errors["id"]]
    assert len(drawn) == 2 * len(new)
    assert_close(new.filter(like="±"), 1.96 * placed.errors[["PC1", "PC2"]])


def test_a_tetrode_gives_channels_times_intervals_and_lags(panels, results):
    found, data = panels("tetrode"), np.load(results / "tetrode1.npz")
    own = {unit: data["unit"] == unit for unit in (1, 2)}
    spikes = found["e"].sort_values("label")
    assert_close(spikes[TIME_TITLE], data["times"] - data["times"].min())
    assert (spikes["series"] == "unit 2").tolist() == own[2].tolist()

    shape = found["b"].query("series == 'unit 2' and Channel == 3")
    waveforms = data["waveforms"][own[2], :, 2]
    assert_close(shape["Time (ms)"], 1000 * np.arange(waveforms.shape[1]) / RATE_HZ)
    assert_close(shape["File units"], waveforms.mean(axis=0))
    assert_close(shape["SD"], waveforms.std(axis=0), 0.01)

    bins, gaps_ms = found["c"].query("series == 'unit 1'"), 1000 * np.diff(data["times"][own[1]])
    edges = [*bins["Interval (ms) from"], bins["Interval (ms) to"].iloc[-1]]
    assert_close(bins["% of intervals"], 100 * np.histogram(gaps_ms, edges)[0] / len(gaps_ms), 0.2)

    cell = found["d"].query("`Reference unit` == 1 and Unit == 2")
    lags_ms = 1000 * (data["times"][own[2]] - data["times"][own[1]][:, None])
    edges = [*(cell["Lag (ms)"] - 0.5), cell["Lag (ms)"].max() + 0.5]
    assert_close(cell["Count"], np.histogram(lags_ms, edges)[0], 3)


def test_one_mean_waveform_comes_without_the_examples_behind_it(panels, results):
    waveforms = np.load(results / "wire1.npz")["waveforms"]
    assert_close(panels("spikes")["b"]["File units"], waveforms.mean(axis=0))


def test_contours_come_as_closed_outlines(panels):
    outlines = panels("on-spikes")["c"].groupby("outline")
    assert len(outlines) >= 6
    assert outlines.first().equals(outlines.last())


def test_a_match_gives_neurons_and_intervals_in_milliseconds(panels, results):
    found, neurons = panels("match"), pd.read_csv(results / "match/neurons.csv")
    seen = neurons[["neuron", "day", "electrode", "unit"]]
    assert sorted(found["a"].to_numpy().tolist()) == sorted(seen.to_numpy().tolist())
    name, data = found["d"]["series"][0], np.load(results / "tetrode1.npz")
    bins = found["d"][found["d"]["series"] == name]
    gaps_ms = 1000 * np.diff(data["times"][data["unit"] == int(name.split()[-1])])
    edges = [*bins["Interval (ms) from"], bins["Interval (ms) to"].iloc[-1]]
    assert_close(bins["% of intervals"], 100 * np.histogram(gaps_ms, edges)[0] / len(gaps_ms), 0.5)


def test_a_large_cloud_has_each_row_once_though_some_are_projected():
    points, ids = np.random.default_rng(0).random((2, 6000)), pd.Series(range(6000))
    groups = colour_by(pd.DataFrame({"group": np.resize(["a", "b"], 6000)}), "group")
    cloud = Cloud(
        list(points), ["PC1", "PC2"], ((0, 1),) * 2, groups, ids, projected=ids.values < 9
    )
    table = numbers_of(sharpened(scatter(cloud), [cloud])).sort_values("label")
    assert table["series"].tolist() == ["a", "b"] * 3000
    assert_close(table[["PC1", "PC2"]], points.T)


def test_the_tables_add_little_to_what_a_browser_is_sent():
    chart = correlogram_grid(correlograms(*simulated(3000), [1, 2, 3]), 1.5)
    bare = [{key: trace[key] for key in trace if key != "meta"} for trace in chart["data"]]
    assert len(to_json_plotly(chart["data"])) < 1.25 * len(to_json_plotly(bare))
