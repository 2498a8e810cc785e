"""Answers and options that fail, and what the page then says and offers."""

import json
from concurrent.futures import wait
from pathlib import Path

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.readers.contract import NeedsAnswer
from dashboard.server import correcting
from dashboard.server.jobs import JobFailed, Jobs
from dashboard.settings import Settings
from dashboard.web import waiting
from dashboard.web.explore import mending
from dashboard.web.resending import ASK_AGAIN
from tests.genetics.panels import draw, write_panel
from tests.hosting import chores
from tests.hosting.labs import dropped, ready
from tests.samples import spike_file
from tests.spikes.signals import RATE_HZ, electrodes


@pytest.fixture
def signal(bench):
    values, _ = electrodes(np.random.default_rng(0), [range(4)])
    np.savez("wires.npz", signal=values, sampling_rate=RATE_HZ)
    return bench.drop("wires.npz")


@pytest.fixture
def panel(bench):
    write_panel(Path("--maf"), draw([10, 10], 200, fst=0.1))
    return bench.drop(*Path().glob("--maf.*"))


def answered(bench, view, option, value):
    ready(correcting.propose(bench.lab, view.dataset, option, value).result)
    return bench.lab.library.entry(view.dataset).answers


def download(bench, view, name="scores.csv", **headers):
    return bench._client.get(f"/download/{name}{view.query()}", headers=bench._key | headers)


@pytest.mark.parametrize(
    ("option", "value", "reason"),
    [
        ("threshold", "45", "no spike passes 45 noise SDs.* a lower threshold.$"),
        ("sampling_rate", "30", "spikes cannot be detected at 30 Hz.*another sampling rate.$"),
        ("channels_per_electrode", "8", "so wires per electrode cannot be 8"),
        ("bad_channels", "--axes", "left-out channel --axes is none of the channels 1 to 4"),
        ("kind", "genotypes", r"is no genotype.* Correct it\.$"),
    ],
)
def test_an_answer_that_fails_is_refused_and_never_kept(bench, signal, option, value, reason):
    before = bench.lab.library.entry(signal.dataset)
    with pytest.raises(EigenlensError, match=reason):
        answered(bench, signal, option, value)
    assert bench.lab.library.entry(signal.dataset) == before


def test_an_answer_that_leads_to_the_next_question_is_kept(bench):
    values, _ = electrodes(np.random.default_rng(1), [range(2)])
    (10 * values).astype(np.int16).tofile("bare.bin")
    view = dropped(bench.lab, Path("bare.bin"))
    with pytest.raises(NeedsAnswer) as asked:
        ready(bench.lab.contents, view)
    words, link, _library = waiting.obstacle(bench.lab, asked.value).children
    assert words.children.endswith("Explore asks for this.")
    assert link.href == f"explore{view.query()}", "other pages lead to the question"
    assert answered(bench, view, "channels", "2") == {"channels": 2}
    answered(bench, view, "dtype", "int16")
    assert answered(bench, view, "sampling_rate", "20 kHz")["sampling_rate"] == RATE_HZ
    assert len(ready(bench.lab.contents, view).recordings[0]) > 50
    assert correcting.propose(bench.lab, view.dataset, "channels", "2") is None


def test_an_answer_that_comes_twice_is_one_trial_but_another_replaces_it(bench, monkeypatch):
    np.save("twice.npy", spike_file("unused.npz", 300, seed=8)[0])
    view = bench.drop("twice.npy")
    with monkeypatch.context() as held:
        held.setattr(bench.lab.jobs, "_has_room", lambda job: False)
        first, again, other = (
            correcting.propose(bench.lab, view.dataset, "sampling_rate", rate)
            for rate in ("20 kHz", "20000", "30 kHz")
        )
    assert again is first and first.cancelled.is_set() and not other.cancelled.is_set()
    bench.lab.jobs.cancel(other.key)


def test_waveforms_without_times_take_a_rate_that_suits_them(bench):
    np.save("bare.npy", spike_file("unused.npz", 300)[0])
    view = bench.drop("bare.npy")
    assert "sampling_rate" in [choice.option for choice in bench.lab.contents(view).choices]
    with pytest.raises(EigenlensError, match="For 30 kHz, give 30000"):
        answered(bench, view, "sampling_rate", "30")
    assert answered(bench, view, "sampling_rate", "30000") == {"sampling_rate": 30_000}
    assert ready(bench.lab.contents, view).recordings[0].snippets.sampling_rate_hz == 30_000


def test_a_signal_in_one_column_can_be_opened_but_times_or_labels_cannot(bench):
    values, (samples,) = electrodes(np.random.default_rng(2), [range(1)])
    np.savetxt("trace.csv", values, "%.2f")
    view = dropped(bench.lab, Path("trace.csv"))
    answered(bench, view, "kind", "continuous")
    answered(bench, view, "sampling_rate", str(RATE_HZ))
    assert len(ready(bench.lab.contents, view).recordings[0]) >= len(samples)
    for other in (np.cumsum(abs(values)), np.sign(values) + 4):
        np.savetxt("other.csv", other, "%.2f")
        with pytest.raises(EigenlensError, match="single column of numbers"):
            dropped(bench.lab, Path("other.csv"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"variant_call_rate": 3}, "“Variant call rate” lies between 0 and 1"),
        ({"exclude": "1-22"}, "“Leave out regions” cannot be met"),
    ],
)
def test_a_filter_that_fails_is_named_by_its_control_which_stays(bench, panel, change, reason):
    view = panel.refitted(**change)
    while (response := download(bench, view)).status_code == 409:
        wait([job.future for job in bench.lab.jobs.unfinished()])
    assert response.json["error"].startswith(reason)
    form, back = mending.ways(view, bench.lab.library.entry(view.dataset))
    (field, _apply) = json.loads(to_json_plotly(form))["props"]["children"]
    assert field["props"]["value"] == str(*change.values())
    assert field["props"]["label"].startswith(reason[1:].partition("”")[0])
    assert View.from_query(back.href.removeprefix("explore")) == panel


def test_a_download_waits_says_why_it_failed_and_can_be_tried_again(bench, panel, tmp_path):
    jobs, view, patient = bench.lab.jobs, panel.but(components=3), {"Prefer": "respond-async"}
    held = [jobs.submit(key, "Holding", chores.hold, tmp_path / "gate") for key in "ab"]
    assert download(bench, view).status_code == 409
    assert download(bench, view, **patient).status_code == ASK_AGAIN
    jobs.cancel(*(job.key for job in jobs.unfinished() if job not in held))
    assert download(bench, view).json == {"error": "The file was not made. Cancelled."}
    (tmp_path / "gate").touch()
    while (response := download(bench, view, **patient)).status_code == ASK_AGAIN:
        pass
    assert len(response.text.splitlines()) == 21


def test_the_next_run_knows_which_jobs_a_stop_cut_short(tmp_path):
    first = Jobs(settings := Settings(tmp_path / "workspace"))
    for key in ("running", "cancelled", "also running", "queued"):
        first.submit(key, "Sorting", chores.hold, tmp_path / "gate")
    first.cancel("cancelled")
    first.close()
    second = Jobs(settings)
    assert second.find("cancelled") is None and not second.unfinished()
    for key in ("running", "queued"):
        with pytest.raises(JobFailed, match="A restart of the server cut short “Sorting”"):
            second.find(key).result()
    assert Jobs(settings).find("running") is None
