"""The dates of recordings, and the time between them."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest

from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.dates import calendar_of, date_in, notes_on, starts_of

DAY = waveform_dataset(np.zeros((1, 8)))


def march(*days):
    return [date(2026, 3, day) if day else None for day in days]


@pytest.mark.parametrize(
    "name",
    [
        "2026-03-05.nev",
        "rat7_20260305_2.plx",
        "M20260305a.mat",
        "2026_03_05",
        "2026-03-05_14-30-00",
        "s20260305T1430.npz",
        "20260305143000.npz",
        "2026-03-05/rat_20260305.npz",
    ],
)
def test_a_name_gives_its_date(name):
    assert date_in(name) == datetime(2026, 3, 5)


@pytest.mark.parametrize(
    "name",
    [
        "05-03-2026.nev",
        "260305.nev",
        "20261305.nev",
        "2026-02-30.nev",
        "2026-0305.nev",
        "120260305.npz",
        "202603051.npz",
        "serial_202603059999.npz",
        "2048_12_10.npz",
        "30000101.npz",
        "20260305_sorted_20260401.npz",
    ],
)
def test_look_alikes_are_no_dates(name):
    assert date_in(name) is None


def test_a_recording_speaks_before_its_name_and_its_file():
    days = [
        replace(DAY, started="2026-03-01T23:30:00+02:00", name="2026-03-09"),
        replace(DAY, started="1970-01-01T00:00:00", name="2026-03-02"),
        replace(DAY, started="unknown"),
    ]
    files = [Path(f"{stem}_20260303.nwb") for stem in "abc"]
    assert [start.date() for start in starts_of(days, files)] == march(1, 2, 3)


def test_folders_date_only_files_named_alike_and_a_file_only_one_day():
    alike = [Path(f"2026-03-0{day}/spikes.npz") for day in (1, 4)]
    assert [start.date() for start in starts_of([DAY] * 2, alike)] == march(1, 4)
    for names in (["2026-03-01/a.npz", "2026-03-01/b.npz"], ["all_20260301.mat"] * 2):
        assert starts_of([DAY] * 2, list(map(Path, names))) == [None, None]


@pytest.mark.parametrize(
    ("days", "steps", "words"),
    [
        ((1, 2, 16), [1, 14], "is 1 day and 14 days."),
        ((1, 8, 15), [7, 7], "is 7 days."),
        ((5, 5), [0], "is under a day."),
        ((9, 2), [-7], "not in order of date"),
        ((0, 1, 0, 11, 0), [1, 5, 5, 1], "no date for days 1, 3, 5"),
        ((0, 7), [1], "Only one day has a date"),
    ],
)
def test_days_are_placed_in_time_and_the_notes_say_how(days, steps, words):
    assert np.diff(calendar_of(march(*days))).tolist() == steps
    assert words in " ".join(notes_on(march(*days)))


def test_days_without_dates_are_daily():
    assert calendar_of([None] * 3).tolist() == [0, 1, 2] and not list(notes_on([None] * 3))
