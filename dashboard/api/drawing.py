"""The Python API for figures and reports."""

import os
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from dashboard.analysis import selecting
from dashboard.analysis.following import Matches
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import NO_COLOUR, View
from dashboard.api.sources import PathLike
from dashboard.charts.export import render
from dashboard.charts.export.paper import TWO_COLUMNS_MM, PanelFigure, Paper
from dashboard.charts.named import score_charts
from dashboard.charts.scatter import outline
from dashboard.errors import EigenlensError
from dashboard.reports import bundles, day_figure, sort_methods, standard_figure
from dashboard.reports.origins import Origin
from dashboard.reports.report import of_folder, record_in, study_in
from dashboard.reports.studies import Study
from dashboard.store import match_folders, result_folders
from dashboard.store.files import read_record, replacing

STANDARD, SCREE = "standard", "scree"


def figure(
    result: PathLike | Analysis | Matches,
    out: PathLike,
    *,
    chart: str = STANDARD,
    electrode: int | None = None,
    width: float = TWO_COLUMNS_MM,
    height: float | None = None,
    font_size: float = Paper.font_pt,
    dpi: int = Paper.dpi,
    view: str | None = None,
    **settings: Any,
) -> None:
    """Draw the standard figure of a result, or one chart of it, as .pdf, .svg or .png.

    Lengths are in mm and the font size in points. `settings` takes x, y, z, colour, shape, marks,
    bins, counts and neuron; `view` takes these and the rest, as in the page's address.
    """
    from dashboard.charts.export.fonts import shortfall

    paper, path = Paper(width, height, font_size, dpi), Path(out)
    asked = dict(parse_qsl((view or "").rpartition("?")[2])) | _given(settings)
    if followed := _followed(result):
        if chart != STANDARD:
            raise EigenlensError("A match has only its standard figure. Leave out --chart.")
        plate = day_figure.standard(followed, View.strictly(asked).neuron)
    elif isinstance(result, Analysis):
        plate = _plate(Study.of(result), chart, asked)
    else:
        plate = _plate(study_in(_folder(result), electrode), chart, asked)
    image = render(plate, _ending(path), **vars(paper))
    if _ending(path) != "svg" and (problem := shortfall(plate)):
        warnings.warn(problem, stacklevel=2)
    with result_folders.writing(path), replacing(path) as file:
        file.write(image)


def report(
    result: PathLike,
    out: PathLike,
    *,
    electrode: int | None = None,
    width: float = TWO_COLUMNS_MM,
    height: float | None = None,
    font_size: float = Paper.font_pt,
    dpi: int = Paper.dpi,
    **settings: Any,
) -> None:
    """Write the report of a result folder as one .html file, or as a .zip with all its numbers.

    The other options shape its figure, as in `figure`.
    """
    paper, folder, path = Paper(width, height, font_size, dpi), _folder(result), Path(out)
    if followed := _followed(folder):
        kept = read_record(folder / match_folders.RECORD)
        record = Origin(reference_record=kept).record(sort_methods.of_days(followed))
        dossier = day_figure.dossier(followed, record, View.strictly(_given(settings)).neuron)
    else:
        study = study_in(folder, electrode)
        dossier = of_folder(folder, study, _checked(study.analysis, _given(settings)))
    with result_folders.writing(path), replacing(path) as file:
        bundles.write_report(dossier, _ending(path), file, paper)


def _folder(result: object) -> Path:
    if not isinstance(result, str | os.PathLike):
        raise EigenlensError("This is made from a result folder. Give `out` to write one.")
    return Path(result)


def _followed(result: PathLike | Analysis | Matches) -> Matches | None:
    if isinstance(result, Analysis | Matches):
        return result if isinstance(result, Matches) else None
    folder = _folder(result)
    return match_folders.load(folder) if record_in(folder) == match_folders.RECORD else None


def _plate(study: Study, chart: str, settings: dict[str, Any]) -> PanelFigure:
    analysis = study.analysis
    if chart == STANDARD:
        return standard_figure.standard(study, _checked(analysis, settings | {"chart": "scatter"}))
    if chart == SCREE:
        return PanelFigure.of(score_charts.scree_chart(analysis))
    view = _checked(analysis, settings | {"chart": chart})
    drawn = standard_figure.cloud_chart(
        analysis, view, selecting.selected(analysis, view.selection)
    )
    if view.flat:
        shapes = [*drawn["layout"].get("shapes", ()), *outline(view.selection, view.axes)]
        drawn = drawn | {"layout": drawn["layout"] | {"shapes": shapes}}
    return PanelFigure.of(drawn)


def _checked(analysis: Analysis, settings: dict[str, Any]) -> View:
    """In a program's request a wrong name is an error, where the page would take the default."""
    view = View.strictly(settings)
    if max(view.axes) > max(len(analysis.names), 2):
        raise EigenlensError(f"There is no PC{max(view.axes)}; the last is {analysis.names[-1]}.")
    known = [*score_charts.colourable(analysis), NO_COLOUR]
    for name in {view.colour, view.shape} - {None, *known}:
        raise EigenlensError(f"There is no annotation {name!r}. Choose from {', '.join(known)}.")
    return view


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _ending(path: Path) -> str:
    return path.suffix.lower().lstrip(".")
