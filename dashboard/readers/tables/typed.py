"""Rows of genotypes as people type or paste them, such as `Individual 1: 11111`."""

import re
from functools import partial
from pathlib import Path

from dashboard.readers.tables.cells import CellRows, TableSource
from dashboard.readers.tables.text import first_lines, split_file

FORMAT = "Typed rows of genotypes"
_SEPARATORS = re.compile(r"[\s,;]+")
_RUN = r"[0129]{2,}"
_LIST = r"(?:-1|[0129]|NA)(?:[\s,;]+(?:-1|[0129]|NA))+"
# A longer name is no name.
_TEXT = r'[^:\t,;"]{1,80}'


def _form(name: str, calls: str) -> re.Pattern[str]:
    return re.compile(rf'"?{name}"?\[?(?P<calls>{calls})\]*"?')


_BARE = _form("(?P<name>)", _RUN)
_BRACKETED = _form(r"(?P<name>)\[+", _LIST)
# `Individual 1 0 1 1`, where only the other rows tell the name's number from a call.
_NUMBERED = _form(r"(?P<name>[^\W\d_]{3,80} +\d+)[\s,;]+", rf"{_RUN}|{_LIST}")
_FORMS = (
    _form(rf'(?P<name>{_TEXT})"?[:=][\s,;]+', rf"{_RUN}|{_LIST}"),
    _form(rf'(?P<name>(?=[^\W\d]){_TEXT})"?:', _RUN),
    _BARE,
    _BRACKETED,
    _NUMBERED,
    _form(r"(?P<name>\d{1,3})[.)]?[\s,;]+", r"[0129]{4,}"),
    _form(r'(?P<name>[^\W\d][^\s,;"]{0,80}(?: [^\W\d]\w*)?)"?[\s,;]+', r"[0129]{3,}"),
)
_NAMELESS = (_BARE, _BRACKETED)
_NAMED_RUN = re.compile(rf"(?:({_TEXT}):\s*)?([0129]{{3,}})(?:[\s,;/.]+|$)")
_ONE_LINE_OF_RUNS = re.compile(rf"(?:(?>{_NAMED_RUN.pattern})){{2,}}")


def typed_source(path: Path) -> TableSource | None:
    lines = [_trimmed(line) for line in first_lines(path)]
    if len(lines) == 1 and _ONE_LINE_OF_RUNS.fullmatch(lines[0]):
        named = ":" in lines[0]
        runs = [[name, *run] if named else list(run) for name, run in _NAMED_RUN.findall(lines[0])]
        rows = CellRows.of(runs, range(1, len(runs) + 1))
        return TableSource(path, FORMAT, lambda: iter([rows]), rows_are_named=named)
    for form in _FORMS:
        found = list(filter(None, map(form.fullmatch, lines)))
        if 2 * len(found) > len(lines) and (form is not _NUMBERED or _counts_up(found)):
            rewrite = partial(_as_cells, form, min(len(_calls(match)) for match in found))
            blocks = partial(split_file, path, "\t", rewrite)
            return TableSource(path, FORMAT, blocks, "\t", rows_are_named=form not in _NAMELESS)
    return None


def _trimmed(line: str) -> str:
    return line.strip().rstrip(",;. \t")


def _counts_up(found: list[re.Match[str]]) -> bool:
    words, numbers = zip(*(match["name"].lower().split() for match in found), strict=True)
    has_calls = all(len(_calls(match)) > 2 for match in found)
    return has_calls and len(set(words)) == 1 and len(set(numbers)) == len(numbers) > 1


def _calls(match: re.Match[str]) -> list[str]:
    calls = _SEPARATORS.split(match["calls"])
    return calls if len(calls) > 1 else list(calls[0])


def _as_cells(form: re.Pattern[str], n_calls: int, line: str) -> str:
    """Return the line with a tab between any two cells."""
    line = _trimmed(line)
    first = 1 if form in _NAMELESS else 0  # the cell to start from, as the name comes first
    if match := form.fullmatch(line):
        return "\t".join([match["name"], *_calls(match)][first:])
    name, colon, rest = line.partition(":")
    words = _SEPARATORS.split(rest.strip() if colon else line)
    if 2 * sum(map(str.isdigit, words[-1])) >= n_calls and len(words) <= 3 and len(words[-1]) > 1:
        # A run with a slip in it, to which the table's checks will point.
        return "\t".join([name if colon else " ".join(words[:-1]), *words[-1]][first:])
    if len(words) < n_calls and not (colon and words[0].isdigit()):
        return line and f"# {' '.join(line.split())}"
    return "\t".join([name, *words] if colon else words)
