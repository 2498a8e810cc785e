import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.analysis import groups
from dashboard.errors import EigenlensError
from dashboard.genetics.simulate import Populations
from tests.genetics import panels
from tests.genetics.panels import dataset, draw, fit, plink2


def test_fst_counts_each_sample_by_its_ploidy():
    counts = draw([6, 6], 20_000)
    haploid = 2.0 * np.random.default_rng(1).binomial(1, counts / 2)
    fst = dashboard.fst(fit(dataset(haploid)), np.arange(12) // 6)
    assert abs(fst.loc[0, 1]) < 0.01


def test_fst_equals_plink2(public_data, program, tmp_path):
    bed = public_data / panels.WOLVES
    analysis = dashboard.pca(bed, filters="none")
    labels = np.array(["a", "b", "c"])[np.argsort(np.argsort(analysis.coordinates[:, 0])) // 40]
    fam = pd.read_csv(bed.with_suffix(".fam"), sep=r"\s+", header=None, dtype=str)
    sheet = pd.DataFrame({"#FID": fam[0], "IID": fam[1], "group": labels})
    sheet.to_csv(tmp_path / "sheet", sep="\t", index=False)
    arguments = "--dog", "--pheno", tmp_path / "sheet", "--fst", "group", "report-variants"
    plink2(program, bed, tmp_path / "f", *arguments)
    ours = dashboard.fst(analysis, labels)
    for one, other, theirs in pd.read_csv(tmp_path / "f.fst.summary", sep="\t").to_numpy():
        assert ours.loc[one, other] == pytest.approx(theirs, abs=1e-6)
    overall, _, top = groups.contrast(analysis, labels == "a", labels == "c")
    by_variant = pd.read_csv(tmp_path / "f.a.c.fst.var", sep="\t")["HUDSON_FST"]
    assert overall == pytest.approx(ours.loc["a", "c"])
    np.testing.assert_allclose(top["fst"], by_variant.nlargest(20), atol=1e-5)
    np.testing.assert_allclose(top["fst"], by_variant[top.index], atol=1e-5)


def test_a_contrast_depends_on_its_two_groups_alone(public_data):
    path = public_data / panels.JAYS
    sheet = path.with_name("retained.sampling.csv")
    every = dashboard.pca(path, labels=sheet)
    refit = dashboard.pca(path, labels=sheet, keep=["woodhouseii"])
    one, other = (every.scores["species"].eq(n).to_numpy() for n in ("insularis", "coerulescens"))
    before, after = (groups.contrast(analysis, one, other) for analysis in (every, refit))
    assert before[:2] == after[:2] and before[2].equals(after[2])
    assert before[2]["fst"].eq(1).all(), "the fixed differences"
    assert dashboard.fst(every, "species").equals(dashboard.fst(refit, "species"))


def test_fst_of_a_file_is_that_of_its_analysis(tmp_path):
    bed = Populations(60, 900).write_plink(tmp_path / "p")
    options = {"ignore": ["S1", "S7"], "exclude": "2-5", "remove": ["S3"], "maf": 0.2}
    unfitted = dashboard.fst(bed, errors=True, **options)
    assert unfitted.equals(dashboard.fst(dashboard.pca(bed, **options), errors=True))
    assert not unfitted["fst"].equals(dashboard.fst(bed, ignore=["S1", "S7"], errors=True)["fst"])
    with pytest.raises(EigenlensError, match="Fst needs genotypes"):
        dashboard.fst(np.random.default_rng(0).random((9, 4)), np.arange(9) // 5)


def test_the_standard_error_is_the_spread_between_studies_with_linkage():
    sets = (draw([15, 15], 600, 0.05, seed).repeat(4, axis=1) for seed in range(40))
    fits = (fit(dataset(counts), filters="none", components=1) for counts in sets)
    found = pd.concat(dashboard.fst(one, np.arange(30) // 15, errors=True) for one in fits)
    assert found["fst"].mean() == pytest.approx(0.05, abs=0.003)
    assert found["standard_error"].mean() == pytest.approx(found["fst"].std(), rel=0.25)
