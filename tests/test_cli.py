import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import dashboard
from dashboard.cli import main
from dashboard.store.csv_export import write_csv
from dashboard.store.folders import ANALYSIS
from tests.genetics.panels import draw, write_panel
from tests.readers.genotypes import panels
from tests.samples import spike_file, teaching_file

TYPED_ROWS = "Individual 1: 11111\nIndividual 2: 01001\nIndividual 3: 11011\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def eigenlens(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def scores(folder):
    return pd.read_csv(f"{folder}/scores.csv", dtype={"id": str}, keep_default_na=False)


def test_info_says_what_was_read_before_any_filter(tmp_path):
    counts = panels.random_counts(0, 8, 20)
    counts[:, 3] = 0
    panels.write_bed(tmp_path, counts)
    about = json.loads(eigenlens("info x.bed --json"))
    assert (about["kind"], about["observations"], about["features"]) == ("genotypes", 8, 20)
    assert "8 samples × 20 variants" in eigenlens("info x.bed")


def test_recording_and_electrode_choose_within_a_file(tmp_path):
    teaching_file(tmp_path / "days.mat", count=200)
    spike_file(tmp_path / "array.npz", count=200, electrode=np.repeat([3, 17], [150, 50]))
    days = json.loads(eigenlens("info days.mat --json"))["recordings"]
    assert [day["name"] for day in days] == ["Day 1", "Day 2"]
    assert json.loads(eigenlens("info array.npz --electrode 17 --json"))["observations"] == 50
    eigenlens("pca array.npz --electrode 17 --out one")
    assert scores("one")["id"].tolist() == [str(row) for row in range(151, 201)]


def test_typed_haploid_rows_give_the_known_shares(tmp_path):
    panels.put(tmp_path / "rows.txt", TYPED_ROWS)
    eigenlens("pca rows.txt --scale none --out result")
    variance = pd.read_csv("result/variance.csv")
    assert list(variance) == ["component", "variance", "fraction"]
    assert_allclose(variance["fraction"], [0.788675, 0.211325], atol=1e-6)
    assert_allclose(variance["variance"], scores("result")[["PC1", "PC2"]].var(), rtol=1e-5)


def test_scores_hold_every_row_in_file_order_with_its_labels(tmp_path):
    ids = ["NA", "007", "z", "a", "1e5", "b"]
    calls = panels.spelled(panels.random_counts(3, 6, 40).T, ["0/0", "0/1", "1/1", "./."])
    panels.put(
        tmp_path / "x.vcf", panels.vcf(" ".join(ids), *(f"G GT {' '.join(c)}" for c in calls))
    )
    panels.put(tmp_path / "pops.csv", "id,pop\nb,S\n1e5,S\na,S\nz,N\n007,N\nNA,N\n")
    panels.put(tmp_path / "out.txt", "z\n")
    eigenlens("pca x.vcf --components 2 --labels pops.csv --filters none --remove out.txt --out r")
    table = scores("r")
    assert list(table)[:5] == ["id", "PC1", "PC2", "fitted", "pop"]
    assert (table["id"].tolist(), table["pop"].tolist()) == (ids, list("NNNSSS"))
    assert table["fitted"].tolist() == [name != "z" for name in ids]


def test_day_two_is_projected_about_the_mean_of_day_one(tmp_path):
    (first, *_), (second, *_) = teaching_file(tmp_path / "days.mat", count=500)
    eigenlens("pca days.mat --components 3 --out one")
    eigenlens("project days.mat --recording 2 --onto one --out two")
    mean, names = first.mean(axis=0), ["PC1", "PC2", "PC3"]
    axes = np.linalg.svd(first - mean, full_matrices=False)[2][:3].T
    axes *= np.sign((((first - mean) @ axes) * scores("one")[names].to_numpy()).sum(axis=0))
    assert_allclose(scores("one")[names], (first - mean) @ axes, atol=0.01)
    assert_allclose(scores("two")[names], (second - mean) @ axes, atol=0.01)
    assert scores("one")["fitted"].all() and not scores("two")["fitted"].any()


def test_the_published_panel_gives_its_known_shares(public_data, tmp_path):
    (tmp_path / "hgdp").symlink_to(public_data / "genotypes/hgdp_europe")
    eigenlens("pca hgdp/H938_Euro.LDprune.bed --chromosomes 1-22 --filters none --out r")
    shares = pd.read_csv("r/variance.csv")["fraction"]
    assert len(shares) == 10
    assert_allclose(shares[:3], [0.0127658, 0.0102120, 0.0089086], atol=1e-7)


