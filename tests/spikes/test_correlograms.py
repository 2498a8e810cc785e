import numpy as np
import pytest

from dashboard.errors import EigenlensError
from dashboard.spikes import correlograms as module
from dashboard.spikes.correlograms import correlograms
from tests.spikes.electrodes import awkward, only_times


@pytest.mark.parametrize("start_s", [0, -3, 9411.5])
@pytest.mark.parametrize("bin_ticks", [15, 30])
def test_counts_equal_those_of_all_pairs(monkeypatch, start_s, bin_ticks):
    monkeypatch.setattr(module, "WINDOW_MS", 20)
    monkeypatch.setattr(module, "BIN_MS", bin_ticks / 30)
    rng, units, reach = np.random.default_rng(0), [3, 1, 9], 600 // bin_ticks
    ticks, labels = rng.integers(0, 30_000, 900), rng.integers(0, 4, 900)
    found = correlograms(only_times(start_s + ticks / 30_000), labels, units)
    lags = ticks - ticks[:, None]
    bins = np.sign(lags) * ((2 * np.abs(lags) + bin_ticks) // (2 * bin_ticks))
    near = (np.abs(bins) <= reach) & ~np.eye(900, dtype=bool)
    for a, b in np.ndindex(3, 3):
        pairs = near & (labels[:, None] == units[a]) & (labels == units[b])
        expected = np.bincount(bins[pairs] + reach, minlength=2 * reach + 1)
        assert found.counts[a, b].tolist() == expected.tolist()
    assert found.exact
    assert found.lags_ms[[0, reach, -1]].tolist() == [-20, 0, 20]


def test_too_many_pairs_are_estimated_from_a_sample(monkeypatch):
    dataset, labels = (
        only_times(np.random.default_rng(0).uniform(0, 10, 20_000)),
        1 + np.arange(20_000) % 2,
    )
    whole = correlograms(dataset, labels, [1, 2])
    monkeypatch.setattr(module, "MAX_PAIRS", 300_000)
    sampled = correlograms(dataset, labels, [1, 2])
    assert not sampled.exact
    assert sampled.counts == pytest.approx(whole.counts, rel=0.12)


def test_what_cannot_be_counted_is_explained():
    with pytest.raises(EigenlensError, match="no spike times"):
        correlograms(*awkward()["no times"], [1])
