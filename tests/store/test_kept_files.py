import os
import time

from dashboard.store import entries, exports
from dashboard.store.exports import Exports, Label
from dashboard.store.library import Library
from dashboard.store.saved_views import save_view


def test_exports_go_when_they_are_old_or_no_longer_fit_but_the_newest_can_be_fetched(tmp_path):
    def kept(size_limit):
        (made := Exports(tmp_path, size_limit)).trim()
        return [letter for letter in ages_s if made.find(letter * 32)]

    def write(file):
        file.write(bytes(100))
        return Label("table.csv")

    ages_s = {"a": 0, "b": 2 * exports.SPARED_S, "c": 3 * exports.SPARED_S, "d": 2 * exports.KEPT_S}
    for letter, age_s in ages_s.items():
        Exports(tmp_path, 0).make(letter * 32, write)
        os.utime(tmp_path / (letter * 32) / "file", (time.time() - age_s,) * 2)
    assert [kept(limit) for limit in (1000, 200, 0)] == [["a", "b", "c"], ["a", "b"], ["a"]]


def test_a_record_is_parsed_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "SETTLED_S", -1)
    (tmp_path / "datasets").mkdir()
    (file := tmp_path / "day.npz").touch()
    library = Library(tmp_path / "datasets")
    added = library.add(tmp_path, [file], name="day", content_hash="0")
    assert library.entries()[0] is library.entry(added.id)
    stamps = [library.stamp(), library.stamp()]
    library.rename(added.id, "night")
    assert library.entries()[0].name == "night"
    stamps.append(library.stamp())
    save_view(library.folder(added.id), "mine", "explore")
    assert len({*stamps, library.stamp()}) == 3
