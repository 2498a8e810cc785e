"""The shell commands that give what the page shows, and the files that they need from the page."""

import shlex
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any
from zipfile import ZipFile

from dashboard.analysis import pipeline, selecting
from dashboard.analysis.parts import is_used, rows_name
from dashboard.analysis.request import Request, cache_key
from dashboard.analysis.result import Analysis
from dashboard.analysis.row_sets import encode_rows
from dashboard.analysis.view import NO_COLOUR, ChartPart, View
from dashboard.core.options import OPTIONS
from dashboard.core.selection import is_grouping
from dashboard.core.wording import flag_of, listed
from dashboard.readers.events import fact_of
from dashboard.server import auto_sorting, matching
from dashboard.server.exporting import Screen
from dashboard.server.lab import PASTED
from dashboard.server.library_source import LibrarySource
from dashboard.store.edit_files import EditedRecording, edit_file
from dashboard.store.entries import Entry
from dashboard.store.library import subset_name


@dataclass
class Script:
    """The commands are for a POSIX shell, in the folder that the files were dropped from."""

    lines: list[str] = field(default_factory=list)
    # The files to save from the page, each with its address.
    downloads: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " &&\n".join(self.lines)

    def run(self, verb: str, files: list[str], options: Mapping[str, Any]) -> None:
        words = ["eigenlens", verb, *(f"./{name}" if name[0] == "-" else name for name in files)]
        for name, given in options.items():
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, bool):
                    words.append(flag_of(name) if value else _off_flag(name))
                elif value is not None:
                    words += [flag_of(name), str(value)]
        self.lines.append(shlex.join(words))

    def write(self, name: str, text: str) -> str:
        self.lines.append(f"echo {shlex.quote(text)} > {shlex.quote(name)}")
        return name


def _off_flag(name: str) -> str:
    return OPTIONS[name].off_flag if name in OPTIONS else flag_of(f"no_{name}")


def script_of(screen: Screen) -> Script:
    script = Script()
    paths = _paths(screen, script)
    (_match if screen.matched else _fit)(screen, script, paths)
    return script


def edits_of(screen: Screen, place: int) -> bytes:
    """Return what was made in the page: of all days of a series, or else of one of its requests."""
    requests = screen.requests if screen.matched else screen.requests[place : place + 1]
    names = screen.matched.followed.names if screen.matched else [r.source.name for r in requests]
    files, recordings = list(_entries(requests)), []
    for name, request in zip(names, requests, strict=True):
        entry, logs = _entry(request), pipeline.part_and_edits(request, screen.lab)[1]
        rows = rows_name(pipeline.contents_of(request.source, screen.lab))
        made = {number: log for number, log in logs.items() if log.history.done}
        where = files.index(entry.id), entry.options, request.recording
        recordings.append(EditedRecording(name, *where, rows, made))
    return edit_file(recordings, screen.matched.verdicts if screen.matched else {})


def write_files(source: LibrarySource, file: IO[bytes]) -> None:
    """Write a dataset's files and sheets as a zip."""
    with ZipFile(file, "w", strict_timestamps=False) as archive:
        for path, name in zip(source.files + source.sheets, source.entry.given, strict=True):
            archive.write(path, name)


def _fit(screen: Screen, script: Script, paths: Mapping[str, list[str]]) -> None:
    folder, view = "", screen.view
    for place, request in enumerate(screen.requests):
        entry, stem = _entry(request), screen.stem(request)
        files, sheets = paths[entry.id][: len(entry.files)], paths[entry.id][len(entry.files) :]
        options = entry.options | {
            "recording": request.recording if len(entry.recordings) > 1 else None,
            "electrode": request.electrode,
            **_sheet_options(screen, request, sheets),
            "assign": None if screen.analysis.unassignable else request.assign,
            "realign": request.realigned or None,
            **view.model_dump(include={"refractory_ms"}, exclude_defaults=True),
        }
        if revision := request.source.revision(request.recording, request.electrode):
            options["edits"] = _offer_edits(screen, script, f"{stem}-edits-{revision}", place)
        if ignored := request.options.ignored:
            options["hidden"] = script.write(f"{stem}-hidden-{subset_name(ignored)}.txt", ignored)
        if request.onto:
            options |= {"onto": folder, "out": (folder := f"{stem}-projected")}
        else:
            if rows := request.options.rows:
                options["refit"] = script.write(f"{stem}-refit-{view.subset}.txt", rows)
            options |= request.options.given | {"out": (folder := f"{stem}-pca")}
        script.run("project" if request.onto else "pca", files, options)
    drawing = _drawing(script, screen.analysis, view, folder)
    script.run("figure", [folder], drawing | {"out": f"{folder}.pdf"})


def _sheet_options(screen: Screen, request: Request, names: list[str]) -> dict[str, list[str]]:
    """Tell tables of events from sample sheets. One that was not used would be refused."""
    options: dict[str, list[str]] = {"labels": [], "events": []}
    recordings = pipeline.contents_of(request.source, screen.lab).recordings
    for path, name in zip(request.source.sheets, names, strict=True):
        if is_used(path, recordings[0]):
            has_events = any(fact_of(path) in one.facts for one in recordings)
            options["events" if has_events else "labels"].append(name)
    return options


