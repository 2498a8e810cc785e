"""Decides what a table holds, and reads it as that."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dashboard.core.wording import listed
from dashboard.errors import InputError
from dashboard.readers.arrays.options import KIND_LABELS, check_options
from dashboard.readers.contract import Candidate, Choice, Contents, Format, NeedsAnswer, ReadOptions
from dashboard.readers.tables.columns import sort_columns
from dashboard.readers.tables.genotypes import looks_like_genotypes, read_genotypes
from dashboard.readers.tables.layout import Layout, find_layout
from dashboard.readers.tables.measurements import read_measurements
from dashboard.readers.tables.others import (
    refuse_known_text,
    refuse_prose,
    refuse_spelled_calls,
    refuse_without_numbers,
)
from dashboard.readers.tables.parse import read_table
from dashboard.readers.tables.rows import Source
from dashboard.readers.tables.smartpca import evec_names
from dashboard.readers.tables.table import Table
from dashboard.readers.tables.text import is_text, text_source
from dashboard.readers.tables.typed import typed_source
from dashboard.readers.tables.waveforms import looks_like_waveforms, read_signal, read_waveforms
from dashboard.readers.tables.workbook import is_workbook, worksheet_sources

_READERS = {
    "genotypes": read_genotypes,
    "waveforms": read_waveforms,
    "continuous": read_signal,
    "table": read_measurements,
}


def read_text(paths: Sequence[Path], options: ReadOptions) -> Contents:
    path = paths[0]
    check_options(path, options)
    refuse_known_text(path)
    typed = typed_source(path) if options.kind != "continuous" else None
    try:
        return read_source(typed or text_source(path), options)
    except NeedsAnswer:
        raise
    except InputError:
        refuse_prose(path)
        raise


def read_workbook(paths: Sequence[Path], options: ReadOptions) -> Contents:
    path = paths[0]
    check_options(path, options)
    sources = {source.worksheet: source for source in worksheet_sources(path)}
    if options.variable not in (None, *sources):
        problem = f"has no filled worksheet named {options.variable}."
        raise InputError(path, f"{problem} Give --variable {listed(sources, last='or')}.")
    candidates = tuple(Candidate(name, name, _preview(source)) for name, source in sources.items())
    choice = Choice("variable", "Which worksheet holds the data?", candidates)
    filled = [name for name, source in sources.items() if _holds_numbers(source)]
    if options.variable is None and len(filled) > 1:
        raise NeedsAnswer(path, choice)
    name = options.variable or next(iter(filled or sources))
    choices = (replace(choice, chosen=name),) if len(sources) > 1 else ()
    return read_source(sources[name], options, choices)


def _preview(source: Source) -> str:
    rows = next(source.blocks(), None)
    return "" if rows is None else ", ".join(filter(None, rows.row(0)))[:60]


def _holds_numbers(source: Source) -> bool:
    try:
        return len(sort_columns(find_layout(source)).values) > 1
    except InputError:
        # A worksheet that may be the data, with a fault in it, must not be passed over.
        return True


def _layout(source: Source) -> Layout:
    layout = find_layout(source)
    if names := evec_names(layout):
        return replace(layout, header=names, source=replace(source, format="smartpca scores"))
    return layout


def read_source(source: Source, options: ReadOptions, choices: tuple[Choice, ...] = ()) -> Contents:
    layout = _layout(source)
    refuse_spelled_calls(layout)
    columns = sort_columns(layout)
    refuse_without_numbers(layout, columns, forced=options.kind is not None)
    table = read_table(layout, columns, options.decimal)
    kind = options.kind or _kind(table, options)
    contents = _READERS[kind](table, replace(options, kind=kind))
    kinds = tuple(Candidate(value, label) for value, label in KIND_LABELS.items())
    kind_choice = Choice("kind", "What does the table hold?", kinds, kind)
    others = (choice for choice in contents.choices if choice.option != "kind")
    return replace(contents, choices=(*choices, kind_choice, *table.choices, *others))


def _kind(table: Table, options: ReadOptions) -> str:
    if options.axes and "features" in options.axes.lower():
        return "table"
    if options.axes:
        return "genotypes" if "variants" in options.axes.lower() else "waveforms"
    if looks_like_genotypes(table):
        return "genotypes"
    return "waveforms" if looks_like_waveforms(table) else "table"


WORKBOOK = Format("Excel workbook", lambda path, head: is_workbook(path), read_workbook)
TEXT = Format("Text table", lambda path, head: is_text(head), read_text)
