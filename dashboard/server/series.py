"""Which recordings of the library a view compares, and in what order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dashboard.analysis.kinds.scores import NOT_PROJECTED
from dashboard.analysis.parts import choose
from dashboard.analysis.request import Request
from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.core.wording import in_natural_order, joined
from dashboard.errors import EigenlensError
from dashboard.server.analyses import Analyses
from dashboard.store.library import Absent, Entry

_NUMBERS = re.compile(r"(\d+)")
_REFERENCES = {
    Kind.GENOTYPES: "a reference panel: many samples, genotyped at the same variants",
    Kind.WAVEFORMS: "a recording with many spikes from the same electrode",
    Kind.TABLE: "a table with many rows and the same columns",
}


class Alone(EigenlensError):
    """The library has nothing that this recording could be compared with."""


class MissingDays(EigenlensError):
    """A view names recordings that are no longer there, and no others may stand in for them."""

    def __init__(self, reasons: dict[str, EigenlensError]) -> None:
        super().__init__(reasons)
        self.ids, self._reasons = list(reasons), list(reasons.values())

    def __str__(self) -> str:
        return joined(*dict.fromkeys(map(str, self._reasons)))

    @property
    def absent(self) -> list[Absent]:
        return [reason for reason in self._reasons if isinstance(reason, Absent)]

    def left_out_of(self, view: View) -> View:
        """Pairs and neurons are numbered within a series, and a selection may be the other's."""
        days = ",".join(day for day in _days_named(view) if day not in self.ids)
        if view.other in self.ids:
            view = view.but(other=None, selection=None, selected_in=None)
        return view.but(days=days or None, pair=None, neuron=None)


@dataclass(frozen=True)
class Day:
    entry: Entry
    recording: int
    name: str

    @property
    def id(self) -> str:
        return f"{self.entry.id}:{self.recording}"

    def request(self, lab: Analyses) -> Request:
        return lab.whole(self.entry.id, self.recording)

    @property
    def has_axes(self) -> bool:
        return not self.entry.single

    def alike_among(self, days: Sequence["Day"]) -> list["Day"]:
        """Return those whose file has this one's name; or else whose names differ in numbers."""
        namesakes = [day for day in days if day.entry.place.name == self.entry.place.name]
        if any(day.entry.id != self.entry.id for day in namesakes):
            return namesakes
        pattern = _NUMBERS.sub("0", self.entry.name)
        return [day for day in days if _NUMBERS.sub("0", day.entry.name) == pattern]


@dataclass(frozen=True)
class Series:
    days: tuple[Day, ...]
    reference: Day
    other: Day  # that is drawn on the reference's axes
    choices: tuple[Day, ...]  # every recording of this kind, by name

    @property
    def ids(self) -> str:
        return ",".join(day.id for day in self.days)

    @property
    def references(self) -> list[Day]:
        """Other recordings that have axes, the newest first."""
        others = (day for day in self.choices if day.has_axes and day.id != self.reference.id)
        return sorted(others, key=lambda day: day.entry.added, reverse=True)


def of(lab: Analyses, view: View) -> Series:
    """The view's days hold while they include both of the recordings that it compares."""
    if (kind := choose(lab.contents(view), view.recording).kind) is Kind.SCORES:
        raise EigenlensError(NOT_PROJECTED)
    known = _recordings(lab, kind)
    reference = known[f"{view.dataset}:{view.recording}"]
    named = _days_named(view)
    if missing := [day for day in (view.other, *named) if day and day not in known]:
        raise MissingDays({day: _why_missing(lab, day, kind) for day in missing})
    _require_company(reference, list(known.values()))
    days = [known[name] for name in named]
    other = known.get(view.other or "", reference)
    if other is reference:
        among = days if reference in days and len(days) > 1 else list(known.values())
        other = _likeliest(reference, among)
    if reference not in days or other not in days:
        one_file = other.entry == reference.entry
        both = (reference, other)
        days = [d for d in known.values() if d in both or (one_file and d.entry == other.entry)]
    short = {day.id: _within_file(day) for day in days if len({d.entry.id for d in days}) == 1}
    return Series(
        tuple(short.get(day.id, day) for day in days),
        short.get(reference.id, reference),
        short.get(other.id, other),
        tuple(known.values()),
    )


def reference_needed(single: Day) -> str:
    return f"To place {single.name}, add {_REFERENCES[Kind(single.entry.kind)]}."


def _days_named(view: View) -> list[str]:
    return list(dict.fromkeys(view.days.split(","))) if view.days else []


def _why_missing(lab: Analyses, day: str, kind: Kind) -> EigenlensError:
    entry_id, recording = day.split(":")
    try:
        entry = lab.library.entry(entry_id)
    except EigenlensError as reason:
        return reason
    if entry.kind != kind:
        return EigenlensError(f"{entry.name} is not read as {kind}.")
    return EigenlensError(f"{entry.name} has no recording {recording}, as it is read now.")


def _require_company(reference: Day, days: Sequence[Day]) -> None:
    if not any(day.has_axes for day in days):
        raise Alone(f"The library has no reference yet. {reference_needed(reference)}")
    if len(days) < 2:
        raise Alone(
            "There is nothing to compare with yet. Add a second recording of the same kind: "
            "another day, or samples to put on this panel's axes."
        )


def _recordings(lab: Analyses, kind: str) -> dict[str, Day]:
    entries = sorted(
        lab.library.entries(), key=lambda entry: (in_natural_order(entry.name), entry.added)
    )
    found = {}
    for entry in (entry for entry in entries if entry.kind == kind):
        is_several = len(entry.recordings) > 1
        for number, name in enumerate(entry.recordings, 1):
            part = name or f"Recording {number}"
            day = Day(entry, number, f"{entry.name} · {part}" if is_several else entry.name)
            found[day.id] = day
    return found


def _likeliest(reference: Day, days: list[Day]) -> Day:
    """The next recording of its own file, or of files named alike; else the newest."""
    place = days.index(reference)
    others = days[place + 1 :] + days[:place][::-1]
    others = [day for day in others if day.has_axes or reference.has_axes] or others
    own = [day for day in others if day.entry == reference.entry]
    alike = reference.alike_among(others)
    return (own or alike or [max(others, key=lambda day: day.entry.added)])[0]


def _within_file(day: Day) -> Day:
    name = day.entry.recordings[day.recording - 1]
    return replace(day, name=name or f"Recording {day.recording}")
