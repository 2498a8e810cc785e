"""Peri-event histograms, against plain counting and a known rate."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import dashboard
from dashboard.analysis import pipeline
from dashboard.analysis.responses import chosen_type, response_table, type_counts
from dashboard.analysis.selecting import Units, selected
from dashboard.analysis.view import View
from dashboard.charts.export import render
from dashboard.charts.export.paper import PanelFigure, Paper
from dashboard.charts.named.response_charts import for_paper, of_selection
from dashboard.errors import EigenlensError
from dashboard.server.demos import DEMOS
from dashboard.spikes import responses
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.events import event_table, with_coverage
from dashboard.spikes.responses import ALL_TYPES, Window
from dashboard.spikes.simulate import RATE_HZ, simulate_day, simulate_stimuli
from dashboard.store import event_files, result_folders
from dashboard.store.folders import SORT, new_result

WAVEFORMS, TIMES_S, NEURONS = simulate_day(1, 12_000, 3)
SOURCE = {"waveforms": WAVEFORMS, "times": TIMES_S, "unit": NEURONS, "sampling_rate": RATE_HZ}
EVENTS = simulate_stimuli(TIMES_S[NEURONS == 1])
FLASHES_S = EVENTS["time_s"][EVENTS["event"] == "flash"].to_numpy()


def counted_plainly(train_s, onsets_s, edges_ms):
    return np.histogram(1000 * np.subtract.outer(train_s, onsets_s) + 1e-6, edges_ms)[0]


def recording(times_s, onsets_s, names="go"):
    dataset = waveform_dataset(np.zeros((len(times_s), 2)), times_s=times_s)
    return with_coverage(type(dataset)(**vars(dataset) | {"events": event_table(onsets_s, names)}))


def covered(times_s, onsets_s):
    return responses.covered_onsets(recording(times_s, onsets_s).events, Window(200, 500)).tolist()


@pytest.mark.parametrize("window", [Window(200, 500), Window(3, 7.25), Window(0, 20_000)])
def test_counts_equal_those_of_whole_ticks(window):
    rng = np.random.default_rng(0)
    ticks, onsets = (np.sort(rng.integers(0, 600_000, n)) + 10**8 for n in (4000, 300))
    edges = np.rint(window.edges_ms * 10).astype(int)
    expected = np.histogram(np.subtract.outer(ticks, onsets) + 0.5, edges)[0]
    assert responses.histogram(ticks / 1e4, onsets / 1e4, window).tolist() == expected.tolist()
    assert 0 in edges
    assert expected.sum() > 100


def test_trials_beyond_the_ends_or_in_a_pause_do_not_dilute_the_rate():
    times_s = np.r_[np.arange(100, 200, 0.01), np.arange(500, 600, 0.01)]
    assert covered(times_s, [5, 100.1, 100.3, 199.4, 199.6, 300, 550, 700]) == [100.3, 199.4, 550]
    table = response_table(recording(times_s, np.arange(0.005, 800)))
    np.testing.assert_allclose(table["rate_hz"], 100)


@pytest.mark.parametrize("n_trials", [8, 50])
def test_silence_between_answers_is_no_pause(n_trials):
    onsets_s = 60.0 * np.arange(1, n_trials + 1)
    assert covered(np.add.outer(onsets_s, np.arange(1, 21) / 200).ravel(), onsets_s) == [*onsets_s]


def test_a_quiet_electrode_has_the_trials_of_the_whole_recording():
    electrode = np.where((TIMES_S < 30) & (NEURONS == 1), 2, 1)
    analysis = dashboard.pca(SOURCE | {"electrode": electrode}, events=EVENTS, electrode=2)
    assert of_selection(analysis, View(), None)[1].startswith(f"{len(FLASHES_S)} trials")


def test_the_default_type_recurs_and_is_no_end_of_a_pulse():
    names = ["Starting", "digital 0", "digital 0", "digital 10", "digital 10", *["digital 9"] * 2]
    counts = type_counts([recording(np.arange(9.0), np.arange(7.0), np.array(names))])
    assert [chosen_type(counts, one) for one in (None, "gone", "Starting")] == [
        *["digital 9"] * 2,
        "Starting",
    ]


def test_thousands_of_codes_are_pooled():
    dataset = recording(np.arange(0, 100, 0.01), np.linspace(1, 99, 3000), np.arange(3000))
    assert chosen_type(type_counts([dataset]), None) == ALL_TYPES
    trials = response_table(dataset).groupby("event")["trials"].first()
    assert (len(trials), trials[ALL_TYPES]) == (51, 3000)


def test_a_folder_has_the_numbers_and_draws_the_chart(tmp_path):
    live = dashboard.pca(SOURCE, tmp_path, events=EVENTS)
    table = pd.read_csv(tmp_path / "responses.csv").query("unit == 1 and event == 'flash'")
    expected = counted_plainly(TIMES_S[NEURONS == 1], FLASHES_S, np.arange(-200, 501, 10))
    assert table["spikes"].tolist() == expected.tolist()
    np.testing.assert_allclose(table["rate_hz"], expected / len(FLASHES_S) / 0.01)
    loaded = result_folders.load(tmp_path)
    for analysis in (live, loaded):
        figure = for_paper(analysis, View(event="flash"), None)
        np.testing.assert_allclose(figure["data"][0]["y"][:-1], table["rate_hz"])
        assert np.isfinite(figure["data"][3]["x"]).sum() == 2 * expected.sum()
    assert b"Time from flash (ms)" in render(PanelFigure.of(figure), "svg", Paper())
    with pytest.raises(EigenlensError, match=r"no event 'flush'\. Choose from flash or tone"):
        for_paper(loaded, View(event="flush"), None)
    # A sort may go into the folder of a fit.
    with new_result(tmp_path, SORT, []) as result:
        event_files.write(result, SORT, live.dataset)
    assert (tmp_path / "sort-responses.csv").read_text() == (tmp_path / "responses.csv").read_text()


def test_a_refit_counts_its_own_spikes_in_all_trials():
    kept = TIMES_S < 60
    shown = pipeline.as_shown(dashboard.pca(SOURCE, events=EVENTS, keep=np.flatnonzero(kept) + 1))
    view = View(selection=Units((2,)))
    figure, caption = of_selection(shown, view, selected(shown, view.selection))
    counts = counted_plainly(TIMES_S[kept & (NEURONS == 2)], FLASHES_S, np.arange(-200, 501, 10))
    np.testing.assert_allclose(figure["data"][0]["y"][:-1], counts / len(FLASHES_S) / 0.01)
    assert "refit" in caption


def test_one_neuron_of_the_demo_answers_the_flash_alone(tmp_path):
    spikes, events = DEMOS["spikes"].write(tmp_path)
    stimuli, neurons = pd.read_csv(events).query("day == 2"), simulate_day(2, 80_000)[2]
    times_s = loadmat(spikes, squeeze_me=True)["session"][1]["stamps"]
    for name, rows in stimuli.groupby("event"):
        for neuron in (1, 2, 3):
            train_s = times_s[neurons == neuron]
            before, _, after = counted_plainly(
                train_s, rows["time_s"].to_numpy(), [-140, -80, 40, 100]
            )
            assert (after > 2 * before) == ((name, neuron) == ("flash", 1))
