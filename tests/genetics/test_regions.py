"""Regions that tell another story, and the pruning that follows their scan."""

import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.analysis import regions, selecting, tables
from dashboard.core.selection import Group
from dashboard.genetics import linkage
from dashboard.genetics.peaks import Genome
from tests.genetics import panels
from tests.genetics.panels import Panmictic, dataset, draw, explained, fit, with_inversion

ECOTYPES = np.arange(160) // 80


@pytest.fixture(scope="module")
def study():
    counts = draw([80, 80], 8000, fst=0.012)
    copies = with_inversion(np.random.default_rng(0), counts, 2500, 250)
    return dataset(panels.masked(counts, 0.01)), copies


def test_an_inversion_is_listed_and_left_out_and_has_karyotypes(study):
    analysis = fit(study[0])
    ((_, region),) = analysis.regions.iterrows()
    assert (region["chromosome"], region["left_out"]) == ("4", True)
    assert [region["start"], region["end"]] == pytest.approx([12_501_000, 13_746_000], abs=60_000)
    ledger = tables.ledger(analysis).set_index("step")
    assert ledger["left_out"]["Regions of their own"] == pytest.approx(250, abs=30)
    assert explained(analysis.coordinates[:, 0], ECOTYPES) > 0.9
    assert analysis.karyotypes["karyotype"].cat.codes.tolist() == study[1].tolist()
    rule = selecting.InRegion(regions.strongest(analysis), Group("karyotype", "AB"))
    assert selecting.selected(analysis, rule).tolist() == (study[1] == 1).tolist()


@pytest.mark.parametrize(
    "options", [{"prune_r2": 1}, {"prune_r2": 1, "drop_regions": False}, {"filters": "none"}]
)
def test_without_pruning_both_the_region_and_the_ecotypes_are_reported(study, options):
    analysis = fit(study[0], **options)
    assert analysis.regions["chromosome"].tolist() == ["4"]
    assert analysis.verdict.startswith("There is structure") and "4:12" in analysis.verdict
    assert max(explained(column, ECOTYPES) for column in analysis.coordinates.T[:2]) > 0.85


def test_any_other_stretch_has_its_own_pca_without_karyotypes(study):
    own = regions.own_pca(fit(study[0]), "1:1000-200000")
    values = study[0].matrix.block()[:, :40]
    values = np.nan_to_num(values - np.nanmean(values, axis=0))
    due = np.linalg.svd(values, full_matrices=False).U[:, 0]
    assert abs(np.corrcoef(own.scores[:, 0], due)[0, 1]) > 0.99
    assert (own.codes == -1).all()


def test_an_inversion_that_follows_a_population_is_found_too():
    counts = draw([80, 80], 8000, fst=0.02)
    with_inversion(np.random.default_rng(1), counts, 5000, 200, np.where(ECOTYPES, 0.85, 0.15))
    assert fit(dataset(counts)).regions["chromosome"].tolist() == ["7"]


def test_linkage_strong_structure_and_a_shared_segment_are_no_regions():
    linked = (Panmictic(80, 3000, seed).counts() for seed in range(10))
    family = draw([100], 5000)
    family[1, 1000:1400] = family[0, 1000:1400]
    for counts in (*linked, draw([40, 40, 20], 5000, fst=0.4), family):
        analysis = fit(dataset(counts))
        assert len(analysis.region_report.track) and analysis.regions.empty


def test_a_folder_has_the_regions_and_draws_them(tmp_path):
    counts = draw([90], 6600)
    with_inversion(np.random.default_rng(2), counts, 620, 200)
    dashboard.pca(panels.write_panel(tmp_path / "p", counts)[0], tmp_path / "fit")
    assert pd.read_csv(tmp_path / "fit/regions.csv")["chromosome"].tolist() == [3]
    assert len(pd.read_csv(tmp_path / "fit/karyotypes.csv")) == 90
    for chart, word in (("genome", "Chromosome"), ("region", "AB")):
        dashboard.figure(tmp_path / "fit", tmp_path / "a.svg", chart=chart)
        assert f">{word}<" in (tmp_path / "a.svg").read_text()


def test_a_typed_r2_is_the_one_that_is_applied(public_data):
    jays = panels.read(public_data / panels.JAYS)
    steps = [fit(jays, prune_r2=r2).outcome.ledger.step("prune_r2") for r2 in (0.3, 0.1, 0.02)]
    assert [step.threshold for step in steps] == [0.3, 0.1, 0.02]
    assert steps[0].left_out < steps[1].left_out < steps[2].left_out


def test_a_rare_arrangement_has_no_homozygotes_and_inbred_lines_no_heterozygotes():
    rng, counts = np.random.default_rng(3), draw([100], 6000)
    one, other = rng.random((2, 200)) < 0.5
    for copies in (1 * (np.arange(100) < 15), 2 * (np.arange(100) < 15)):
        counts[:, 1300:1500] = np.outer(2 - copies, one) + np.outer(copies, other)
        found = fit(dataset(panels.masked(counts, 0.05))).karyotypes["karyotype"]
        assert found.cat.codes.tolist() == copies.tolist()


def test_a_genome_without_regions_has_a_track_too(tmp_path):
    analysis = dashboard.pca(panels.write_panel(tmp_path / "p", draw([30], 3300))[0])
    dashboard.figure(analysis, tmp_path / "a.svg", chart="genome")
    assert analysis.karyotypes.empty and ">Strength<" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize("length", [5, 37, 900, 2000])
def test_a_stretch_just_heavy_enough_is_a_peak(length):
    genome = Genome.of(panels.variants(60_000, contigs=2), np.arange(60_000))
    weights = np.full(60_000, 0.895 / (60_000 - length))
    weights[4321 : 4321 + length] = 0.105 / length
    peak = genome.peak(np.sqrt(weights).astype(np.float32), margin=1)
    assert (peak.n_variants, peak.share) == (length, pytest.approx(0.105))


def test_pruning_keeps_what_a_plain_pass_over_the_correlations_keeps(monkeypatch):
    monkeypatch.setattr(linkage, "CHUNK_CELLS", 30_000)
    monkeypatch.setattr(linkage, "LISTED_VARIANTS", 50)
    rng, counts = np.random.default_rng(0), draw([200], 1500)
    for variant in np.sort(rng.choice(np.arange(70, 1500), 200, replace=False)):
        copied, source = rng.random(200) < 0.8, variant - rng.choice([1, 2, 63, 64, 65])
        counts[copied, variant] = counts[copied, source]
    table = panels.variants(1500, contigs=3)
    kept, r2 = [], np.corrcoef(counts.T) ** 2
    for variant, contig in enumerate(contigs := table["chromosome"].to_numpy()):
        near = [k for k in kept[-64:] if variant - k <= 64 and contigs[k] == contig]
        if not (r2[variant, near] > 0.3).any():
            kept.append(variant)
    ledger = fit(dataset(counts, table), filters="none", prune_r2=0.3).outcome.ledger
    assert np.flatnonzero(~ledger.left_out_by("prune_r2")).tolist() == kept
