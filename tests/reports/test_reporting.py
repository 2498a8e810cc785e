import hashlib
import io
import json
import subprocess
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

import dashboard
from dashboard.cli import main
from dashboard.genetics.simulate import Populations
from dashboard.spikes.simulate import RATE_HZ, simulate_day
from tests.samples import spike_file


def words_of(result, out, **options):
    dashboard.figure(result, out, dpi=50, **options)
    return PdfReader(out).pages[0].extract_text()


def bundle(folder):
    dashboard.report(folder, folder.with_suffix(".zip"), dpi=50)
    return ZipFile(folder.with_suffix(".zip"))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    bed = Populations(80, 1200, (0.1, 0.1), admixed=0).write_plink(home / "<i>panel")
    ids = dashboard.pca(bed).scores["id"]
    sheet = pd.DataFrame({"id": ids, "region": np.resize(["=1+1", "<script>"], 80)})
    sheet.to_csv(home / "sheet.csv", index=False)
    options = {"labels": home / "sheet.csv", "maf": 0.2, "remove": ids[:5], "exclude": "3"}
    return home, bed, dashboard.pca(bed, home / "fit", **options)


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    home = tmp_path_factory.mktemp("days")
    for day in (1, 2):
        neurons = simulate_day(day, 1500, 2)[2]
        spike_file(home / f"day{day}.npz", 1500, day, unit=neurons)
    return home


def test_a_folder_draws_the_very_figure_of_the_analysis(study):
    home, _, analysis = study
    for name, result in (("folder", home / "fit"), ("memory", analysis)):
        dashboard.figure(result, home / f"{name}.png", dpi=70, colour="missingness")
    assert (home / "folder.png").read_bytes() == (home / "memory.png").read_bytes()


def test_the_command_takes_width_font_size_and_dpi(study):
    home, sizes = study[0], ["--width", "89", "--font-size", "5", "--dpi", "100"]
    done = CliRunner().invoke(
        main, ["figure", str(home / "fit"), "--out", str(home / "a.pdf"), *sizes]
    )
    assert done.exit_code == 0, done.output
    page = PdfReader(home / "a.pdf").pages[0]
    assert float(page.mediabox.width) == pytest.approx(89 * 72 / 25.4)
    assert {*"abcde", "=1+1", "<script>", "projected"} <= set(page.extract_text().split())


def test_the_zip_tells_what_was_really_done(study):
    home, bed, analysis = study
    archive = bundle(home / "fit")
    methods, ledger = archive.read("methods.txt").decode(), analysis.outcome.ledger
    assert f"{ledger.step('maf').left_out} rare (minor allele frequency under 0.2)" in methods
    assert f"{ledger.step('exclude').left_out} in a region left out (3)" in methods
    assert f"of 75 samples × {len(analysis.loadings):,} variants" in methods
    assert "SD out" not in methods
    provenance = json.loads(archive.read("provenance.json"))
    files = [bed, bed.with_suffix(".bim"), bed.with_suffix(".fam"), home / "sheet.csv"]
    digests = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    assert {one["name"]: one["sha256"] for one in provenance["inputs"]} == digests
    assert provenance["versions"]["numpy"] == np.__version__

    drawn = pd.read_csv(archive.open("figure/panel-a.csv")).set_index("label")
    scores = analysis.scores.set_index("id").loc[drawn.index]
    assert drawn.iloc[:, 1:3].to_numpy() == pytest.approx(
        scores[["PC1", "PC2"]].to_numpy(), abs=1e-4
    )
    assert set(drawn["series"]) == {"'=1+1", "<script>"}
    loadings = pd.read_csv(archive.open("tables/loadings.csv"))
    assert loadings["PC1"].to_numpy() == pytest.approx(analysis.loadings["PC1"].to_numpy())
    report = archive.read("report.html").decode()
    assert "&lt;i&gt;panel.bed" in report
    assert not any(mark in report for mark in ("<i>", "<script", "http:", "https:"))


def test_new_samples_are_drawn_over_their_reference(study, tmp_path):
    home, bed, _ = study
    dashboard.project(bed, home / "fit", tmp_path / "placed")
    assert {"=1+1", "new"} <= set(words_of(tmp_path / "placed", tmp_path / "a.pdf").split())
    methods = bundle(tmp_path / "placed").read("methods.txt").decode()
    assert methods.index("under 0.2") < methods.index("projected onto its components")
    ours, fitted = (
        pd.read_table(f / "scores.eigenvec") for f in (tmp_path / "placed", home / "fit")
    )
    pd.testing.assert_frame_equal(ours, fitted, atol=1e-4)