BAD_INPUT = {
    "info absent.vcf": ["absent.vcf", "Check the path"],
    "pca empty.csv --out new": ["empty.csv", "is empty", "export it again"],
    "pca word.csv --out new": ["word.csv, line 3, column 2", "“oops”", "Correct it"],
    "pca x.bed --out new": ["x.bed", "x.bim is missing"],
    "pca cut.npz --out new": ["cut.npz", "cut short"],
    "pca signal.npy --out new": ["signal.npy", "--sampling-rate"],
    "pca day.npz --recording 2 --out new": ["day.npz", "no recording 2"],
    "pca day.npz --electrode 9 --out new": ["day.npz", "electrode 9"],
    "pca day.npz --components 0 --out new": ["components"],
    "pca rows.txt --labels absent.csv --out new": ["absent.csv"],
    "project day.npz --onto absent --out new": ["absent"],
    "project day.npz --onto fit --out new": ["day.npz", "genotypes"],
    "project rows.txt --onto fit --out fit": ["overwrite"],
}


@pytest.mark.parametrize("line", BAD_INPUT)
def test_bad_input_gives_one_message_and_status_2_and_writes_nothing(tmp_path, line):
    spike_file(tmp_path / "day.npz", count=50)
    panels.put(tmp_path / "cut.npz", (tmp_path / "day.npz").read_bytes()[:-40])
    panels.put(tmp_path / "empty.csv", "")
    panels.put(tmp_path / "word.csv", "a,b\n1.5,2\n2.5,oops\n3.5,7\n4.5,1\n")
    panels.put(tmp_path / "rows.txt", TYPED_ROWS)
    panels.write_bed(tmp_path, panels.random_counts(0, 4, 4)).with_suffix(".bim").unlink()
    np.save("signal.npy", np.random.default_rng(0).normal(size=20_000))
    if "fit" in line:
        eigenlens("pca rows.txt --out fit")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    result = CliRunner().invoke(main, line.split())
    assert (result.exit_code, result.stdout) == (2, "")
    (message,) = result.stderr.splitlines()
    assert [words for words in BAD_INPUT[line] if words not in message] == []
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_scores_come_back_as_a_sheet_with_the_names_that_they_had(tmp_path):
    names = ["-/- knockout", "'=guarded", "'t Hooft"] * 2
    panels.write_bed(tmp_path, panels.random_counts(1, 6, 40))
    ids = dashboard.pca("x.bed").scores["id"]
    with Path("lines.csv").open("wb") as file:
        write_csv(pd.DataFrame({"id": ids, "line": names}), file)
    assert "'-/- knockout" in Path("lines.csv").read_text()
    assert dashboard.pca("x.bed", labels="lines.csv").scores["line"].tolist() == names


def three_populations():
    names = np.repeat(["north", "south", "west"], 12)
    write_panel(Path("p"), draw([12] * 3, 1500, fst=0.1), names)
    return names


def test_keep_remove_and_ignore_take_names_of_groups():
    names = three_populations()
    Path("poplist").write_text("north\nwest\n")
    for number, choice in enumerate(["--keep poplist", "--keep north,west", "--remove south"]):
        eigenlens(f"pca p.bed {choice} --out {number}")
        assert scores(number)["fitted"].tolist() == (names != "south").tolist()
    eigenlens("pca p.bed --ignore south,S1 --out hidden")
    assert scores("hidden")["id"].tolist() == [f"S{n}" for n in [*range(2, 13), *range(25, 37)]]
    assert "left out altogether: 13 ignored" in Path("hidden", ANALYSIS).read_text()
    slip = CliRunner().invoke(main, ["pca", "p.bed", "--keep", "north,wset", "--out", "no"])
    assert slip.exit_code == 2 and "wset is no file, no id and no group" in slip.stderr


def test_samples_labelled_ignore_change_nothing_and_are_counted():
    counts = draw([15, 15, 6], 1500, fst=0.2).astype(int)
    variants = "".join(f"v{n} {1 + n // 100} 0 {1 + 1000 * n} A G\n" for n in range(1500))
    labels = np.repeat(["Han", "Ignored_valley", "Ignore"], [15, 15, 6])
    for stem, count in (("all", 36), ("clean", 30)):
        np.savetxt(f"{stem}.geno", counts[:count].T, "%d", "")
        Path(f"{stem}.snp").write_text(variants)
        Path(f"{stem}.ind").write_text("".join(f"s{n} U {labels[n]}\n" for n in range(count)))
        said = eigenlens(f"pca {stem}.geno --out {stem}")
        assert ("Labelled Ignore: 6 samples" in said) == (stem == "all")
    pd.testing.assert_frame_equal(scores("all")[list(scores("clean"))], scores("clean"), atol=1e-4)


def test_fst_prints_and_writes_each_pair_with_its_error():
    three_populations()
    assert "standard_error" in eigenlens("fst p.bed --out pairs.csv")
    pairs = pd.read_csv("pairs.csv")
    assert pairs["group_b"].tolist() == ["south", "west", "west"]
    assert (abs(pairs["fst"] - 0.1) < 3 * pairs["standard_error"]).all()
    assert pairs["standard_error"].max() < 0.01


def test_a_table_that_began_as_an_empty_one_is_written_as_it_is():
    row = pd.DataFrame({"name": ["a"], "size": [1]})
    write_csv(pd.concat([row[:0], row]), file := io.BytesIO())
    assert file.getvalue() == b"name,size\na,1\n"
