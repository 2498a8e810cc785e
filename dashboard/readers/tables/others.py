"""Says what a text file is when it holds no data to analyse."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from dashboard.core.wording import listed
from dashboard.errors import InputError
from dashboard.readers.contract import NoData
from dashboard.readers.genotypes.partners import beside, ending, stem
from dashboard.readers.tables.cells import matches
from dashboard.readers.tables.columns import Columns
from dashboard.readers.tables.layout import TableLayout
from dashboard.readers.tables.text import find_delimiter, first_lines

_USE_AS_LABELS = "Drop it together with the data that it describes, or give it with --labels."
_USE_AS_EVENTS = "If they are events, drop it with their spikes, or give it with --events."
_OPEN_DATA = "Open the genotypes, the waveforms or a table of numbers instead."
_PARTNERS = {
    ".fam": (".bed", ".bim"),
    ".psam": (".pgen", ".pvar"),
    ".ind": (".geno", ".snp"),
}
# Searched for in a file's first lines.
_KNOWN_TEXTS = {
    "a parameter file of smartpca or convertf": r"(?m)^(genotype|snp|indiv|evecout)name:",
    "smartpca's Tracy–Widom test of eigenvalues": r"\A.*eigenvalue.*twstat",
    "EIGENSOFT's table of the Tracy–Widom distribution": r"\A#.*table of TW",
    "JSON, not a table": r'\A\s*(\{\s*["}]|\[[\s\[]*([{"]|-?\d+\.\d))',
    "a web page or XML, not a table": r"(?i)\A\s*<([?!]|html)",
    "a PDF document": r"\A%PDF",
}
_SPELLED_CALL = r"^([ACGT][/|]?[ACGT]?|\d[/|]\d)$"
_MIN_SPELLED_COLUMNS = 8
_LINE_START = 1000
_SENTENCE = re.compile(r"(?:\b[^\W\d_]+[,.;:]? ){2}[^\W\d_]+")


class OnlyLabels(InputError):
    """The file is a sample sheet, with no data of its own."""


def refuse_known_text(path: Path) -> None:
    if ending(path) in _PARTNERS:
        raise OnlyLabels(path, _lone_sample_list(path))
    if ending(path) == ".tfam":
        problem = "this is the sample sheet of a .tped file."
        raise OnlyLabels(path, f"{problem} {_USE_AS_LABELS}")
    text = "\n".join(line[:_LINE_START] for line in first_lines(path))
    for what, pattern in _KNOWN_TEXTS.items():
        if re.search(pattern, text):
            raise NoData(path, f"this is {what}. {_OPEN_DATA}")


def refuse_prose(path: Path) -> None:
    """For text that failed as a table: is it sentences, which no delimiter cuts evenly?"""
    lines = [line[:_LINE_START] for line in first_lines(path)]
    if 3 * sum(bool(_SENTENCE.search(line)) for line in lines) <= len(lines):
        return
    separator = find_delimiter(lines).strip(" ") or None
    widths = Counter(len(line.split(separator)) for line in lines)
    if len(lines) < 3 or ending(path) == ".md" or max(widths.values()) < 0.7 * len(lines):
        is_licence = re.search(r"(?i)copyright|licen[cs]e", path.name + lines[0])
        what = "a licence" if is_licence else "prose"
        raise NoData(path, f"this is {what}, not a table. {_OPEN_DATA}")


def refuse_spelled_calls(layout: TableLayout) -> None:
    """Otherwise the few numbers beside the calls, such as positions, would pass for the data."""
    text = np.flatnonzero(~layout.numeric)
    if len(text) < max(_MIN_SPELLED_COLUMNS, layout.width / 2):
        return
    cells = layout.head.columns(text)
    is_call = matches(cells, _SPELLED_CALL)
    if is_call.mean() > 0.5:
        row, column = divmod(int(is_call.argmax()), len(text))
        problem = f"“{cells[int(is_call.argmax())]}” spells out a genotype, as most cells do."
        remedy = "Export the calls as VCF, as PLINK files, or as counts 0, 1 and 2."
        raise layout.error(f"{problem} {remedy}", layout.head.lines[row], text[column])


def refuse_without_numbers(layout: TableLayout, columns: Columns, forced: bool) -> None:
    """PCA needs two columns of numbers, though a user may insist on one."""
    path = layout.source.path
    if len(columns.values) + len(columns.times) >= (1 if forced else 2) and len(columns.values):
        return
    if len(columns.times):
        refusal = OnlyLabels if len(columns.labels) else NoData
        raise refusal(path, f"this has times, but no two columns of measurements. {_USE_AS_EVENTS}")
    if len(columns.labels):
        what = "a sample sheet: it has ids or labels, but no two columns of measurements"
        raise OnlyLabels(path, f"this is {what}. {_USE_AS_LABELS}")
    if ending(path) in (".eval", ".eigenval"):
        raise NoData(path, f"these are the eigenvalues of a finished PCA. {_OPEN_DATA}")
    raise NoData(
        path,
        "this is a single column of numbers, such as eigenvalues or times. "
        "If it is a recorded signal, give --kind continuous.",
    )


def _lone_sample_list(path: Path) -> str:
    partners = {stem(path) + end: beside(path, [end]) for end in _PARTNERS[ending(path)]}
    if absent := [name for name, found in partners.items() if not found]:
        return f"this is a sample sheet, and its genotypes lack {listed(absent)}. {_USE_AS_LABELS}"
    return f"this lists the samples of {next(iter(partners))}. Open that file, or all together."
