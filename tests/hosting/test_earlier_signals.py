"""The first release made this workspace of two simulated signals. Never remake it.

Each has a tetrode with a downward and an upward neuron, shared noise and a broken wire, so that
every default of today would give other spikes.
"""

import json
import shutil

import pytest

from dashboard.analysis.view import View
from dashboard.server import matching
from dashboard.server.command import script_of
from dashboard.server.exporting import Screen
from dashboard.server.lab import Lab
from dashboard.settings import Settings
from tests.hosting.labs import ready
from tests.hosting.make_workspace import WORKSPACES
from tests.spikes.signals import RATE_HZ

TRUTH = json.loads((WORKSPACES / "1-signals" / "truth.json").read_text())
FIRST, SECOND = (View(dataset=TRUTH[day]["dataset"]) for day in ("day1", "day2"))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    copy = shutil.copytree(WORKSPACES / "1-signals", tmp_path_factory.mktemp("old") / "copy")
    opened = Lab(Settings(copy))
    yield opened
    opened.close()


def assert_as_it_was(lab, name):
    shown = ready(lab.shown, View(dataset=TRUTH[name]["dataset"]))
    assert (shown.dataset.times_s * RATE_HZ).round().tolist() == TRUTH[name]["samples"]
    assert shown.sort.labels.tolist() == TRUTH[name]["labels"]
    assert shown.sort.units[1].grade == "single"


def test_spikes_sorts_grades_and_verdicts_are_as_they_were(lab):
    days = FIRST.but(days=f"{FIRST.dataset}:1,{SECOND.dataset}:1")
    assert ready(matching.matched, lab, days).verdicts == {(1, 1, 1, 2, 1): "different"}
    assert_as_it_was(lab, "day1")
    assert_as_it_was(lab, "day2")
    assert "--detection basic" in script_of(Screen(lab, "explore", FIRST)).text


def test_the_edits_return_with_each_earlier_reading(lab):
    ready(lab.contents, SECOND)
    lab.answer(SECOND.dataset, "threshold", 8)
    assert_as_it_was(lab, "day2 at 8")
    lab.answer(SECOND.dataset, "threshold", "")
    lab.answer(SECOND.dataset, "detection", "auto")
    shown = ready(lab.shown, SECOND)
    assert (shown.dataset.snippets.channels, shown.sort.units) == (4, {})
    assert "detection basic" in lab.source(SECOND.dataset).edited_otherwise()
    lab.answer(SECOND.dataset, "detection", "basic")
    assert_as_it_was(lab, "day2")
