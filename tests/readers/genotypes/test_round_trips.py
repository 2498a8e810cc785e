"""Each format is written and read back, then cut and corrupted."""

import gzip
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dashboard.errors import InputError
from dashboard.readers import streams
from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import recognise
from tests.readers.genotypes.panels import WRITERS, bgzf, lines, put, random_counts, read, spelled

seeds = st.integers(0, 2**32)
each_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def write_fasta(folder, counts):
    rows = spelled(counts, ["A", "N", "g", "-"])
    text = "".join(f">S{i} note\n" + lines([r[:5], r[5:]], "") for i, r in enumerate(rows))
    return put(folder / "x.fa", text)


@each_format
@settings(max_examples=10)
@given(seeds, st.integers(1, 9) | st.just(197), st.integers(1, 9), st.sampled_from([100, 1 << 22]))
def test_what_is_written_is_read(write, seed, n_samples, n_variants, block_bytes):
    counts = random_counts(seed, n_samples, n_variants)
    sizes = patch.multiple(streams, BLOCK_BYTES=block_bytes, PIECE_BYTES=block_bytes // 2)
    with TemporaryDirectory() as folder, sizes:
        dataset = read(write(Path(folder), counts))
        assert_array_equal(dataset.matrix.block(), counts)
    assert dataset.ids.tolist() == [f"S{i}" for i in range(n_samples)]
    assert dataset.features["position"].tolist() == list(range(1, n_variants + 1))


@settings(max_examples=15)
@given(seeds, st.integers(2, 9), st.integers(1, 12))
def test_an_alignment_is_read_back(seed, n_samples, n_columns):
    counts = random_counts(seed, n_samples, n_columns)
    with TemporaryDirectory() as folder:
        dataset = read(write_fasta(Path(folder), counts))
    assert_array_equal(dataset.matrix.block(), np.where(counts == 1, np.nan, counts))


@each_format
def test_a_cut_file_is_refused_or_right_as_far_as_it_goes(write, tmp_path):
    counts = random_counts(1, 5, 6)
    path = write(tmp_path, counts)
    reader, whole = recognise(path), path.read_bytes()
    files = reader.gather(path, [path])
    for size in {*range(0, len(whole), 23), *range(max(len(whole) - 9, 0), len(whole))}:
        put(path, whole[:size])
        with suppress(InputError):
            found = reader.read(files, ReadOptions()).recordings[0].matrix.block()
            # Plain text that is cut between two lines cannot be told from a shorter file.
            assert path.suffix in (".vcf", ".ped", ".tped") or found.shape == counts.shape
            assert_array_equal(found, counts[: found.shape[0], : found.shape[1]])


@pytest.mark.parametrize("write", [*WRITERS.values(), write_fasta], ids=[*WRITERS, "fasta"])
@settings(max_examples=20)
@given(seeds)
def test_corruption_gives_a_consistent_dataset_or_our_error(write, seed):
    """Files this small run the VCF kernel as Python, which checks every index."""
    rng = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:
        path = write(Path(folder), random_counts(seed, 5, 6))
        reader = recognise(path)
        files = reader.gather(path, [path])
        victim = files[rng.integers(len(files))]
        content = bytearray(victim.read_bytes())
        for at in rng.integers(len(content), size=rng.integers(1, 4)):
            content[at : at + rng.integers(3)] = [rng.choice(list(b"\t\n\r ,.:/#>-09A\0\xff"))]
        put(victim, content)
        with suppress(InputError):
            dataset = reader.read(files, ReadOptions()).recordings[0]
            values = dataset.matrix.block()
            assert values.shape == (len(dataset.ids), len(dataset.features))
            assert not ((values < 0) | (values > 2)).any()


@pytest.mark.parametrize("compress", [gzip.compress, bgzf, zstandard.compress])
def test_compressed_text_is_whole_or_refused(compress, tmp_path):
    text = lines(np.arange(300).reshape(-1, 3)).encode()
    packed = compress(text)
    assert b"".join(streams.line_blocks(put(tmp_path / "x", packed * 2))) == text * 2
    for size in range(4, len(packed)):
        with pytest.raises(InputError, match=r"near byte .* cut short"):
            list(streams.line_blocks(put(tmp_path / "x", packed[:size])))


def test_a_bgzf_member_that_denies_its_content_is_refused(tmp_path):
    packed = bytearray(bgzf(b"some text\n"))
    packed[-32:-28] = bytes(4)
    with pytest.raises(InputError, match="damaged"):
        list(streams.line_blocks(put(tmp_path / "x", packed)))
