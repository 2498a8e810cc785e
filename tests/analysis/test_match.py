"""`dashboard.match` and `eigenlens match`."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import dashboard
from dashboard.cli import main
from dashboard.errors import EigenlensError
from dashboard.spikes.matching import PAIR_KEY
from dashboard.spikes.matching.unit_summaries import INTERVAL_EDGES_MS
from dashboard.spikes.simulate import RATE_HZ, simulate_day
from dashboard.store import match_folders
from tests.samples import teaching_file


def day(number, seed=0, **changes):
    """Neurons 1 and 2 are there on both of the simulated days, and 3 is replaced."""
    waveforms, times_s, units = simulate_day(number, 2000, seed)
    arrays = {"waveforms": waveforms, "times": times_s, "unit": units, "sampling_rate": RATE_HZ}
    return arrays | changes


def same(matches):
    return matches.query("verdict == 'same'")[list(PAIR_KEY)].to_numpy().tolist()


def run(*arguments):
    return CliRunner().invoke(main, ["match", *map(str, arguments)])


def test_days_keep_the_order_given_and_the_units_of_their_files(tmp_path):
    later = day(2)
    np.savez(tmp_path / "z.npz", **day(1))
    np.savez(tmp_path / "a.npz", **later | {"unit": 10 - later["unit"]})
    result = run(tmp_path / "z.npz", tmp_path / "a.npz", "--out", tmp_path / "out")
    assert "2 on both days, 1 only on the first, 1 only on the second" in result.output
    assert "stated priors" in result.output
    matches, neurons, days = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("matches", "neurons", "days")
    )
    assert list(matches)[:7] == [*PAIR_KEY, "probability", "verdict"]
    assert same(matches) == [[1, 1, 1, 2, 9], [1, 1, 2, 2, 8]]
    assert neurons.groupby("neuron")["unit"].agg(list).tolist() == [[1, 9], [2, 8], [3], [7]]
    assert days["name"].tolist() == ["z.npz", "a.npz"]


def test_a_file_of_two_unsorted_days_is_sorted_and_its_labels_written(tmp_path):
    truths = teaching_file(tmp_path / "lesson.mat", 2500)
    followed = dashboard.match(tmp_path / "lesson.mat", tmp_path / "out")
    neurons = []
    for number, (_, _, truth) in enumerate(truths, 1):
        units = pd.read_csv(tmp_path / "out" / f"labels-day{number}.csv")["unit"]
        neurons.append(pd.crosstab(units, truth).idxmax(axis=1))
    found = {(neurons[0][a], neurons[1][b]) for _, _, a, _, b in same(followed.matches)}
    assert found == {(1, 1), (2, 2)}
    dashboard.match([day(1), day(2)], tmp_path / "out")
    assert not list((tmp_path / "out").glob("labels*"))


def test_the_folder_holds_what_charts_need(tmp_path):
    first, second = day(1), day(2)
    dashboard.match([first, second], tmp_path, reference=2)
    followed = match_folders.load(tmp_path)
    portraits, rows = followed.summaries, second["unit"] == 2
    assert followed.units.loc[4, ["day", "unit", "spikes"]].tolist() == [2, 2, rows.sum()]
    assert portraits.means[4] == pytest.approx(second["waveforms"][rows].mean(axis=0), abs=1e-4)
    counts = np.histogram(1000 * np.diff(second["times"][rows]), INTERVAL_EDGES_MS)[0]
    assert portraits.intervals[4] * (rows.sum() - 1) == pytest.approx(counts, abs=1.01)
    expected = dashboard.project(first, dashboard.pca(second)).coordinates[:, :3]
    placed = portraits.points.query("day == 1")
    assert placed[["PC1", "PC2", "PC3"]].to_numpy() == pytest.approx(expected, abs=1e-3)
    assert placed["unit"].tolist() == first["unit"].tolist()
    (tmp_path / "portraits.npz").write_bytes(b"PK")
    with pytest.raises(EigenlensError, match="incomplete or damaged"):
        match_folders.load(tmp_path)


def test_days_of_other_rates_lengths_and_numbers_are_brought_into_line():
    second = day(2, electrode=np.full(2000, 7), sampling_rate=RATE_HZ / 2)
    followed = dashboard.match([day(1), second | {"waveforms": second["waveforms"][:, :36:2]}])
    assert same(followed.matches) == [[1, 1, 1, 2, 1], [1, 1, 2, 2, 2]]
    assert "Resampled from 30,000 Hz" in followed.notes[0]
    assert "(1, 7)" in followed.notes[1]


def test_an_unexplained_difference_is_refused_with_the_file_named(tmp_path):
    np.savez(tmp_path / "one.npz", **day(1))
    np.savez(tmp_path / "two.npz", **day(2, waveforms=4.0 * day(2)["waveforms"]))
    result = run(tmp_path / "one.npz", tmp_path / "two.npz", "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert "two.npz" in result.stderr and "gain" in result.stderr
    assert not (tmp_path / "out").exists()
    alone = run(tmp_path / "one.npz", "--out", tmp_path / "out")
    assert alone.exit_code == 2 and "one.npz" in alone.stderr


def test_a_neuron_bridges_a_day_that_it_missed():
    absent = day(1, seed=1)
    absent["unit"] = np.where(absent["unit"] == 1, 0, absent["unit"])
    followed = dashboard.match([day(1), absent, day(1, seed=2)])
    bridge = followed.matches.set_index(list(PAIR_KEY)).loc[1, 1, 1, 3, 1]
    assert bridge["probability"] > 0.5
    assert followed.overruled({(1, 1, 1, 3, 1): "same"}).neurons["neuron"].nunique() == 3


def test_sidecars_among_the_files_are_no_days(public_data):
    names = ("info.json", "locust_trial_02.raw", "locust_trial_01.raw")
    followed = dashboard.match([public_data / "spikes" / "locust_raw" / name for name in names])
    assert followed.names == ("locust_trial_02.raw", "locust_trial_01.raw")
    assert len(same(followed.matches)) >= 3
