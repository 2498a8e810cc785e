"""Scores, units and reports as files."""

import io
import re
from typing import Any

import pandas as pd
from dash import Dash
from flask import Response, request, send_file

from dashboard.analysis import selecting, tables
from dashboard.analysis.parts import choose
from dashboard.analysis.view import View
from dashboard.charts.export.paper import Paper
from dashboard.charts.named import genome
from dashboard.errors import EigenlensError
from dashboard.reports import bundles
from dashboard.server import command, comparing, sorts
from dashboard.server.exporting import EXPLORE, Screen
from dashboard.server.lab import Lab
from dashboard.server.naming import NAMED
from dashboard.store.csv_export import write_csv
from dashboard.store.unit_export import write_units


def file_name(lab: Lab, view: View, ending: str) -> str:
    stem = command.stem(lab.library.entry(view.dataset), view.recording)
    return re.sub(r"[^\w.-]+", "_", f"{stem}-{ending}")


def register(app: Dash, lab: Lab) -> None:
    _register_tables(app, lab)
    _register_other_formats(app, lab)


def _register_tables(app: Dash, lab: Lab) -> None:
    @app.server.get("/download/<any(scores, selection, projected):table>.csv")
    def download_scores(table: str) -> Any:
        view = _view()
        projected = table == "projected" and view.other
        analysis = comparing.compare(lab, view).projected if projected else lab.shown(view)
        scores, file = analysis.scores, io.BytesIO()
        if table == "selection":
            scores = scores.iloc[selecting.selected_rows(analysis, view.selection)]
        write_csv(scores, file)
        return _attachment(file, file_name(lab, view, f"{table}.csv"))

    @app.server.get("/download/fst.csv")
    def download_fst() -> Any:
        view, file = _view(), io.BytesIO()
        table = genome.fst_table(lab.shown(view), view)
        write_csv(table.reset_index(names="", allow_duplicates=True), file)
        return _attachment(file, file_name(lab, view, "fst.csv"))

    @app.server.get("/download/ledger/<name>.csv")
    def download_account(name: str) -> Any:
        view, file = _view(), io.BytesIO()
        if (table := tables.tables(lab.shown(view)).get(name)) is None:
            raise EigenlensError("This analysis has no such table.")
        write_csv(table, file)
        return _attachment(file, file_name(lab, view, f"{name}.csv"))


def _register_other_formats(app: Dash, lab: Lab) -> None:
    @app.server.get("/download/units.<file_format>")
    def download_units(file_format: str) -> Any:
        view, file = _view(), io.BytesIO()
        dataset = choose(lab.contents(lab.library.entry(view.dataset)), view.recording)
        labels, units = sorts.neurons(lab.library.journal(view.dataset), view.recording, dataset)
        write_units(dataset, labels, file_format, file, units)
        return _attachment(file, file_name(lab, view, f"units.{file_format}"))

    @app.server.get("/download/groups.csv")
    def download_groups() -> Any:
        view, file = _view(), io.BytesIO()
        dataset = choose(lab.contents(lab.library.entry(view.dataset)), view.recording)
        sort = sorts.whole_track(lab.library.journal(view.dataset), view.recording, dataset).sort()
        names = pd.Series(sort.labels).map({number: one.name for number, one in sort.units.items()})
        write_csv(pd.DataFrame({"id": dataset.ids, NAMED: names.astype("str")}), file)
        return _attachment(file, file_name(lab, view, "groups.csv"))

    @app.server.get("/download/scores.<any(eigenvec, eigenval, evec):ending>")
    def download_for_other_tools(ending: str) -> Any:
        screen = _screen(lab)
        if ending not in (texts := screen.for_other_tools()):
            raise EigenlensError("PLINK's and smartpca's files hold the scores of genotypes.")
        file = io.BytesIO(texts[ending].encode())
        return _attachment(file, file_name(lab, screen.view, f"scores.{ending}"))

    @app.server.get("/download/report.<any(html, zip):kind>")
    def download_report(kind: str) -> Any:
        screen, file = _screen(lab), io.BytesIO()
        bundles.write_report(screen.dossier(), kind, file, Paper())
        return _attachment(file, file_name(lab, screen.view, f"report.{kind}"))


def _view() -> View:
    return View.from_query(request.query_string.decode())


def _screen(lab: Lab) -> Screen:
    return Screen(lab, request.args.get("page", EXPLORE), _view())


def _attachment(file: io.BytesIO, name: str) -> Response:
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=name)
