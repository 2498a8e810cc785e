"""A report as one HTML file that works offline, and as a zip with everything behind it."""

import base64
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import IO, Any, TypeAlias
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
from jinja2 import Template

from dashboard.analysis.following import Matches
from dashboard.analysis.result import Analysis
from dashboard.analysis.tables import tables
from dashboard.analysis.units import spike_table
from dashboard.analysis.view import View
from dashboard.charts.export import render
from dashboard.charts.export.paper import FORMATS, PanelFigure, Paper
from dashboard.core import progress
from dashboard.core.dataset import Kind
from dashboard.errors import EigenlensError, InputError
from dashboard.reports import methods, provenance
from dashboard.reports.standard_figure import standard_figure
from dashboard.store.csv_export import unguarded, write_csv
from dashboard.store.score_formats import for_other_tools

KINDS = ("html", "zip")
MAX_ROWS_SHOWN = 400
# The tables that a report shows, by name, with their headings. The zip has these and the rest.
SHOWN = {
    "variance": "Variance",
    "ledger": "What was left out",
    "matching": "Variants matched to the reference",
    "relatives": "Relatives",
    "regions": "Regions with a structure of their own",
    "confusion": "The groups that labelled samples get when they are left out",
    "ancestry": "Assigned groups and shares of ancestry",
    "units": "Units",
    "days": "Days",
    "matches": "Pairs of units that are, or may be, one neuron",
    "neurons": "Neurons",
}
Content: TypeAlias = bytes | pd.DataFrame | Path


@dataclass(frozen=True)
class Report:
    title: str
    figure: PanelFigure
    record: Mapping[str, Any]  # `methods`, `inputs` and `versions`
    findings: Sequence[str]
    tables: Mapping[str, pd.DataFrame]  # of SHOWN
    files: Callable[[], Mapping[str, Content]]  # only the zip needs these, and some are large


def report_of(result: Analysis | Matches, view: View) -> Report:
    """The result may be live, or loaded from its folder."""
    if isinstance(result, Matches):
        return _of_days(result, view)
    whole, record = result.whole, provenance.of_analysis(result)
    found = whole.stored.files if whole.stored else _named(tables(whole, view.refractory_ms))
    for path in (one for one in found.values() if isinstance(one, Path) and not one.is_file()):
        raise InputError(path, "this table is missing. Compute the result again.")

    def everything() -> dict[str, Content]:
        more = {"scores.csv": whole.scores}
        if whole.dataset.kind is not Kind.SCORES:
            more["loadings.csv"] = whole.loadings
        if whole.dataset.snippets:
            more["labels.csv"] = whole.dataset.ids.to_frame("id").join(spike_table(whole.dataset))
        return {**more, **({} if whole.stored else for_other_tools(whole)), **found}

    shown = {"variance": whole.variance.dropna(subset=["variance", "fraction"], how="all")}
    shown |= {name: _as_table(found[f"{name}.csv"]) for name in SHOWN if f"{name}.csv" in found}
    findings = record.get("findings", whole.findings)
    figure = standard_figure(result, view)
    title = whole.title or "Principal components"
    return Report(title, figure, record, findings, shown, everything)


def write_report(report: Report, kind: str, file: IO[bytes], paper: Paper) -> None:
    if kind not in KINDS:
        raise EigenlensError(f"A report is saved as .html or .zip, not as .{kind}.")
    if kind == "html":
        file.write(_page(report, render(report.figure, "svg", paper)))
        return
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _members(report, paper):
            progress.report(f"Writing {name}")
            with archive.open(name, "w", force_zip64=True) as member:
                if isinstance(content, pd.DataFrame):
                    write_csv(content.reset_index(drop=True), member)
                else:
                    member.write(content.read_bytes() if isinstance(content, Path) else content)


def _of_days(matches: Matches, view: View) -> Report:
    # The first release kept only the inputs of a match.
    record = provenance.record(methods.of_days(matches), []) | matches.record
    pairs, title = matches.matches, f"Units across {len(matches.names)} days"
    shown = matches.tables | {"matches": pairs[pairs["verdict"] != "different"]}
    figure = standard_figure(matches, view)
    return Report(title, figure, record, [matches.summary], shown, lambda: _named(matches.tables))


def _named(found: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {f"{name}.csv": table for name, table in found.items()}


def _as_table(content: pd.DataFrame | Path) -> pd.DataFrame:
    if isinstance(content, pd.DataFrame):
        return content
    # Ids such as 007 and names such as NA must stay as they are written.
    texts = ("id_a", "id_b", "name", "grade", "note", "id", "group", "label", "chromosome")
    return pd.read_csv(content, converters=dict.fromkeys(texts, unguarded))


def _members(report: Report, paper: Paper) -> Iterator[tuple[str, Content]]:
    from dashboard.charts.export.drawing import render_all
    from dashboard.charts.export.numbers import numbers_of

    pictures, record = render_all(report.figure, FORMATS, paper), report.record
    yield "report.html", _page(report, pictures["svg"])
    yield "methods.txt", f"{record['methods']}\n".encode()
    provenance = {name: record[name] for name in ("inputs", "versions")}
    yield "provenance.json", json.dumps(provenance, indent=1).encode()
    yield from ((f"figure/figure.{ending}", picture) for ending, picture in pictures.items())
    yield "figure/caption.txt", f"{report.figure.caption}\n".encode()
    for letter, panel in report.figure.lettered.items():
        yield f"figure/panel-{letter}.csv", numbers_of(panel.figure)
    yield from ((f"tables/{name}", content) for name, content in report.files().items())


def _page(report: Report, svg: bytes) -> bytes:
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    shown = [_table(SHOWN[name], table) for name, table in report.tables.items() if len(table)]
    about = {"picture": base64.b64encode(svg).decode(), "today": date.today().isoformat()}
    return Template(source, autoescape=True).render(about, report=report, tables=shown).encode()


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
