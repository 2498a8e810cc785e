"""One recording in several files."""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pynwb
import pytest
from click.testing import CliRunner

import dashboard
from dashboard.analysis.view import View
from dashboard.cli import main
from dashboard.errors import EigenlensError
from dashboard.server import auto_sorting
from dashboard.spikes.joined import clock_order
from tests.hosting.labs import ready
from tests.spikes.electrodes import only_times
from tests.spikes.scenes import NARROW, WIDE, Source, array_of, poisson

NAMES = ["sleep.npz", "task.npz", "rest.npz"]
CUES_S = np.arange(2.0, 28, 2)


@pytest.fixture
def parts(tmp_path, monkeypatch):
    """The larger neuron is silent in the first file, and the smaller answers cues in the second."""
    monkeypatch.chdir(tmp_path)
    rng, found = np.random.default_rng(0), []
    for name, start_s in zip(NAMES, (0, 0, 5000), strict=True):
        large_s = poisson(rng, 0 if name == NAMES[0] else 6, 30)
        small_s = np.append(poisson(rng, 6, 30), CUES_S + 0.052 if name == NAMES[1] else [])
        arrays, truth = array_of(
            [[Source(WIDE, start_s + large_s, 18), Source(NARROW, start_s + small_s, 10)]]
        )
        np.savez(name, **arrays)
        found.append((arrays["times"], truth))
    Path("task_events.csv").write_text("time_s\n" + "\n".join(map(str, CUES_S)))
    return found


def assert_on_own_clocks(tables, parts):
    for table, (times_s, truth) in zip(tables, parts, strict=True):
        np.testing.assert_allclose(table["time_s"], times_s, atol=1e-9)
        assert np.mean(table["unit"] == truth) > 0.99


def test_units_agree_across_files_and_each_keeps_its_clock(parts):
    words = [
        "sort",
        *NAMES,
        "--join",
        "--events",
        "task_events.csv",
        "--export",
        "nwb",
        "--out",
        "out",
    ]
    assert CliRunner().invoke(main, words).exit_code == 0
    assert_on_own_clocks(map(pd.read_csv, sorted(Path("out").glob("labels-*.csv"))), parts)
    assert_on_own_clocks((own for _, own in pd.read_csv("out/labels.csv").groupby("file")), parts)
    with pynwb.NWBHDF5IO("out/labels-1-sleep-npz.nwb") as file:
        assert [len(t) for t in file.read().units["spike_times"][:]] == [0, len(parts[0][0])]
    # The hours between the files are no time in which the neurons were silent.
    assert pd.read_csv("out/units.csv")["rate_hz"][1] == pytest.approx(6, rel=0.15)
    peak = pd.read_csv("out/responses.csv").query("unit == 2").nlargest(1, "spikes").iloc[0]
    assert (peak["from_ms"], peak["trials"]) == (50, len(CUES_S))


def test_several_files_are_not_sorted_as_the_first_alone(parts):
    refused = CliRunner().invoke(main, ["sort", *NAMES, "--out", "out"])
    assert refused.exit_code == 2 and "--join" in refused.output
    assert len(dashboard.sort(NAMES, recording=1).labels) == len(parts[0][0])


def test_what_is_not_one_recording_is_refused(parts):
    Path("cues.csv").write_text(Path("task_events.csv").read_text())
    with pytest.raises(EigenlensError, match="fit several"):
        dashboard.sort(NAMES, join=True, events="cues.csv")
    other = dict(np.load(NAMES[0]))
    np.savez("other.npz", **other | {"electrode": other["electrode"] + 1})
    with pytest.raises(EigenlensError, match="share no electrode"):
        dashboard.sort([NAMES[1], "other.npz"], join=True)


def test_the_page_joins_sorts_exports_and_repeats(bench, parts):
    views = [bench.drop(name, *["task_events.csv"] * (name == NAMES[1])) for name in NAMES]
    ids = [view.dataset for view in views]
    view = View(dataset=bench.lab.join(ids).future.result().entries[0])
    assert bench.lab.join(ids).future.result().entries == (view.dataset,)
    assert len(ready(bench.lab.contents, view).recordings[0].events) == len(CUES_S)
    bench.run(auto_sorting.sort_automatically, bench.lab.request(view), False)
    for one in ids:
        bench.lab.trash(one)
        bench.lab.library.delete(one)
    with ZipFile(io.BytesIO(bench.get(f"download/units.csv{view.query()}").data)) as files:
        assert_on_own_clocks((pd.read_csv(files.open(name)) for name in files.namelist()), parts)
    assert "--join" in bench.repeat(view)[0].text


def test_events_find_their_file_after_the_join_or_are_not_used(bench, parts):
    Path("cues.csv").write_text(Path("task_events.csv").read_text())
    views = [bench.drop(name, "cues.csv", named=lambda path: f"x {path}") for name in NAMES[:2]]
    imported = bench.lab.join([view.dataset for view in views])
    view = View(dataset=imported.future.result().entries[0])
    joined = ready(bench.lab.contents, view).recordings[0]
    assert joined.events is None and "fit several" in joined.facts["Not used: x cues.csv"]
    bench.drop("task_events.csv", onto=view.dataset)
    joined = ready(bench.lab.contents, view).recordings[0]
    shift_s = (joined.times_s - joined.annotations["file_time_s"]).iloc[-1]
    assert shift_s > 29
    np.testing.assert_allclose(joined.events["time_s"], CUES_S + shift_s)


def test_files_that_are_read_differently_are_not_joined(bench, parts):
    ids = [bench.drop(name, named=lambda path: f"again-{path}").dataset for name in NAMES[:2]]
    bench.lab.answer(ids[0], "sampling_rate", 20_000)
    with pytest.raises(EigenlensError, match="sampling rate 20000"):
        ready(bench.lab.join(ids).result)


def test_only_a_common_clock_sets_the_order():
    def order(*spans_s):
        return clock_order([only_times(np.array(span, float)) for span in spans_s])

    assert order((1000, 1100), (1400, 1500), (1200, 1300)) == [0, 2, 1]
    assert order((0.3, 100), (0.1, 50), (0.2, 70)) == [0, 1, 2]
