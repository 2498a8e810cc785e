"""Result folders of each release keep working. If this fails, migrate; never remake them."""

import io
import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from click.testing import CliRunner

from dashboard.cli import main
from tests.released.freeze import COMMANDS, RELEASED


@pytest.fixture(autouse=True, params=sorted(RELEASED.glob("[0-9]*")), ids=lambda path: path.name)
def _among_released_folders(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))


def eigenlens(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr


def assert_holds(table, released):
    """A table may gain columns at its end, and nothing else may change."""
    pd.testing.assert_frame_equal(table.iloc[:, : released.shape[1]], released, atol=1e-3)


@pytest.mark.parametrize("folder", COMMANDS)
def test_a_folder_gives_its_report_with_all_of_its_tables_and_methods(folder):
    eigenlens(f"report {folder} --dpi 40 --out all.zip")
    archive = ZipFile("all.zip")
    (record,) = (r for path in Path(folder).glob("*.json") if "inputs" in (r := _json(path)))
    assert json.loads(archive.read("provenance.json"))["inputs"] == record["inputs"]
    assert record.get("methods", "2 days (day1.npz and day2.npz)") in _methods(archive)
    tables = [path for path in Path(folder).glob("*.csv") if "labels-day" not in path.name]
    assert len(tables) >= 2
    for path in tables:
        assert_holds(
            pd.read_csv(io.BytesIO(archive.read(f"tables/{path.name}"))), pd.read_csv(path)
        )


@pytest.mark.parametrize("folder", COMMANDS)
def test_a_command_still_writes_the_same_tables_also_over_its_old_result(folder):
    released = {path.name: pd.read_csv(path) for path in Path(folder).glob("*.csv")}
    names = {path.name for path in Path(folder).iterdir()}
    eigenlens(f"{COMMANDS[folder]} --out {folder}")
    assert names <= {path.name for path in Path(folder).iterdir()}
    for name, table in released.items():
        now = pd.read_csv(Path(folder, name))
        if name == "ledger.csv":
            # Steps are known by their names. There can be more, and their order is the fit's own.
            table = table.drop(columns="remaining")
            now = table[["of", "step"]].merge(now.drop(columns="remaining"))
        assert_holds(now, table)


def test_a_sort_is_repeated_from_its_folder():
    eigenlens("sort day1.npz --like sorted --out again")
    before, after = (pd.read_csv(f"{folder}/labels.csv")["unit"] for folder in ("sorted", "again"))
    assert before.nunique() > 2 and (before == after).mean() > 0.95


@pytest.mark.parametrize(
    "line",
    [
        "genotypes --chart scatter --colour missingness --shape site --marks both",
        "genotypes --chart scree",
        "spikes --chart density --bins 20 --counts log",
        'spikes --chart scatter --view selection={"annotation":"unit","label":"2","rule":"group"}',
        "sorted --chart scatter3d --electrode 1",
        "matched --neuron 2",
    ],
)
def test_a_folder_draws_its_charts(line):
    eigenlens(f"figure {line} --dpi 40 --out drawn.png")
    assert Path("drawn.png").read_bytes().startswith(b"\x89PNG")


def _json(path):
    return json.loads(path.read_text())


def _methods(archive):
    return archive.read("methods.txt").decode()
