"""Loadings along the genome, the regions that are picked from them, and Fst."""

import pandas as pd

from dashboard.analysis import groups
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.components import GenomeLayout, along_genome, by_column
from dashboard.charts.style import Figure
from dashboard.core.caching import while_alive
from dashboard.core.flags import Cause
from dashboard.errors import EigenlensError
from dashboard.genetics.contigs import in_regions

_fst = while_alive(4)(groups.fst)


def loadings_chart(analysis: Analysis, component: int, for_screen: bool = True) -> Figure:
    model, number = analysis.outcome.model, min(component, len(analysis.names))
    assert model.features is not None
    values, title = model.basis.components[:, number - 1], f"Loading on PC{number}"
    if "chromosome" not in model.features:
        return by_column(model.features["name"], values, title)
    peak = peak_region(analysis, number)
    marked = in_regions(model.features, peak) if peak else None
    return along_genome(_layout(analysis), values, title, marked, for_screen)


def peak_region(analysis: Analysis, component: int) -> str:
    regions = (
        f.subject for f in analysis.flags if (f.component, f.cause) == (component, Cause.REGION)
    )
    return next(regions, "")


def region_between(analysis: Analysis, ends: tuple[float, float]) -> str:
    """Return what lies between two places of the chart, as the option `exclude` takes it."""
    variants = _layout(analysis).between(*ends)
    if not (variants["position"] > 0).all():
        raise EigenlensError("These variants have no positions, so they form no region.")
    spans = variants.groupby("chromosome", observed=True, sort=False)["position"].agg(
        ["min", "max"]
    )
    return ",".join(f"{contig}:{start}-{end}" for contig, start, end in spans.itertuples())


def without(analysis: Analysis, view: View, region: str) -> View:
    """Return the view of a refit that leaves this region out too."""
    assert analysis.outcome.model.features is not None
    if not (region.strip() and in_regions(analysis.outcome.model.features, region).any()):
        raise EigenlensError("Drag across a peak first, or type a region that holds variants.")
    return view.refitted(exclude=",".join(filter(None, [view.exclude, region])))


def fst_table(analysis: Analysis, view: View) -> pd.DataFrame:
    if not (name := view.grouping(analysis)):
        raise EigenlensError("Fst compares groups. Drop a sample sheet, or name some selections.")
    return _fst(analysis, name)


def has_positions(analysis: Analysis) -> bool:
    variants = analysis.outcome.model.features
    return variants is not None and "position" in variants and bool(variants["position"].any())


@while_alive(4)
def _layout(analysis: Analysis) -> GenomeLayout:
    assert analysis.outcome.model.features is not None
    return GenomeLayout.of(analysis.outcome.model.features)
