"""Tells sex and organelle contigs from the calls, and with them each sample's sex.

The sex that has one copy of a contig is never heterozygous on it, though its members differ from
each other there as much as anybody does. Nobody is heterozygous on an organelle's.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.core.matrix import Matrix
from dashboard.core.sampling import evenly
from dashboard.genetics.contigs import bare_name, numbered_contigs, plink_human_codes
from dashboard.genetics.measures import CallCounts, expected_heterozygosity, heterozygous_calls

JUDGED_SAMPLES, JUDGED_CONTIGS = 300, 100
MIN_VARIANTS, DRAWN_VARIANTS, JUDGED_VARIANTS = 20, 1600, 400
# A sample lacks heterozygous calls on a contig if it has under the first share of those that the
# rest of its genome promises. That leaves room for errors and a pseudo-autosomal part.
LACKING, HAVING = 0.2, 0.5
# So many must be promised for one sample, and for a whole group of samples.
MIN_EXPECTED, MIN_POOLED = 10, 40
# The rarer sex has at least so many samples, and this many times those that lack a usual contig.
MIN_SAMPLES, MIN_SHARE, RARITY = 3, 0.03, 5
# In a cross or an inbred stock, many samples lack a part of a contig's heterozygous calls.
MAX_BETWEEN = 0.25
# The carriers of both arrangements of an inversion have about twice the promised calls.
MAX_EXCESS = 1.5
# With less than this share of the expected heterozygous calls, a sample tells nothing.
MIN_OUTBRED = 0.1
UNKNOWN, ONE_COPY, TWO_COPIES = -1, 0, 1
_XY, _ZW, _EITHER = ("male", "female"), ("female", "male"), ("heterogametic", "homogametic")


@dataclass(frozen=True)
class Sexes:
    contigs: tuple[str, ...] = ()  # on which some or all samples have one copy or none
    codes: np.ndarray | None = None  # for each sample: UNKNOWN, ONE_COPY or TWO_COPIES
    names: tuple[str, str] = _EITHER  # the calls cannot tell XY from ZW

    @property
    def column(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, self.names)

    def take(self, rows: np.ndarray) -> "Sexes":
        return self if self.codes is None else replace(self, codes=self.codes[rows])


def infer_sexes(dataset: Dataset, rows: np.ndarray) -> Sexes:
    """Judge by these rows, and give every row a sex."""
    assert dataset.features is not None
    contigs, names = numbered_contigs(dataset.features)
    sizes = np.bincount(contigs)
    largest = [
        c for c in np.argsort(-sizes, kind="stable")[:JUDGED_CONTIGS] if sizes[c] >= MIN_VARIANTS
    ]
    if len(largest) < 2:
        return Sexes()
    rows = evenly(rows, JUDGED_SAMPLES)
    drawn = [evenly(np.flatnonzero(contigs == contig), DRAWN_VARIANTS) for contig in largest]
    tally = _Tally(dataset.matrix, rows, drawn)
    haploid = {largest[place] for place in tally.haploid_in_all()}
    if (place := tally.most_like_x()) is None:
        return Sexes(tuple(names[sorted(haploid)]))
    codes = _sex_of_each(dataset.matrix, tally, place)
    sexes = [rows[codes[rows] == code] for code in (ONE_COPY, TWO_COPIES)]
    linked = set(np.flatnonzero(_sex_linked(dataset.matrix, sexes, contigs)).tolist())
    if largest[place] not in linked:
        return Sexes(tuple(names[sorted(haploid)]))
    found = set(names[sorted(linked | haploid)])
    system = _ZW if bare_name(names[largest[place]]) == "z" else _EITHER
    human_codes = plink_human_codes(dataset.features)
    if names[largest[place]] in human_codes or bare_name(names[largest[place]]) == "x":
        system, found = _XY, found | set(human_codes)
    return Sexes(tuple(name for name in names if name in found), codes, system)


class _Tally:
    """Heterozygous calls as (contigs, samples): as found, and as other contigs promise."""

    def __init__(self, matrix: Matrix, rows: np.ndarray, drawn: list[np.ndarray]) -> None:
        some = matrix.take(rows, everything := np.concatenate(drawn))
        means = some.moments().mean
        self.columns, self.means, counts = [], [], []
        for places in np.split(np.arange(len(everything)), np.cumsum(list(map(len, drawn)))[:-1]):
            commonest = np.sort(places[np.argsort(np.abs(means[places] - 1))[:JUDGED_VARIANTS]])
            self.columns.append(everything[commonest])
            self.means.append(means[commonest])
            counts.append(CallCounts(some, commonest, means[commonest]))
        self.found = np.array([one.heterozygous for one in counts])
        expected = np.array([one.expected for one in counts])
        self.promised = expected * _outbred_share(
            self.found.sum(axis=0) - self.found, expected.sum(axis=0) - expected
        )

    def haploid_in_all(self) -> np.ndarray:
        found, promised = self.found.sum(axis=1), self.promised.sum(axis=1)
        return np.flatnonzero((promised >= MIN_POOLED) & (found < LACKING**2 * promised))

    def most_like_x(self) -> int | None:
        shares = _shares(self.found, self.promised)
        judged, lacking = np.isfinite(shares).sum(axis=1), (shares < LACKING).sum(axis=1)
        having = (shares >= HAVING).sum(axis=1)
        telling = judged >= 2 * MIN_SAMPLES
        rates = lacking / np.maximum(judged, 1)
        usual = np.sort(rates[telling])[(telling.sum() - 1) // 2] if telling.sum() > 1 else 0
        excess = np.where(shares >= HAVING, shares, 0).sum(axis=1) / np.maximum(having, 1)
        rarer = np.minimum(lacking, having)
        like_x = (rarer >= MIN_SAMPLES) & (rates >= max(MIN_SHARE, RARITY * usual))
        like_x &= (judged - lacking - having <= MAX_BETWEEN * lacking) & (excess < MAX_EXCESS)
        return int(np.argmax(like_x * self.promised.sum(axis=1))) if like_x.any() else None


def _outbred_share(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    share = found / np.maximum(expected, 1)
    return np.where(share >= MIN_OUTBRED, share, 0)


def _shares(found: np.ndarray, promised: np.ndarray) -> np.ndarray:
    return found / np.where(promised >= MIN_EXPECTED, promised, np.nan)


def _sex_of_each(matrix: Matrix, tally: _Tally, place: int) -> np.ndarray:
    on_x = CallCounts(matrix, tally.columns[place], tally.means[place])
    columns, means = (
        np.concatenate(parts[:place] + parts[place + 1 :]) for parts in (tally.columns, tally.means)
    )
    some = evenly(np.argsort(columns), 10 * JUDGED_VARIANTS)
    elsewhere = CallCounts(matrix, columns[some], means[some])
    promised = on_x.expected * _outbred_share(elsewhere.heterozygous, elsewhere.expected)
    shares = _shares(on_x.heterozygous, promised)
    return np.select([shares < LACKING, shares >= HAVING], [ONE_COPY, TWO_COPIES], UNKNOWN)


def _sex_linked(matrix: Matrix, sexes: list[np.ndarray], contigs: np.ndarray) -> np.ndarray:
    """Pooling each sex finds the small contigs too: those like X, and those like Y."""
    one, two = (matrix.take(rows).moments() for rows in sexes)

    def by_contig(values: np.ndarray) -> np.ndarray:
        return np.bincount(contigs, values)

    # Expected from the sex's own frequencies, so that a swept contig promises nothing.
    expected = [by_contig(m.count * expected_heterozygosity(m.mean)) for m in (one, two)]
    found = [by_contig(heterozygous_calls(m)) for m in (one, two)]
    usual = found[0].sum() / expected[0].sum()
    like_x = (usual * expected[0] >= MIN_POOLED) & (found[0] < LACKING * usual * expected[0])
    like_x &= found[1] >= HAVING * usual * expected[1]
    calls = by_contig(one.count) / len(sexes[0]), by_contig(two.count) / len(sexes[1])
    like_y = (calls[0] * len(sexes[1]) >= MIN_POOLED) & (calls[1] < LACKING**2 * calls[0])
    return like_x | like_y
