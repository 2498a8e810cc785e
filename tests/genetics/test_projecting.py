from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.analysis import fitting
from dashboard.errors import EigenlensError
from dashboard.genetics.matching import Fate, match_variants
from dashboard.genetics.simulate import Populations
from tests.genetics import panels
from tests.genetics.panels import dataset, draw, fit, masked, packed, read, variants


def scores_on(reference, data, **options):
    return fitting.project(data, reference.outcome.model, **options).projection.scores


def swapped(data, share, missing=0.0):
    counts = masked(data.matrix.block(), missing)
    table = data.features.astype({"counted": "str", "other": "str"})
    chosen = np.random.default_rng(0).random(len(table)) < share
    counts[:, chosen] = 2 - counts[:, chosen]
    table.loc[chosen, ["counted", "other"]] = table.loc[chosen, ["other", "counted"]].to_numpy()
    return replace(data, matrix=packed(counts), features=table)


def test_held_out_europeans_land_on_their_populations(public_data):
    everyone = read(public_data / panels.HGDP)
    damaged = swapped(everyone, 1 / 3, missing=0.7)
    sheet = pd.read_csv(
        (public_data / panels.HGDP).with_name("H938.clst.txt"), sep=r"\s+", header=None
    )
    population, slopes = sheet.set_index(1).loc[everyone.ids, 2].to_numpy(), []
    for seed in range(12):
        old, new = map(np.sort, np.split(np.random.default_rng(seed).permutation(156), [104]))
        reference = fit(everyone.take(old), components=4)
        centroids = pd.DataFrame(reference.coordinates).groupby(population[old]).mean()
        due = centroids.loc[population[new]].to_numpy()
        placed = [scores_on(reference, data.take(new)) for data in (everyone, damaged)]
        placed.append(placed[0] * reference.outcome.model.shrinkage)
        slopes.append([[np.polyfit(due[:, k], s[:, k], 1)[0] for k in range(3)] for s in placed])
    whole, sparse, plain = np.mean(slopes, axis=0)
    np.testing.assert_allclose([whole, sparse], 1, atol=0.2)
    np.testing.assert_allclose(plain, [0.39, 0.27, 0.21], atol=0.05)


@pytest.fixture(scope="module")
def weak():
    counts = draw([80, 80], 12_000, fst=0.005)
    return counts[::2], counts[1::2], fit(dataset(counts[::2]), components=4)


def test_fitted_samples_return_to_their_places(weak):
    old, _, reference = weak
    renamed = scores_on(reference, swapped(dataset(old, prefix="other"), 0.3))
    np.testing.assert_allclose(renamed, reference.coordinates, atol=1e-6)
    thinned = scores_on(reference, dataset(masked(old, 0.7)))
    assert np.polyfit(reference.coordinates[:, 0], thinned[:, 0], 1)[0] == pytest.approx(
        1, abs=0.05
    )


def test_strangers_with_known_ids_are_still_corrected(weak):
    _, new, reference = weak
    plain = scores_on(reference, dataset(new), correct_shrinkage=False)
    shrinkage = reference.outcome.model.shrinkage
    assert shrinkage[0] < 0.5
    assert (shrinkage[1:] == 1).all()
    np.testing.assert_allclose(scores_on(reference, dataset(new)), plain / shrinkage)
    np.testing.assert_allclose(scores_on(reference, dataset(new[:1])), (plain / shrinkage)[:1])


def test_strangers_are_not_mistaken_for_fitted_samples_on_one_axis():
    counts = draw([400, 400], 1500, fst=0.01)
    reference = fit(dataset(counts[::2]), components=1)
    new = dataset(counts[1::2], prefix="new")
    plain = scores_on(reference, new, correct_shrinkage=False)
    np.testing.assert_allclose(scores_on(reference, new), plain / reference.outcome.model.shrinkage)


@pytest.mark.parametrize("missing", [0, 0.9])
def test_errors_match_the_scatter_about_the_population(weak, missing):
    _, new, reference = weak
    data = dataset(masked(new, missing), prefix="new")
    placed = fitting.project(data, reference.outcome.model).projection
    first = placed.scores[:, 0].reshape(2, -1)
    scatter = (first - first.mean(axis=1, keepdims=True)).std()
    assert scatter == pytest.approx(placed.errors[:, 0].mean(), rel=0.25)


