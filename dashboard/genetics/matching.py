"""Pairs the variants of new samples with a reference's, and checks that they are a fair set."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from dashboard.core.matrix import Moments, Scaling
from dashboard.errors import EigenlensError
from dashboard.genetics.contigs import bare_name

_COMPLEMENT = {"A": "T", "T": "A", "C": "G", "G": "C"}
# How files write an allele that nobody in them carries.
_UNSEEN = {"", ".", "0", "<NON_REF>", "<*>"}
# Strands are in doubt where more than this share of the sites that can tell are flipped.
DOUBTFUL_FLIPS = 0.002
# A name that so many variants have is a placeholder.
MAX_REPEATS = 16
# Positions on a contig have fewer bits than this.
POSITION_BITS = 40
# Two builds share about this many positions and alleles by chance.
CHANCE_SHARE, CHANCE_MATCHES = 0.01, 30
# So many sites without the counted allele must be promised for their lack to mean that.
MIN_EXPECTED, LACKING_SHARE = 30, 0.02
# By the share of sites that should have been like that. One sample has about a third, and the
# share falls quickly with more samples.
NOTED_FROM, REFUSED_FROM = 0.02, 0.1


# In the order of `Fate`.
FATE_TEXTS = (
    "alike",
    "with alleles swapped",
    "on the other strand",
    "on the other strand and swapped",
    "dropped as A/T or C/G, with strands in doubt",
    "dropped for other alleles",
    "absent",
)


class Fate(IntEnum):
    """What became of a reference variant; the better of two pairings comes first."""

    SAME = 0
    SWAPPED = 1
    FLIPPED = 2
    FLIPPED_AND_SWAPPED = 3
    AMBIGUOUS = 4
    OTHER_ALLELES = 5
    ABSENT = 6


@dataclass(frozen=True)
class VariantMatches:
    by: str
    fates: np.ndarray  # of each reference variant
    reference: np.ndarray  # those that are used
    new: np.ndarray  # and their columns in the new file

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.fates, minlength=len(Fate)).tolist()
        return dict(zip(FATE_TEXTS, counts, strict=True))

    def scaling(self, fitted: Scaling) -> Scaling:
        """Return the reference's scaling, restated for the new file's columns and alleles."""
        centre, scale = fitted.centre[self.reference], fitted.scale[self.reference]
        swapped = np.isin(self.fates[self.reference], [Fate.SWAPPED, Fate.FLIPPED_AND_SWAPPED])
        return Scaling(
            self.new, np.where(swapped, 2 - centre, centre), np.where(swapped, -scale, scale)
        )


def match_variants(reference: pd.DataFrame, new: pd.DataFrame) -> VariantMatches:
    """Match by position or by id, whichever pairs more variants with the same alleles."""
    contigs: dict[str, int] = {}
    places = _places(reference, contigs), _places(new, contigs)
    best = _match("position", *places, reference, new)
    if len(best.new) < min(len(reference), len(new)):
        by_id = _match("id", _names(reference), _names(new), reference, new)
        best = max(best, by_id, key=lambda matches: len(matches.new))
    if len(best.new) <= min(CHANCE_SHARE * min(len(reference), len(new)), CHANCE_MATCHES):
        are_placed = all((table["position"] > 0).any() for table in (reference, new))
        remedy = "use the same genome build" if are_placed else "name their variants, and alike"
        raise EigenlensError(
            f"{len(best.new) or 'None'} of the reference's {len(reference):,} variants match by "
            f"position or by id, with the same alleles. Check that both {remedy}."
        )
    return best


def check_sites(moments: Moments, scaling: Scaling) -> list[str]:
    """`scaling` has the reference's frequencies of the alleles that the new file counts."""
    calls, means = moments.count[scaling.columns], moments.mean[scaling.columns]
    called = calls > 0
    expected = ((1 - scaling.centre[called] / 2) ** (2 * calls[called])).sum()
    if expected < MIN_EXPECTED or (means[called] == 0).sum() > LACKING_SHARE * expected:
        return []
    finding = "The file lists only sites at which a sample has the alternative allele"
    remedy = "Call the samples at all of the reference's sites, with their 0/0 calls."
    if (share := expected / called.sum()) >= REFUSED_FROM:
        raise EigenlensError(f"{finding}, which would misplace its samples. {remedy}")
    if share >= NOTED_FROM:
        return [f"{finding}, which shifts its samples a little. {remedy}"]
    return []


def _places(variants: pd.DataFrame, contigs: dict[str, int]) -> pd.Series:
    """Return one number for each place. `contigs` numbers the bare names, and gains new ones."""
    codes, names = pd.factorize(variants["chromosome"])
    numbers = np.array([contigs.setdefault(bare_name(name), len(contigs)) for name in names], int)
    places = variants["position"] + (numbers << POSITION_BITS)[codes]
    return places[variants["position"] > 0]


