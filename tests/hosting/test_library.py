import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.server.people import Person, acting_as
from dashboard.settings import Settings
from dashboard.spikes.simulate import simulate_day
from dashboard.store.journal import StaleEdit
from dashboard.store.library import Library
from dashboard.web.library import page as library_page
from tests.hosting.labs import current, dropped, make_unit, ready
from tests.hosting.serving import Host
from tests.hosting.tab import Tab
from tests.samples import spike_file


@pytest.fixture
def view(lab, tmp_path):
    spike_file(tmp_path / f"{tmp_path.name}.npz", 400)
    return dropped(lab, tmp_path / f"{tmp_path.name}.npz")


def test_a_sort_stays_with_its_spikes_when_the_reading_is_corrected(lab, tmp_path):
    (first, times_s, _), (second, _, _) = (simulate_day(day, 400) for day in (1, 2))
    savemat(tmp_path / "two.mat", {"first": first, "second": second, "times": times_s})
    view = dropped(lab, tmp_path / "two.mat")

    def labels_after(option, value):
        assert lab.answer(view.dataset, option, value)
        return ready(lab.shown, view).sort.labels

    assert not labels_after("variable", "first").any()
    made = make_unit(lab, view)
    assert made.sum() == 120
    np.testing.assert_array_equal(labels_after("time_unit", "ms"), made)
    assert len(other := labels_after("variable", "second")) == len(made) and not other.any()
    (answers,) = lab.source(view.dataset).edited_otherwise()
    assert "variable first" in answers
    np.testing.assert_array_equal(labels_after("variable", "first"), made)


def test_an_edit_is_refused_after_a_colleague_corrected_the_reading(tmp_path):
    (first, times_s, _), (second, _, _) = (simulate_day(day, 400) for day in (1, 2))
    savemat(tmp_path / "two.mat", {"first": first, "second": second, "times": times_s})
    with Host(tmp_path / "workspace") as host:
        mine, theirs = Tab(host.origin), Tab(host.origin)
        mine.drop(tmp_path / "two.mat")
        mine.click({"answer": "variable", "value": "first"})
        for tab in (mine, theirs):
            tab.open(mine.address)
        mine.circle(0, 0, 1e6)
        theirs.set({"correct": "variable", "place": "sidebar"}, value="second")
        theirs.open(theirs.address)
        mine.click({"edit": "make", "argument": ""})
        assert "now read in another way" in mine.notices[-1]["message"]
        assert not list(host.workspace.rglob("edits-*"))


def test_of_edits_to_the_same_spikes_at_once_one_is_saved(lab, view):
    view = current(lab, view)
    ready(lab.shown, view)

    def make(size):
        with acting_as(Person(f"{size:024}")):
            return make_unit(lab, view, size / 400)

    with ThreadPoolExecutor() as people:
        edits = {size: people.submit(make, size) for size in (40, 80, 120)}
    (saved,) = (size for size, edit in edits.items() if not isinstance(edit.exception(), StaleEdit))
    assert lab.shown(view).sort.labels.sum() == saved
    assert make_unit(lab, current(lab, view), 0.05).max() == 2


def test_the_trash_carries_the_whole_folder(lab, view):
    make_unit(lab, view)
    lab.refit(view, np.arange(400) < 100)
    folder = lab.library.folder(view.dataset)
    (folder / "anything else").write_text("kept")

    def held():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = held()
    lab.trash(view.dataset)
    with pytest.raises(EigenlensError, match="in the trash"):
        lab.shown(view)
    assert view.dataset not in [entry.id for entry in lab.library.entries()]
    lab.library.restore(view.dataset)
    assert held() == before
    with pytest.raises(EigenlensError, match="moved"):
        lab.library.delete(view.dataset)


@pytest.mark.parametrize("entry_id", ["", "..", "trash", "../cache"])
def test_an_id_is_never_a_path(lab, entry_id):
    library = lab.library
    for use in (library.entry, library.journal, library.trash, library.restore, library.delete):
        with pytest.raises(EigenlensError):
            use(entry_id)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda record: "{", "damaged"),
        (lambda record: "[]", "damaged"),
        (lambda record: json.dumps(record | {"files": 3}), "damaged"),
        (lambda record: json.dumps(record | {"added": "never"}), "damaged"),
        (lambda record: json.dumps(record | {"format": 2}), "newer Eigenlens"),
    ],
)
def test_one_unreadable_record_leaves_the_library_open(lab, view, change, words):
    path = lab.library.folder(view.dataset) / "entry.json"
    others, sound = lab.library.entries()[1:], path.read_text()
    path.write_text(change(json.loads(sound)))
    assert lab.library.entries() == others
    assert words in str(library_page.layout(lab, View()))
    with pytest.raises(EigenlensError, match=words):
        lab.shown(view)
    path.write_text(sound)
    assert len(ready(lab.shown, view).dataset) == 400


def test_a_newer_workspace_is_refused_untouched(tmp_path):
    (tmp_path / "workspace.json").write_text('{"format": 3}')
    with pytest.raises(EigenlensError, match="newer Eigenlens"):
        Lab(Settings(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["workspace.json"]


def test_changes_to_one_record_do_not_undo_each_other(lab, view):
    def lengthen(_):
        library = Library(lab.settings.workspace / "datasets")
        library.change(view.dataset, lambda entry: replace(entry, name=entry.name + "+"))

    with ThreadPoolExecutor(4) as people:
        list(people.map(lengthen, range(20)))
    assert lab.library.entry(view.dataset).name.count("+") == 20


def test_all_files_are_on_disk_before_an_entry_appears(tmp_path, monkeypatch):
    for name in ("datasets", "drop"):
        (tmp_path / name).mkdir()
    for name in ("data.bin", "sheet.csv"):
        (tmp_path / "drop" / name).write_text(name)
    library, synced = Library(tmp_path / "datasets"), {False: set(), True: set()}
    monkeypatch.setattr(
        os, "fsync", lambda file: synced[bool(library.entries())].add(os.fstat(file).st_ino)
    )
    drop = tmp_path / "drop"
    entry = library.add(drop, [drop / "data.bin"], [drop / "sheet.csv"], name="", content_hash="")
    folder = library.folder(entry.id)
    assert {path.stat().st_ino for path in (folder, *folder.rglob("*"))} <= synced[False]
    assert folder.parent.stat().st_ino in synced[True]


def test_a_long_list_comes_in_parts_and_is_searched_whole(lab, view, tmp_path):
    workspace, record = tmp_path / "many", lab.library.folder(view.dataset) / "entry.json"
    for number in range(60):
        (folder := workspace / "datasets" / f"{number:012}").mkdir(parents=True)
        own = {"name": f"cell{number}", "added": f"2026-03-05T10:{number:02}:00+00:00"}
        (folder / record.name).write_text(json.dumps(json.loads(record.read_text()) | own))
    (workspace / "workspace.json").write_bytes(
        (lab.settings.workspace / "workspace.json").read_bytes()
    )
    with Host(workspace) as host:
        (tab := Tab(host.origin)).open("library")
        assert len(tab.get("library-rows")) == 50 and not tab.get("library-more", "hidden")
        tab.set("library-search", value="cell0")
        assert len(tab.get("library-rows")) == 1 and "cell0" in str(tab.get("library-rows"))
        tab.set("library-search", value="")
        tab.click("more-datasets")
        assert len(tab.get("library-rows")) == 60 and tab.get("library-more", "hidden")
