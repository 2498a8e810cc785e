"""Reads the datasets among several files as the recordings of one, or as one recording."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dashboard.analysis.parts import with_sheets
from dashboard.readers.contract import Contents, NeedsAnswer, ReadOptions
from dashboard.readers.drops import Found, read_drop
from dashboard.readers.events import require_one_owner
from dashboard.spikes.joined import join


def answered(found: Found) -> Contents:
    if isinstance(found.contents, NeedsAnswer):
        raise found.contents
    return with_sheets(found.contents, found.sheets)


def together(sources: Sequence[Found], parts: Sequence[Contents]) -> Contents:
    """Several datasets become the recordings of one."""
    if len(parts) == 1:
        return parts[0]
    recordings = [
        replace(dataset, name=f"{found.files[0].name} {dataset.name}".strip())
        for found, part in zip(sources, parts, strict=True)
        for dataset in part.recordings
    ]
    formats = ", ".join(dict.fromkeys(part.format for part in parts))
    choices = {
        choice.option: choice for part in parts for choice in part.choices if not choice.chosen
    }
    return Contents(formats, tuple(recordings), tuple(choices.values()))


def as_one(contents: Contents, tables: Sequence[Path]) -> Contents:
    """Join the recordings. Those of these `tables` that list events must say whose they are."""
    if len(contents.recordings) == 1:
        return contents
    for path in tables:
        require_one_owner(contents.recordings, path)
    return replace(contents, recordings=(join(contents.recordings),), signals=())


def read_as_one(paths: Sequence[Path], options: ReadOptions) -> Contents:
    drop = read_drop(paths, options)
    for error in drop.refused.values():
        raise error
    contents = together(drop.found, [answered(found) for found in drop.found])
    return as_one(contents, paths)
