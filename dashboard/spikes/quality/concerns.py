"""What is doubtful about each unit of a table, and how much that weighs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

NO_UNITS_SCORE = 0.5
MAX_CONTAMINATION = 0.1
MERGE_WITH, MERGE_WEIGHT = "merge_with", 4.0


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


def concerns_of(table: pd.DataFrame) -> list[Concern]:
    """Return what is doubtful in one electrode's table, indexed by unit; the gravest first."""
    found = [
        Concern(
            unit,
            MERGE_WITH,
            MERGE_WEIGHT,
            f"Like unit {other}",
            f"may be one neuron with unit {other}",
        )
        for unit, other in table[MERGE_WITH].dropna().astype(int).items()
    ]
    for check in CHECKS:
        values = table[check.key].to_numpy(float)
        excess = (values - check.limit) / (check.worst - check.limit)
        found += [
            Concern(
                table.index[row],
                check.key,
                check.weight * (1 + min(excess[row], 1)),
                check.label,
                check.words.format(values[row]),
            )
            for row in np.flatnonzero(excess > 0)
        ]
    return sorted(found, key=lambda concern: -concern.weight)


def concerns(table: pd.DataFrame) -> tuple[float, list[str]]:
    """Return a score of a unit table, 0 where all is well, and its reasons, the gravest first."""
    if table.empty:
        return NO_UNITS_SCORE, ["No spike is in a unit."]
    found = concerns_of(table)
    return float(sum(one.weight for one in found)), [one.sentence for one in found]


def with_concerns(table: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that each unit fails in, and the reasons in words."""
    found = concerns_of(table)
    own = [[one for one in found if one.unit == unit] for unit in table.index]
    texts = {
        "failing": [" ".join(one.key for one in each) for each in own],
        "concerns": [" ".join(one.sentence for one in each) for each in own],
    }
    return table.join(pd.DataFrame(texts, table.index, dtype="str"))


def all_clear(table: pd.DataFrame) -> str:
    """Say what is known of an electrode that has no concern."""
    untold = table["contamination"].isna() & ~(table["contamination_bound"] <= MAX_CONTAMINATION)
    return "Nothing flagged, but contamination is untold" if untold.any() else "No concerns"
