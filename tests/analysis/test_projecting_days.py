"""A projection brings the day into line and says so, or refuses and names the difference."""

import numpy as np
import pytest

import dashboard
from dashboard.errors import EigenlensError
from dashboard.spikes.simulate import RATE_HZ, simulate_day

FIRST, SECOND = (simulate_day(number, 2000)[0].astype(float) for number in (1, 2))


def day(waveforms, rate_hz=RATE_HZ):
    return {"waveforms": waveforms, "sampling_rate": rate_hz}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    dashboard.pca(day(FIRST), folder)
    return folder


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (day(SECOND[:, ::2], RATE_HZ / 2), "Resampled from 15,000 Hz"),
        (day(SECOND[:, :40]), "lack 8 samples"),
        (day(np.pad(SECOND, ((0, 0), (6, 10)))), "Moved 6 samples earlier"),
    ],
)
def test_another_form_lands_where_the_same_form_would(reference, changed, words):
    plain, placed = (dashboard.project(each, reference) for each in (day(SECOND), changed))
    assert words in " ".join(placed.notes) and words not in " ".join(plain.notes)
    errors = (placed.coordinates - plain.coordinates)[:, :2]
    assert np.sqrt(np.mean(errors**2)) < 0.15 * plain.coordinates[:, 0].std()


def test_an_unexplained_polarity_is_refused(reference):
    with pytest.raises(EigenlensError, match="polarity"):
        dashboard.project(day(-FIRST), reference)


def test_the_stored_form_tells_an_unstated_gain(tmp_path):
    dashboard.pca(day(FIRST), tmp_path)
    with pytest.raises(EigenlensError, match="difference in gain"):
        dashboard.project(day(4 * SECOND), tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_few_or_shapeless_spikes_are_taken_as_they_are(seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(2, 200, 48)).cumsum(axis=2)
    for first, second in (noise, (FIRST, np.roll(SECOND[seed : seed + 3], 5, axis=1))):
        fitted = dashboard.pca(day(first))
        basis = fitted.outcome.model.basis
        expected = (second - first.mean(axis=0)) @ basis.components
        assert dashboard.project(day(second), fitted).coordinates == pytest.approx(expected)
