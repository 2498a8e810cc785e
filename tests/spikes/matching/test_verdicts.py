from itertools import product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.errors import EigenlensError
from dashboard.spikes.matching import PAIR_KEY, VERDICTS, identities, overruled
from dashboard.spikes.matching.verdicts import false_match_rate

UNITS = pd.DataFrame(product([1, 2, 3], [1], [1, 2]), columns=["day", "electrode", "unit"])
KEYS = [(1, a, i, b, j) for a, b in [(1, 2), (2, 3), (1, 3)] for i, j in product([1, 2], repeat=2)]
SAME = [(1, 1, 1, 2, 1), (1, 2, 1, 3, 2), (1, 1, 2, 3, 1)]
PAIRS = pd.DataFrame(
    [(*key, *((0.9, "same") if key in SAME else (0.01, "different"))) for key in KEYS],
    columns=[*PAIR_KEY, "probability", "verdict"],
)


def test_identities_follow_chains_and_gaps():
    assert identities(PAIRS, UNITS).neuron.tolist() == [1, 2, 1, 3, 2, 1]
    assert false_match_rate(PAIRS) == pytest.approx(0.1)


def test_a_users_same_displaces_its_rivals():
    pairs = overruled(PAIRS, {(1, 1, 2, 2, 1): "same", (9, 1, 1, 2, 1): "same"})
    marked = pairs[pairs.overruled | pairs.displaced].set_index(list(PAIR_KEY))
    assert marked.verdict.to_dict() == {
        (1, 1, 1, 2, 1): "different",
        (1, 1, 2, 2, 1): "same",
        (1, 1, 2, 3, 1): "unsure",
    }
    assert marked.overruled.tolist() == [False, True, False]
    assert identities(pairs, UNITS).neuron.tolist() == [1, 2, 2, 3, 4, 2]
    pd.testing.assert_frame_equal(overruled(PAIRS, {})[list(PAIRS)], PAIRS)


@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VERDICTS), min_size=1))
def test_any_overrules_keep_neurons_one_to_one(overrules):
    pairs = overruled(PAIRS, overrules)
    same = pairs[pairs.verdict == "same"]
    assert not same.duplicated(["day_a", "unit_a"]).any()
    assert not same.duplicated(["day_b", "unit_b"]).any()
    found = identities(pairs, UNITS)
    assert not found.duplicated(["day", "neuron"]).any()
    assert found.neuron.max() == len(UNITS) - len(same)
    key, verdict = list(overrules.items())[-1]
    assert pairs.verdict[KEYS.index(key)] == verdict


def test_an_unknown_verdict_is_refused():
    with pytest.raises(EigenlensError, match="not 'maybe'"):
        overruled(PAIRS, {KEYS[0]: "maybe"})
