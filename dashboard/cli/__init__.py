"""The command line: a thin door to the Python API. Heavy imports wait until a command runs."""

import atexit
import os
import sys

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


def run() -> None:
    """Be the whole process. After success, it ends without taking its libraries apart."""
    # With an allocator of its own, Arrow would keep what it frees from NumPy.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Handlers run last to first, so those of all that a command loads come before this one.
    atexit.register(_leave)
    try:
        main(prog_name="eigenlens")
    except BaseException as ending:
        if not isinstance(ending, SystemExit) or ending.code:
            atexit.unregister(_leave)
        raise


def _leave() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(0)
