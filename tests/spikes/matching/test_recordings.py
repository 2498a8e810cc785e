from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import read
from dashboard.spikes.harmonising import bring_into_line, format_of
from dashboard.spikes.matching import match_days
from dashboard.spikes.sorting import sort_spikes
from tests.spikes.matching.arrays import claims, without

TT3 = "neuralynx_tt3_klustakwik/TT3_1m.ntt"
PLEXON = "plexon_jaga/Sample_JAGA_acquisition.plx"
JCLUST = "jclust_tetrode/spike_waveforms_and_timestamps.mat"
PITTSBURGH = "pittsburgh_labelled/Refine_original_waveforms.mat"


@pytest.fixture
def opened(public_data):
    return lambda name: read([public_data / "spikes" / name], ReadOptions()).recordings[0]


def with_units(dataset, labels):
    return replace(dataset, annotations=dataset.annotations.assign(unit=pd.Categorical(labels)))


@pytest.mark.parametrize(("name", "count"), [(TT3, 8), (PLEXON, 3), (PITTSBURGH, 4)])
def test_the_halves_of_a_recording_match(opened, name, count):
    whole = opened(name)
    first, second = map(whole.take, np.array_split(np.arange(len(whole)), 2))
    assert bring_into_line(second, format_of(first)) == (second, ())
    assert {pair[1:] for pair in claims(match_days([first, second]))} == {
        (unit, unit) for unit in range(1, count + 1)
    }


def test_units_match_though_the_animal_s_state_changes_their_firing(opened):
    """In the second half every unit fires three times as fast, and no longer in bursts."""
    whole = opened(JCLUST)
    whole = with_units(whole, sort_spikes(whole))
    units, halves = whole.annotations["unit"], np.array_split(np.arange(len(whole)), 2)
    # The small units of this crowded tetrode change with a processor's rounding.
    largest = units.iloc[halves[1]].value_counts().drop(0).index[:5]
    pairs = match_days([whole.take(rows[units.iloc[rows].isin(largest)]) for rows in halves]).pairs
    is_true = pairs["unit_a"] == pairs["unit_b"]
    assert is_true.sum() == 5
    assert pairs["probability"][is_true].min() > 0.95
    assert pairs["probability"][~is_true].max() < 0.05


def test_a_pause_in_the_recording_changes_no_rate(opened):
    first, second = map(opened(PLEXON).take, np.array_split(np.arange(2400), 2))
    later_s = second.times_s + 3600 * (np.arange(len(second)) > 600)
    paused = replace(second, annotations=second.annotations.assign(time_s=later_s))
    plain, found = (match_days([first, day]).pairs for day in (second, paused))
    assert found["rate_ratio"].to_numpy() == pytest.approx(plain["rate_ratio"].to_numpy(), rel=0.01)
    assert found["verdict"].equals(plain["verdict"])


def test_the_locust_trials_match(opened):
    trials = [opened(f"locust_raw/locust_trial_0{number}.raw") for number in (1, 2)]
    matching = match_days([with_units(trial, sort_spikes(trial)) for trial in trials])
    same = matching.pairs.query("verdict == 'same'")
    assert len(same) >= max(3, 0.7 * matching.units.groupby("day").size().min())
    assert same.shape_correlation.min() > 0.95


def test_unrelated_recordings_do_not_match(opened):
    """Each of the Plexon units meets every channel of the tetrode's."""
    plexon, tetrode = (without(opened(name), "electrode") for name in (PLEXON, TT3))
    for channel in np.split(tetrode.matrix.values, 4, axis=1):
        single = replace(
            tetrode,
            matrix=replace(tetrode.matrix, values=channel),
            snippets=replace(tetrode.snippets, channels=1),
        )
        assert not claims(match_days([plexon, bring_into_line(single, format_of(plexon))[0]]))
