"""Which files that arrive together are the days of one preparation, and in what order."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from dashboard.analysis.sessions import order_as_days
from dashboard.spikes.dataset import waveform_dataset

DAY = waveform_dataset(np.zeros((2, 8)))


@pytest.mark.parametrize(
    ("names", "order"),
    [
        ("day10 day9", [1, 0]),
        ("rat1_tt2_ses2 rat1_tt2_ses1", [1, 0]),
        ("rat20260401 rat20260305", [1, 0]),
        ("after_2026-04-01 before_2026-03-05", [1, 0]),
        ("after_2026-04-01 before", [0, 1]),
        ("batch1 batch2", [0, 1]),
        ("day1_TT1 day1_TT2", []),
        ("times_CSC1 times_CSC2", []),
        ("ratA/day1 ratB/day1", []),
        ("day1", []),
    ],
)
def test_names_give_the_order_or_show_that_files_are_no_days(names, order):
    files = [Path(f"{name}.npz") for name in names.split()]
    assert order_as_days([DAY] * len(files), files) == order


def test_other_forms_other_electrodes_and_one_moment_are_no_days():
    files = [Path("a.npz"), Path("b.npz")]
    morning, noon = (replace(DAY, started=f"2026-03-05T{hour}:00:00") for hour in ("09", "12"))
    elsewhere = waveform_dataset(np.zeros((2, 8)), electrode=np.full(2, 5))
    for other in (morning, elsewhere, waveform_dataset(np.zeros((2, 8, 4)))):
        assert order_as_days([morning, other], files) == []
    assert order_as_days([noon, morning], files) == [1, 0]
    assert order_as_days([replace(DAY, started="2026-03-05")] * 2, files) == [0, 1]
