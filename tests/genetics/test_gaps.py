"""Missing calls must move nobody, and make no axis."""

from dataclasses import replace

import numpy as np
import pytest

import dashboard
from dashboard.core import pca
from dashboard.core.lanczos import leading_eigenvectors
from tests.genetics import panels
from tests.genetics.panels import COMPILED_CELLS, dataset, draw, explained, fit, masked

GROUPS = np.arange(120) // 40


def reach(analysis, doubtful):
    """How far these samples get toward their group's other members; 1 is all the way."""
    points = analysis.coordinates[:, :2] - analysis.coordinates[~doubtful, :2].mean(axis=0)
    centres = np.array([points[~doubtful & (g == GROUPS)].mean(axis=0) for g in GROUPS[doubtful]])
    return (points[doubtful] * centres).sum() / np.square(centres).sum()


@pytest.mark.parametrize("way", ["plain", "dense", "compiled"])
def test_poorly_called_samples_stand_with_their_population(way, monkeypatch):
    if way == "compiled":
        monkeypatch.setattr(COMPILED_CELLS, 0)
        monkeypatch.setattr(pca, "FAST_EXACT_SIDE", 0)
    poor = np.arange(120) % 5 == 0
    counts = masked(draw([40] * 3, 4000, fst=0.06), np.where(poor, 0.45, 0.03)[:, None])
    analysis = fit(data := dataset(counts, dense=way == "dense"))
    assert analysis.scores["fitted"].all()
    assert reach(analysis, poor) == pytest.approx(1, abs=0.04)
    assert analysis.outcome.verdict.above_noise.sum() == 2
    assert reach(fit(data, filters="none"), poor) < 0.65, "the mean, as in plink2"


def test_a_component_that_haste_misses_fills_the_gaps_too(monkeypatch):
    def blind(multiply, size, count, rank, trace, hasty):
        vectors, resolved, spectrum = leading_eigenvectors(multiply, size, count, rank, trace)
        if hasty:
            vars(spectrum)["noise"] = replace(spectrum.noise, count=1)
        return vectors, resolved, spectrum

    monkeypatch.setattr(pca, "EXACT_SIDE", 0)
    monkeypatch.setattr(pca, "leading_eigenvectors", blind)
    poor = np.arange(120) % 5 == 0
    counts = masked(draw([40] * 3, 4000, fst=0.06), np.where(poor, 0.45, 0.03)[:, None])
    assert reach(fit(dataset(counts)), poor) == pytest.approx(1, abs=0.04)


def test_a_library_that_lacks_other_loci_makes_no_axis():
    rng, library = np.random.default_rng(1), np.arange(120) % 3 == 0
    lacks = rng.random((2, 5000)) < [[0.05], [0.4]]
    analysis = fit(dataset(np.where(lacks[1 * library], np.nan, draw([40] * 3, 5000, fst=0.06))))
    assert reach(analysis, library) == pytest.approx(1, abs=0.05)
    assert analysis.outcome.verdict.above_noise.sum() == 2


def test_admixed_samples_with_gaps_stay_between_their_sources():
    rng = np.random.default_rng(2)
    shares = np.append(np.repeat([0, 1], 40), rng.uniform(0.2, 0.8, 20))[:, None]
    one, other = panels.frequencies(rng, [1, 1], 5000, 0.15)
    counts = rng.binomial(2, shares * one + (1 - shares) * other).astype(float)
    counts[80:] = masked(counts[80:], 0.45)
    first = fit(dataset(counts)).coordinates[:, 0]
    found = (first[80:] - first[:40].mean()) / (first[40:80].mean() - first[:40].mean())
    np.testing.assert_allclose(found, shares[80:, 0], atol=0.06)


def test_gaps_do_not_make_structure_where_there_is_none():
    rates = np.linspace(0, 0.45, 80)[:, None]
    sets = (masked(draw([80], 2500, seed=seed), rates, seed) for seed in range(8))
    assert not any(fit(dataset(counts)).outcome.verdict.structured for counts in sets)


def test_filling_brings_the_jays_nearer_to_their_well_called_picture(public_data):
    whole = panels.read(public_data / panels.JAYS)
    counts, poor = whole.matrix.block(), np.arange(len(whole)) % 3 == 0
    counts[poor] = masked(counts[poor], 0.35)
    due, found = (fit(dataset(c, whole.features)) for c in (whole.matrix.block(), counts))
    due, found = due.coordinates[poor, 0], found.coordinates[poor, 0]
    assert abs(found @ due / (due @ due)) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("filters", ["default", "none"])
def test_a_sample_without_calls_has_no_score(tmp_path, filters):
    counts = draw([20, 20], 1500, fst=0.1)
    counts[3] = np.nan
    bed, *_ = panels.write_panel(tmp_path / "p", counts)
    analysis = dashboard.pca(bed, tmp_path / "fit", filters=filters)
    for result in (analysis, dashboard.project(bed, tmp_path / "fit", tmp_path / "placed")):
        scores = result.scores.set_index("id")["PC1"]
        assert scores.index[scores.isna()].tolist() == ["S4"]
        assert explained(scores, np.arange(40) // 20) > 0.9
    assert "S4\t" not in (tmp_path / "fit/scores.eigenvec").read_text()
    dashboard.figure(tmp_path / "placed", tmp_path / "a.png", chart="scatter", dpi=40)
