"""The commands that read, fit, project, compare groups, sort and match."""

import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import dashboard
from dashboard.cli import event_options, options, output
from dashboard.store import digests


def _call(name: str, *arguments: Any, **given: Any) -> Any:
    """Run the API's function. An option that was not given takes the function's default."""
    with output.working():
        function = getattr(dashboard, name)
        return function(*arguments, **{k: v for k, v in given.items() if v is not None})


def _call_for_folder(name: str, files: tuple[str, ...], *arguments: Any, **given: Any) -> Any:
    """A result folder names its inputs by their digests. A core is idle while libraries load."""
    with digests.ahead(map(Path, files)):
        return _call(name, files, *arguments, **given)


def _forget_default_recording(given: dict[str, Any]) -> None:
    if click.get_current_context().get_parameter_source("recording") is ParameterSource.DEFAULT:
        del given["recording"]


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@options.labels
@event_options.events
@options.join
@options.reading
def info(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Say what FILES hold."""
    record = _call("info", files, **given)
    if as_json:
        click.echo(json.dumps(record, indent=1))
    else:
        output.print_facts(record)


@click.command()
@options.out
@options.fitting
@options.assign
@options.spikes
@options.labels
@event_options.events
@options.join
@options.reading
def pca(files: tuple[str, ...], out: str, **given: Any) -> None:
    """Fit principal components to FILES."""
    output.print_analysis(_call_for_folder("pca", files, out, **given), out)


@click.command()
@click.option("--onto", required=True, metavar="DIR", help="A result folder of `eigenlens pca`.")
@options.out
@click.option(
    "--correct-shrinkage/--no-correct-shrinkage",
    default=True,
    help="Undo the pull of new genotypes toward the origin.  [default: correct]",
)
@options.assign
@options.hidden
@options.spikes
@options.labels
@event_options.events
@options.join
@options.reading
def project(files: tuple[str, ...], onto: str, out: str, **given: Any) -> None:
    """Put FILES on the axes of an earlier fit."""
    output.print_analysis(_call_for_folder("project", files, onto, out, **given), out)


@click.command()
@options.out
@click.option("--like", metavar="DIR", help="Repeat the sort in this folder, with its templates.")
@click.option("--adapt/--fixed", default=True, help="Let those templates adapt.  [default: adapt]")
@options.realign
@options.seed
@click.option("--keep-artefacts", is_flag=True, help="Leave chewing and mains ticks as units.")
@click.option(
    "--export", type=click.Choice(["mat", "nwb"]), multiple=True, help="Also write this format."
)
@event_options.events
@options.join
@options.reading
def sort(files: tuple[str, ...], out: str, **given: Any) -> None:
    """Sort the spikes of FILES into units."""
    _forget_default_recording(given)
    output.print_sort(_call_for_folder("sort", files, out, **given), out)


@click.command()
@options.out
@click.option("--reference", default=1, metavar="N", help="The day whose axes the charts use.")
@options.seed
@options.edits
@options.reading
def match(files: tuple[str, ...], out: str, **given: Any) -> None:
    """Say which units of FILES are the same neuron.

    Give the days in order. Every recording in a file is a day, unless --recording picks one.
    An electrode keeps the units that its file carries, and is sorted if it has none.
    """
    _forget_default_recording(given)
    output.print_match(_call_for_folder("match", files, out, **given), out)


@click.command()
@click.option("--groups", metavar="COLUMN", help="The annotation.  [default: the population]")
@click.option("--out", metavar="FILE", help="A CSV file to write the pairs to.")
@options.choosing_sites
@options.ignore
@options.labels
@options.reading
def fst(files: tuple[str, ...], **given: Any) -> None:
    """Measure Hudson's Fst between all groups of the genotypes in FILES, with standard errors."""
    output.print_fst(_call("fst", files, errors=True, **given), given["out"])


COMMANDS = (info, pca, project, fst, sort, match)
