"""The shell commands that give what the page shows."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dashboard.analysis.view import NO_COLOUR, View
from dashboard.core.dataset import Kind
from dashboard.core.options import FitOptions
from dashboard.server import matching
from dashboard.server.exporting import Screen
from dashboard.server.matching import Matched
from dashboard.server.naming import NAMED
from dashboard.server.storage import Request
from dashboard.store.library import Entry

_DRAWN = ("x", "y", "z", "colour", "shape", "marks", "bins", "counts")
_OTHER_DAYS = (
    "The command takes every recording of these files, in their order, and this series does not."
)
_OWN_UNITS = (
    "The command uses the units that the files carry, and sorts a day that has none. "
    "Edits and verdicts made in this page are not repeated; the zip has their result."
)


@dataclass(frozen=True)
class Script:
    lines: list[str]
    # Units and groups that were made in the page, which the commands read, by their file's name.
    made: dict[str, Request]
    caveats: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " &&\n".join(self.lines)


def script(screen: Screen) -> Script:
    """The commands are for a POSIX shell, in a folder that has the files under their own names."""
    if matched := screen.matched:
        return _of_series(screen, matched)
    first, *others = screen.requests
    edited = {
        _made_file(one): one
        for one in screen.requests
        if _is_edited(screen, one, None if one is first else first)
    }
    folder, lines = f"{_stem(first)}-pca", []
    fitting = {k: v for k, v in asdict(first.options).items() if v != getattr(FitOptions, k)}
    if rows := fitting.pop("rows", None):
        fitting["refit"] = f"{_stem(first)}-refit-{screen.view.subset}.txt"
        lines.append(f"echo {shlex.quote(rows)} > {shlex.quote(fitting['refit'])}")
    lines.append(
        _command("pca", first.entry.files, _reading(first, edited) | fitting | {"out": folder})
    )
    for other in others:
        places = {"onto": folder, "out": (folder := f"{_stem(other)}-projected")}
        lines.append(_command("project", other.entry.files, _reading(other, edited) | places))
    drawing = _drawing(screen.view, alone=not others) | {"out": f"{folder}.pdf"}
    return Script([*lines, _command("figure", [folder], drawing)], edited)


def _of_series(screen: Screen, matched: Matched) -> Script:
    """`match` reads whole files, all in one way, and knows nothing of edits made in the page."""
    days = matched.series.days
    entries = list({day.entry.id: day.entry for day in days}.values())
    whole = [f"{e.id}:{n}" for e in entries for n in range(1, len(e.recordings) + 1)]
    every = [day.id for day in days] == whole
    one_each = len({day.recording for day in days}) == 1
    folder, reference = f"{_stem(days[0].request)}-match", days.index(matched.series.reference) + 1
    options = {name: value for entry in entries for name, value in entry.answers.items()}
    options |= {"recording": days[0].recording if one_each and not every else None}
    lines = [
        _command(
            "match",
            [e.files[0] for e in entries],
            options | {"reference": reference, "out": folder},
        ),
        _command("figure", [folder], {"neuron": screen.neuron, "out": f"{folder}.pdf"}),
    ]
    caveats = [_OTHER_DAYS] * (not every and not one_each)
    if matching.revision(screen.lab, matched.series):
        caveats.append(_OWN_UNITS)
    return Script(lines, {}, tuple(caveats))


def stem(entry: Entry, recording: int) -> str:
    """Return a name for files that is safe on any system."""
    name = Path(entry.name).stem + f"-{recording}" * (len(entry.recordings) > 1)
    return re.sub(r"[^\w.-]+", "_", name).lstrip(".-")[:80] or "dataset"


def _stem(request: Request) -> str:
    return stem(request.entry, request.recording)


def _made_file(request: Request) -> str:
    return f"{_stem(request)}-{made_table(request)}.csv"


def made_table(request: Request) -> str:
    return "units" if request.entry.kind == Kind.WAVEFORMS else "groups"


def _is_edited(screen: Screen, request: Request, onto: Request | None) -> bool:
    if made_table(request) == "groups":
        return NAMED in screen.lab.analysis(replace(request, onto=onto)).dataset.annotations
    return bool(screen.lab.revision(request))


def _reading(request: Request, edited: Mapping[str, Request]) -> dict[str, Any]:
    made = {made_table(request): [name] for name, one in edited.items() if one is request}
    return {
        **request.entry.answers,
        "recording": request.recording if len(request.entry.recordings) > 1 else None,
        "electrode": request.electrode,
        "labels": [*made.get("groups", []), *(Path(sheet).name for sheet in request.entry.sheets)],
        "units": made.get("units"),
        "realign": request.realigned or None,
    }


def _drawing(view: View, alone: bool) -> dict[str, Any]:
    """A comparison has a standard figure, which shows no selection."""
    changed = view.model_dump(exclude_defaults=True)
    named = {name: changed[name] for name in _DRAWN if name in changed}
    named = {name: value for name, value in named.items() if (name, value) != ("shape", NO_COLOUR)}
    rest = View.leniently({"scales": view.scales, "selection": view.selection if alone else None})
    return {"chart": view.chart if alone else None, **named, "view": rest.query()[1:] or None}


def _command(verb: str, files: list[str], options: Mapping[str, Any]) -> str:
    words = ["eigenlens", verb, *(f"./{name}" if name[0] == "-" else name for name in files)]
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, bool):
                words.append(flag if value else flag.replace("--drop", "--keep"))
            elif value is not None:
                words += [flag, str(value)]
    return shlex.join(words)
