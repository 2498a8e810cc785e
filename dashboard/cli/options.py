"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click
from click import option

from dashboard.core.options import FILTERS, SCALES

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _one_of(*values: str) -> click.Choice:
    return click.Choice(values, case_sensitive=False)


def _threshold(name: str, meaning: str, default: str) -> Decorator:
    return option(name, type=float, metavar="X", help=f"{meaning}  [default: {default}]")


_HALF_OF_THE_BEST = "half of what the best tenth reach"

out = option("--out", required=True, metavar="DIR", help="The result folder to write.")

labels = option(
    "--labels", metavar="SHEET", multiple=True, help="A sample sheet, joined by id. Repeatable."
)

spikes = _together(
    option("--units", metavar="CSV", help="The labels.csv of a sort, to colour spikes by."),
    option("--realign", is_flag=True, help="Realign the spikes between samples first."),
)

reading = _together(
    click.argument("files", nargs=-1, required=True),
    option("--recording", default=1, metavar="N", help="Which recording, counted from 1."),
    option("--electrode", type=int, metavar="E", help="One electrode.  [default: all]"),
    option(
        "--kind",
        type=_one_of("genotypes", "waveforms", "table", "continuous"),
        help="What a table or an array holds.",
    ),
    option("--variable", metavar="NAME", help="The array or worksheet that holds the data."),
    option("--axes", metavar="ORDER", help="The stored axes, such as samples,spikes."),
    option(
        "--time-unit", type=_one_of("s", "ms", "us", "samples"), help="The unit of spike times."
    ),
    option("--sampling-rate", type=float, metavar="HZ", help="Where the file does not say."),
    option("--channels", type=int, metavar="N", help="Interleaved channels of raw binary."),
    option("--dtype", metavar="TYPE", help="Sample type of raw binary, such as int16."),
    option(
        "--polarity",
        type=_one_of("negative", "positive", "both"),
        help="Which way spikes point in a continuous signal.",
    ),
    option("--threshold", type=float, metavar="SD", help="Detection threshold, in noise SDs."),
    option("--decimal", type=_one_of(".", ","), help="The decimal mark of a text table."),
    option("--calls", type=_one_of("hard", "dosages"), help="GT or DS, where a VCF has both."),
)

fitting = _together(
    option("--components", default=10, show_default=True, help="How many to fit."),
    option(
        "--scale",
        type=_one_of(*SCALES),
        help="[default: binomial for genotypes, none for waveforms, standard for tables]",
    ),
    option(
        "--filters",
        type=_one_of(*FILTERS),
        default="default",
        help="none keeps every sample, and every variant that varies.",
    ),
    option("--chromosomes", metavar="LIST", help="Only these, such as 1-22,X."),
    option(
        "--exclude",
        metavar="LIST",
        help="Not these, such as 6:25000000-35000000,23-26; or a table's columns.",
    ),
    option(
        "--drop-sex-contigs/--keep-sex-contigs",
        default=None,
        help="Sex and organelle contigs known by name.  [default: drop]",
    ),
    option(
        "--drop-failed/--keep-failed",
        default=None,
        help="Variants that fail the file's FILTER.  [default: drop]",
    ),
    _threshold("--variant-call-rate", "Least call rate; 0 is off.", _HALF_OF_THE_BEST),
    _threshold("--sample-call-rate", "Project samples below this; 0 is off.", _HALF_OF_THE_BEST),
    _threshold("--maf", "Least minor allele frequency; 0 is off.", "0.01"),
    _threshold("--prune-r2", "Highest r² between kept neighbours; 1 is off.", "0.2"),
    _threshold("--kinship", "Project relatives closer than this; 0.5 is off.", "0.0884"),
    _threshold("--outlier-sd", "Project samples this far out, such as 6.", "off"),
    option("--keep", metavar="IDS", help="A file of ids to fit on. The rest are projected."),
    option("--remove", metavar="IDS", help="A file of ids to project and not fit on."),
    option("--refit", metavar="FILE", help="The rows of a refit, from the page's command."),
)

projecting = option(
    "--correct-shrinkage/--no-correct-shrinkage",
    default=True,
    help="Undo the pull of new genotypes toward the origin.  [default: correct]",
)
