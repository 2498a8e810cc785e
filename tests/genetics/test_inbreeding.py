"""Selfers, pseudo-haploids and their copies."""

import numpy as np
import pytest

from dashboard.analysis import tables
from tests.genetics.panels import dataset, draw, explained, fit, frequencies, masked, selfed

GROUPS = np.arange(100) // 50


def miscalled(rng, counts, share, values=(0, 1, 2)):
    return np.where(rng.random(counts.shape) < share, rng.choice(values, counts.shape), counts)


def copies_in(analysis):
    found = analysis.outcome.relatives
    pairs = zip(found.pairs.tolist(), found.degrees, strict=True)
    return {tuple(pair) for pair, degree in pairs if degree == "duplicate"}


@pytest.mark.parametrize("outbred", [(0.003, 0.03), (0.01, 1)])
def test_lines_of_any_purity_keep_their_place(outbred):
    rng, outbred = np.random.default_rng(0), np.tile(np.geomspace(*outbred, 50), 2)
    analysis = fit(dataset(selfed(rng, frequencies(rng, [50, 50], 12_000, 0.012), outbred)))
    first, purer = analysis.coordinates[:, 0], outbred < np.median(outbred)
    assert analysis.outcome.verdict.above_noise.sum() == 1
    assert explained(first, GROUPS) > 0.88
    assert np.abs(first[purer]).mean() / np.abs(first[~purer]).mean() == pytest.approx(1, abs=0.12)


def test_a_drifted_outbred_population_is_not_taken_for_inbred():
    rng = np.random.default_rng(1)
    counts = rng.binomial(2, frequencies(rng, [50, 50], 4000, 0.5)).astype(float)
    assert not fit(dataset(counts)).outcome.samples.inbreeding.any()


def test_a_ploidy_that_is_given_or_stated_wins():
    counts = draw([40], 3000)
    counts[:5] = 2 * np.random.default_rng(1).binomial(1, counts[:5] / 2)
    assert fit(dataset(counts)).outcome.samples.ploidy.tolist() == [1] * 5 + [2] * 35
    for given in (fit(dataset(counts), ploidy=4), fit(dataset(counts, ploidy=np.full(40, 4)))):
        assert set(given.outcome.samples.ploidy) == {4}
        assert not given.outcome.samples.inbreeding.any()
    assert set(fit(dataset(counts), ploidy=2).outcome.samples.ploidy) == {2}


@pytest.mark.parametrize("ploidy", [1, 2])
def test_a_line_that_was_collected_five_times_is_fitted_once(ploidy):
    rng = np.random.default_rng(2)
    counts = selfed(rng, frequencies(rng, [50, 50], 3000, 0.03))
    counts[1:5] = miscalled(rng, np.tile(counts[0], (4, 1)), 0.004, (0, 2))
    analysis = fit(dataset(masked(counts, 0.05), ploidy=np.full(100, ploidy)))
    assert analysis.scores["in_fit"][:5].eq("duplicate").sum() == 4
    assert analysis.scores["fitted"][5:].all()
    assert explained(analysis.coordinates[:, 0], GROUPS) > 0.8


@pytest.mark.parametrize("ploidy", [2, 4])
def test_replicates_are_found_among_a_few_hundred_markers(ploidy):
    rng = np.random.default_rng(3)
    counts = rng.binomial(ploidy, frequencies(rng, [50, 50], 320, 0.03)) * 2 / ploidy
    counts[97:] = miscalled(rng, counts[:3], 0.01)
    analysis = fit(dataset(counts, dense=ploidy == 4, ploidy=np.full(100, ploidy)))
    assert copies_in(analysis) == {(0, 97), (1, 98), (2, 99)}
    assert tables.relatives(analysis)["concordance"].min() > 0.97


def test_sister_lines_and_a_population_of_little_diversity_are_no_copies():
    rng = np.random.default_rng(4)
    lines = selfed(rng, frequencies(rng, [60], 800, 0))
    lines[1:6] = np.where(rng.random((5, 800)) < 0.25, lines[6], lines[0])
    assert not copies_in(fit(dataset(lines)))
    chances = frequencies(rng, [60], 900, 0)
    chances[:12] = np.where(rng.random(900) < 0.95, rng.random(900) < 0.5, 0.5)
    island = rng.binomial(2, chances).astype(float)
    island[1] = island[0]
    assert copies_in(fit(dataset(island))) == {(0, 1)}
