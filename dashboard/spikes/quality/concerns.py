"""What is doubtful about each unit of a table, and how much that weighs."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from dashboard.core.dataset import UNIT
from dashboard.spikes.quality.metrics import Record

NO_UNITS_SCORE = 0.5
MAX_CONTAMINATION = 0.1
MERGE_WITH, MERGE_WEIGHT = "merge_with", 4.0
MERGE_WORDS = "Like unit {}", "may be one neuron with unit {}"


@dataclass(frozen=True)
class Check:
    """A unit is doubtful beyond `limit`, and counts for twice the `weight` from `worst` on."""

    key: str
    limit: float
    worst: float
    weight: float
    label: str
    words: str


# Signs of a wrong sort weigh more than signs of a poor recording, which no edit mends.
CHECKS = (
    Check(
        "mains_share", 0, 0.8, 3, "Mains rhythm", "has {:.0%} of its spikes in time with the mains"
    ),
    Check(
        "coincident_share",
        0.2,
        0.6,
        3,
        "Like an artefact",
        "has {:.0%} of its spikes on many electrodes at once",
    ),
    Check("second_cloud", 0, 0.3, 3, "Two clouds", "has two clouds, with {:.0%} in the smaller"),
    Check(
        "contamination", MAX_CONTAMINATION, 0.5, 2, "Contaminated", "is about {:.0%} contaminated"
    ),
    Check(
        "short_isi_share",
        0.01,
        0.05,
        2,
        "Short ISIs",
        "has {:.1%} of its intervals in the refractory period",
    ),
    Check(
        "threshold_margin",
        1.5,
        0.7,
        1.5,
        "On the threshold",
        "sits on the detection threshold ({:.1f} SDs above it)",
    ),
    Check("l_ratio", 0.1, 1, 1.5, "Crowded", "has other spikes at its border (L-ratio {:.2f})"),
    Check("isolation_distance", 20, 8, 1, "Not isolated", "is poorly isolated (distance {:.0f})"),
    Check("presence_ratio", 0.9, 0.3, 1, "Often absent", "fires in only {:.0%} of the recording"),
    Check("snr", 4, 2, 1, "Faint", "is close to the noise (SNR {:.1f})"),
    Check(
        "amplitude_cutoff",
        0.1,
        0.5,
        0.5,
        "Cut off",
        "loses about {:.0%} of its spikes to the threshold",
    ),
    Check("count", 50, 1, 0.5, "Few spikes", "has few spikes ({:.0f})"),
)


@dataclass(frozen=True)
class Concern:
    unit: int
    key: str  # the column that shows it
    weight: float
    label: str
    words: str  # that follow the unit's name

    @property
    def sentence(self) -> str:
        return f"Unit {self.unit} {self.words}."


def concerns_of(units: Mapping[int, Record]) -> list[Concern]:
    """Return what is doubtful in one electrode's records, by unit; the gravest first."""
    found = [
        Concern(unit, MERGE_WITH, MERGE_WEIGHT, *(words.format(other) for words in MERGE_WORDS))
        for unit, record in units.items()
        if pd.notna(other := record[MERGE_WITH])
    ]
    for check in CHECKS:
        for unit, record in units.items():
            value = record[check.key]
            if (excess := (value - check.limit) / (check.worst - check.limit)) > 0:
                weight, words = check.weight * (1 + min(excess, 1)), check.words.format(value)
                found.append(Concern(unit, check.key, weight, check.label, words))
    return sorted(found, key=lambda concern: -concern.weight)


def concerns(table: pd.DataFrame) -> tuple[float, list[str]]:
    """Return a score of a unit table, 0 where all is well, and its reasons, the gravest first."""
    if table.empty:
        return NO_UNITS_SCORE, ["No spike is in a unit."]
    found = concerns_of(table.to_dict("index"))
    return float(sum(one.weight for one in found)), [one.sentence for one in found]


def with_concerns(record: Record) -> Record:
    """Add the columns that a unit fails in, and the reasons in words."""
    found = concerns_of({record[UNIT]: record})
    return record | {
        "failing": " ".join(one.key for one in found),
        "concerns": " ".join(one.sentence for one in found),
    }


def all_clear(table: pd.DataFrame) -> str:
    """Say what is known of an electrode that has no concern."""
    untold = table["contamination"].isna() & ~(table["contamination_bound"] <= MAX_CONTAMINATION)
    return "Nothing flagged, but contamination is untold" if untold.any() else "No concerns"
