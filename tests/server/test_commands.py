"""The command that the page offers must give what the page shows."""

import io
import shlex
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from dashboard.analysis.view import View
from dashboard.cli import main
from dashboard.core.options import FitOptions
from dashboard.core.selection import Circle
from dashboard.genetics.simulate import Populations
from dashboard.server import command, editing, naming
from dashboard.server.exporting import Screen
from dashboard.server.jobs import Waiting
from dashboard.settings import Settings
from dashboard.spikes.simulate import simulate_day
from dashboard.store.saved_views import remove_view, save_view, saved_views
from dashboard.store.token import access_token
from dashboard.web.app import create_app
from tests.samples import centre, teaching_file


class Bench:
    """A lab, with the folder that its user has the files in."""

    def __init__(self, workspace):
        settings = Settings(workspace=workspace)
        server = create_app(settings).server
        self.lab, self._client = server.extensions["lab"], server.test_client()
        self._key = {"Authorization": f"Bearer {access_token(settings)}"}

    def open(self, *paths):
        batch = self.lab.begin_upload(len(paths), 0)
        for path in paths:
            self.lab.uploads.write(batch, path.name, 0, io.BytesIO(path.read_bytes()))
        return View(dataset=self.lab.import_files(batch).future.result().entries[0])

    def ready(self, compute, *arguments):
        while True:
            try:
                return compute(*arguments)
            except Waiting as waiting:
                waiting.job.future.result()

    def run(self, page, view):
        """Run the commands in the current folder, and return them with the page's own study."""
        screen = Screen(self.lab, page, view)
        study, script = self.ready(screen.study), self.ready(command.script, screen)
        for name, request in script.made.items():
            query = f"dataset={request.entry.id}&recording={request.recording}"
            address = f"/download/{command.made_table(request)}.csv?{query}"
            Path(name).write_bytes(self._client.get(address, headers=self._key).data)
        for program, *words in map(shlex.split, script.lines):
            if program == "echo":
                Path(words[2]).write_text(words[0])
            else:
                done = CliRunner().invoke(main, words + ["--dpi", "40"] * (words[0] == "figure"))
                assert done.exit_code == 0, (words, done.output)
        return script, study, pd.read_csv(Path(words[1], "scores.csv"))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("workspace"))
    yield bench
    bench.lab.close()


@pytest.fixture
def bench(running, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return running


def test_every_option_sheet_and_named_group_is_repeated(bench):
    bed = Populations(70, 1500, (0.1, 0.1), admixed=0).write_plink(Path("-it's $(x)"))
    ids = [line.split()[1] for line in bed.with_suffix(".fam").read_text().splitlines()]
    for name in ("site", "lane"):
        pd.DataFrame({"id": ids, name: np.resize([*name], 70)}).to_csv(f"{name}.csv", index=False)
    options = {
        **{"components": 4, "scale": "standard", "filters": "none", "chromosomes": "1-20"},
        **{"exclude": "2", "drop_sex_contigs": False, "drop_failed": True, "maf": 0.07},
        **{"variant_call_rate": 0.98, "sample_call_rate": 0.9, "prune_r2": 0.3, "kinship": 0.2},
        "outlier_sd": 5,
    }
    assert {*options, "rows"} == {field.name for field in fields(FitOptions)}
    view = bench.open(*Path().iterdir()).but(**options, y=3, colour=naming.NAMED, marks="names")
    shown = naming.of_rows(bench.ready(bench.lab.shown, view))
    naming.name_group(shown, shown.history.revision, np.arange(70) < 9, "Sámi, north")
    view = bench.lab.refit(view, np.arange(70) >= 20)
    _, study, scores = bench.run("explore", view.but(selection=Circle((1, 3), (0, 0), 5)))
    shown = study.analysis.scores
    assert scores[study.analysis.names].to_numpy() == pytest.approx(
        study.analysis.coordinates, abs=1e-4
    )
    for name in ("fitted", "site", "lane", naming.NAMED):
        assert scores[name].dropna().to_dict() == shown[name].dropna().to_dict()


def test_answers_electrode_realignment_and_hand_made_units_are_repeated(bench):
    waveforms, times_s, neurons = simulate_day(1, 1200, 5)
    np.savez("array.npz", waveforms=waveforms, times=times_s, electrode=np.resize([3, 8], 1200))
    view = bench.open(Path("array.npz")).but(electrode=8, alignment="refined", chart="density")
    bench.lab.answer(view.dataset, "sampling_rate", 20_000)
    shown = bench.ready(bench.lab.shown, view)
    spot = tuple(centre(shown.coordinates, neurons[1::2] == 1))
    editing.edit(shown, view.but(selection=Circle((1, 2), spot, 40)), "make")
    script, study, scores = bench.run("explore", view)
    assert "--sampling-rate 20000" in script.text
    assert scores["PC2"].to_numpy() == pytest.approx(study.analysis.coordinates[:, 1], abs=1e-4)
    assert scores["unit"].tolist() == study.analysis.labels.tolist()
    methods = Screen(bench.lab, "explore", view).dossier().record["methods"]
    assert "realigned" in methods and "making a unit from a selection (1 time)" in methods


def test_a_projection_on_compare_is_repeated(bench):
    teaching_file("two days.mat", 900)
    view = bench.open(Path("two days.mat"))
    view = view.but(recording=2, other=f"{view.dataset}:1", components=3)
    _, study, scores = bench.run("compare", view)
    assert scores[study.analysis.names].to_numpy() == pytest.approx(
        study.analysis.coordinates, abs=1e-4
    )
    assert not scores["fitted"].any()
    assert Path("two_days-1-projected.pdf").exists()


def test_saved_views_keep_any_name_within_their_folder(tmp_path):
    names = ["../../up", "CON", "a/b", "A/B"]
    for name in names:
        save_view(tmp_path, name, f"explore?x={len(name)}")
    assert {path.parent for path in tmp_path.rglob("*.json")} == {tmp_path / "views"}
    assert all('"format": 1' in path.read_text() for path in tmp_path.rglob("*.json"))
    remove_view(tmp_path, next(view.key for view in saved_views(tmp_path) if view.name == "CON"))
    assert {view.name for view in saved_views(tmp_path)} == set(names) - {"CON"}
