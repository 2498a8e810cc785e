import numpy as np
import pytest

from dashboard.spikes.simulate import simulate_day


def test_a_tetrode_is_cut_on_wire_against_wire_and_against_time(user, tmp_path):
    waveforms, times_s, _ = simulate_day(1, 2000)
    cube = np.stack([waveforms, waveforms[::-1], waveforms // 2, waveforms // 3], axis=2)
    np.savez(tmp_path / "tetrode.npz", waveforms=cube, times=times_s, sampling_rate=30_000)
    first, second = cube.min(axis=1).T[:2]
    user.drop(tmp_path / "tetrode.npz")
    user.choose("x", "Trough 1")
    user.choose("y", "Trough 2")
    user.press("Box")
    user.drag([(-52.5, -52.5), (-20.5, -90.5)])
    inside = (first > -52.5) & (first < -20.5) & (second < -52.5) & (second > -90.5)
    assert user.selected == inside.sum() > 100

    user.choose("x", "Time")
    user.press("Circle")
    user.drag([(20, -70), (22, -64)])
    centre, edge, corner = (np.array(user.pixel(*at)) for at in ((20, -70), (22, -64), (21, -69)))
    offsets = np.transpose([times_s - times_s.min() - 20, second + 70]) * (corner - centre)
    round_on_screen = np.hypot(*offsets.T) < np.hypot(*(edge - centre))
    assert user.selected == pytest.approx(round_on_screen.sum(), rel=0.1)
