"""BCF and PGEN, as bcftools and plink2 write them."""

from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from dashboard.errors import InputError
from dashboard.readers import isolated
from dashboard.readers.genotypes import plink
from tests.readers.genotypes.panels import counts_of, put, random_counts, read, run, vcf, vcf_of

COUNTS = random_counts(5, 11, 40)


@pytest.fixture(params=["bcf", "pgen"])
def native(request, tmp_path, program):
    source = put(tmp_path / "source.vcf", vcf_of(COUNTS))
    if request.param == "bcf":
        run(program("bcftools"), "view", "-Ou", "-o", tmp_path / "x.bcf", source)
    else:
        run(program("plink2"), "--vcf", source, "--make-pgen", "--out", tmp_path / "x")
    return tmp_path / f"x.{request.param}"


def test_what_the_tool_writes_is_read(native, monkeypatch):
    monkeypatch.setattr(plink, "_CALLS_PER_STEP", 100)
    assert_array_equal(counts_of(native), COUNTS)


def test_damage_is_refused_in_silence(native, capfd):
    whole = native.read_bytes()
    with pytest.raises(InputError, match="cut short or damaged"):
        read(put(native, whole[:-2]))
    for seed in range(2):
        rng, content = np.random.default_rng(seed), np.frombuffer(whole, np.uint8).copy()
        content[rng.integers(len(whole) // 5, len(whole), 20)] = 0xFF
        with suppress(InputError):
            assert len(read(put(native, content.tobytes()))) == len(COUNTS)
    assert capfd.readouterr() == ("", "")


def test_a_system_without_the_library_is_told_what_to_do(native, monkeypatch):
    monkeypatch.setattr(isolated, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"Windows\. Convert it"):
        read(native)


def test_compressed_bcf_equals_its_vcf(tmp_path, program):
    text = vcf("a b", "C,G GT 2/2 1|2", "G GT 0/0/0/1 1", "G GT ./1 0/1")
    source, bcf = put(tmp_path / "x.vcf", text), tmp_path / "unnamed"
    run(program("bcftools"), "view", "-Ob", "-o", bcf, source)
    found = read(bcf)
    assert_array_equal(found.matrix.block().T, [[0, 1], [0.5, 2], [np.nan, 1]])
    assert_frame_equal(found.features, read(source).features)
    with pytest.raises(InputError, match="cut short"):
        read(put(bcf, bcf.read_bytes()[:-28]))


@pytest.mark.parametrize(("name", "n_variants"), [("all_ploidy", 601), ("chr21_phase3_start", 485)])
def test_public_pgen_equals_its_export(name, n_variants, public_data, program, tmp_path):
    stem = public_data / "genotypes/pgen_plink2" / name
    run(program("plink2"), "--pfile", stem, "vzs", "--export", "vcf", "--out", tmp_path / "x")
    found, exported = read(stem.with_suffix(".pvar.zst")), read(tmp_path / "x.vcf")
    assert found.matrix.shape == (2504, n_variants)
    assert_array_equal(found.matrix.block(), exported.matrix.block())
    # The export renames PAR1 and PAR2 to X.
    assert_frame_equal(found.features.iloc[:, 1:], exported.features.iloc[:, 1:])
    assert (list(found.annotations), found.group) == (["SuperPop", "Population", "sex"], "SuperPop")
