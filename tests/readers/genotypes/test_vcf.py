import re
from collections import Counter

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from dashboard.core.matrix import DenseMatrix
from dashboard.errors import InputError
from dashboard.genetics.packed import PackedGenotypes
from dashboard.readers import formats, streams
from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import recognise
from dashboard.readers.genotypes import vcf_records
from tests.readers.genotypes.panels import (
    COLUMNS,
    META,
    bgzf,
    counts_of,
    put,
    random_counts,
    read,
    record,
    run,
    vcf,
    vcf_of,
)


@pytest.fixture(params=["python", "compiled"])
def kernel(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(vcf_records, "COMPILE_FROM_BYTES", 0)


@pytest.fixture
def parse(tmp_path, kernel):
    return lambda text: read(put(tmp_path / "x.vcf", text))


def expected_row(alleles, calls):
    """The convention, spelled out on the allele texts that bcftools prints."""
    calls = [re.split("[/|]", call) for call in calls]
    calls = [None if "." in call else [alleles[int(a)] for a in call] for call in calls]
    copies = Counter(allele for call in calls for allele in call or [])
    other = min(alleles, key=lambda a: (-copies[a], a)) if len(alleles) > 2 else alleles[0]
    return [2 * np.mean([a != other for a in call]) if call else nan for call in calls]


@pytest.mark.parametrize(
    ("pattern", "shape"),
    [
        ("arenosa*/*.gz", (40, 200)),
        ("kg_aims/*.vcf", (2504, 55)),
        ("kg_dosage/*.gz", (1092, 970)),
        ("scrubjay*/*.gz", (95, 2725)),
        ("vcf_conformance/[cp]*.vcf", None),
    ],
)
def test_public_files_agree_with_bcftools(pattern, shape, public_data, program):
    paths = list((public_data / "genotypes").glob(pattern))
    assert paths
    for path in paths:
        dataset = read(path)
        table = run(program("bcftools"), "query", "-f", r"%POS\t%REF,%ALT[\t%GT]\n", path)
        rows = [line.split("\t") for line in table.splitlines()]
        assert dataset.matrix.shape == (shape or (len(rows[0]) - 2, len(rows)))
        assert dataset.ids.tolist() == run(program("bcftools"), "query", "-l", path).split()
        assert dataset.features["position"].tolist() == [int(row[0]) for row in rows]
        some = slice(None, None, 1 + len(rows) * len(dataset) // 20_000)
        expected = [expected_row(row[1].split(","), row[2:]) for row in rows[some]]
        assert_allclose(dataset.matrix.block()[:, some].T, expected, rtol=1e-6)


def test_tetraploids_keep_their_calls(public_data):
    dataset = read(*public_data.glob("genotypes/arenosa*/*.gz"))
    assert Counter(dataset.ploidy.tolist()) == {2: 24, 4: 16}
    assert 0.5 in dataset.matrix.block()


def test_a_file_without_calls_opens_and_says_so(public_data):
    dataset = read(public_data / "genotypes/vcf_conformance/zero_length_LAA.vcf")
    assert_array_equal(dataset.matrix.block(), np.full((2, 6), nan))
    assert "6 of 6" in dataset.facts["Without calls"]


def test_many_blocks_keep_their_order_and_line_numbers(tmp_path, kernel, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 5000)
    counts = random_counts(3, 131, 150)
    assert_array_equal(counts_of(put(tmp_path / "x.gz", bgzf(vcf_of(counts)))), counts)
    with pytest.raises(InputError, match="line 155"):
        read(put(tmp_path / "x.gz", bgzf(vcf_of(counts) + b"1\t5\n")))


def test_missing_and_half_missing_calls_are_never_reference(parse):
    dataset = parse(vcf("a b c d", "G GT ./. 0/. .|1 0/0", "G GT:DP . ./1:3  |1|1:2"))
    assert_array_equal(dataset.matrix.block().T, [[nan, nan, nan, 0], [nan, nan, nan, 2]])


def test_ploidy_is_the_usual_length_of_a_call(parse):
    text = vcf(
        "male bacterium none", "G GT 0/1 1 .", "G GT 0/0 0 .", "G GT 1 0 .", "G GT ./. ./. ./."
    )
    dataset = parse(text)
    assert isinstance(dataset.matrix, PackedGenotypes)
    assert dataset.ploidy.tolist() == [2, 1, 1]
    assert_array_equal(dataset.matrix.block()[:2], [[1, 0, 2, nan], [2, 0, 0, nan]])


def test_multiallelic_sites_do_not_depend_on_numbering(parse):
    same = [
        record(1, "G,T GT 1/1 2/2 0/1 2/.", ref="C"),
        record(1, "C,G GT 2/2 0/0 1/2 0/.", ref="T"),
    ]
    tied = [
        record(2, "C,A GT 0/0 1/1 0/1 ./.", ref="T"),
        record(2, "T,C GT 1/1 2/2 1/2 .", ref="A"),
    ]
    dataset = parse(vcf("a b c d", *same, *tied))
    assert_array_equal(dataset.matrix.block().T, [[0, 2, 1, nan]] * 2 + [[2, 0, 1, nan]] * 2)
    assert dataset.features["other"].tolist() == list("GGCC")
    assert dataset.features["counted"].tolist() == ["C,T", "C,T", "A,T", "A,T"]


def test_dosages_are_used_only_without_gt(parse):
    records = ["G GT:DS 0/0:0.4 1/1:1.6", "G DP:DS 3:0.25 7", "C,G DS 0.1,1.8 0,1", "G GT 0/1 0/0"]
    dataset = parse(vcf("a b", *records))
    assert isinstance(dataset.matrix, DenseMatrix)
    assert_allclose(dataset.matrix.block().T, [[0, 2], [0.25, nan], [0.2, 1], [1, 0]], rtol=1e-6)
    assert dataset.features["other"].tolist() == list("AAGA")


def test_filters_mark_variants(parse):
    records = [
        record(9 - i, "G GT 0/1", passed=text) for i, text in enumerate(["PASS", ".", "q10"])
    ]
    assert parse(vcf("a", *records)).features["passed"].tolist() == [True, True, False]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.removesuffix("\n"),
        lambda text: text.replace("\n", "\t\n\n"),
        lambda text: text.removeprefix(META),
        lambda text: text.replace(COLUMNS, "# a remark\n" + COLUMNS.replace("\t", " ")),
        lambda text: text.replace("GT:DP\t1/1:4\t0/0:5", "DP:GT\t4:1/1\t5:0/0"),
    ],
)
def test_sloppy_files_give_the_clean_result(spoil, parse):
    dataset = parse(spoil(vcf("007 NA", "G GT:DP 1/1:4 0/0:5", "G GT 0/1 1/1")))
    assert dataset.ids.tolist() == ["007", "NA"]
    assert_array_equal(dataset.matrix.block(), [[2, 1], [0, 2]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (vcf("a b", "G GT 0/1"), "line 5: .* sample b"),
        (vcf("a b", "G GT 0/1 0/1 0/1"), "line 5: .* more columns"),
        (vcf("a b", "G GT 0/1 0/0", "G GT 0/1 0/x"), "line 6: .* sample b is no call"),
        (vcf("a b", "G GT 0/2 0/0"), "sample a names an allele"),
        (vcf("a", "G GT " + "/".join("0" * 129)), "more than 128"),
        (vcf("a", record("x", "G GT 0/1")), "line 5: the position"),
        (vcf("a", "G DS 3.5"), "line 5: DS"),
        (vcf("a b", "G GT 0/1 0/1")[:-3], "line 5: .* end within a call"),
        (vcf("a", "G GT 0/1") * 2, "line 9: a second header"),
        (vcf("a"), "no variants"),
        (META + COLUMNS.removesuffix("\tFORMAT") + "\n", "sites only"),
        (META + record(1, "G GT 0/1") + "\n", "line 4: the #CHROM line"),
    ],
    ids=lambda value: value[-12:],
)
def test_faults_are_named_with_their_line(text, message, parse):
    with pytest.raises(InputError, match=message):
        parse(text)


