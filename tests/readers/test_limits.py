"""Input past a limit is refused early, and input within it never."""

import gzip

import numpy as np
import pytest
import zstandard

from dashboard.core import memory, progress
from dashboard.errors import InputError
from dashboard.readers import limits, streams
from dashboard.readers.genotypes import vcf_records
from tests.readers.genotypes.panels import bgzf, put, read, vcf

MB = 10**6
PACKERS = [gzip.compress, lambda text: bgzf(text, 4000), zstandard.compress]


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 4 * MB)
    monkeypatch.setattr(limits, "MAX_TEXT_PACKING", 1)
    monkeypatch.setattr(streams, "PIECE_BYTES", 4000)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(streams, "_MEMBERS_PER_TASK", 1)


def noise(n_bytes):
    return np.random.default_rng(0).integers(48, 112, n_bytes, np.uint8).tobytes()


def test_a_forecast_is_early_and_spares_what_is_near_the_limit_or_starts_densely():
    def refused_at(sizes):
        forecast = limits.Forecast(limit=64_000)
        for step, size in enumerate(np.cumsum(sizes), 1):
            forecast.share = step / len(sizes)
            if forecast.expected(size) > forecast.limit:
                return forecast.share
        return None

    assert refused_at([80] * 1000) == pytest.approx(0.25, abs=0.04)
    assert refused_at([70] * 1000) < 0.6
    assert refused_at([69] * 500 + [58] * 500) is None
    assert refused_at([250] * 200 + [10] * 800) is None


@pytest.mark.parametrize("pack", PACKERS, ids=["gzip", "bgzf", "zstd"])
def test_too_much_text_is_refused_before_it_is_parsed(pack, tmp_path, monkeypatch):
    path, n_given = put(tmp_path / "x", pack(noise(MB // 2) + bytes(MB // 2)) * 5), 0
    with pytest.raises(InputError, match="unpacked, it would take"):
        for part in streams.pieces(path):
            n_given += len(part)
    assert n_given < 2 * MB
    monkeypatch.setattr(limits, "MAX_TEXT_PACKING", 3)
    assert sum(map(len, streams.pieces(path))) == 5 * MB


@pytest.mark.parametrize("pack", PACKERS, ids=["gzip", "bgzf", "zstd"])
def test_a_start_that_packs_well_is_no_reason_to_refuse(pack, tmp_path):
    text, stages = bytes(3 * MB) + noise(MB - 1), set()
    with progress.listening(lambda stage, _: stages.add(stage)):
        assert b"".join(streams.pieces(put(tmp_path / "x", pack(text)))) == text
    assert "Measuring x" in stages


def test_a_vcf_whose_sites_will_not_fit_is_refused_early(tmp_path, monkeypatch):
    path = put(tmp_path / "x.vcf", vcf("S", *(f"{'G' * (1000 + n)} GT 0/1" for n in range(400))))
    monkeypatch.setenv(memory.BUDGET, "0.3MB")
    monkeypatch.setattr(vcf_records, "thread_map", map)  # threads read ahead
    shares = []
    listening = progress.listening(lambda _, share: shares.append(share))
    with listening, pytest.raises(InputError, match=memory.BUDGET):
        read(path)
    assert max(shares) < 0.5
