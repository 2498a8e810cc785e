import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from dashboard.core.dataset import Dataset, Kind
from dashboard.core.matrix import DenseMatrix
from dashboard.errors import InputError
from dashboard.genetics.dataset import genotype_dataset
from dashboard.readers.tables.sheets import annotate


def samples(ids, **annotations):
    known = pd.DataFrame(annotations, index=range(len(ids)), dtype="category")
    return genotype_dataset(DenseMatrix(np.zeros((len(ids), 2))), ids, annotations=known)


def groups(dataset):
    return [None if pd.isna(value) else value for value in dataset.annotations[dataset.group]]


@pytest.fixture
def join(tmp_path):
    def annotated(dataset, text, name="sheet.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return annotate(dataset, tmp_path / name)

    return annotated


@pytest.mark.parametrize(
    "text",
    [
        "id,pop\n7,S\nNA,N\nx1,S\n007,N\n",
        "7 S\nNA   N\n\tx1 S\n007 N",
        "\ufeffSamples;;\r\n\r\nPOP ; Sample ID;\r\nS;7;\r\n;;\r\nN; NA ;\r\nS;x1;\r\nN;007;\r\n",
        '"pop"\n"7" "S"\n"NA" "N"\n"x1" "S"\n"007" "N"\n',
        "sex\tname\tplace\nF\t7\tS\nM\tNA\tN\nF\tx1\tS\nF\t007\tN\n",
        "7,S\nNA,N\nx1,S\n007,N\n7,S\n",
    ],
)
def test_joins_by_id_as_written(join, text):
    assert groups(join(samples(["007", "7", "NA", "x1", "y"]), text)) == ["N", "S", "N", "S", None]


def test_types_order_and_report(join):
    rows = "".join(f"s{i};{i},5;{i % 2 + 1};{1900 + i};{'AB'[i // 4]}\n" for i in range(8))
    before = samples([f"s{i}" for i in range(6, -1, -1)] + ["t"], old=list("xxxxyyyy"))
    after = join(before, "Probe;depth;run;year;Ort\n" + rows)
    assert list(after.annotations) == ["depth", "run", "year", "Ort", "old"]
    assert list(map(str, after.annotations.dtypes))[:3] == ["float64", "category", "float64"]
    np.testing.assert_equal(after.annotations["depth"].to_numpy(), [*np.arange(6.5, 0, -1), np.nan])
    assert after.group == "Ort"
    assert after.facts["Labels from sheet.txt"] == (
        "7 of 8 samples matched by Probe; 1 not in the sheet (t); 1 in the sheet only (s7)"
    )


def test_unknown_header_words_over_text(join):
    after = join(samples(["a1", "a2", "a3", "a4"]), "Tier,Ort\na4,X\na3,X\na2,Y\na1,Y\n")
    assert (after.group, groups(after)) == ("Ort", list("YYXX"))


@pytest.mark.parametrize("joiner", "_:")
def test_family_and_individual(join, joiner):
    pairs = [("f", "1"), ("f", "2"), ("g", "1"), ("g", "2")]
    apart = samples([i for _, i in pairs], FID=[f for f, _ in pairs])
    together = samples([joiner.join(pair) for pair in pairs])
    in_two = "FID IID pop\ng 2 B\ng 1 A\nf 2 B\nf 1 B\n"
    in_one = "g+2 B\ng+1 A\nf+2 B\nf+1 B\n".replace("+", joiner)
    for dataset, text in [(apart, in_two), (apart, in_one), (together, in_two)]:
        assert groups(join(dataset, text)) == list("BBAB")


def test_letter_case_matters_only_where_it_tells_ids_or_codes_apart(join):
    after = join(
        samples(["Zoë", "b", "c", "d"]), "ZOE\u0308 North Aa\nB north aa\nc North aa\nd East AA\n"
    )
    assert groups(after) == ["North", "North", "North", "East"]
    assert after.annotations["column 3"].tolist() == ["Aa", "aa", "aa", "AA"]
    assert join(samples(["a", "A"]), "id,pop\nA,x\n").annotations["pop"].isna().tolist() == [
        True,
        False,
    ]


def test_a_stray_word_among_measurements_names_its_place(join):
    with pytest.raises(InputError, match="line 4, column depth: “low”"):
        join(samples(["a", "b"]), "id,depth\na,1.5\nb,2\nc,low\nd,4\ne,5\n")


def test_conflict_names_both_lines(join):
    with pytest.raises(InputError, match=r"line 5.*“a”.*line 2"):
        join(samples(["a", "b"]), "id,pop\na,X\nb,X\n\na,Y\n")


def test_no_match_shows_an_id_from_each_side(join):
    with pytest.raises(InputError, match=r"“S_1”.*“s1”"):
        join(samples(["s1", "s2"]), "pop,id\nX,S_1\nY,S_2\n")


def test_codes_are_not_taken_for_numeric_ids(join):
    with pytest.raises(InputError, match="none of its ids"):
        join(samples(["1", "2", "3"]), "id,batch,age\na,1,3\nb,2,2\nc,1,1\n")


def test_row_numbers_join_only_to_a_named_id(join):
    spikes = Dataset(Kind.WAVEFORMS, DenseMatrix(np.zeros((3, 2))), pd.DataFrame(index=range(3)))
    with pytest.raises(InputError, match="row numbers"):
        join(spikes, "depth,label\n3,a\n1,b\n2,a\n")
    after = join(spikes, "id,label,time_s\n3,a,x\n1,b,y\n2,a,z\n")
    assert groups(after) == list("baa")
    assert after.times_s is None


def test_workbook_takes_the_worksheet_with_the_ids(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("Animals")
    for row in [[], [None, "id", "pop"], [None, 12, "A"], [None, "007", "B"], [None, 3, "A"]]:
        sheet.append(row)
    book.save(tmp_path / "sheet.xlsx")
    assert groups(annotate(samples(["007", "3", "12"]), tmp_path / "sheet.xlsx")) == list("BAA")


def ids_in(path):
    if path.suffix == ".fam":
        return [line.split()[1] for line in path.read_text().splitlines()]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return next(line for line in file if line.startswith("#CHROM")).split()[9:]


@pytest.mark.parametrize(
    ("folder", "genotypes", "sheet", "n_matched", "group", "first"),
    [
        ("ancient_england", "*.fam", "*.tsv", 118, "Group.ID", "Scotland_N"),
        ("ancient_england", "*.fam", "*.fam", 118, "FID", "Scotland_N"),
        ("hgdp_europe", "*.fam", "H938.clst.txt", 156, "group", "French"),
        ("hgdp_europe", "*.fam", "Euro.clst.txt", 124, "group", "French"),
        ("kg_aims", "*.vcf", "*.psam", 2504, "SuperPop", "EUR"),
        # This map files one bird under another species, and so under another id.
        ("scrubjay_radseq", "*.gz", "*.txt", 94, "group", "c"),
        ("scrubjay_radseq", "*.gz", "*.csv", 95, "species", "californica"),
        ("wolves_feems", "*.fam", "*.tfam", 94, "FID", "Pop_2_BorealForest"),
    ],
)
def test_public_sheets(public_data, folder, genotypes, sheet, n_matched, group, first):
    folder = public_data / "genotypes" / folder
    after = annotate(samples(ids_in(next(folder.glob(genotypes)))), next(folder.glob(sheet)))
    assert (after.group, groups(after)[0]) == (group, first)
    assert after.annotations[group].count() == n_matched


def test_public_eigensoft_sheets(public_data):
    folder = public_data / "genotypes"
    for name in ("example.ind", "example.evec"):
        after = annotate(
            samples([f"SAMPLE{i}" for i in (2, 0, 1)]), folder / "eigensoft_example" / name
        )
        assert (after.group, groups(after)) == ("population", ["Control", "Case", "Case"])
    europe = samples(ids_in(folder / "hgdp_europe/H938_Euro.LDprune.fam"))
    scores = annotate(europe, folder / "hgdp_europe/H938_Euro.LDprune.eigs").annotations
    assert (scores["smartpca PC1"][0], scores["smartpca PC1"].count()) == (-0.0229, 156)


def test_guards_against_formulas_are_taken_off(join):
    text = "id,'=pop\n'-S1,'-/- knockout\n'@S2,'-/- knockout\nS3,'t Hooft\nS4,''+x\n"
    dataset = join(samples(["-S1", "@S2", "S3", "S4"]), text)
    assert dataset.annotations["=pop"].tolist() == ["-/- knockout"] * 2 + ["'t Hooft", "'+x"]


@pytest.mark.parametrize(
    ("ids", "written"),
    [
        (["'-S1", "-S2"], ["'-S1", "'-S2"]),
        (["'-S1", "-S1"], ["'-S1", "-S1"]),
        (["'-S1", "-S1"], ["''-S1", "'-S1"]),
    ],
)
def test_an_id_with_an_apostrophe_of_its_own_joins(join, ids, written):
    dataset = join(samples(ids), f"id,pop\n{written[1]},'+b\n{written[0]},'-a\n")
    assert dataset.annotations["pop"].tolist() == ["-a", "+b"]
