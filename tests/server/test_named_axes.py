"""Result folders and the copied command draw the measures of spikes as the page does."""

import shlex

import numpy as np
import pytest

import dashboard
from dashboard.analysis.selecting import selected
from dashboard.api.drawing import load
from dashboard.core.selection import Circle
from dashboard.spikes.simulate import simulate_day


def stereotrode(path, day=1):
    waveforms, times_s, _ = simulate_day(day, 600)
    cube = np.stack([waveforms, waveforms // 2], axis=2)
    np.savez(path, waveforms=cube, times=times_s, sampling_rate=30_000)
    return cube


def test_the_folders_of_a_projection_and_a_sort_keep_the_measures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = stereotrode("a.npz"), stereotrode("b.npz", 2)
    dashboard.pca("a.npz", "fit")
    dashboard.project("b.npz", "fit", "placed")
    dashboard.sort("a.npz", "sorted")
    placed = load("placed")
    for kept, cube in ((placed, second), (placed.reference, first), (load("sorted"), first)):
        assert kept.along("trough_2") == pytest.approx(cube[..., 1].min(axis=1))
    dashboard.figure("placed", "both.png", x="Peak 1", y="peak_2", dpi=40)


def test_a_cut_on_wires_after_a_refit_is_repeated(bench):
    stereotrode("a.npz")
    view = bench.lab.refit(bench.drop("a.npz"), np.arange(600) >= 100)
    rule = Circle(("peak_1", "trough_2"), (25, -30), 15)
    view = view.but(x="peak_1", y="trough_2", z="absent", selection=rule)
    script = bench.repeat(view)[0]
    assert "--x peak_1 --y trough_2" in script.text and "absent" not in script.text
    mask = selected(bench.shown(view), rule)
    assert 20 < mask.sum() < 480
    assert (selected(load(shlex.split(script.lines[-1])[2]), rule) == mask).all()
