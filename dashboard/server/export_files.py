"""Everything that can be downloaded. Each function runs in a job, and writes one file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import IO, Any
from zipfile import ZipFile

import pandas as pd

from dashboard.analysis import pipeline, selecting, tables
from dashboard.charts.export import render
from dashboard.charts.export.paper import MM_PER_INCH, Paper
from dashboard.charts.named import placements
from dashboard.core import progress
from dashboard.errors import EigenlensError
from dashboard.reports.report import write_report
from dashboard.server import command, comparing, differences
from dashboard.server.exporting import COMPARE, EXPLORE, Screen
from dashboard.store.csv_export import write_csv
from dashboard.store.exports import Label
from dashboard.store.score_formats import for_tool, keep_files
from dashboard.store.unit_export import unit_files

PREVIEW_PIXELS = 1300
Chart = tuple[str, dict[str, Any]]  # its name, and its figure as the browser has it


def _selection(screen: Screen) -> pd.DataFrame:
    among = selecting.scope(screen.analysis, screen.view.selection)
    return among.scores.iloc[selecting.selected_rows(among, screen.view.selection)]


def _fst(screen: Screen) -> tuple[pd.DataFrame, pd.DataFrame]:
    square, pairs = differences.fst_tables(screen.lab, screen.analysis, screen.view)
    return square.reset_index(names="", allow_duplicates=True), pairs


def _uncertainty(screen: Screen) -> pd.DataFrame:
    return placements.table(comparing.compare(screen.lab, screen.view))


# Each table with the page, and the section of Compare, that it belongs to.
TABLES: dict[str, tuple[str, str | None, Callable[[Screen], pd.DataFrame]]] = {
    "scores": (EXPLORE, None, lambda screen: screen.analysis.whole.scores),
    "selection": (EXPLORE, None, _selection),
    "fst": (EXPLORE, None, lambda screen: _fst(screen)[0]),
    "fst_pairs": (EXPLORE, None, lambda screen: _fst(screen)[1]),
    "regions": (EXPLORE, None, lambda screen: screen.analysis.regions),
    "karyotypes": (EXPLORE, None, lambda screen: screen.analysis.whole.karyotypes),
    "projected": (COMPARE, None, lambda screen: screen.analysis.whole.scores),
    "uncertainty": (COMPARE, None, _uncertainty),
    "matches": (COMPARE, "pairs", lambda screen: screen.matches.tables["matches"]),
    "neurons": (COMPARE, "neurons", lambda screen: screen.matches.tables["neurons"]),
}


def table(screen: Screen, file: IO[bytes], name: str) -> Label:
    return _csv(screen, file, name, TABLES[name][2](screen))


def account(screen: Screen, file: IO[bytes], name: str) -> Label:
    if (found := tables.account(screen.analysis, name)) is None:
        raise EigenlensError("This analysis has no such table.")
    return _csv(screen, file, name, found)


def assignment(screen: Screen, file: IO[bytes], name: str) -> Label:
    whole = screen.analysis.whole
    found = whole.ancestry if name == "ancestry" else tables.confusion(whole)
    return _csv(screen, file, name, found)


def groups(screen: Screen, file: IO[bytes]) -> Label:
    _zip(keep_files(screen.analysis.whole), file)
    return Label(screen.file_name("keep.zip"))


def units(screen: Screen, file: IO[bytes], ending: str) -> Label:
    progress.report("Writing the units")
    dataset, made = pipeline.part_and_edits(screen.requests[0], screen.lab)
    files = {f"units{own}.{ending}": data for own, data in unit_files(dataset, made, ending)}
    if dataset.part_starts:
        _zip(files, file)
        return Label(screen.file_name(f"units-{ending}.zip"))
    file.write(*files.values())
    return Label(screen.file_name(f"units.{ending}"))


def tool_scores(screen: Screen, file: IO[bytes], ending: str) -> Label:
    progress.report("Writing the scores")
    if (text := for_tool(screen.analysis.whole, ending)) is None:
        raise EigenlensError("PLINK's and smartpca's files hold the scores of genotypes.")
    file.write(text)
    return Label(screen.file_name(f"scores.{ending}"))


def report(screen: Screen, file: IO[bytes], kind: str) -> Label:
    progress.report("Gathering the charts and tables")
    gathered = screen.report()
    progress.report("Drawing")
    write_report(gathered, kind, file, Paper())
    return Label(screen.file_name(f"report.{kind}"))


def figure(
    screen: Screen, file: IO[bytes], chart: Chart | None, file_format: str, size: Paper
) -> Label:
    """Without a chart, it is the standard figure."""
    from dashboard.charts.export.fonts import shortfall

    progress.report("Drawing")
    drawn = screen.chart(*chart) if chart else screen.standard()
    file.write(render(drawn, file_format, size))
    name = chart[0] if chart else "figure"
    note = "" if file_format == "svg" else shortfall(drawn)
    return Label(screen.file_name(f"{name}.{file_format}", name), note)


def preview(screen: Screen, file: IO[bytes], chart: Chart | None, size: Paper) -> Label:
    dpi = min(size.dpi, round(PREVIEW_PIXELS * MM_PER_INCH / size.width_mm))
    return figure(screen, file, chart, "png", replace(size, dpi=dpi))


def edits(screen: Screen, file: IO[bytes], place: int) -> Label:
    file.write(command.edits_of(screen, place))
    return Label(screen.file_name("edits.json"))


def originals(screen: Screen, file: IO[bytes]) -> Label:
    progress.report("Packing the files")
    command.write_files(screen.lab.source(screen.view.dataset), file)
    return Label(screen.file_name("files.zip"))


def _csv(screen: Screen, file: IO[bytes], name: str, found: pd.DataFrame) -> Label:
    progress.report(f"Writing {len(found):,} rows")
    write_csv(found, file)
    return Label(screen.file_name(f"{name}.csv"))


def _zip(texts: Mapping[str, str | bytes], file: IO[bytes]) -> None:
    with ZipFile(file, "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
