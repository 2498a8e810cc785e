import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from dashboard.cli import main
from tests.spikes.recordings import RATE_HZ, Cell, joined, record

LARGE, SMALL, NEW = Cell((20,), 0.13), Cell((9,), 0.07), Cell((7,), 0.16, 0.1)


def write(name, cells_by_electrode, seed):
    """Write an array's spikes in order of time; return the expected table, with cells as units."""
    recorded = [record(cells, 20, seed + at) for at, cells in enumerate(cells_by_electrode)]
    dataset, electrode = joined([part for part, _ in recorded])
    columns = {"electrode": electrode, "times": dataset.times_s}
    np.savez(name, waveforms=dataset.matrix.values, sampling_rate=RATE_HZ, **columns)
    truth = np.concatenate([truth for _, truth in recorded])
    order = np.argsort(electrode, kind="stable").argsort()
    return pd.DataFrame({"electrode": electrode, "time_s": dataset.times_s, "unit": truth[order]})


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def first_day(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write("day1.npz", [[LARGE, SMALL], [SMALL], [LARGE]], seed=0)


@pytest.mark.parametrize("options", ["", "--realign"])
def test_labels_come_in_file_order(first_day, options):
    assert "Units: 4" in run(f"sort day1.npz --out one {options}")
    labels = pd.read_csv("one/labels.csv")
    pd.testing.assert_frame_equal(labels.drop(columns="unit"), first_day.drop(columns="unit"))
    assert np.mean(labels["unit"] == first_day["unit"]) > 0.97


def test_one_electrode_gets_the_labels_that_it_has_in_the_array(first_day):
    run("sort day1.npz --out all --seed 3")
    run("sort day1.npz --out one --seed 3 --electrode 2")
    within = pd.read_csv("all/labels.csv").query("electrode == 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("one/labels.csv"), within)


@pytest.mark.parametrize("mode", ["--adapt", "--fixed"])
def test_a_sort_is_repeated_on_the_next_day(first_day, mode):
    expected = write("day2.npz", [[LARGE, NEW], [SMALL]], seed=10)
    run("sort day1.npz --out one")
    said = run(f"sort day2.npz --out two --like one {mode}")
    assert "Found again: 2 units. Lost: unit 2 of electrode 1 and unit 1 of electrode 3." in said
    assert "New: unit 3 of electrode 1." in said
    assert np.mean(pd.read_csv("two/labels.csv")["unit"] == expected["unit"].replace(2, 3)) > 0.95


def test_a_sort_that_cannot_be_repeated_is_refused(first_day):
    assert "not the folder of a sort" in run("sort day1.npz --out two --like .", status=2)
    run("sort day1.npz --out one")
    assert "overwrite" in run("sort day1.npz --out one --like one", status=2)
