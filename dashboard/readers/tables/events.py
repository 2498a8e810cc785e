"""Tables of events: which columns hold their times, and which their types."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from dashboard.core.wording import listed
from dashboard.errors import InputError
from dashboard.readers.tables import cells
from dashboard.readers.tables.cells import CellRows, TableSource
from dashboard.readers.tables.layout import TableLayout, find_layout
from dashboard.readers.tables.names import IDENTIFYING, Role, role_of, words
from dashboard.readers.tables.text import SPACES, first_lines, split_file, text_source
from dashboard.readers.tables.workbook import is_workbook, worksheet_sources

UNITS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "us|μs|[uμ]secs?|micros|microseconds?",
    "min": "mins?|minutes?",
    "samples": "samples?|ticks?",
}
_ANY_UNIT = "|".join(UNITS.values())
_TIME = r"t|ts|\w*(times?|stamps?|onsets?)|start"
_LENGTH = "duration|dur|length|rt|reaction|delay|interval|isi|iti"
# In BIDS, a response time is counted from the onset.
_END = r"(stop|end|offset)(times?|s)?|off|response"
_OF_EVENTS = r"\w*(event|onset|stim|trial|trigger|marker|ttl)\w*"
# Names of the column of types, the likeliest first.
_TYPE = (
    "(events?|trial|stim|stimulus) ?(type|name|label|code)|events?|type",
    "(condition|label|stim|stimulus|marker|trigger|code|ttl|category)s?|event ?id",
    "name|value|description",
)
_RECORDING = "(recording|day|session|part)( (no|nr|number))?"
MAX_COLUMNS, MIN_SAMPLES = 64, 200
# Times rise from row to row, but for a few that were added late or belong to the next type.
MOSTLY = 0.75
# Whole numbers that lie this far apart count milliseconds or samples, and have no fraction.
FINE_STEP = 100


class NoEvents(InputError):
    """The table has no column of times."""


@dataclass(frozen=True)
class TimeColumn:
    name: str
    ticks: np.ndarray  # NaN where a row has none
    unit: str | None  # a key of UNITS, if the table states it
    stands_for: str  # the name without "time" and the unit


@dataclass(frozen=True)
class EventSheet:
    source: TableSource
    text: pd.DataFrame  # indexed by line
    times: tuple[TimeColumn, ...]
    types: tuple[str, ...]  # the columns that may hold them; the first is used
    recordings: str | None  # the column that says which recording a row belongs to
    is_evident: bool  # it is no sample sheet, nor measurements that happen to have a time


def read_event_sheet(path: Path) -> EventSheet:
    """Of a workbook, take the first worksheet that holds events."""
    sheets, errors = [], []
    for source in worksheet_sources(path) if is_workbook(path) else [_text(path)]:
        try:
            sheets.append(_read(find_layout(_upright(source))))
        except InputError as error:
            errors.append(error)
    if not sheets:
        raise min(errors, key=lambda error: isinstance(error, NoEvents))
    return max(sheets, key=lambda sheet: sheet.is_evident)


def _text(path: Path) -> TableSource:
    """A lone column must not be split at the spaces of its header, nor at decimal commas."""
    source, lines = text_source(path), [line.strip() for line in first_lines(path)]
    lone = replace(source, blocks=partial(split_file, path, ";"), delimiter=";")
    if source.delimiter == SPACES and all(len(line.split()) == 1 for line in lines[-2:]):
        return lone
    numbers = [line for line in lines if re.fullmatch(r"\d+(,\d+)?", line)]
    above = lines[: len(lines) - len(numbers)]
    if source.delimiter != "," or not numbers or lines[len(above) :] != numbers:
        return source
    if above and "," in above[-1]:
        return source
    wholes, _, rests = zip(*(line.partition(",") for line in numbers), strict=True)
    no_codes = any(re.fullmatch(r"|0\d+", rest) for rest in rests)
    if above or no_codes or len(set(rests)) > max(len(rests) / 2, 1):
        return lone
    if np.ptp(np.array(wholes, float)) < FINE_STEP * len(wholes):
        problem = f"“{numbers[0]}” may be a time with a decimal comma, or a time and a type."
        raise InputError(path, f"{problem} Add a header: “time” or “time,event”.", "line 1")
    return source


def _upright(source: TableSource) -> TableSource:
    """MATLAB writes a vector as one row."""
    rows = next(source.blocks(), None)
    if (
        rows is None
        or len(rows) > 1
        or rows.widths[0] < 3
        or not cells.is_numeral(rows.cells).all()
    ):
        return source
    column = CellRows(rows.cells, np.arange(len(rows.cells) + 1), rows.lines.repeat(rows.widths))
    return replace(source, blocks=lambda: iter([column]))


def _read(layout: TableLayout) -> EventSheet:
    path = layout.source.path
    if layout.width > MAX_COLUMNS:
        raise NoEvents(path, f"a table of {layout.width:,} columns holds no events.")
    _require_no_lost_header(layout)
    text = layout.text()
    numeric = [name for place, name in enumerate(text) if layout.numeric[place]]
    text = text.loc[:, (text != "").any()]
    recordings = next((name for name in text if re.fullmatch(_RECORDING, words(name))), None)
    numeric = [name for name in numeric if name in text and name != recordings]
    rising = [name for name in numeric if _rises(text[name])]
    named = _named_as_times(numeric, rising)
    # Without names, the columns after the first are ends or codes.
    timed = named or _unnamed_times(text, rising)[: None if layout.header else 1]
    # A column of clock times, or with its unit in each cell, is refused by its first cell.
    timed = timed or [name for name in text if role_of(name) is Role.TIME]
    if not timed:
        problem = f"no column holds times (it has {listed(text, 5)})."
        raise NoEvents(path, f"{problem} Name one “time_s” or “time_ms”, and give it numbers.")
    units = [name for name in text if text[name].str.fullmatch(_ANY_UNIT).all()]
    unit = _unit(text[units[0]].iloc[0]) if units else _unit_among_titles(layout)
    times = tuple(_time_column(layout, text[name], unit) for name in timed)
    others = text.drop(columns=[*timed, *units, recordings], errors="ignore")
    n_measured = sum(_is_measured(others[name]) for name in others if name in numeric)
    is_data = n_measured > 1 or (n_measured == 1 and _is_sampled(times[0].ticks))
    is_sheet = not named and any(role_of(name) in IDENTIFYING for name in text)
    is_evident = _has(_OF_EVENTS, " ".join([path.stem, *text])) or not (is_data or is_sheet)
    return EventSheet(layout.source, text, times, _type_columns(others), recordings, is_evident)


def _require_no_lost_header(layout: TableLayout) -> None:
    """Above a lone column, a spoilt first time passes for the header, and that for a title."""
    name = layout.names[0]
    is_spoilt = re.search(r"(?i)\d\d|!$|^-?inf$", name) and not _has(_TIME, name)
    if layout.width == 1 and is_spoilt and any(_has(_TIME, title) for title in layout.titles[-1:]):
        problem = f"“{name[:40]}” is no plain number. Correct it, or remove its row."
        raise layout.source.error(problem, layout.head.lines[0] - 1)


def _has(pattern: str, name: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name).split())


def _named_as_times(numeric: list[str], rising: list[str]) -> list[str]:
    """A duration is no time, and an end is one only where there is no start."""
    named = [name for name in numeric if _has(_TIME, name)]
    with_unit = [name for name in rising if _unit(name) not in (None, "samples")]
    moments = [name for name in numeric if name in named + with_unit and not _has(_LENGTH, name)]
    starts = [name for name in moments if not _has(_END, name)] or moments
    # Beside times that rise, those that do not are counted from each trial's start.
    return [name for name in starts if name in rising] or starts


def _unnamed_times(text: pd.DataFrame, rising: list[str]) -> list[str]:
    """Without a telling name, times are numbers that rise, and do not just count the rows."""

    def is_other(name: str) -> bool:
        steps = np.diff(_numbers(text[name]))
        counts_rows = len(text.columns) > 1 and len(steps) and (steps == 1).all()
        is_id = role_of(name) in IDENTIFYING and not _unit(name)
        return counts_rows or is_id or _has(_LENGTH, name) or words(name) == "trial"

    return [name for name in rising if not is_other(name)]


def _numbers(text: pd.Series) -> np.ndarray:
    values = cells.parse(_cells(text), _decimal(text, None))[0]
    return values[~np.isnan(values)]


def _rises(text: pd.Series) -> bool:
    return _share_rising(_numbers(text)) >= MOSTLY


def _is_sampled(ticks: np.ndarray) -> bool:
    """Many even steps are the clock of a signal."""
    steps = np.diff(ticks)
    return len(steps) > MIN_SAMPLES and np.allclose(steps, np.median(steps), rtol=0.35, atol=0)


def _share_rising(values: np.ndarray) -> float:
    steps = np.diff(values[~np.isnan(values)])
    return float(np.mean(steps > 0)) if len(steps) else 1.0


def _cells(text: pd.Series) -> pa.Array:
    return pa.array(text.tolist(), pa.string())


def _decimal(text: pd.Series, unit: str | None) -> str | None:
    """1,234 is a fraction of seconds and a whole number of a finer unit, unless order differs."""
    column = _cells(text)
    proven, two_way = cells.decimal_evidence(column)
    if proven or not two_way.any():
        return proven
    signs = ",." if "," in text[two_way].iloc[0] else ".,"
    likely_first = signs[::-1] if unit in ("ms", "us", "samples") else signs
    return max(likely_first, key=lambda sign: _share_rising(cells.parse(column, sign)[0]))


def _time_column(layout: TableLayout, text: pd.Series, usual_unit: str | None) -> TimeColumn:
    name = str(text.name)
    unit = _unit(name) or usual_unit
    ticks, is_word = cells.parse(_cells(text), _decimal(text, unit))
    if is_word.any():
        problem = f"“{text[is_word].iloc[0][:40]}” is no plain number."
        remedy = "Give each time as one, with its unit in the header."
        raise layout.source.error(f"{problem} {remedy}", text.index[is_word][0], name)
    return TimeColumn(name, ticks, unit, _stands_for(name) if layout.header else "")


def _unit(name: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    # Words come before the unit, as in "US onset (s)".
    said = reversed(words(spaced).split())
    return next(
        (u for word in said for u, names in UNITS.items() if re.fullmatch(names, word)), None
    )


def _unit_among_titles(layout: TableLayout) -> str | None:
    """Take a row of units below the header, or a title such as "Times in ms"."""
    stated = rf"(?i)(?:\bin |\(|\[|^(?=\w+$)|\bunits?: ?)({_ANY_UNIT})\b"
    units = {_unit(found) for title in layout.titles for found in re.findall(stated, title)}
    return units.pop() if len(units) == 1 else None


def _stands_for(name: str) -> str:
    """Return "Tone" for "Tone onset (ms)", and nothing for "time_s"."""
    parts = re.findall(r"[^\W_]+", name)
    if parts and re.fullmatch(_ANY_UNIT, parts[-1].casefold()) and len(parts) > 1:
        parts.pop()
    plain = rf"t|ts|in|start|onsets?|(event ?)?(times?)?(stamps?)?|events?|{_ANY_UNIT}"
    kept = [part for part in parts if part == "US" or not re.fullmatch(plain, part.casefold())]
    return " ".join(kept)


def _type_columns(text: pd.DataFrame) -> tuple[str, ...]:
    """Return the one that is named as such, or else all whose values recur; words first."""
    for pattern in _TYPE:
        if named := [name for name in text if re.fullmatch(pattern, words(name))]:
            return tuple(named)
    varied = [name for name in text if text[name].nunique() > 1]
    usable = [name for name in varied if not _has(f"{_LENGTH}|{_END}", name)]
    is_text = {name: not cells.is_numeral(_cells(text[name])).any() for name in usable}
    recurring = [name for name in usable if text[name].nunique() <= len(text) / 2]
    worded = [name for name in usable if is_text[name] and role_of(name) not in IDENTIFYING]
    return tuple(sorted(recurring, key=lambda name: not is_text[name]) or worded)


def _is_measured(text: pd.Series) -> bool:
    name = str(text.name)
    is_about_events = _has(f"{_LENGTH}|{_END}", name) or role_of(name) in IDENTIFYING
    return not is_about_events and text.nunique() > len(text) / 2
