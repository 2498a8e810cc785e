"""The commands that draw a result, and report on it."""

import warnings
from typing import Any

import click
from click import option

import dashboard
from dashboard.charts.export.paper import ONE_COLUMN_MM, Paper
from dashboard.cli import event_options, output
from dashboard.cli.options import together

_OF_SCORES = "scatter", "scatter3d", "density", "surface", "pairs"
_OF_GENOTYPES = "genome", "region", "ancestry", "confusion"


def _axis(word: str) -> int | str:
    return int(word) if word.isdecimal() else word


_shared = together(
    click.argument("folder"),
    option("--electrode", type=int, metavar="E", help="Of a sort.  [default: the first]"),
    option("--neuron", type=int, metavar="N", help="Of a match.  [default: the longest seen]"),
    option(
        "--x",
        type=_axis,
        metavar="AXIS",
        help="Across: a component's number, a numeric column, or for spikes time, amplitude, and "
        "peak_1, trough_1, energy_1 or width_1 on each wire.  [default: 1]",
    ),
    option("--y", type=_axis, metavar="AXIS", help="The same, up.  [default: 2]"),
    option("--colour", metavar="COLUMN", help="An annotation.  [default: the group or unit]"),
    option("--colour-new", metavar="COLUMN", help="The same for samples projected onto a panel."),
    option("--region", metavar="REGION", help="Of regions.csv.  [default: the strongest]"),
    option("--shape", metavar="COLUMN", help="An annotation that symbols tell apart."),
    option("--marks", type=click.Choice(["none", "names", "ellipses", "both"]), help="Of groups."),
    option(
        "--width",
        default=float(Paper.width_mm),
        metavar="MM",
        help=f"One column is {ONE_COLUMN_MM}.  [default: {Paper.width_mm}]",
    ),
    option("--height", type=float, metavar="MM", help="[default: what suits the charts]"),
    option("--font-size", default=float(Paper.font_pt), metavar="PT", show_default=True),
    option("--dpi", default=Paper.dpi, show_default=True, help="Of a PNG, and of dense points."),
)


@click.command()
@option("--out", required=True, metavar="FILE", help="A .pdf, .svg or .png to write.")
@option(
    "--chart",
    type=click.Choice(["standard", "scree", *_OF_SCORES, *_OF_GENOTYPES, "responses"]),
    default="standard",
    help="The standard figure of several panels, or one chart.  [default: standard]",
)
@_shared
@option("--z", type=_axis, metavar="AXIS", help="The third axis of scatter3d.  [default: 3]")
@option("--bins", type=int, help="Bins along each axis of density and surface.")
@option("--counts", type=click.Choice(["linear", "log"]), help="Their scale.  [default: linear]")
@event_options.responses
@option("--select", metavar="FILE", help="The selected rows, from the page's command.")
@option("--view", metavar="QUERY", help="Other settings, as in the page's address.")
def figure(folder: str, out: str, **given: Any) -> None:
    """Draw a figure from the result FOLDER of pca, project, sort or match."""
    with output.working(), warnings.catch_warnings(record=True) as caught:
        dashboard.figure(folder, out, **given)
    for warning in caught:
        click.echo(f"eigenlens: {warning.message}", err=True)


@click.command()
@option("--out", required=True, metavar="FILE", help="An .html, or a .zip with all the numbers.")
@_shared
def report(folder: str, out: str, **given: Any) -> None:
    """Report on a result FOLDER: figure, methods, tables, inputs and versions."""
    with output.working():
        dashboard.report(folder, out, **given)


COMMANDS = (figure, report)
