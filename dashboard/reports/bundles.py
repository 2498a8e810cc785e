"""A report as one HTML file that works offline, and as a zip with everything behind it."""

import base64
import json
from datetime import date
from importlib.resources import files
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
from jinja2 import Template

from dashboard.charts.export import render
from dashboard.charts.export.paper import FORMATS, Paper
from dashboard.errors import EigenlensError
from dashboard.reports.report import SHOWN, Files, Report
from dashboard.store.csv_export import write_csv

KINDS = ("html", "zip")
MAX_ROWS_SHOWN = 400


def write_report(dossier: Report, kind: str, file: IO[bytes], paper: Paper) -> None:
    if kind not in KINDS:
        raise EigenlensError(f"A report is saved as .html or .zip, not as .{kind}.")
    if kind == "html":
        file.write(_page(dossier, render(dossier.plate, "svg", **vars(paper))))
        return
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _members(dossier, paper):
            with archive.open(name, "w", force_zip64=True) as member:
                if isinstance(content, bytes):
                    member.write(content)
                else:
                    write_csv(content.reset_index(drop=True), member)


def _members(dossier: Report, paper: Paper) -> Files:
    from dashboard.charts.export.drawing import render_all
    from dashboard.charts.export.numbers import numbers_of

    pictures, record = render_all(dossier.plate, FORMATS, paper), dossier.record
    yield "report.html", _page(dossier, pictures["svg"])
    yield "methods.txt", f"{record['methods']}\n".encode()
    provenance = {name: record[name] for name in ("inputs", "versions")}
    yield "provenance.json", json.dumps(provenance, indent=1).encode()
    yield from ((f"figure/figure.{ending}", picture) for ending, picture in pictures.items())
    yield "figure/caption.txt", f"{dossier.plate.caption}\n".encode()
    for letter, panel in dossier.plate.lettered.items():
        yield f"figure/panel-{letter}.csv", numbers_of(panel.figure)
    yield from ((f"tables/{name}", content) for name, content in dossier.files())


def _page(dossier: Report, svg: bytes) -> bytes:
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    return (
        Template(source, autoescape=True)
        .render(
            dossier=dossier,
            picture=base64.b64encode(svg).decode(),
            tables=[
                _table(SHOWN[name], table) for name, table in dossier.tables.items() if len(table)
            ],
            today=date.today().isoformat(),
        )
        .encode()
    )


def _table(heading: str, table: pd.DataFrame) -> dict[str, Any]:
    shown = table.head(MAX_ROWS_SHOWN).replace("", None).dropna(axis=1, how="all")
    numeric = [pd.api.types.is_numeric_dtype(values) for _, values in shown.items()]
    return {
        "heading": heading,
        "columns": list(zip(shown.columns.str.replace("_", " "), numeric, strict=True)),
        "rows": [list(map(_cell, row)) for row in shown.itertuples(index=False)],
        "more": len(table) - len(shown),
    }


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)