def _match(screen: Screen, script: Script, paths: Mapping[str, list[str]]) -> None:
    assert screen.matched
    series, entries = screen.matched.series, list(_entries(screen.requests).values())
    folder, revision = screen.file_name("match"), matching.revision(screen.lab, series)
    every = [f"{e.id}:{n}" for e in entries for n in range(1, len(e.recordings) + 1)]
    # By itself, `match` takes all recordings, reads them in one way, and sorts those without units.
    plain = (
        not (revision or script.downloads)
        and [day.id for day in series.days] == every
        and all(entry.options == entries[0].answers for entry in entries)
        and all(auto_sorting.is_wholly_sorted(request, screen.lab) for request in screen.requests)
    )
    options = dict(entries[0].answers) if plain else {}
    if not plain:
        days = cache_key(series.ids, [entry.options for entry in entries])[:4]
        options["edits"] = _offer_edits(screen, script, f"{folder}-{days}-edits-{revision}", 0)
    if screen.view.section == "responses":
        script.notes.append(
            "Responses over the days are drawn only here. Export them from the chart."
        )
    options |= {"reference": series.days.index(series.reference) + 1, "out": folder}
    script.run("match", [_day(entry, paths[entry.id]) for entry in entries], options)
    script.run("figure", [folder], {"neuron": screen.neuron, "out": f"{folder}.pdf"})


def _day(entry: Entry, paths: list[str]) -> str:
    """A day is one path: its main file, or the zip of the files that it was joined from."""
    return paths[0].partition("/")[0] if entry.joined else paths[0]


def _offer_edits(screen: Screen, script: Script, stem: str, place: int) -> str:
    """The name has the revision, so that an earlier download is never taken for this one."""
    name = f"{stem}-{place + 1}.json" if place else f"{stem}.json"
    address = f"download/edits.json{screen.view.but(selection=None).query()}"
    script.downloads[name] = f"{address}&page={screen.page}&place={place}"
    return name


def _drawing(script: Script, analysis: Analysis, view: View, folder: str) -> dict[str, Any]:
    """Return the options of `figure`. A comparison has a standard figure, with no selection."""
    sides = [analysis, analysis.reference] if analysis.reference else [analysis]
    view = view.within(*sides)
    if view.colour != NO_COLOUR and not any(view.colour in side.colourable for side in sides):
        view = view.but(colour=None)
    if not any(is_grouping(side.dataset, view.shape) for side in sides):
        view = view.but(shape=None)
    named = view.model_dump(include=set(ChartPart.model_fields), exclude_defaults=True)
    # These have no flag, or one that would refuse a component that is not there.
    unnamed = [
        "scales",
        *(axis for axis in "xyz" if getattr(view, axis) not in analysis.axis_labels()),
    ]
    rest = {name: named.pop(name, None) for name in unnamed}
    if analysis.reference:
        named["colour_new"] = (
            view.colour_new if view.colour_new in (NO_COLOUR, *analysis.colourable) else None
        )
        return named | {"chart": None, "view": View.strictly(rest).query()[1:] or None}
    rule, noise = view.selection, selecting.noise_units(analysis)
    # A result folder has no waveforms or calls, and cannot tell noise from other spikes in no unit.
    if selecting.needs_data(rule) or {*selecting.whole_units(rule)} & {*noise}:
        mask = selecting.selected(analysis, rule)
        assert mask is not None
        named["select"], rule = script.write(f"{folder}-selection.txt", encode_rows(mask)), None
    query = View.strictly(rest | {"selection": rule}).query()[1:]
    return {"chart": view.chart} | named | {"view": query or None}


def _paths(screen: Screen, script: Script) -> dict[str, list[str]]:
    """Return each dataset's files and then its sheets, as the command is to name them."""
    entries = _entries(screen.requests)
    paths = {entry.id: entry.given for entry in entries.values()}
    contents = defaultdict(set)
    for entry in entries.values():
        # Partners are found beside their main file, and the stored name of a sheet has its hash.
        main, sheets = paths[entry.id][0], paths[entry.id][len(entry.files) :]
        for name, mark in zip([main, *sheets], [entry.content_hash, *entry.sheets], strict=True):
            contents[name].add(mark)
    clashing = [name for name, marks in contents.items() if len(marks) > 1]
    if clashing:
        script.notes.append(
            f"Different files are called {listed(clashing, 3)}, and a browser does not tell their "
            "folders. Save the zips below, or put your own paths in their place."
        )
    for entry in entries.values():
        if (
            entry.simulated
            or entry.joined
            or entry.files == [PASTED]
            or {*paths[entry.id]} & {*clashing}
        ):
            name = f"{screen.stem(screen.lab.whole(entry.id, 1))}-{entry.id[:6]}.zip"
            script.downloads[name] = f"download/files.zip{View(dataset=entry.id).query()}"
            paths[entry.id] = [f"{name}/{path}" for path in paths[entry.id]]
    if any(entry.originals for entry in entries.values()):
        script.notes.append(
            "Paths start in the server's data folder that the files were opened from."
        )
    return paths


def _entry(request: Request) -> Entry:
    assert isinstance(request.source, LibrarySource)
    return request.source.entry


def _entries(requests: list[Request]) -> dict[str, Entry]:
    return {entry.id: entry for entry in map(_entry, requests)}
