from itertools import product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.errors import EigenlensError
from dashboard.spikes.matching import PAIR_KEY, VERDICTS, identities, overruled
from dashboard.spikes.matching.overruling import ends_of, with_pairs
from dashboard.spikes.matching.verdicts import false_match_rate, keys_of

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
        (1, 1, 2, 3, 2): "unsure",
    }
    assert marked.overruled.tolist() == [False, True, False, False]
    assert identities(pairs, UNITS).neuron.tolist() == [1, 2, 2, 3, 4, 2]
    pd.testing.assert_frame_equal(overruled(PAIRS, {})[list(PAIRS)], PAIRS)


@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VERDICTS), min_size=1))
def test_any_overrules_agree_with_the_neurons(overrules):
    pairs = overruled(PAIRS, overrules)
    found = identities(pairs, UNITS)
    assert not found.duplicated(["day", "neuron"]).any()
    neuron = found.set_index(["day", "electrode", "unit"]).neuron
    for (a, b), verdict in zip(map(ends_of, keys_of(pairs)), pairs.verdict, strict=True):
        assert verdict == "unsure" or (neuron[a] == neuron[b]) == (verdict == "same")
    key, verdict = list(overrules.items())[-1]
    assert pairs.verdict[KEYS.index(key)] == verdict


@pytest.mark.parametrize(
    ("later_unit", "verdict", "neurons", "giving_way"),
    [
        (1, "same", [1, 2, 1, 3, 1, 4], []),
        (1, "unsure", [1, 2, 1, 3, 1, 4], []),
        (2, "different", [1, 2, 1, 3, 1, 4], []),
        (1, "different", [1, 2, 3, 4, 3, 5], [(1, 1, 1, 2, 1)]),
        (2, "same", [1, 2, 3, 4, 3, 1], [(1, 1, 1, 2, 1)]),
    ],
)
def test_a_verdict_across_a_day_cuts_only_the_weakest_link_against_it(
    later_unit, verdict, neurons, giving_way
):
    chain = [(1, 1, 1, 2, 1, 0.9, "same"), (1, 2, 1, 3, 1, 0.99, "same")]
    chain = overruled(pd.DataFrame(chain, columns=list(PAIRS)), {})
    own = {(1, 1, 1, 3, later_unit): verdict}
    no_pairs = [(1, 1, 9, 3, 1), (1, 3, 1, 1, 1), (1, 1, 1, 1, 2)]
    pairs = overruled(with_pairs(chain, UNITS, [*own, *no_pairs]), own)
    assert len(pairs) == 3 and pairs.verdict[pairs.overruled].tolist() == [verdict]
    assert keys_of(pairs[pairs.displaced]) == giving_way
    assert identities(pairs, UNITS).neuron.tolist() == neurons


def test_an_unknown_verdict_is_refused():
    with pytest.raises(EigenlensError, match="not 'maybe'"):
        overruled(PAIRS, {KEYS[0]: "maybe"})
