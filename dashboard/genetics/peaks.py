"""Finds the stretch of the genome that a component rests on, if there is one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.genetics.contigs import numbered_contigs

# A peak's variants carry over this many times the average squared loading.
ENRICHMENT = 3
MIN_PEAK_VARIANTS = 5
# Chance alone gives the best stretch of unlinked variants less than this many average loadings.
CHANCE_WEIGHT = 60
LEAST_SHARE, DOMINANT_SHARE = 0.1, 0.4
# Sums over so many blocks of the genome rule out a peak in most components.
BLOCKS = 1000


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
        contigs, names = numbered_contigs(variants)
        contigs, positions = contigs[chosen], variants["position"].to_numpy(np.int64)[chosen]
        # PLINK puts unplaced variants on chromosome 0.
        placed = (positions > 0) & np.asarray(names != "0")[contigs]
        if placed.all() and _in_order(contigs, positions):
            return cls(np.arange(len(chosen)), chosen, contigs, positions, tuple(names))
        order = np.lexsort((positions, contigs))
        order = order[placed[order]]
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
        if _most_in_a_peak(loadings, self.order) <= LEAST_SHARE:
            return None
        weights = np.square(loadings[self.order], dtype=float) * len(loadings)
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


def _in_order(contigs: np.ndarray, positions: np.ndarray) -> bool:
    steps = np.diff(contigs)
    return bool(((steps > 0) | (steps == 0) & (positions[1:] >= positions[:-1])).all())


def _most_in_a_peak(loadings: np.ndarray, order: np.ndarray) -> float:
    """Bound a peak's share by what blocks hold beyond ENRICHMENT − 1 times the average.

    That is at least 1 / ENRICHMENT of the peak, less the allowance of the blocks at its two ends.
    """
    length = -(-len(order) // BLOCKS)
    allowance = (ENRICHMENT - 1) * length / len(loadings)
    weights = np.add.reduceat(np.square(loadings[order]), np.arange(0, len(order), length))
    return float(ENRICHMENT * ((weights - allowance).clip(0).sum() + 2 * allowance))
