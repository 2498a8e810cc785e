"""Users' own verdicts, and the others that have to give way to them."""

from collections.abc import Iterable, Mapping

import pandas as pd

from dashboard.core.wording import listed
from dashboard.errors import EigenlensError
from dashboard.spikes.matching.units import UNIT_KEY
from dashboard.spikes.matching.verdicts import (
    DIFFERENT,
    PAIR_KEY,
    PAIR_ORDER,
    SAME,
    UNSURE,
    VERDICTS,
    PairKey,
    keys_of,
)

Unit = tuple[int, ...]  # as UNIT_KEY


def ends_of(key: PairKey) -> tuple[Unit, Unit]:
    electrode, day_a, unit_a, day_b, unit_b = key
    return (day_a, electrode, unit_a), (day_b, electrode, unit_b)


class Neurons:
    """Groups of units. None has two units of one day, or two that are to stay apart."""

    def __init__(self) -> None:
        self._groups: dict[Unit, set[Unit]] = {}
        self._apart: list[set[Unit]] = []

    def of(self, unit: Unit) -> set[Unit]:
        return self._groups.get(unit, {unit})

    def joins(self, key: PairKey) -> bool:
        earlier, later = ends_of(key)
        return later in self.of(earlier)

    def join(self, key: PairKey) -> bool:
        """Make this pair one neuron, and say whether that could be done."""
        earlier, later = ends_of(key)
        group = self.of(earlier) | self.of(later)
        if len({unit[0] for unit in group}) < len(group) or any(map(group.issuperset, self._apart)):
            return False
        self._groups |= dict.fromkeys(group, group)
        return True

    def keep_apart(self, key: PairKey) -> bool:
        """Make this pair two neurons for good, and say whether that could be done."""
        if self.joins(key):
            return False
        self._apart.append(set(ends_of(key)))
        return True


def with_pairs(pairs: pd.DataFrame, units: pd.DataFrame, keys: Iterable[PairKey]) -> pd.DataFrame:
    """List these pairs too, if their units exist. Not having been weighed, they lack numbers."""
    present, known = set(map(tuple, units[UNIT_KEY].to_numpy().tolist())), set(keys_of(pairs))
    new = [key for key in keys if key not in known and key[1] < key[3]]
    if not (new := [key for key in new if present.issuperset(ends_of(key))]):
        return pairs
    rows = pd.DataFrame(new, columns=list(PAIR_KEY))
    rows = rows.assign(verdict=DIFFERENT, overruled=False, displaced=False)
    return pd.concat([pairs, rows]).sort_values(PAIR_ORDER, ignore_index=True)


def overruled(pairs: pd.DataFrame, overrules: Mapping[PairKey, str]) -> pd.DataFrame:
    """Apply users' verdicts, given from the oldest on, ignoring those on pairs that are not listed.

    Adds the columns `overruled`, for a user's verdict, and `displaced`, for a pair that gave way to
    one. A newer verdict prevails over an older one, and a likelier link over a less likely one.
    """
    for verdict in overrules.values():
        if verdict not in VERDICTS:
            raise EigenlensError(f"A verdict is {listed(VERDICTS, last='or')}, not {verdict!r}.")
    touched = pairs[pairs["electrode"].isin([key[0] for key in overrules])]
    touched = touched.sort_values("probability", ascending=False, kind="stable")
    computed = dict(zip(keys_of(touched), touched["verdict"], strict=True))
    own = {key: overrules[key] for key in reversed(list(overrules)) if key in computed}
    wanted = own | {key: verdict for key, verdict in computed.items() if key not in own}
    changed = _giving_way(wanted, own)
    found = pairs.assign(overruled=False, displaced=False)
    found.loc[touched.index, "verdict"] = [changed.get(key, wanted[key]) for key in computed]
    found.loc[touched.index, "overruled"] = [key in own and key not in changed for key in computed]
    found.loc[touched.index, "displaced"] = [key in changed for key in computed]
    return found


def _giving_way(wanted: dict[PairKey, str], own: dict[PairKey, str]) -> dict[PairKey, str]:
    """Grant the wanted verdicts in order. Return what becomes of those that cannot be granted."""
    neurons, changed = Neurons(), {}
    # Each unit that a user has given a partner, with the day of that partner.
    taken: set[tuple[Unit, int]] = set()
    for key, verdict in wanted.items():
        earlier, later = ends_of(key)
        claims = {(earlier, later[0]), (later, earlier[0])}
        if verdict != DIFFERENT and claims & taken:
            changed[key] = DIFFERENT
        elif verdict == SAME and not neurons.join(key):
            changed[key] = UNSURE
        elif verdict == SAME and key in own:
            taken |= claims
        elif verdict == DIFFERENT and key in own and not neurons.keep_apart(key):
            changed[key] = UNSURE
    joined = [key for key, verdict in wanted.items() if verdict == DIFFERENT and neurons.joins(key)]
    return changed | dict.fromkeys(joined, UNSURE)
