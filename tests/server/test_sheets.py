"""Tables that come without data, sheets that are taken off, and answers on how to read."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dashboard.analysis.lacking import without_lacking
from dashboard.analysis.selecting import AnyOf
from dashboard.analysis.view import View
from dashboard.core.selection import Circle, Group
from dashboard.errors import EigenlensError
from dashboard.readers.contract import NeedsAnswer
from dashboard.reports import methods
from dashboard.server import lab
from dashboard.server.command import Script, script_of
from dashboard.server.exporting import Screen
from dashboard.server.jobs import Job, Jobs
from dashboard.settings import Settings
from tests.hosting.labs import dropped, ticket
from tests.samples import spike_file

IDS = [f"bird{n}" for n in range(12)]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A lab whose jobs run in this process, as workers take seconds to start."""

    def run_at_once(jobs, key, title, task, *arguments, **_):
        jobs._jobs[key] = job = Job(key, title, task, arguments)
        try:
            job.future.set_result(task(opened.settings, *arguments))
        except EigenlensError as error:
            job.future.set_exception(error)
        return job

    (root := tmp_path / "root").mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setattr(Jobs, "submit", run_at_once)
    opened = lab.Lab(Settings(tmp_path / "workspace", data_roots=(root,)))
    yield opened
    opened.close()


def table(name, ids=IDS, **columns):
    pd.DataFrame({"id": ids, **columns}).to_csv(name, index=False)
    return Path(name).resolve()


def measurements(name="birds.csv", ids=IDS):
    values = np.random.default_rng(0).normal(size=(5, len(ids))).round(3)
    return table(
        name, ids, **dict(zip(("bill", "wing", "tail", "leg", "mass"), values, strict=True))
    )


def labels(name="pops.csv", pops="NS"):
    return table(name, pop=[*pops] * 6)


def either():
    """Coordinates, of which ten belong to the birds."""
    places = np.random.default_rng(1).uniform(10, 50, (2, 11)).round(2)
    return table(
        "places.csv", [*IDS[:10], "other"], land=[*"ab"] * 5 + ["a"], x=places[0], y=places[1]
    )


def send(site, path, entry="", in_view=False):
    with path.open("rb") as file:
        site.uploads.write(batch := site.uploads.begin(), path.name, 0, file)
    return site.import_files(batch, entry, in_view)


def sheets(site, view):
    return [Path(sheet).name for sheet in site.library.entry(view.dataset).sheets]


def command(site, view):
    return script_of(Screen(site, "explore", view)).lines[0]


def left_in_uploads(site):
    return list((site.settings.workspace / "uploads").iterdir())


@pytest.mark.parametrize("in_view", [True, False])
def test_a_table_that_could_be_either_changes_nothing_until_it_is_placed(site, in_view):
    view = dropped(site, measurements())
    before = site.library.entries()
    first, second, third = (send(site, either(), view.dataset, in_view).key for _ in range(3))
    assert site.library.entries() == before

    site.jobs.forget(first)  # as after a restart, or many other jobs
    question = site.uploads.question(first)
    assert "10 of 12" in question.offers[view.dataset] and question.own == "11 rows × 2 columns"
    site.abandon(second)
    (own,) = site.place_tables(third, "").result().entries
    assert own != view.dataset and sheets(site, view) == []

    site.trash(view.dataset)
    with pytest.raises(EigenlensError, match="in the trash"):
        site.place_tables(first, view.dataset).result()
    site.library.restore(view.dataset)
    assert site.place_tables(first, view.dataset).result().entries == (view.dataset,)
    assert site.shown(view).dataset.group == "land" and not left_in_uploads(site)
    with pytest.raises(EigenlensError, match="no longer open"):
        site.place_tables(first, "")


def test_a_pure_sheet_joins_unasked_only_where_its_dataset_is_in_view(site):
    birds = dropped(site, measurements())
    some = dropped(site, measurements("some.csv", [*IDS[:4], "x1", "x2"]))
    fish = dropped(site, measurements("fish.csv", [f"fish{n}" for n in range(9)]))
    assert len(site.library.entries()) == 3

    for last_open in (birds.dataset, fish.dataset, ""):
        question = site.uploads.question(send(site, labels(), last_open).key)
        assert question.offers.keys() == {birds.dataset, some.dataset} and not question.own
        assert "4 of 6" in question.offers[some.dataset]
    assert not any(entry.sheets for entry in site.library.entries())

    with pytest.raises(EigenlensError, match="none of its ids"):
        send(site, labels(), fish.dataset, True).result()
    assert "12 of 12" in send(site, labels(), birds.dataset, True).result().joined
    assert sheets(site, birds) == ["pops.csv"] and sheets(site, some) == []


def test_a_table_that_shares_few_ids_with_a_dataset_that_is_not_open_stands_alone(site):
    few = dropped(site, measurements("few.csv", [*IDS[:3], "x1", "x2"]))
    assert send(site, either()).result().entries not in ((), (few.dataset,))
    assert not send(site, either(), few.dataset).result().entries


def test_a_faulty_sheet_in_the_library_is_refused_with_its_fault(site):
    dropped(site, measurements())
    twice = table("twice.csv", [*IDS, IDS[0]], pop=[*"NS"] * 6 + ["S"])
    with pytest.raises(EigenlensError, match=r"Tried on birds.csv: .*“bird0” is also on"):
        send(site, twice).result()
    assert not left_in_uploads(site)


