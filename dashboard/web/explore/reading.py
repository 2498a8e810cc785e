"""What was read. It is open while it is new or holds a doubt, and otherwise folded."""

import hashlib
from typing import Any

from dash import html

from dashboard.analysis import description
from dashboard.analysis.notes import Topic
from dashboard.analysis.parts import open_choices
from dashboard.analysis.result import Analysis
from dashboard.core.dataset import Dataset
from dashboard.readers.contract import Contents
from dashboard.spikes.artefacts import ARTEFACT
from dashboard.store.entries import Entry
from dashboard.web import widgets

# Facts that only describe a sound file. Any other may be a warning, so a new kind is not hidden.
_ROUTINE = (
    *("Alignment", "Alleles", "Alleles of a call", "Calls", "Channels", "Chromosomes"),
    *("Counted allele", "Decimal sign", "Described by", "Detection", "Eigenvalues", "Files"),
    *("Folder", "Ids from", "Joined", "Name", "Names", "Polarity", "Samples", "Sampling rate"),
    *("Scores", "Series", "Shares of variance", "Signal", "Sort", "Stored", "Stored as", "Stream"),
    *("Table", "Time unit", "Title", "Units from", "Variable", "Variables", "Worksheet"),
)


def section(
    entry: Entry, contents: Contents, dataset: Dataset, analysis: Analysis | None
) -> html.Section:
    """Notes on the fit say what it left out, so they stay in sight."""
    found = doubts(contents, dataset)
    is_edited = analysis and analysis.is_editable and analysis.labelling.history.steps
    is_new = not (found or is_edited)
    # assets/folds.js remembers the fold under this name, and shuts a new one that has been seen.
    about = hashlib.sha256(ascii([entry.reading, entry.sheets, found]).encode()).hexdigest()[:12]
    marks: Any = widgets.data(about=about, new="true" if is_new else "")
    title = html.Summary(["What was read", html.Span(description.size(dataset), className="gist")])
    facts = widgets.facts_list(description.facts(contents, dataset))
    fold = html.Details([title, facts], open=bool(found or is_new), className="fold", **marks)
    notes = analysis.notes_on(Topic.SUMMARY, Topic.METHOD) if analysis else []
    return html.Section(
        [fold, html.Div([html.P(note) for note in notes], className="notes")], "what-was-read"
    )


def doubts(contents: Contents, dataset: Dataset) -> list[str]:
    """Return what a user may have to act on."""
    found = [choice.question for choice in open_choices(contents)]
    if ARTEFACT in dataset.annotations and dataset.annotations[ARTEFACT].notna().any():
        found.append(ARTEFACT)
    facts = dataset.facts.items()
    return found + [
        f"{name}: {text}" for name, text in facts if not _is_routine(name, text, dataset)
    ]


def _is_routine(label: str, text: str, dataset: Dataset) -> bool:
    if label == "Gain":
        return bool(dataset.snippets and dataset.snippets.microvolts)
    if label == "Times from":
        return dataset.times_s is not None
    if label.startswith("Labels from"):
        return text.startswith(f"{len(dataset):,} of {len(dataset):,} ") and "skipped" not in text
    return label in _ROUTINE or label.startswith("Labels, not")
