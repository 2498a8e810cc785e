import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import dashboard
from benchmarks.support.processes import run
from dashboard.analysis import fitting, memory_budget, tables
from dashboard.cli import main
from dashboard.core import memory, pca
from dashboard.core.options import FitOptions
from dashboard.errors import EigenlensError
from dashboard.genetics import residuals, streaming
from dashboard.genetics.packed import PackedGenotypes
from dashboard.genetics.simulate import BED_MAGIC, Populations
from tests.genetics.panels import COMPILED_CELLS, dataset, draw, fit, masked, read


def least_budget_mb(data, monkeypatch):
    monkeypatch.setenv(memory.BUDGET, "1MB")
    with pytest.raises(EigenlensError) as refusal:
        memory_budget.within_budget(data, FitOptions())
    return int(re.search(r"Set EIGENLENS_MEMORY=(\d+)MB", str(refusal.value))[1])


@pytest.mark.parametrize(
    ("text", "n_bytes"), [("800MB", 8e8), ("1.5 g", 1.5e9), ("2GiB", 2**31), ("", np.inf)]
)
def test_a_budget_is_a_size(monkeypatch, text, n_bytes):
    monkeypatch.setenv(memory.BUDGET, text)
    assert memory.budget() == n_bytes


@pytest.mark.parametrize(("text", "message"), [("50MB", "allows 50MB"), ("800", "such as 800MB")])
def test_a_fit_is_refused_before_it_starts(monkeypatch, tmp_path, text, message):
    bed = Populations(40, 500).write_plink(tmp_path / "p")
    monkeypatch.setenv(memory.BUDGET, text)
    result = CliRunner().invoke(main, ["pca", str(bed), "--out", str(tmp_path / "out")])
    assert (result.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert message in result.stderr


def test_a_dense_matrix_counts_against_the_budget(monkeypatch):
    dense = dataset(np.zeros((2000, 20_000), np.int8), dense=True)
    as_bits = least_budget_mb(
        replace(dense, matrix=PackedGenotypes(np.zeros((20_000, 500), np.uint8), 2000)), monkeypatch
    )
    assert least_budget_mb(dense, monkeypatch) > as_bits + 160


@pytest.mark.parametrize("exact_side", [0, 1000])
def test_blocks_give_the_result_of_the_whole(monkeypatch, exact_side):
    # Weak structure, a duplicate, a poor sample and a haploid call on every step and product.
    counts = masked(draw([101, 102], 6000, fst=0.012), 0.02)
    counts[:, 1::10], counts[5], counts[9, 400:] = counts[:, ::10], counts[4], np.nan
    counts[5, 1::10], counts[20] = counts[4, 1::10], 2 * (counts[20] > 0.5) * (counts[21] > 0.5)
    data = dataset(counts)
    monkeypatch.setattr(residuals, "MAX_SAMPLES", 150)
    whole = fit(data)
    monkeypatch.setattr(pca, "FAST_EXACT_SIDE", exact_side)
    monkeypatch.setattr(streaming, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(COMPILED_CELLS, 0)
    streamed = streaming.StreamedGenotypes.of(data.matrix)
    monkeypatch.setattr(fitting, "within_budget", lambda d, _: replace(d, matrix=streamed))
    blocks = fit(data)
    assert tables.ledger(blocks)["left_out"].equals(tables.ledger(whole)["left_out"])
    assert set(blocks.scores["in_fit"]) == {"fitted", "duplicate", "poorly called"}
    assert blocks.outcome.verdict.structured
    np.testing.assert_allclose(blocks.coordinates[:, 0], whole.coordinates[:, 0], atol=0.15)


@pytest.mark.skipif(sys.platform != "linux", reason="resident memory is counted as Linux does")
def test_a_file_as_large_as_the_spare_budget_stays_within_it(monkeypatch, tmp_path):
    # 4,000 samples in two populations, of random bytes; few variants are used, but all are read.
    bed, rng = tmp_path / "wide.bed", np.random.default_rng(0)
    Populations(4000, 1).write_plink(tmp_path / "wide")
    with bed.open("wb") as file:
        file.write(BED_MAGIC)
        for _ in range(30):
            rows = rng.integers(256, size=(10_000, 1000), dtype=np.uint8)
            rows[:, :500] |= 0b10101010
            file.write(rows.tobytes())
    lines = (f"{1 + (n % 50 > 0)} v{n} 0 {1 + 100 * n} A G\n" for n in range(300_000))
    bed.with_suffix(".bim").write_text("".join(lines))
    budget_mb = least_budget_mb(read(bed), monkeypatch)
    (tmp_path / "ids").write_text("S1\n")
    command = [sys.executable, "-m", "dashboard", "pca", bed, "--out", tmp_path / "out"]
    command += ["--chromosomes", "1", "--remove", tmp_path / "ids"]
    assert run(command, **{memory.BUDGET: f"{budget_mb}MB"}).peak_mb < budget_mb
    assert run(command, **{memory.BUDGET: ""}).peak_mb > budget_mb
    bed.unlink()


def test_a_matrix_past_the_budget_is_refused_before_it_is_read(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "large.npz", waveforms=np.ones((100_000, 48), np.int16))
    monkeypatch.setenv("EIGENLENS_MEMORY", "5MB")
    with pytest.raises(EigenlensError, match=r"large.npz.*would take 10 MB.*allows 5 MB"):
        dashboard.info(tmp_path / "large.npz")