def test_scores_are_written_as_plink_and_smartpca_write_them(public_data, program, tmp_path):
    stem = public_data / "genotypes/hgdp_europe/H938_Euro.LDprune"
    dashboard.pca(f"{stem}.bed", tmp_path, filters="none", chromosomes="1-22", components=3)
    plink = [program("plink2"), "--bfile", stem, "--threads", "1", "--out", tmp_path / "plink"]
    subprocess.run([*plink, "--autosome", "--mac", "1", "--pca", "3", "meanimpute"], check=True)
    ours, theirs = (pd.read_table(tmp_path / f"{name}.eigenvec") for name in ("scores", "plink"))
    theirs.iloc[:, 2:] *= np.sign((ours.iloc[:, 2:] * theirs.iloc[:, 2:]).sum())
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)
    values = [np.loadtxt(tmp_path / f"{name}.eigenval") for name in ("scores", "plink")]
    assert values[0] == pytest.approx(values[1], rel=1e-4)
    subprocess.run([*plink, "--covar", tmp_path / "scores.eigenvec", "--write-covar"], check=True)

    # smartpca estimates frequencies a little differently, so its numbers are only close.
    ours, theirs = (
        path.read_text().splitlines()
        for path in (tmp_path / "scores.evec", stem.with_name(f"{stem.name}.eigs"))
    )
    assert ours[0][:21] == theirs[0][:21]
    values = [np.array(lines[0].split()[1:4], float) for lines in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], rel=0.02)
    vectors = [
        np.array([line.split()[1:4] for line in lines[1:]], float) for lines in (ours, theirs)
    ]
    assert abs((vectors[0] * vectors[1]).sum(axis=0)) == pytest.approx(1, abs=0.005)
    for mine, published in zip(ours[:2], theirs[:2], strict=True):
        assert [n for n, c in enumerate(mine) if c == "."] == [
            n for n, c in enumerate(published) if c == "."
        ][:3]


def test_a_result_never_replaces_the_evec_that_it_reads(study):
    evec = study[0] / "fit/scores.evec"
    before = evec.read_bytes()
    with pytest.raises(dashboard.EigenlensError, match="overwrite this input"):
        dashboard.pca(evec, evec.parent)
    assert evec.read_bytes() == before


def test_a_sort_folder_draws_each_electrode(tmp_path):
    waveforms, times_s, _ = simulate_day(1, 2001, 2)
    electrodes = np.append(np.resize([4, 7], 2000), 9)
    arrays = {"waveforms": waveforms, "times": times_s, "sampling_rate": RATE_HZ}
    result = dashboard.sort(arrays | {"electrode": electrodes}, tmp_path / "sort")
    words = words_of(tmp_path / "sort", tmp_path / "a.pdf", electrode=7)
    share = dashboard.pca(waveforms[electrodes == 7]).variance["fraction"][0]
    units = result.units.query("electrode == 7")["unit"]
    assert all(text in words for text in (f"PC1 ({share:.1%})", "Interval (ms)", "lags of"))
    assert all(f"unit {unit}" in words for unit in units)
    with pytest.raises(dashboard.EigenlensError, match="Choose from 4, 7"):
        dashboard.figure(tmp_path / "sort", tmp_path / "b.pdf", electrode=9)
    archive = bundle(tmp_path / "sort")
    assert f"gave {len(result.units)} units" in archive.read("methods.txt").decode()
    assert (
        pd.read_csv(archive.open("tables/labels.csv"))["unit"].tolist()
        == result.labels["unit"].tolist()
    )


def test_spikes_without_times_or_units_still_have_a_figure(tmp_path):
    dashboard.pca(simulate_day(1, 300, 2)[0], tmp_path / "fit", components=1)
    words = words_of(tmp_path / "fit", tmp_path / "a.pdf")
    assert "Sample" in words and "Interval" not in words


def test_days_are_compared_from_a_projection_and_from_a_match(days):
    dashboard.pca(days / "day1.npz", days / "fit")
    dashboard.project(days / "day2.npz", days / "fit", days / "second")
    assert "day2.npz, projected" in words_of(days / "second", days / "a.pdf")
    followed = dashboard.match([days / "day1.npz", days / "day2.npz"], days / "match")
    assert "Neuron 2" in words_of(days / "match", days / "b.pdf", neuron=2)
    archive = bundle(days / "match")
    assert followed.summary in archive.read("methods.txt").decode()
    digest = hashlib.sha256((days / "day2.npz").read_bytes()).hexdigest()
    assert digest in archive.read("provenance.json").decode()
    bars = pd.read_csv(io.BytesIO(archive.read("figure/panel-b.csv")))
    assert bars.iloc[:, 2].sum() == len(followed.matches)


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["figure", "nowhere", "--out", "a.pdf"], "not a result folder"),
        (["figure", "fit", "--out", "a.gif"], "not as .gif"),
        (["figure", "fit", "--out", "a.pdf", "--y", "11"], "no PC11"),
        (["figure", "fit", "--out", "a.pdf", "--shape", "height"], "no annotation 'height'"),
        (["figure", "fit", "--out", "a.pdf", "--dpi", "5"], "resolution lies between"),
        (["report", "fit", "--out", "sheet.csv"], "not as .csv"),
    ],
)
def test_a_bad_request_says_why_and_writes_nothing(study, monkeypatch, arguments, words):
    monkeypatch.chdir(study[0])
    before = {path: path.stat().st_mtime_ns for path in study[0].iterdir()}
    done = CliRunner().invoke(main, arguments)
    assert (done.exit_code, words in done.output) == (2, True), done.output
    assert {path: path.stat().st_mtime_ns for path in study[0].iterdir()} == before
