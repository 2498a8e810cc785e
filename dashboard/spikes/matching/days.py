"""Is it the same neuron? The answer for a series of days."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.core.parallel import single_threaded_blas
from dashboard.core.wording import numbered
from dashboard.errors import EigenlensError
from dashboard.spikes.matching.evidence import evidence_columns
from dashboard.spikes.matching.linking import Links, link_units
from dashboard.spikes.matching.spreads import PRIOR_PAIRS
from dashboard.spikes.matching.units import Units, collect_units
from dashboard.spikes.matching.verdicts import SAME, false_match_rate

_NO_LINKS = Links(*(np.empty(0, kind) for kind in (int, int, float, str, float)))


@dataclass(frozen=True)
class Matching:
    # PAIR_KEY, probability, verdict, then EVIDENCE. Days count from 1.
    pairs: pd.DataFrame
    units: pd.DataFrame  # day, electrode, unit, spikes
    false_match_rate: float | None  # expected among the `same` verdicts; None without any
    notes: tuple[str, ...]


def match_days(days: Sequence[Dataset]) -> Matching:
    """Match the units that these days carry. The days are in order, and already in line."""
    if len(days) < 2:
        raise EigenlensError("Matching units takes two days or more. Add another recording.")
    if days[0].snippets is None or any(day.snippets != days[0].snippets for day in days):
        raise EigenlensError("Units can be matched only between spike waveforms of one form.")
    units = collect_units(days)
    with single_threaded_blas():
        found = link_units(units) if len(units.table) else [_NO_LINKS]
    pairs = _table(units, found)
    notes = (*_notes_on_days(units, len(days)), *_notes_on_priors(pairs))
    return Matching(pairs, units.table, false_match_rate(pairs), notes)


def _table(units: Units, found: list[Links]) -> pd.DataFrame:
    links = Links(*map(np.concatenate, zip(*(vars(part).values() for part in found), strict=True)))
    day, electrode, unit = (units.table[name].to_numpy() for name in ("day", "electrode", "unit"))
    columns = {
        "electrode": electrode[links.a],
        "day_a": day[links.a],
        "unit_a": unit[links.a],
        "day_b": day[links.b],
        "unit_b": unit[links.b],
        "probability": links.probability.clip(0, 1),
        "verdict": links.verdict,
    }
    pairs = pd.DataFrame(columns | evidence_columns(units, links.a, links.b, links.similarity))
    return pairs.sort_values(["day_a", "day_b", "electrode", "unit_a", "unit_b"], ignore_index=True)


def _notes_on_days(units: Units, n_days: int) -> Iterator[str]:
    electrodes = units.table.groupby("day")["electrode"].agg(set).to_dict()
    if empty := [day for day in range(1, n_days + 1) if day not in electrodes]:
        yield f"There are no units on {numbered('day', empty)}."
    for day, used in electrodes.items():
        if day + 1 in electrodes and not used & electrodes[day + 1]:
            yield f"Days {day} and {day + 1} have no electrode number with units in common."
    if untimed := units.table["day"][np.isnan(units.durations_s)].unique().tolist():
        yield f"There are no spike times on {numbered('day', untimed)}, so only waveforms count there."


def _notes_on_priors(pairs: pd.DataFrame) -> Iterator[str]:
    if pairs["electrode"].nunique() == 1:
        yield (
            "With a single electrode there are no units elsewhere to show how alike different "
            "neurons are, so the probabilities and the false-match rate rest on stated priors."
        )
    elif len(pairs) and (pairs["verdict"] == SAME).sum() < PRIOR_PAIRS:
        yield "Few units match, so how much a neuron changes in a day rests on stated priors."
