"""Joins a source's sheets to what was read. A large sheet takes seconds, so this is a step."""

from dataclasses import dataclass, fields, replace

import pandas as pd

from dashboard.analysis.parts import with_sheets
from dashboard.analysis.request import Cache, Source, cache_key
from dashboard.core import progress
from dashboard.readers.contract import Contents


@dataclass(frozen=True)
class Annotated:
    """The fields of a recording that sheets change. They are cached apart from its matrix."""

    annotations: pd.DataFrame
    group: str | None
    facts: dict[str, str]
    events: pd.DataFrame | None


def annotated(source: Source, cache: Cache) -> Contents:
    contents = source.read(cache)
    if not source.sheets:
        return contents
    # What is noted of a sheet that is missing or cut short must not outlast its return.
    sheets = [(str(path), path.is_file() and path.stat().st_size) for path in source.sheets]
    key = cache_key("sheets", source.key, [one.facts for one in contents.recordings], sheets)
    changes = cache.errand(key, f"Reading the sheets of {source.name}", _joined, source)
    pairs = zip(contents.recordings, changes, strict=True)
    return replace(contents, recordings=tuple(replace(one, **vars(new)) for one, new in pairs))


def _joined(cache: Cache, source: Source) -> tuple[Annotated, ...]:
    contents = source.read(cache)
    for done, sheet in enumerate(source.sheets):
        progress.report(f"Joining {sheet.name}", done / len(source.sheets))
        contents = with_sheets(contents, [sheet], source.sheets_may_lapse)
    names = [field.name for field in fields(Annotated)]
    return tuple(Annotated(*(getattr(one, name) for name in names)) for one in contents.recordings)