def _names(variants: pd.DataFrame) -> pd.Series:
    return variants["id"][~variants["id"].isin(["", "."])]


def _keyed(keys: pd.Series) -> pd.DataFrame:
    """Give the records that share a key their turns."""
    table = keys.rename("key").reset_index().assign(turn=np.int8(0))
    if pd.Index(keys).is_unique:
        return table
    by_key = table[table["key"].duplicated(keep=False)].groupby("key", sort=False)["index"]
    turns, sizes = by_key.cumcount(), by_key.transform("size")
    table.loc[turns.index, "turn"] = turns.astype(np.int8)
    return table.drop(sizes.index[sizes > MAX_REPEATS])


def _judged(
    pairs: pd.DataFrame, reference: pd.DataFrame, new: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return the fate of each pair, and whether it is ambiguous. Few differ in their alleles."""
    sides = (reference, pairs["index_x"]), (new, pairs["index_y"])
    alleles = [
        table[name].array.take(rows) for table, rows in sides for name in ("counted", "other")
    ]
    kinds = np.zeros(len(pairs), np.int64)
    for column in alleles:
        codes, words = pd.factorize(column)
        kinds, distinct = pd.factorize(kinds * len(words) + codes)
    examples = np.empty(len(distinct), np.intp)
    examples[kinds] = np.arange(len(kinds))
    spelled = (pd.Series(column.take(examples), dtype="str").str.upper() for column in alleles)
    judged = np.array(list(map(_judge, *spelled)), np.uint8).reshape(-1, 2)
    return judged[kinds, 0], judged[kinds, 1].astype(bool)


def _match(
    by: str, left: pd.Series, right: pd.Series, reference: pd.DataFrame, new: pd.DataFrame
) -> VariantMatches:
    pairs = _keyed(left).merge(_keyed(right), on="key").drop(columns="key")
    pairs["fate"], pairs["ambiguous"] = _judged(pairs, reference, new)
    if (pairs["turn_x"] | pairs["turn_y"]).any():
        # Where a place has several records, the best fits pair first, and equal ones in order.
        pairs = pairs.assign(apart=pairs["turn_x"] != pairs["turn_y"])
        pairs = pairs.sort_values(["fate", "apart"], kind="stable").drop_duplicates("index_x")
        pairs.loc[pairs["index_y"].duplicated(), "fate"] = Fate.OTHER_ALLELES.value
    paired = pairs["fate"] < Fate.AMBIGUOUS
    telling = pairs["fate"][paired & ~pairs["ambiguous"]]
    if (telling >= Fate.FLIPPED).sum() > DOUBTFUL_FLIPS * len(telling):
        pairs.loc[paired & pairs["ambiguous"], "fate"] = Fate.AMBIGUOUS.value
    fates = np.full(len(reference), Fate.ABSENT, np.uint8)
    fates[pairs["index_x"]] = pairs["fate"]
    used = pairs[pairs["fate"] < Fate.AMBIGUOUS].sort_values("index_x")
    return VariantMatches(by, fates, used["index_x"].to_numpy(), used["index_y"].to_numpy())


def _judge(counted: str, other: str, new_counted: str, new_other: str) -> tuple[Fate, bool]:
    """Return how two records relate, and whether a flip would look like a swap."""
    ours, theirs = _alleles(counted, other), _alleles(new_counted, new_other)
    ambiguous = any(_COMPLEMENT.get(allele) in ours[1] for allele in ours[0])
    if (counted, other) == (new_counted, new_other):
        return Fate.SAME, ambiguous
    if _agree(ours, theirs) or _agree(ours, theirs[::-1]):
        return Fate.SAME if _agree(ours, theirs) else Fate.SWAPPED, ambiguous
    # One allele alone is no evidence of a flip: it may be a third allele.
    if all(side and side <= _COMPLEMENT.keys() for side in theirs):
        flipped = tuple({_COMPLEMENT[allele] for allele in side} for side in theirs)
        if _agree(ours, flipped) or _agree(ours, flipped[::-1]):
            return Fate.FLIPPED if _agree(ours, flipped) else Fate.FLIPPED_AND_SWAPPED, ambiguous
    return Fate.OTHER_ALLELES, ambiguous


def _alleles(counted: str, other: str) -> tuple[set[str], ...]:
    return set(counted.split(",")) - _UNSEEN, {other} - _UNSEEN


def _agree(ours: tuple[set[str], ...], theirs: tuple[set[str], ...]) -> bool:
    """Each side shares an allele, or has none in one file; a site may list more in the other."""
    shared = [bool(one & two) for one, two in zip(ours, theirs, strict=True)]
    unseen = [not (one and two) for one, two in zip(ours, theirs, strict=True)]
    return any(shared) and all(map(max, shared, unseen))
