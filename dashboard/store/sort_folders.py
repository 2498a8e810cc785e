"""The folder of a sort: its labels, its templates, and each electrode's scores for the figure."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from dashboard.analysis.repeating import SortTemplates
from dashboard.analysis.result import Analysis
from dashboard.core.dataset import Kind
from dashboard.core.model import Model, SnippetFormat
from dashboard.errors import InputError
from dashboard.spikes.templates import Template
from dashboard.store import packing
from dashboard.store.files import read_record, write_record
from dashboard.store.folders import SORT, Arrays, NewResult, read_arrays, reading

ARRAYS, ABOUT = "electrodes.npz", "about.json"


def packed(analysis: Analysis) -> Arrays:
    """Return what the figure of one electrode needs."""
    basis = packing.packed_basis(analysis.outcome.model.basis)
    return packing.packed(analysis) | {f"basis/{name}": one for name, one in basis.items()}


def write(
    result: NewResult,
    templates: SortTemplates,
    drawable: Mapping[int, Arrays],
    about: Mapping[str, Any],
) -> None:
    """`drawable` holds electrodes that are `packed`."""
    arrays = {f"{n}/{name}": one for n, own in drawable.items() for name, one in own.items()}
    result.write_arrays(ARRAYS, arrays)
    write_record(result.folder / ABOUT, {"electrodes": list(drawable), **about})
    kept = {
        str(electrode): [asdict(one) | {"mean": one.mean.tolist()} for one in found]
        for electrode, found in templates.templates.items()
    }
    result.record |= {
        "form": asdict(templates.form),
        "realigned": templates.realigned,
        "templates": kept,
    }


def load_templates(folder: Path) -> SortTemplates:
    with reading(folder, SORT) as record:
        templates = {
            int(electrode): tuple(
                Template(**t | {"mean": np.array(t["mean"], float)}) for t in found
            )
            for electrode, found in record["templates"].items()
        }
        return SortTemplates(
            SnippetFormat.from_record(record["form"]), record["realigned"], templates
        )


def load(folder: Path, electrode: int | None = None) -> Analysis:
    """Open the scores of this electrode, or of the first."""
    with reading(folder, SORT) as record:
        about = read_record(folder / ABOUT)
        present = about["electrodes"]
        chosen = next(iter(present), None) if electrode is None else electrode
        if chosen not in present:
            remedy = (
                f"Choose from {', '.join(map(str, present))}" if present else "Sort more spikes"
            )
            raise InputError(folder, f"there are no spikes to draw on that electrode. {remedy}.")
        basis = packing.unpacked_basis(read_arrays(folder / ARRAYS, f"{chosen}/basis/"))
        snippets = SnippetFormat.from_record(record["form"]).snippets
        model = Model(Kind.WAVEFORMS, basis, len(basis.components), None, snippets)
        analysis = packing.unpacked(read_arrays(folder / ARRAYS, f"{chosen}/"), model)
    assert analysis.stored
    files = {name: folder / name for name in ("units.csv", "labels.csv")}
    stored = replace(analysis.stored, record=about, files=files)
    return replace(analysis, electrode=chosen if len(present) > 1 else None, stored=stored)
