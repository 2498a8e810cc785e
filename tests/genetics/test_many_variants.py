"""What is done in parts, or thinned, where variants are many."""

import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.charts.export.numbers import numbers_of
from dashboard.charts.named import genome
from dashboard.genetics.simulate import Populations
from dashboard.store import csv_export, result_folders


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    return Populations(30, 2000).write_plink(tmp_path_factory.mktemp("many") / "p")


@pytest.mark.parametrize("exclude", ["2", "2-20"])
def test_a_folder_lists_the_kept_and_the_other_variants(bed, tmp_path, monkeypatch, exclude):
    monkeypatch.setattr(result_folders, "FEATURES_AT_ONCE", 70)
    monkeypatch.setattr(csv_export, "BLOCK_CELLS", 100)
    dashboard.pca(bed, tmp_path, filters="none", exclude=exclude)
    kept, ids = (
        result_folders.load(tmp_path).loadings["id"],
        pd.read_table(bed.with_suffix(".bim"), header=None, sep=r"\s+")[1],
    )
    assert kept.tolist() == ids[kept.index].tolist()
    others = pd.read_csv(tmp_path / "left_out_variants.csv")["id"]
    assert others.tolist() == ids.drop(kept.index).tolist()


def test_paper_has_a_dot_near_every_loading_and_a_number_for_each(bed, monkeypatch):
    monkeypatch.setattr(genome, "PAPER_COLUMNS", 10)
    monkeypatch.setattr(genome, "PAPER_ROWS", 20)
    analysis = dashboard.pca(bed, filters="none")
    loadings = analysis.loadings["PC1"].to_numpy()
    chart = genome.loadings_chart(analysis, 1, for_screen=False)
    x, y = (np.concatenate([trace[name] for trace in chart["data"]]) for name in "xy")
    assert len(x) < len(loadings) / 5
    np.testing.assert_allclose(y, loadings[x - 1], rtol=1e-6)
    beside = np.abs(np.arange(1, len(loadings) + 1)[:, None] - x) <= len(loadings) / 10
    level = np.abs(loadings[:, None] - y) <= np.ptp(loadings) / 20
    assert (beside & level).any(axis=1).all()
    np.testing.assert_array_equal(numbers_of(chart)["Loading on PC1"], loadings)
