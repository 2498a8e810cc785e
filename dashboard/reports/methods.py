"""The methods paragraph, written from the record of what was done."""

import re
from collections.abc import Sequence

import pandas as pd

from dashboard import __version__
from dashboard.analysis import description, tables
from dashboard.analysis.fitting import DEFAULT_SCALE
from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.core.dataset import NO_UNIT, Dataset, Kind
from dashboard.core.ledger import FEATURES, KEPT, ROWS, Step
from dashboard.core.options import FitOptions
from dashboard.core.wording import percent
from dashboard.server.sorts import labels_of

MAX_NAMED = 6
_RULES = {
    "variant_call_rate": "variant call rate under {}",
    "sample_call_rate": "sample call rate under {}",
    "maf": "minor allele frequency under {}",
    "prune_r2": "r² above {}",
    "kinship": "kinship above {}",
    "outlier_sd": "scores more than {} SD out",
}
_SCALINGS = {
    "binomial": "centred and divided by the binomial standard deviation at its allele frequency",
    "standard": "centred and scaled to unit variance",
    "none": "centred and not scaled",
}
_FEATURES = {Kind.GENOTYPES: "variant", Kind.WAVEFORMS: "waveform sample", Kind.TABLE: "column"}
# The ledger's steps are told in full, so the notes that sum them up are not repeated.
_TOLD = ("Fitted on ", "In the noise")
SOFTWARE = f"The analysis was done with Eigenlens {__version__}."
CARRIED = "Units were taken from the file."
REALIGNED = "Spikes were realigned to a fraction of a sample."


def of_data(dataset: Dataset, files: Sequence[str], electrode: int | None = None) -> str:
    source = f" from {listed(files) if len(files) <= MAX_NAMED else f'{len(files)} files'}" * bool(
        files
    )
    part = [dataset.name, "" if electrode is None else f"electrode {electrode}"]
    where = f" ({', '.join(filter(None, part))})" * any(part)
    rate = dataset.snippets and dataset.snippets.sampling_rate_hz
    sampled = f", sampled at {rate / 1000:.4g} kHz{',' * bool(files)}" if rate else ""
    read = f"We read {description.size(dataset)}{sampled}{source}{where}"
    detection = dataset.facts.get("Detection", "")
    return joined(f"{read}.", detection and f"They were detected in the signal at {detection}.")


def of_fit(analysis: Analysis, options: FitOptions) -> str:
    outcome, kind = analysis.outcome, analysis.dataset.kind
    assert outcome.ledger
    ledger, basis = outcome.ledger, outcome.model.basis
    left_out, projected = (
        listed([_step(s, options) for s in ledger.steps if s.axis == axis and s.left_out])
        for axis in (FEATURES, ROWS)
    )
    idle = listed([_rule(s, options) for s in ledger.steps if _applied(s) and not s.left_out])
    n_rows, n_features = (int((codes == KEPT).sum()) for codes in (ledger.rows, ledger.features))
    shares = listed([percent(share) for share in basis.fractions[:3]])
    names = listed(analysis.names[:3])
    return joined(
        left_out and f"Of the {len(ledger.features):,} {kind.features}, we left out {left_out}.",
        projected
        and f"These {kind.observations} were left out of the fit and projected: {projected}.",
        idle and f"Screening for {idle} left nothing out.",
        f"Each {_FEATURES[kind]} was {_SCALINGS[options.scale or DEFAULT_SCALE[kind]]}.",
        f"We computed {len(basis)} principal component{'s' * (len(basis) > 1)} of {n_rows:,} "
        f"{kind.observations} × {n_features:,} {kind.features}; {names} "
        f"hold{'s' * (len(basis) == 1)} {shares} of the total variance.",
        *(note for note in outcome.notes if _is_method(note, analysis)),
    )


def of_projection(analysis: Analysis) -> str:
    dataset, fractions = analysis.dataset, analysis.outcome.projection.fractions
    how = " by least squares on each sample's own calls" * (dataset.kind is Kind.GENOTYPES)
    return joined(
        f"These {dataset.kind.observations} were centred and scaled as the reference was, and "
        f"projected onto its components{how}. There, {listed(analysis.names[:2])} "
        f"hold{'s' * (len(fractions) == 1)} {percent(fractions[:2].sum())} of their variance.",
        *(note for note in analysis.notes if _is_method(note, analysis)),
    )


def of_units(analysis: Analysis, source: str) -> str:
    """`source` says in a sentence where the units came from."""
    if not analysis.dataset.snippets or not (labels := labels_of(analysis.dataset)).any():
        return ""
    noise = analysis.sort.noise_units if isinstance(analysis, SortedAnalysis) else ()
    counts = pd.Series(labels).value_counts().drop([NO_UNIT, *noise], errors="ignore")
    result = (
        f"Of the {len(labels):,} spikes, {counts.sum():,} are in {len(counts)} "
        f"unit{'s' * (len(counts) != 1)}."
    )
    return joined(source, result)


def of_sort(n_units: int, sorted_share: float, seed: int, repeated: bool) -> str:
    how = "with the templates of an earlier sort" if repeated else "automatically"
    return (
        f"Each electrode was sorted {how} (seed {seed}), which gave {n_units} "
        f"unit{'s' * (n_units != 1)} holding {percent(sorted_share)} of the spikes."
    )


def _is_method(note: str, analysis: Analysis) -> bool:
    """Findings and advice on options are no methods."""
    advice = re.search(r"\s--[a-z]", note)
    return not (advice or note.startswith(_TOLD) or note in tables.findings(analysis))


def _applied(step: Step) -> bool:
    """A threshold that was applied belongs in the methods, even if nothing fell under it."""
    return step.name in _RULES and step.threshold is not None and not (step.off or step.skipped)


def _rule(step: Step, options: FitOptions) -> str:
    if _applied(step):
        return _RULES[step.name].format(f"{step.threshold:.3g}")
    return getattr(options, step.name) if step.name in ("chromosomes", "exclude") else ""


def _step(step: Step, options: FitOptions) -> str:
    rule = _rule(step, options)
    return f"{step.left_out:,} {step.reason}" + f" ({rule})" * bool(rule)


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
