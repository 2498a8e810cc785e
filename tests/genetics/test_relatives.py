from dataclasses import replace

import numpy as np
import pytest

import dashboard
from dashboard.analysis import tables
from dashboard.genetics import king, relatives
from dashboard.genetics.king import all_pairs, count_pairs
from tests.genetics import panels
from tests.genetics.panels import child, dataset, draw, fit, masked, plink2, read


@pytest.mark.parametrize("compiled", [False, True])
def test_kinship_equals_plink2(public_data, program, tmp_path, compiled):
    bed = public_data / panels.WOLVES
    plink2(program, bed, tmp_path / "k", "--dog", "--make-king", "square")
    theirs, matrix = np.loadtxt(tmp_path / "k.king"), read(bed).matrix
    pairs = all_pairs(matrix.shape[0])
    ours = count_pairs(replace(matrix, compiled=compiled), np.arange(matrix.shape[1]), pairs)
    np.testing.assert_allclose(ours.kinship, theirs[*pairs.T], atol=1e-5)
    called = np.isfinite(matrix.block()).astype(float)
    np.testing.assert_array_equal(ours.shared, (called @ called.T)[*pairs.T])


@pytest.mark.parametrize("path", [panels.AIMS, panels.DOSAGE])
def test_few_markers_cost_nobody_their_place(public_data, path):
    analysis = dashboard.pca(public_data / path)
    assert analysis.scores["fitted"].all()
    assert "thousands of markers" in analysis.outcome.ledger.step("kinship").skipped


def test_many_markers_in_few_blocks_cost_nobody_their_place():
    data = dataset(draw([150], 40).repeat(100, axis=1), panels.variants(4000).assign(position=0))
    analysis = fit(data)
    assert analysis.scores["fitted"].all()
    assert "too linked" in analysis.outcome.ledger.step("kinship").skipped


@pytest.mark.parametrize(("screened", "dense"), [(False, False), (True, False), (True, True)])
def test_planted_relatives_are_found_and_projected(monkeypatch, screened, dense):
    monkeypatch.setattr(king, "UNSCREENED_WORDS", 0 if screened else np.inf)
    rng, counts = np.random.default_rng(3), draw([304, 300], 8000, fst=0.05)
    (a, b, c, d), counts = counts[:4], counts[4:]
    counts[[10, 290]] = child(rng, a, b), child(rng, a, b)
    counts[[20, 21]] = child(rng, c, d), child(rng, c, counts[22])
    counts[500], counts[599] = child(rng, counts[400], counts[401]), counts[300]
    analysis = fit(dataset(masked(counts, 0.05), dense=dense))
    found = analysis.outcome.relatives
    kinship = dict(zip(map(tuple, found.pairs.tolist()), found.kinship, strict=True))
    expected = {(10, 290): 0.25, (20, 21): 0.125, (21, 22): 0.25, (300, 599): 0.5}
    assert kinship == pytest.approx(expected | {(400, 500): 0.25, (401, 500): 0.25}, abs=0.03)
    reasons = analysis.scores["in_fit"]
    assert reasons.value_counts().to_dict() == {"fitted": 596, "close relative": 3, "duplicate": 1}
    assert reasons[[21, 500]].eq("close relative").all()
    first = analysis.coordinates[:, 0]
    assert first[599] == pytest.approx(first[300], rel=0.1)


def test_relatives_are_not_inflated_where_shrinkage_is_strong():
    counts = draw([40, 40], 20_000, fst=0.004)
    counts[1], counts[2] = counts[0], child(np.random.default_rng(0), counts[3], counts[4])
    analysis = fit(dataset(counts))
    first = analysis.coordinates[:, 0]
    assert analysis.outcome.model.shrinkage[0] < 0.5
    assert first[1] == pytest.approx(first[0], rel=1e-6)
    assert first[2] == pytest.approx(first[3:5].mean(), rel=0.35)


def test_a_single_family_stays_in_the_fit():
    rng, parents = np.random.default_rng(0), draw([2], 6000)
    analysis = fit(dataset(np.array([child(rng, *parents) for _ in range(20)], float)))
    assert analysis.scores["fitted"].all()
    assert "most samples are related" in analysis.outcome.ledger.step("kinship").skipped


def test_the_screen_of_a_huge_cohort_waits_to_be_asked_for(monkeypatch):
    monkeypatch.setattr(relatives, "UNASKED_SAMPLES", 50)
    counts = draw([60], 4000)
    counts[[1, 3]] = counts[[0, 2]]
    assert "ask with kinship=0.0884" in fit(dataset(counts)).outcome.ledger.step("kinship").skipped
    assert "Projected: 2 duplicates." in fit(dataset(counts), kinship=0.0884).notes[-1]


def test_degrees_tell_parent_and_child_from_siblings():
    rng, counts = np.random.default_rng(4), draw([80], 6000)
    a, b, c = counts[[44, 0, 1]]
    counts[2] = child(rng, b, c)
    counts[10], counts[11] = (child(rng, counts[40], counts[41]) for _ in "ab")
    counts[20], counts[21] = child(rng, a, counts[42]), child(rng, a, counts[43])
    counts[30] = counts[31]
    kept = np.delete(np.arange(80), [0, 40, 41, 42, 43, 44])
    found = tables.relatives(fit(dataset(counts[kept]))).set_index("degree")
    assert found["id_a"].to_dict() == {
        "parent and child": "S0",
        "siblings": "S9",
        "second degree": "S19",
        "duplicate": "S29",
    }
    opposite = (np.abs(counts[10] - counts[11]) == 2).mean()
    assert found["ibs0"][["parent and child", "siblings"]].tolist() == pytest.approx(
        [0, opposite], abs=0.002
    )


def test_hybrids_are_no_relatives_but_their_true_relatives_are_found():
    rng = np.random.default_rng(5)
    chances = panels.frequencies(rng, [1, 1], 8000, 0.45)
    fathers, mothers = np.repeat([[0, 1, 0], [0, 1, 1]], [35, 35, 20], axis=1)
    counts = (rng.binomial(1, chances[fathers]) + rng.binomial(1, chances[mothers])).astype(float)
    counts[70], counts[72] = child(rng, counts[0], counts[35]), counts[71]
    counts[1] = child(rng, counts[2], counts[3])
    found = fit(dataset(counts)).outcome.relatives
    assert found.pairs.tolist() == [[0, 70], [1, 2], [1, 3], [35, 70], [71, 72]]
