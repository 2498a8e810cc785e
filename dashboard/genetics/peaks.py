"""Finds the stretch of the genome that a component rests on, if there is one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# A peak's variants carry over this many times the average squared loading.
ENRICHMENT = 3
MIN_PEAK_VARIANTS = 5
# Chance alone gives the best stretch of unlinked variants less than this many average loadings.
CHANCE_WEIGHT = 60
LEAST_SHARE, DOMINANT_SHARE = 0.1, 0.4


@dataclass(frozen=True)
class Peak:
    chromosome: str
    start: int
    end: int
    n_variants: int
    share: float  # of the component's squared loadings

    @property
    def region(self) -> str:
        """The peak as the `exclude` option takes it."""
        return f"{self.chromosome}:{self.start}-{self.end}"


@dataclass(frozen=True)
class Genome:
    """The variants that have a position, in order along each contig."""

    order: np.ndarray  # their rows in the table
    columns: np.ndarray  # and their places in the file
    contigs: np.ndarray  # numbers into `names`
    positions: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def of(cls, variants: pd.DataFrame, chosen: np.ndarray) -> "Genome":
        """Return the genome of a table that holds just the `chosen` variants."""
        contigs, names = pd.factorize(variants["chromosome"])
        contigs, positions = contigs[chosen], variants["position"].to_numpy(np.int64)[chosen]
        order = np.lexsort((positions, contigs))
        # PLINK puts unplaced variants on chromosome 0.
        order = order[(positions[order] > 0) & np.asarray(names != "0")[contigs[order]]]
        return cls(order, chosen[order], contigs[order], positions[order], tuple(names))

    def part(self, places: np.ndarray) -> "Genome":
        """Return the genome of a table that holds just these, in this order."""
        own = self.columns[places], self.contigs[places], self.positions[places]
        return Genome(np.arange(len(places)), *own, self.names)

    def within(self, peak: Peak) -> np.ndarray:
        on_contig = self.contigs == self.names.index(peak.chromosome)
        return on_contig & (self.positions >= peak.start) & (self.positions <= peak.end)

    def peak(self, loadings: np.ndarray, margin: float) -> Peak | None:
        """Return the stretch that a component rests on, if there is one.

        It holds much of the component, or so much that the rest, whose variance is `margin`
        times the most that noise reaches, would be noise.
        """
        if len(self.order) < MIN_PEAK_VARIANTS:
            return None
        weights = loadings[self.order] ** 2 * len(loadings)
        first, last = self.best_stretch(weights - ENRICHMENT)
        weight, n_variants = weights[first : last + 1].sum(), last + 1 - first
        share = float(weight / len(loadings))
        decisive = share > DOMINANT_SHARE or (share > LEAST_SHARE and (1 - share) * margin < 1)
        if not decisive or weight < CHANCE_WEIGHT or n_variants < MIN_PEAK_VARIANTS:
            return None
        start, end = self.positions[[first, last]].tolist()
        return Peak(self.names[self.contigs[first]], start, end, n_variants, share)

    def best_stretch(self, gains: np.ndarray) -> tuple[int, int]:
        """Return the ends of the run within a contig whose gains add up to the most."""
        # A toll that no run can repay keeps runs from crossing into the next contig.
        tolls = np.cumsum(np.diff(self.contigs, prepend=0) != 0) * (np.abs(gains).sum() + 1)
        after = np.cumsum(gains) - tolls
        before = after - gains
        last = int((after - np.minimum.accumulate(before)).argmax())
        return int(before[: last + 1].argmin()), last
