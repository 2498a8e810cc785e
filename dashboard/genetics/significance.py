"""Which components stand above noise, and whether the whole genome or one region raises them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.core import pca
from dashboard.core.basis import Basis
from dashboard.core.matrix import (
    ALL,
    GramProduct,
    Index,
    Matrix,
    Overlay,
    Scaling,
    as_places,
)
from dashboard.core.spectrum import Noise
from dashboard.genetics.loci import noise_by_shuffling
from dashboard.genetics.peaks import Genome, Peak

STRETCHES, MIN_STRETCH_VARIANTS = 21, 20
# Linkage that is spread over the genome does not lift a component this many times above noise.
BEYOND_DOUBT = 2.5
SHUFFLED_PARTS, MIN_PARTS = 8, 3
# What linkage adds to an eigenvalue varies by about 1 / √samples from one shuffle to the next.
SHUFFLE_ERRORS = 3
# Variants within this many bases are inherited largely together.
LOCUS_BP, MIN_SPACING_BP = 1_000_000, 20


@dataclass(frozen=True)
class Significance:
    noise: Noise
    # For each component above noise:
    genome_wide: tuple[bool, ...]
    peaks: tuple[Peak | None, ...]
    on_one_contig: bool
    locus_bp: int | None  # the span of the variants, if all lie within one short stretch
    test: str = "Tracy-Widom"


def survey(basis: Basis, genome: Genome) -> list[tuple[float, Peak | None]]:
    """For each component that passes Tracy-Widom, return its typical margin, and its peak.

    The typical margin over noise is what it would have if all stretches were like the median one.
    """
    assert basis.spectrum
    noise = basis.spectrum.noise
    order = _along(genome, len(basis.components))
    margins = basis.spectrum.values[: noise.count] / noise.ceiling
    return [
        (margin * _typical_share(loadings[order]), genome.peak(loadings, margin))
        for loadings, margin in zip(basis.components.T, margins, strict=False)
    ]


def judge(matrix: Matrix, basis: Basis, genome: Genome, weights: np.ndarray | None) -> Significance:
    """Apply Tracy-Widom, and count as noise what only scattered linkage lifts above it."""
    assert basis.spectrum
    noise = basis.spectrum.noise
    found = survey(basis, genome)
    peaks = [peak for _, peak in found]
    # A population's axis may lean on an inversion, and yet stand without it.
    genome_wide = [bool(margin > 1) for margin, _ in found]
    if any(genome_wide) and max(margin for margin, _ in found) < BEYOND_DOUBT:
        reach = _reach_of_linkage(matrix, basis, genome, weights, peaks)
        excess = reach - basis.spectrum.trace / basis.spectrum.size
        # Up to the ceiling, the shuffle only confirms the test.
        allowance = min(
            SHUFFLE_ERRORS * excess / np.sqrt(matrix.shape[0]), 2 * (reach - noise.ceiling)
        )
        if basis.spectrum.values[genome_wide.index(True)] <= reach + allowance:
            genome_wide = [False] * len(found)
    real = [n for n, signs in enumerate(zip(genome_wide, peaks, strict=True), 1) if any(signs)]
    count = max(real, default=0)
    # Those beyond the last one computed cannot be looked at, and keep the test's word.
    noise = noise if count == len(basis) else replace(noise, count=count)
    alone = len(genome.order) == len(basis.components) and not np.ptp(genome.contigs)
    locus_bp = _locus_bp(genome) if alone else None
    return Significance(noise, tuple(genome_wide[:count]), tuple(peaks[:count]), alone, locus_bp)


def judge_by_loci(
    found: Significance,
    matrix: Matrix,
    basis: Basis,
    variants: pd.DataFrame,
    weights: np.ndarray | None,
) -> Significance:
    """Where Tracy-Widom finds nothing in a few loci of many alleles, shuffling may."""
    noise = (
        None if found.noise.count else noise_by_shuffling(matrix, basis.scaling, variants, weights)
    )
    if noise is None or not noise.count:
        return found
    count = min(noise.count, len(basis))
    return Significance(
        noise, (True,) * count, (None,) * count, False, None, "shuffling each locus"
    )


def _locus_bp(genome: Genome) -> int | None:
    span = int(np.ptp(genome.positions)) + 1
    # Positions that merely count the variants tell nothing of the genome.
    return span if len(genome.order) * MIN_SPACING_BP < span <= LOCUS_BP else None


def _along(genome: Genome, n_variants: int) -> np.ndarray:
    """Without positions, the file's order is the best guess at the genome's."""
    return genome.order if 2 * len(genome.order) > n_variants else np.arange(n_variants)


def _typical_share(loadings: np.ndarray) -> float:
    n_stretches = np.clip(len(loadings) // MIN_STRETCH_VARIANTS, 1, STRETCHES)
    weights = [
        np.square(stretch).mean(dtype=float) for stretch in np.array_split(loadings, n_stretches)
    ]
    return float(np.median(weights) / max(np.mean(weights), 1e-300))


def _reach_of_linkage(
    matrix: Matrix,
    basis: Basis,
    genome: Genome,
    weights: np.ndarray | None,
    peaks: list[Peak | None],
) -> float:
    """Return the top eigenvalue after shuffling the samples anew in each part of the genome.

    That keeps linkage and breaks structure. Regions that are components by themselves are omitted.
    """
    order = _along(genome, len(basis.components))
    parts = np.arange(len(order)) * SHUFFLED_PARTS // len(order)
    if order is genome.order:
        by_contig = parts[np.searchsorted(genome.contigs, genome.contigs)]
        parts = by_contig if len(np.unique(by_contig)) >= MIN_PARTS else parts // 2
        for peak in filter(None, peaks):
            parts[genome.within(peak)] = -1
    order, parts = order[parts >= 0], parts[parts >= 0]
    rng = np.random.default_rng(0)
    scaling = basis.scaling.part(order)
    n_rows = matrix.shape[0]
    orders = np.array([rng.permutation(n_rows) for _ in range(SHUFFLED_PARTS)])
    part_of_column = np.zeros(matrix.shape[1], np.int8)
    part_of_column[scaling.columns] = parts
    centre = np.zeros(matrix.shape[1])
    centre[scaling.columns] = scaling.centre
    shuffled = Shuffled(
        matrix, part_of_column, orders, centre, np.ones(n_rows) if weights is None else weights
    )
    squares = basis.total_variance * (n_rows - 1) * len(order) / len(basis.components)
    top = pca.fit_given_squares(shuffled, scaling, squares, 1, None).variances[0]
    return float(top * (n_rows - 1))


@dataclass(frozen=True)
class Shuffled(Overlay):
    """A matrix whose rows are in another order in each part of its columns. Nothing is copied.

    Each row takes its weight along, by which it is drawn toward the `centre`.
    """

    part_of_column: np.ndarray
    orders: np.ndarray  # (parts, rows): the row of `matrix` that each row shows
    centre: np.ndarray
    weights: np.ndarray

    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        columns = as_places(columns, self.shape[1])
        values = np.empty((len(self.orders[0, rows]), len(columns)), order="F")
        for order, places in self._parts(columns):
            centre = self.centre[columns[places]]
            own = self.matrix.block(order[rows], columns[places]) - centre
            values[:, places] = centre + own * self.weights[order[rows], None]
        return values

    def centred_features(self, columns: np.ndarray, centre: np.ndarray) -> np.ndarray:
        values = self.matrix.centred_features(columns, centre)
        values *= self.weights.astype(np.float32)
        for order, places in self._parts(columns):
            values[places] = values[places].take(order, axis=1)
        return values

    def gram_product(self, scaling: Scaling) -> GramProduct:
        parts = [
            (order, np.argsort(order), places, self.matrix.gram_product(scaling.part(places)))
            for order, places in self._parts(scaling.columns)
        ]

        weights = self.weights[:, None]

        def product(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            image = np.zeros(vectors.shape)
            loadings = np.empty((len(scaling.columns), vectors.shape[1]), np.float32)
            for order, inverse, places, multiply in parts:
                addend, loadings[places] = multiply(vectors[inverse] * weights)
                image += (addend * weights)[order]
            return image, loadings

        return product

    def _parts(self, columns: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each part's order of rows, and its places among these columns."""
        parts = self.part_of_column[columns]
        for part in np.unique(parts):
            yield self.orders[part], np.flatnonzero(parts == part)
