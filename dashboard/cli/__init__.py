"""The command line: a thin door to the Python API. Heavy imports wait until a command runs."""

import click

import dashboard
from dashboard.cli import computing, drawing, serving
from dashboard.cli.output import Commands


@click.group(
    cls=Commands,
    commands=[*serving.COMMANDS, *computing.COMMANDS, *drawing.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(dashboard.__version__)
def main() -> None:
    """Explore genotypes and spike waveforms with principal component analysis."""
