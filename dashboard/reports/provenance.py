"""The record that a result keeps of how it was made: its methods, inputs and software."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dashboard import __version__
from dashboard.analysis import pipeline
from dashboard.analysis.following import Matches
from dashboard.analysis.request import Cache, Request
from dashboard.analysis.result import Analysis
from dashboard.core.wording import joined
from dashboard.reports import methods
from dashboard.store import digests

LIBRARIES = ("numpy", "scipy", "pandas", "numba", "matplotlib")
Record = dict[str, Any]


def of_analysis(analysis: Analysis) -> Record:
    if analysis.stored:
        return dict(analysis.stored.record)
    assert analysis.request
    earlier = of_analysis(analysis.reference) if analysis.reference else {}
    return record(methods.of_analysis(analysis), inputs_of([analysis.request]), earlier)


def of_match(matches: Matches, requests: Sequence[Request], cache: Cache) -> Record:
    sortings = [methods.of_sorting(*pipeline.part_and_edits(one, cache)) for one in requests]
    return record(methods.of_days(matches, sortings), inputs_of(requests))


def inputs_of(requests: Iterable[Request]) -> list[Path]:
    paths = (path for one in requests for path in (*one.source.files, *one.source.sheets))
    return list(dict.fromkeys(paths))


def record(text: str, paths: Iterable[Path], earlier: Mapping[str, Any] | None = None) -> Record:
    """`earlier` is the record of what this builds on, such as a projection's reference."""
    earlier = earlier or {}
    known = earlier.get("inputs", [])
    # A program may have removed a reference's file since it was read.
    own = [_hashed(path) for path in paths if path.exists()]
    versions = {"Eigenlens": __version__, "Python": platform.python_version()}
    said_already = earlier.get("versions", {}).get("Eigenlens") == __version__
    software = "" if said_already else f"We used Eigenlens {__version__}."
    return {
        "methods": joined(earlier.get("methods"), software, text),
        "inputs": [*known, *(one for one in own if one not in known)],
        "versions": versions | {name: version(name) for name in LIBRARIES},
    }


def _hashed(path: Path) -> Record:
    return {"name": path.name, "size_bytes": path.stat().st_size, "sha256": digests.sha256(path)}
