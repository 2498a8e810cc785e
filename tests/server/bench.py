"""A lab's page as its user drives it, beside the folder that they have the files in."""

import io
import shlex
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

from dashboard.analysis.view import View
from dashboard.api.drawing import load
from dashboard.cli import main
from dashboard.reports.report import report_of
from dashboard.server import editing
from dashboard.server.command import script_of
from dashboard.server.exporting import Screen
from dashboard.settings import Settings
from dashboard.store.csv_export import write_csv
from dashboard.store.token import access_token
from dashboard.web.app import create_app
from tests.hosting.labs import current, ready


class Bench:
    def __init__(self, workspace, **settings):
        settings = Settings(workspace=workspace, **settings)
        server = create_app(settings).server
        self.lab, self._client = server.extensions["lab"], server.test_client()
        self._key = {"Authorization": f"Bearer {access_token(settings)}"}

    def drop(self, *paths, named=str, onto=""):
        """Upload files under the names that a browser would give, and return their view."""
        batch = self.lab.begin_upload(len(paths), 0)
        for path in map(Path, paths):
            self.lab.uploads.write(batch, named(path), 0, io.BytesIO(path.read_bytes()))
        view = View(dataset=self.lab.import_files(batch, onto).future.result().entries[0])
        ready(self.lab.contents, view)
        return view

    def shown(self, view):
        return ready(self.lab.shown, view)

    def edit(self, view, action, rule, argument=""):
        seen = current(self.lab, view).but(selection=rule)
        return editing.edit(self.shown(view), seen, action, argument)

    def name(self, view, mask, name):
        editing.name_group(self.shown(view), ready(self.lab.revision, view), mask, name)

    def run(self, task, *arguments):
        return ready(self.lab.start("Working", task, *arguments).result)

    def send(self, address, method="GET", **headers):
        return self._client.open(f"/{address}", method=method, headers=self._key | headers)

    def get(self, address):
        response = self.send(address)
        assert response.status_code == 200, response.data
        return response

    def report(self, view, page="explore"):
        return ready(lambda: Screen(self.lab, page, view).report())

    def script(self, view, page="explore"):
        """Return the copied command, having saved the files that it asks for."""
        script = ready(lambda: script_of(Screen(self.lab, page, view)))
        for name, address in script.downloads.items():
            Path(name).write_bytes(self.get(address).data)
        return script

    def repeat(self, view, page="explore"):
        """Run the copied command, check that it gives the page's tables, and return both."""
        shown, script = self.report(view, page), self.script(view, page)
        for program, *words in map(shlex.split, script.lines):
            if program == "echo":
                Path(words[2]).write_text(words[0])
            else:
                quick = ["--dpi", "40"] if words[0] == "figure" else []
                done = CliRunner().invoke(main, words + quick, catch_exceptions=False)
                assert done.exit_code == 0, (words, done.output)
        repeated = report_of(load(words[1]), View())
        assert_same_tables(shown, repeated)
        return script, shown, repeated


def tables_of(report):
    """Return every table of a report's zip, as a program would read it there."""
    tables = {}
    for name, content in report.files().items():
        if isinstance(content, pd.DataFrame):
            write_csv(content.reset_index(drop=True), file := io.BytesIO())
            content = file.getvalue()
        text = content.read_bytes() if isinstance(content, Path) else content
        separator = "," if name.endswith(".csv") else r"\s+"
        header = None if name.endswith(("eigenval", "evec")) else 0
        skipped = int(name.endswith("evec"))
        tables[name] = pd.read_csv(io.BytesIO(text), sep=separator, header=header, skiprows=skipped)
    return tables


def assert_same_tables(shown, repeated):
    ours, theirs = tables_of(shown), tables_of(repeated)
    assert sorted(ours) == sorted(theirs)
    for name, table in ours.items():
        pd.testing.assert_frame_equal(table, theirs[name], rtol=1e-3, atol=2e-3, obj=name)
