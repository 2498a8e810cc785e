"""The options that give events, and that choose among them for a chart."""

from click import option

from dashboard.cli.options import together

events = option(
    "--events", metavar="FILE", multiple=True, help="A table of event times. Repeatable."
)
responses = together(
    option("--event", metavar="TYPE", help="What responses are aligned to.  [default: the first]"),
    option("--before-ms", type=float, metavar="MS", help="Their window's start.  [default: 200]"),
    option("--after-ms", type=float, metavar="MS", help="Their window's end.  [default: 500]"),
)
