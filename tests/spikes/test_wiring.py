import numpy as np
import pytest

from dashboard.spikes.detection import detect_spikes, find_wiring
from dashboard.spikes.detection.grouping import DenseProbe, consecutive
from tests.spikes.signals import RATE_HZ, add, electrodes, noise, train

TETRODES = consecutive(12, 4)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def groups_of(wiring):
    return [[channel for channel in row if channel >= 0] for row in wiring.channels.tolist()]


@pytest.mark.parametrize("shared", [0, 2])
@pytest.mark.parametrize(
    "groups",
    [
        consecutive(4, 4),
        consecutive(4, 2),
        consecutive(4, 1),
        consecutive(8, 8),
        consecutive(8, 4),
        [[0, 3, 6, 9], [1, 4, 7, 10], [2, 5, 8, 11]],
        [[0, 1, 2, 3], [4], [5], [6], [7]],
    ],
    ids=str,
)
def test_groups_are_found_and_referenced_only_against_others(rng, groups, shared):
    wiring = find_wiring(electrodes(rng, groups, shared=shared)[0], RATE_HZ)
    assert (groups_of(wiring), wiring.left_out) == (groups, ())
    assert bool(wiring.reference) == (shared > 0 and len(groups) > 1)


def test_silent_and_dead_wires_keep_their_place_in_a_tetrode(rng):
    signal, _ = electrodes(rng, [[1, 2, 3], [8, 9, 11]], 12)
    signal[:, 10] = 0
    assert groups_of(find_wiring(signal, RATE_HZ)) == TETRODES


def test_one_coupled_pair_leaves_the_other_wires_their_numbers(rng):
    signal, _ = electrodes(rng, [[0], [2, 3], [4], [5], [7]], 8)
    assert find_wiring(signal, RATE_HZ).numbers.tolist() == [1, 2, 3, 5, 6, 7, 8]


@pytest.mark.parametrize("reached", [12, 8])
def test_artefacts_join_no_electrodes(rng, reached):
    signal, _ = electrodes(rng, [TETRODES[0], TETRODES[2]], 12)
    add(signal, train(rng, signal, 40), dict(enumerate(rng.uniform(8, 16, reached))))
    assert groups_of(find_wiring(signal, RATE_HZ)) == TETRODES


def test_neither_mains_nor_a_stimulus_join_wires(rng):
    signal, stimuli = noise(rng, 6), np.arange(500, 59_000, 1100)
    for wire in range(6):
        add(signal, stimuli + rng.normal(0, 10, len(stimuli)).astype(int), {wire: 15})
    add(signal, np.arange(100, 59_900, RATE_HZ // 50), {1: 9, 2: 12, 3: 10})
    assert groups_of(find_wiring(signal, RATE_HZ)) == consecutive(6, 1)


def test_a_chain_of_channels_is_a_dense_probe(rng):
    signal, _ = electrodes(rng, [range(first, first + 4) for first in range(0, 13, 2)], 16)
    with pytest.raises(DenseProbe, match="16 channels"):
        find_wiring(signal, RATE_HZ)


@pytest.mark.parametrize(("width", "count"), [(1, 8), (4, 3), (4, 2)])
def test_the_reference_takes_the_shared_noise_and_leaks_no_spike(rng, width, count):
    signal, spikes = electrodes(rng, consecutive(width * count, width), shared=2)
    wiring = find_wiring(signal, RATE_HZ)
    traces, _ = wiring.traces(signal, slice(0, len(signal)), RATE_HZ)
    assert wiring.noise_sd.max() < 1.35
    # A plain mean would put 2 SDs or more of these spikes on each other wire.
    around = spikes[0][:, None] + np.arange(-10, 20)
    assert abs(np.median(traces[1:][..., around], axis=2)).max() < 0.7
    found = detect_spikes(signal, RATE_HZ, wiring)
    for electrode, own in enumerate(spikes):
        peaks = found.peak_samples[found.electrode == electrode]
        assert (abs(peaks[:, None] - own).min(axis=0) <= 3).mean() > 0.9
        assert len(peaks) < 1.1 * len(own)


def test_broken_wires_are_left_out_of_reference_and_detection(rng):
    signal, _ = electrodes(rng, consecutive(8, 1), shared=2)
    signal[:, 1] = 7
    signal[:, 3] = np.minimum(signal[:, 3] + 40 * np.sin(np.arange(len(signal)) / 2000), 0)
    signal[:, 5] = 30 * rng.standard_t(3, len(signal))
    wiring = find_wiring(signal, RATE_HZ)
    assert dict(wiring.left_out) == {1: "flat", 3: "railed", 5: "noisy"}
    assert 0 < wiring.noise_sd.max() < 1.35
    assert set(detect_spikes(signal, RATE_HZ, wiring).electrode) == {0, 2, 4, 6, 7}


def test_sound_wires_stay_beside_quiet_inputs_a_blank_and_another_gain(rng):
    signal, _ = electrodes(rng, consecutive(3, 1), 8)
    signal[:, 3:] /= 5
    signal[:, 0] *= 4
    signal[:30_000] = signal.min()
    assert find_wiring(signal, RATE_HZ).left_out == ()