def part(folder, name, samples, *sites, calls="0/0 0/1 1/1"):
    records = (record(position, f"G GT {calls}", chromosome) for chromosome, position in sites)
    return put(folder / name, vcf(samples, *records))


def test_chromosomes_join_in_order_with_samples_matched_by_id(tmp_path):
    ten = part(tmp_path, "chr10.vcf", "c a b", ("10", 5))
    two = part(tmp_path, "chr2.vcf", "a b c", ("2", 5))
    dataset = read(ten, two)
    assert dataset.features["chromosome"].tolist() == ["2", "10"]
    assert dataset.ids.tolist() == ["a", "b", "c"]
    assert_array_equal(dataset.matrix.block().T, [[0, 1, 2], [1, 2, 0]])


def test_other_samples_and_overlapping_sites_stay_apart(tmp_path):
    start = part(tmp_path, "a1.vcf", "a b c", ("1", 5), ("1", 9))
    rest = part(tmp_path, "a2.vcf", "a b c", ("1", 10))
    overlapping = part(tmp_path, "b.vcf", "a b c", ("7", 1), ("chr1", 9))
    strangers = part(tmp_path, "c.vcf", "a b z", ("3", 1))
    broken = put(tmp_path / "d.vcf", META)
    given = [broken, strangers, overlapping, rest, start]
    gathered = [recognise(path).gather(path, given) for path in given]
    assert gathered == [(broken,), (strangers,), (overlapping,), (start, rest), (start, rest)]