def test_a_sheet_on_the_server_is_asked_about_copied_and_kept_within_the_roots(site, tmp_path):
    view = dropped(site, measurements())
    sheet, neighbour = labels(), either()
    tickets = [ticket(site.storage.roots, sheet)]
    first, second = (site.import_in_place(tickets, view.dataset).key for _ in range(2))
    with pytest.raises(EigenlensError, match="complete"), sheet.open("rb") as file:
        site.uploads.write(first, "0/root/places.csv", 0, file)
    neighbour.unlink()
    site.place_tables(first, view.dataset).result()
    assert " --labels pops.csv " in command(site, view)

    shutil.move(labels(pops="XY"), outside := tmp_path / "outside.csv")
    sheet.symlink_to(outside)
    with pytest.raises(EigenlensError, match=r"pops\.csv"):
        site.place_tables(second, view.dataset).result()
    assert set(site.shown(view).dataset.annotations["pop"]) == {"N", "S"}


def test_sheets_come_off_and_go_back_to_their_places(site):
    view = dropped(site, measurements())
    for sheet in (labels(), labels("more.csv", "EW")):
        dropped(site, sheet, onto=view.dataset)
    before, stored = site.shown(view).dataset.annotations, site.library.entry(view.dataset).sheets
    for sheet in stored:
        site.library.take_off(view.dataset, sheet)
    assert site.shown(view).dataset.annotations.empty and "--labels" not in command(site, view)
    assert "pops.csv" not in methods.of_analysis(site.shown(view))
    for sheet in reversed(stored):
        site.library.put_back(view.dataset, sheet)
    pd.testing.assert_frame_equal(site.shown(view).dataset.annotations, before)

    dropped(site, labels(pops="XY"), onto=view.dataset)
    assert site.library.put_back(view.dataset, stored[0]).sheets == stored
    with pytest.raises(EigenlensError, match="no such sheet"):
        site.library.put_back(view.dataset, "birds.csv")


def test_a_view_does_without_what_went_with_a_sheet_and_keeps_the_rest(site):
    view = dropped(site, measurements(), labels())
    site.place_tables(send(site, either()).key, view.dataset).result()
    kept = site.refit(view, np.arange(12) > 2).but(shape="pop", y=3)
    rule = AnyOf((Group("pop", "N"), Circle(("y", 2), (0, 0), 30)))
    full = kept.but(colour="land", assign="land", x="x", selection=rule)
    assert without_lacking(full, site.shown(full)) == (full, [])
    site.library.take_off(view.dataset, site.library.entry(view.dataset).sheets[-1])
    assert without_lacking(full, site.shown(full)) == (kept, ["land", "x", "y"])


def test_events_are_asked_about_in_the_library_and_come_off(site):
    spike_file(spikes := Path("task.npz"), 200, 1, 20)
    view = dropped(site, spikes).but(event="tone")
    (events := Path("stimuli.csv")).write_text("time_s,event\n2,tone\n5,tone\n")
    batch = send(site, events, view.dataset).key
    assert "tone (2)" in site.uploads.question(batch).offers[view.dataset]
    site.place_tables(batch, view.dataset).result()
    assert without_lacking(view, site.shown(view)) == (view, [])
    site.library.take_off(view.dataset, *site.library.entry(view.dataset).sheets)
    assert without_lacking(view, site.shown(view)) == (View(dataset=view.dataset), ["tone"])


def test_a_sheet_that_no_longer_joins_is_noted_and_left_out_of_command_and_methods(site):
    view = dropped(site, measurements(), labels())
    site.answer(view.dataset, "axes", "features,observations")
    turned = site.shown(view)
    assert "none of its ids" in turned.dataset.facts["Not used: pops.csv"]
    assert "pops.csv" not in command(site, view) + methods.of_analysis(turned)
    site.answer(view.dataset, "axes", "")
    assert site.shown(view).dataset.group == "pop"


def test_no_is_an_answer_that_outlasts_the_next_question(site):
    view = dropped(site, measurements())
    assert site.answer(view.dataset, "header", "no")
    site.answer(view.dataset, "axes", "features,observations")
    site.answer(view.dataset, "kind", "table")
    options = site.library.entry(view.dataset).options
    assert options == {"header": False, "kind": "table"}
    (script := Script()).run("pca", ["a.csv"], options | {"drop_failed": False})
    assert script.text == "eigenlens pca a.csv --kind table --no-header --keep-failed"


def test_a_typed_rate_is_stored_as_it_is_meant_or_not_at_all(site):
    spike_file(spikes := Path("task.npz"), 50)
    entry_id = dropped(site, spikes).dataset
    site.answer(entry_id, "sampling_rate", "30,000")
    with pytest.raises(EigenlensError, match="decimals or thousands"):
        site.answer(entry_id, "sampling_rate", "24.414")
    assert site.library.entry(entry_id).answers == {"sampling_rate": 30_000}


def test_a_sheet_waits_with_its_table_for_the_answer(site):
    calls = np.random.default_rng(0).integers(0, 3, (12, 400))
    pd.DataFrame(calls.T, columns=IDS).to_csv(unsure := Path("calls.csv"), index=False)
    view = dropped(site, unsure, labels())
    with pytest.raises(NeedsAnswer):
        site.contents(view)
    site.answer(view.dataset, "axes", "variants,samples")
    assert site.contents(view).recordings[0].annotations["pop"].tolist() == [*"NS"] * 6