def table(*records):
    rows = [
        (f"chr{record.split()[0]}", int(record.split()[1]), *record.split()[2:])
        for record in records
    ]
    return pd.DataFrame(rows, columns=["chromosome", "position", "id", "counted", "other"])


@pytest.mark.parametrize(
    ("ours", "theirs", "fate"),
    [
        ("A G", "a g", Fate.SAME),
        ("A G", "G A", Fate.SWAPPED),
        ("A G", "T C", Fate.FLIPPED),
        ("A G", "C T", Fate.FLIPPED_AND_SWAPPED),
        ("A G", "C G", Fate.OTHER_ALLELES),
        ("A G", ". G", Fate.SAME),
        ("A G", "0 A", Fate.SWAPPED),
        ("A G", ". C", Fate.OTHER_ALLELES),
        ("A,T G", "T G", Fate.SAME),
        ("A,T G", "G T", Fate.SWAPPED),
        ("A,T G", "A T", Fate.OTHER_ALLELES),
        ("AT A", "TA T", Fate.OTHER_ALLELES),
        ("A T", "T A", Fate.SWAPPED),
    ],
)
def test_alleles_are_mended(ours, theirs, fate):
    reference, new = table("1 5 . A C", f"1 9 . {ours}"), table(f"01 9 . {theirs}", "1 5 . A C")
    assert match_variants(reference, new).fates.tolist() == [Fate.SAME, fate]


def test_ambiguous_sites_go_when_other_sites_are_flipped():
    reference = table("1 5 . A C", "1 9 . A T", "1 12 . C G", "2 1 . A G")
    matches = match_variants(reference, table("1 5 . T G", "1 9 . A T", "1 12 . G C"))
    assert matches.fates.tolist() == [Fate.FLIPPED, Fate.AMBIGUOUS, Fate.AMBIGUOUS, Fate.ABSENT]


def test_records_of_one_place_pair_by_their_alleles():
    reference = table("1 5 . A C", "1 5 . T C", "1 5 . T C")
    new = table("1 5 . G C", "1 5 . T C", "1 5 . T C", "1 5 . A C")
    assert match_variants(reference, new).new.tolist() == [3, 1, 2]


def test_another_build_matches_by_id_or_is_refused(weak):
    _, new, reference = weak
    moved = variants(12_000).assign(position=lambda v: v["position"] + 7, counted="T", other="C")
    outcome = fitting.project(dataset(new, moved), reference.outcome.model)
    assert outcome.matches.by == "id"
    assert outcome.matches.counts["on the other strand"] == len(reference.loadings)
    np.testing.assert_allclose(outcome.projection.scores, scores_on(reference, dataset(new)))
    with pytest.raises(EigenlensError, match="same genome build"):
        scores_on(reference, dataset(new, moved.assign(id=".")))


def test_a_result_folder_projects_as_the_analysis_does(tmp_path):
    bed = Populations(90, 3000, fst=(0.02, 0.02), missing=0.1).write_plink(tmp_path / "p")
    first = dashboard.pca(bed, tmp_path / "fit", keep=[f"S{n}" for n in range(1, 61)])
    again = dashboard.project(bed, tmp_path / "fit", tmp_path / "again")
    np.testing.assert_allclose(again.coordinates, first.coordinates, atol=1e-6)
    errors = pd.read_csv(tmp_path / "again/errors.csv")
    assert list(errors) == ["id", *again.names, "calls"]
    assert (errors[again.names] > 0).all(axis=None)
    assert pd.read_csv(tmp_path / "again/matching.csv")["variants"].sum() == len(first.loadings)


@pytest.mark.parametrize("n_new", [1, 2, 30])
def test_a_file_of_variant_sites_alone_is_refused_where_it_would_misplace(n_new):
    counts = draw([60, 60], 3000, fst=0.05, seed=8)
    model, new = fit(dataset(counts[n_new:]), filters="none").outcome.model, counts[:n_new]
    whole = fitting.project(dataset(new, prefix="N"), model)
    assert whole.projection.fractions.tolist() == model.basis.fractions.tolist()
    sites = new.any(axis=0)
    listed = dataset(new[:, sites], variants(3000)[sites], prefix="N")
    if n_new == 30:
        assert "lists only" not in str(fitting.project(listed, model).notes)
    else:
        with pytest.raises(EigenlensError, match="lists only sites"):
            fitting.project(listed, model)
