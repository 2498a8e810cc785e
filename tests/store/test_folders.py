"""`--out` touches no file of the user's, and holds the old result or the new one, whole."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import savemat

import dashboard
from dashboard.cli import main
from tests.released.freeze import RELEASED
from tests.samples import spike_file

# The process ends as by a kill, in the place of its rename number argv[1].
KILLED = """
import os, sys, pathlib
from dashboard.cli import main
left = int(sys.argv[1])
def counted(rename):
    def renaming(*paths):
        global left
        if (left := left - 1) < 0:
            os._exit(9)
        return rename(*paths)
    return renaming
os.rename, os.replace = counted(os.rename), counted(os.replace)
main(sys.argv[2:])
"""


@pytest.fixture(autouse=True)
def _beside_two_days(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(dashboard.__file__).parents[1]))
    for day in (1, 2):
        spike_file(f"day{day}.npz", 400, day)


def eigenlens(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def contents(folder="."):
    """Return every file's bytes, hidden ones too."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def refused(line, name):
    before, done = contents(), eigenlens(line)
    assert (done.exit_code, name in done.output) == (2, True), done.output
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("pca day1.npz", "scores.csv"),
        ("pca day1.npz", "result.json"),
        ("pca day1.npz", "figure.npz"),
        ("sort day1.npz", "labels.csv"),
        ("sort day1.npz", "about.json"),
        ("sort day1.npz --export mat", "labels.mat"),
        ("match day1.npz day2.npz", "days.csv"),
        ("match day1.npz day2.npz", "labels-day2.csv"),
    ],
)
def test_a_file_of_the_user_s_is_named_and_stays(line, name):
    Path(name).write_text("mine")
    refused(f"{line} --out .", name)


def test_an_input_with_the_name_of_an_output_is_refused():
    np.savetxt("units.csv", spike_file("day1.npz", 400)[0], delimiter=",")
    refused("sort units.csv --kind waveforms --out .", "units.csv")
    eigenlens("pca day1.npz --out fit")
    shutil.copy("day2.npz", "reference.npz")
    refused("project reference.npz --onto fit --out .", "reference.npz")


def test_files_that_are_not_in_the_way_stay_and_are_never_taken_for_ours():
    Path("day1.npz").rename("reference.npz")
    for name in ("known.npz", "scores.evec", "errors.csv", "labels.csv", "notes.txt"):
        Path(name).write_text("mine")
    before = contents()
    for line in (
        "pca reference.npz --out .",
        "pca day2.npz --out .",
        "report . --dpi 40 --out r.zip",
    ):
        assert eigenlens(line).exit_code == 0
    assert before.items() <= contents().items()


def test_a_table_that_the_user_has_changed_is_theirs():
    eigenlens("sort day1.npz --export mat --out r")
    Path("r/labels.mat").write_text("curated")
    assert eigenlens("sort day2.npz --out r").exit_code == 0
    assert Path("r/labels.mat").read_text() == "curated"
    Path("r/labels.csv").write_bytes(Path("r/labels.csv").read_bytes().replace(b",1\n", b",2\n"))
    refused("sort day1.npz --out r", "labels.csv")


def test_a_record_cannot_name_a_file_outside_its_folder():
    Path("r").mkdir()
    Path("r/result.json").write_text('{"format": 1, "files": {"../day2.npz": null}}')
    assert eigenlens("pca day1.npz --out r").exit_code == 0
    assert Path("day2.npz").exists()


def test_a_rerun_leaves_nothing_of_the_earlier_result_but_spares_another_command_s():
    eigenlens("sort day1.npz --export mat --export nwb --out r")
    eigenlens("pca day1.npz --units r/labels.csv --out r")
    fit = contents("r")["scores.csv"]
    for folder in ("r", "fresh"):
        eigenlens(f"sort day2.npz --out {folder}")
    assert not list(Path("r").glob("labels.[mn]*")) and contents("r")["scores.csv"] == fit
    assert contents("r")["labels.csv"] == contents("fresh")["labels.csv"]
    refused("sort day1.npz --like r --out r", "overwrite this input")


def test_an_export_of_the_first_release_goes_but_a_look_alike_stays():
    for folder in ("ours", "theirs"):
        shutil.copytree(RELEASED / "1/sorted", folder)
    savemat("theirs/labels.mat", {"cluster_class": np.ones((3, 2))})
    for folder in ("ours", "theirs"):
        assert eigenlens(f"sort day2.npz --out {folder}").exit_code == 0
    assert [Path(folder, "labels.mat").exists() for folder in ("ours", "theirs")] == [False, True]


@pytest.mark.parametrize("verb", ["pca", "sort"])
def test_a_rerun_past_the_limit_on_file_sizes_leaves_the_old_result(verb):
    eigenlens(f"{verb} day1.npz --out r")
    before = contents("r")
    line = f'ulimit -f 16; exec "$0" -m dashboard {verb} day2.npz --out r'
    done = subprocess.run(["bash", "-c", line, sys.executable], capture_output=True, text=True)
    assert (done.returncode, "cannot be written" in done.stderr) == (2, True), done.stderr
    assert contents("r") == before and len([*Path("r").iterdir()]) == len(before)


def test_a_failed_first_run_leaves_no_folder():
    np.savez("untimed.npz", waveforms=spike_file("day1.npz", 400)[0])
    assert eigenlens("sort untimed.npz --export nwb --out r").exit_code == 2
    assert not Path("r").exists()


@pytest.mark.parametrize("renames", [0, 1, 2, 6, 11, 15, 17])
def test_a_kill_at_any_moment_leaves_one_result_whole(renames):
    eigenlens("pca day2.npz --components 3 --out new")
    eigenlens("pca day1.npz --out r")
    Path("r/notes.txt").write_text("mine")
    old, new = contents("r"), contents("new") | {"notes.txt": b"mine"}
    line = f"{renames} pca day2.npz --components 3 --out r".split()
    assert subprocess.run([sys.executable, "-c", KILLED, *line]).returncode == 9

    def visible():
        return {name: text for name, text in contents("r").items() if name[0] != "."}

    tables = [name for name in visible() if name.endswith(".csv")]
    assert any(all(visible()[name] == one.get(name) for name in tables) for one in (old, new))
    assert eigenlens("report r --dpi 40 --out r.html").exit_code == 0
    whole = old if renames < 2 else new
    assert visible().keys() == whole.keys() and visible()["scores.csv"] == whole["scores.csv"]
    assert ("day1.npz" if renames < 2 else "day2.npz") in Path("r.html").read_text()
    eigenlens("pca day1.npz --out r")
    assert sorted(path.name for path in Path("r").iterdir()) == sorted(old)
