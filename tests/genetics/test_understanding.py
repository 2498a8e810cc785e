import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.analysis import groups
from dashboard.analysis.edits import NAMED
from dashboard.core.clusters import suggest
from dashboard.core.flags import summarised
from tests.genetics import panels
from tests.genetics.panels import Panmictic, dataset, draw, fit


def causes(analysis, component):
    return {flag.cause: flag for flag in analysis.flags if flag.component == component}


@pytest.mark.parametrize(
    ("samples", "variants", "count"), [(40, 3000, 12), (120, 3000, 12), (600, 1500, 6)]
)
def test_random_mating_is_not_reported_as_structure(samples, variants, count):
    sets = (dataset(Panmictic(samples, variants, seed).counts()) for seed in range(count))
    assert sum(fit(data).outcome.verdict.structured for data in sets) <= 1


def test_human_structure_is_small_and_significant(public_data):
    analysis = dashboard.pca(public_data / panels.HGDP)
    assert analysis.outcome.verdict.above_noise[:4].all()
    assert analysis.verdict.startswith("There is structure")
    assert "Small shares are usual" in analysis.verdict
    assert analysis.significance["tracy_widom"][0] > 17  # a p-value under 1e-20


def test_one_short_region_is_not_taken_for_a_genome(public_data):
    assert "that region's haplotypes" in dashboard.pca(public_data / panels.DOSAGE).verdict
    assert "haplotypes" not in dashboard.pca(public_data / panels.AIMS).verdict


@pytest.mark.parametrize(("fst", "tight"), [(0, True), (0, False), (0.02, True)])
def test_a_planted_inversion_is_flagged_with_its_place(fst, tight):
    rng, counts = np.random.default_rng(1), draw([100, 100], 8000, fst)
    inverted = rng.random((2, 200, 1)) < 0.4
    chances = np.array([[0.95], [0.05]]) if tight else rng.uniform(0.05, 0.95, (2, 200))
    counts[:, 2500:2700] = (rng.random((2, 200, 200)) < np.where(inverted, *chances)).sum(axis=0)
    data = dataset(counts)
    analysis = fit(data, drop_regions=False)
    (flag,) = (flag for flag in analysis.flags if flag.cause == "region")
    contig, start, end = flag.subject.replace("-", ":").split(":")
    assert contig == "4"
    assert [int(start), int(end)] == pytest.approx([12_501_000, 13_496_000], abs=50_000)
    assert analysis.outcome.verdict.structured == bool(fst)
    assert fit(data, exclude=flag.subject).outcome.verdict.above_noise.sum() == bool(fst)


def test_an_inversion_just_above_the_noise_is_shown_and_not_pruned_away():
    rng, counts = np.random.default_rng(50), draw([150], 20_000)
    chances = np.where(rng.random((2, 150, 1)) < 0.3, 0.9, 0.1)
    counts[:, 4500:4600] = (rng.random((2, 150, 100)) < chances).sum(axis=0)
    assert (
        causes(fit(dataset(counts), drop_regions=False), 1)["region"].subject
        == "3:22501000-22996000"
    )


def test_a_planted_batch_is_a_warning_and_a_population_is_not():
    rng, counts = np.random.default_rng(2), draw([100, 100], 5000, fst=0.05)
    batch, affected = np.arange(200) % 2 == 1, np.arange(5000) % 12 == 0
    hit = batch[:, None] & affected & (rng.random(counts.shape) < 0.4)
    counts[hit] = 0
    counts[batch[:, None] & (rng.random(counts.shape) < 0.05)] = np.nan
    sheet = {"population": np.arange(200) // 100, "plate": batch, "coin": rng.integers(9, size=200)}
    analysis = fit(dataset(counts, annotations=pd.DataFrame(sheet).astype("category")))
    ancestry, artefact = causes(analysis, 1), causes(analysis, 2)
    assert [(flag.subject, flag.warning) for flag in ancestry.values()] == [("population", False)]
    assert (artefact["annotation"].subject, artefact["annotation"].warning) == ("plate", True)
    assert artefact["missingness"].warning


def test_a_few_samples_and_heterozygosity_are_flagged():
    assert causes(fit(dataset(draw([98, 2], 3000, 0.2))), 1)["samples"].rows in [(98, 99), (99, 98)]
    rng, counts = np.random.default_rng(0), draw([150], 3000)
    dropout = (counts == 1) & (rng.random(counts.shape) < np.linspace(0, 0.6, 150)[:, None])
    assert causes(fit(dataset(np.where(dropout, 0, counts))), 1)["heterozygosity"].warning


def test_suggested_clusters_are_the_populations():
    sizes = [90, 50, 25, 12]
    found = groups.suggested_clusters(fit(dataset(draw(sizes, 3000, fst=0.05))))
    assert found.cat.codes.tolist() == np.repeat(range(4), sizes).tolist()


@pytest.mark.parametrize("shape", [(60, 1), (300, 2), (5000, 1), (2000, 6)])
def test_a_cloud_or_a_cline_is_one_cluster(shape):
    rng = np.random.default_rng(0)
    assert not suggest(rng.standard_normal(shape)).any()
    assert not suggest(rng.random(shape)).any()


def test_findings_lead_with_warnings_and_name_each_annotation_once():
    counts, groups = draw([30] * 4 + [2], 3000, fst=0.1), np.arange(122) // 30
    names = ["population", *(f"copy {number}" for number in range(14)), NAMED]
    sheet = pd.DataFrame(dict.fromkeys(names, groups)).astype("category")
    lines = summarised(fit(dataset(counts, annotations=sheet)).flags)
    assert lines[0].cause == "samples"
    assert [line.subject for line in lines if line.cause == "annotation"] == names[:-1]
    assert lines[-1].text.count("% of PC") == 4


@pytest.mark.parametrize(("count", "size", "fst"), [(3, 6, 0.1), (10, 4, 0.1), (20, 5, 0.05)])
def test_many_small_populations_are_not_called_chance(count, size, fst):
    for seed in range(3):
        verdict = fit(dataset(draw([size] * count, 5000, fst, seed))).outcome.verdict
        assert verdict.above_noise.sum() == min(count - 1, 10)
