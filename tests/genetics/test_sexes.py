"""Sex chromosomes that have only a number, and what merely looks like one."""

import numpy as np
import pandas as pd
import pytest

import dashboard
from tests.genetics import panels
from tests.genetics.panels import dataset, draw, fit, frequencies, selfed

SEVENTH = slice(3000, 3500)


def left_out_contigs(analysis):
    gone = analysis.outcome.ledger.left_out_by("drop_sex_contigs")
    return set(analysis.dataset.features["chromosome"][gone])


def with_one_copy(counts, rows, columns=SEVENTH):
    counts[rows, columns] = 2 * np.random.default_rng(0).binomial(1, counts[rows, columns] / 2)
    return counts


@pytest.mark.parametrize("n_single", [8, 50, 92])
def test_a_numbered_sex_chromosome_is_left_out_and_tells_the_sexes(n_single):
    single = np.random.default_rng(1).permutation(100) < n_single
    data = dataset(panels.masked(with_one_copy(draw([50, 50], 5000, 0.05), single), 0.1))
    analysis = fit(data)
    assert left_out_contigs(analysis) == {"7"}
    assert analysis.scores["inferred_sex"].eq("heterogametic").tolist() == single.tolist()
    assert any("sex or organelle chromosomes, and were left out: 7" in n for n in analysis.notes)
    assert not left_out_contigs(fit(data, drop_sex_contigs=False))


def test_a_y_and_an_organelle_go_too():
    counts = with_one_copy(draw([100], 5000), slice(50))
    counts = with_one_copy(counts, slice(None), slice(4000, 5000))
    counts[50:, 4000:4500] = np.nan
    assert left_out_contigs(fit(dataset(counts))) == {"7", "9", "10"}


def swept(rng):
    counts = draw([50, 50], 5000, 0.05)
    counts[:50, SEVENTH] = 2 * (counts[0, SEVENTH] > 0)
    return counts


def inverted(rng):
    counts = draw([100], 5000)
    arrangements = np.array([np.zeros(500), np.ones(500)])
    counts[:, SEVENTH] = arrangements[rng.integers(2, size=(2, 100))].sum(axis=0)
    return counts


def second_filial(rng):
    crossovers = rng.random((2, 100, 5000)) < np.where(np.arange(5000) % 500, 0.001, 0.5)
    return (crossovers.cumsum(axis=2) % 2).sum(axis=0).astype(float)


def half_selfers(rng):
    return selfed(rng, frequencies(rng, [100], 5000, 0), np.arange(100) % 2)


@pytest.mark.parametrize("study", [swept, inverted, second_filial, half_selfers])
def test_autosomes_that_lack_heterozygous_calls_for_another_reason_stay(study):
    analysis = fit(dataset(study(np.random.default_rng(2))))
    assert not left_out_contigs(analysis)
    assert "inferred_sex" not in analysis.scores


def test_the_europeans_get_the_sexes_of_their_sample_list(public_data):
    analysis = dashboard.pca(public_data / panels.HGDP)
    table, counts = analysis.scores, analysis.dataset.matrix.block()
    assert left_out_contigs(analysis) == {"23", "24", "25", "26"}
    assert table["inferred_sex"].astype(str).equals(table["sex"].astype(str))
    spreads = table.groupby("sex")[["PC7", "PC8", "PC9"]].var().sum(axis=1)
    assert spreads["male"] / spreads["female"] < 1.1**2
    autosomal = counts[:, pd.to_numeric(analysis.dataset.features["chromosome"]) < 23]
    called = np.isfinite(autosomal).mean(axis=1)
    np.testing.assert_allclose(table["missingness"], 1 - called, atol=1e-3)
    np.testing.assert_allclose(
        table["heterozygosity"], (autosomal == 1).mean(1) / called, atol=0.01
    )