def test_an_index_goes_with_its_file_or_says_what_it_is(tmp_path):
    path = put(tmp_path / "x.vcf.gz", bgzf(vcf("a", "G GT 0/1").encode()))
    index = put(tmp_path / "x.vcf.gz.tbi", bgzf(b"TBI\x01" + bytes(32)))
    assert recognise(path).gather(path, [path, index]) == (path, index)
    assert_array_equal(counts_of(index, path), [[1]])
    with pytest.raises(InputError, match="only the index"):
        read(index)


def with_depths(fields, *rows):
    lines = ["##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c d"]
    lines += [f"1 {at} . A G . . . {fields} {row}" for at, row in enumerate(rows, 1)]
    return "\n".join([*lines, ""]).replace(" ", "\t")


@pytest.mark.parametrize(
    ("fields", "row"),
    [
        ("GT:AD:DP:GQ", "0/0:0,0:0:0 0/0:10,0:10:30 0/0:.:.:. 0/1:5,5:10:99"),
        ("GT:AD", "0|0:0,0 0/0:20,0 0/0 0/1:0,3"),
        ("GT:GQ:DP", "0/0:0:0 0/0:0:100 0/0:0 0/1:0:5"),
    ],
)
def test_a_reference_call_on_no_reads_is_missing_and_counted(parse, fields, row):
    dataset = parse(with_depths(fields, row, row))
    assert_array_equal(dataset.matrix.block().T, [[nan, 0, 0, 1]] * 2)
    assert dataset.facts["Without reads"].startswith("2 calls")


def test_imputed_calls_stand_though_they_rest_on_no_reads(parse):
    dataset = parse(with_depths("GT:DP", "0/0:0 0/1:0 1/1:0 0/0:3"))
    assert_array_equal(dataset.matrix.block().T, [[0, 1, 2, 0]])
    assert "Without reads" not in dataset.facts


def dosed(tmp_path, *records, samples="a b c"):
    path = put(tmp_path / "x.vcf", vcf(samples, *records))
    return formats.read([path], ReadOptions(calls="dosages")).recordings[0]


def test_dosages_are_read_however_they_are_spelled(tmp_path, kernel):
    dataset = dosed(
        tmp_path,
        "G GT:DS:GP 0|1:0.93274:0,1,0 ./.:2:0,0,1 1/1:.5",
        "G GT:GQ:DS 0/1:9:. 1/1:9 ./.",
        "G GT:DS 0/0:1e-2 1/1:2.01 0/1:0.12345678901234567890",
        "G GT 0/0 0/1 1/1",
        "G DS 1. . 0.125",
    )
    expected = [[0.93274, 2, 0.5], [1, 2, nan], [0.01, 2, 0.1234568], [0, 1, 2], [1, nan, 0.125]]
    assert_allclose(dataset.matrix.block().T, expected, rtol=1e-6)
    assert dataset.facts["Dosages"].startswith("4 of 5 variants")


def test_a_missing_call_has_the_ploidy_of_its_samples_other_calls(tmp_path, kernel):
    dataset = dosed(tmp_path, "G GT:DS ./.:0.4 ./.:0.4", "G GT:DS 1:0.9 0/1:0.9", samples="a b")
    assert_allclose(dataset.matrix.block().T, [[0.8, 0.4], [1.8, 0.9]], rtol=1e-6)
    assert dataset.ploidy.tolist() == [1, 2]


@pytest.mark.parametrize("call", ["0/1:2.5", "0/1:1.2.3", "0/1:1,1", "0/2:1", "0/1x:1"])
def test_a_faulty_dosage_is_refused(tmp_path, kernel, call):
    with pytest.raises(InputError, match="line 5"):
        dosed(tmp_path, f"G GT:DS 0/0:0 {call} 0/0:0")
