"""The addresses of tables, units, scores and reports. Each is of the view in its query."""

from typing import Any
from urllib.parse import quote

from flask import Flask, Response, request, send_file

from dashboard.analysis.view import ALL_ELECTRODES, View
from dashboard.server import export_files, ordering
from dashboard.server.exporting import COMPARE, EXPLORE, Screen
from dashboard.server.jobs import Waiting
from dashboard.server.lab import PATIENCE_S, Lab
from dashboard.web import errands

NOTE = "Eigenlens-Note"
_PAGES = f"<any({EXPLORE}, {COMPARE}):page>"


def address_of(ticket: str) -> str:
    return f"download/made/{ticket}"


def register(server: Flask, lab: Lab) -> None:
    _register_tables(server, lab)
    _register_files(server, lab)

    @server.get(f"/{address_of('<ticket>')}")
    def download_made(ticket: str) -> Response:
        return _handed_out(lab, ticket)


def _register_tables(server: Flask, lab: Lab) -> None:
    @server.get(f"/download/<any({', '.join(export_files.TABLES)}):name>.csv")
    def download_table(name: str) -> Response:
        page, section, _ = export_files.TABLES[name]
        return _file(lab, _screen(lab, page, section=section), "Table", export_files.table, name)

    @server.get("/download/ledger/<name>.csv")
    def download_account(name: str) -> Response:
        return _file(lab, _screen(lab, EXPLORE), "Table", export_files.account, name)

    @server.get(f"/download/{_PAGES}/<any(ancestry, confusion):name>.csv")
    def download_assignment(page: str, name: str) -> Response:
        return _file(lab, _screen(lab, page), "Table", export_files.assignment, name)


def _register_files(server: Flask, lab: Lab) -> None:
    @server.get(f"/download/{_PAGES}/keep.zip")
    def download_groups(page: str) -> Response:
        return _file(lab, _screen(lab, page), "Groups", export_files.groups)

    @server.get("/download/units.<ending>")
    def download_units(ending: str) -> Response:
        screen = _screen(lab, EXPLORE, electrode=ALL_ELECTRODES, alignment=None)
        return _file(lab, screen, "Units", export_files.units, ending)

    @server.get("/download/scores.<any(eigenvec, eigenval, evec):ending>")
    def download_for_other_tools(ending: str) -> Response:
        return _file(lab, _screen(lab), "Scores", export_files.tool_scores, ending)

    @server.get("/download/report.<any(html, zip):kind>")
    def download_report(kind: str) -> Response:
        return _file(lab, _screen(lab), "Report", export_files.report, kind)

    # The copied command's links name these two.
    @server.get("/download/edits.json")
    def download_edits() -> Response:
        place = request.args.get("place", 0, int)
        return _file(lab, _screen(lab), "Edits", export_files.edits, place)

    @server.get("/download/files.zip")
    def download_files() -> Response:
        return _file(lab, _screen(lab), "Files", export_files.originals)


def _screen(lab: Lab, page: str | None = None, **changes: Any) -> Screen:
    view = View.from_query(request.query_string.decode()).but(**changes)
    return Screen(lab, page or request.args.get("page", EXPLORE), view)


def _file(lab: Lab, screen: Screen, what: str, write: ordering.Write, *arguments: Any) -> Response:
    return _handed_out(lab, ordering.order(lab, screen, what, write, *arguments))


def _handed_out(lab: Lab, ticket: str) -> Response:
    """A script waits for its file. The page shows progress, and asks again by the ticket.

    The first address would start anew whenever a colleague had made an edit meanwhile.
    """
    try:
        path, label = ordering.collect(lab, ticket, PATIENCE_S if errands.is_patient() else None)
    except Waiting as waiting:
        return errands.not_ready(waiting.job, address_of(ticket))
    response = send_file(path, as_attachment=True, download_name=label.name, conditional=False)
    response.headers.update({NOTE: quote(label.note), "Cache-Control": "no-store"})
    return response
