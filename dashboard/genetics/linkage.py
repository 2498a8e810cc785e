"""Prunes variants for linkage, and not for the correlation that structure gives them."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dashboard.core import pca, progress
from dashboard.core.ledger import FEATURES, Histogram, Step
from dashboard.core.matrix import Scaling
from dashboard.core.parallel import single_threaded_blas, spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.genetics.cohort import Cohort, binomial_scaling, sample_weights
from dashboard.genetics.peaks import Genome
from dashboard.genetics.significance import BEYOND_DOUBT, survey

STEP = Step("prune_r2", "Linkage pruning", FEATURES, "linked to a kept variant")
# A variant is compared with this many before it, one for each bit of a word, within this reach.
WINDOW, REACH_BP = 64, 1_000_000
# This many samples give r a standard error of 0.04 at most, which is enough to prune by.
MAX_SAMPLES, MIN_SAMPLES = 640, 10
# Copying that many out pays where there are this many times more.
WORTH_SAMPLING = 1.25
STRUCTURE_VARIANTS, STRUCTURE_COMPONENTS = 40_000, 16
BACKGROUND_VARIANTS = 512
# The threshold rises above the background until about this share of unlinked variants go.
FALSE_SHARE = 0.02
# Survivors become neighbours, so pruning repeats while a round takes more than this share.
WORTH_REPEATING = 0.2
# Variants expanded at a time, and those among them that meet their windows in one product.
CHUNK, BAND = 16 * WINDOW, WINDOW // 2


def prune(cohort: Cohort) -> None:
    if not (limit := cohort.setting(STEP)):
        return None
    step = replace(STEP, threshold=limit)
    genome = Genome.of(cohort.variants, cohort.columns)
    kept = np.arange(len(genome.order))
    if len(kept) < 2:
        return cohort.skip(step, "the variants have no positions")
    if not (neighbours := _neighbours(genome, kept)).any():
        return cohort.skip(step, f"no two variants lie within {REACH_BP / 1e6:g} Mb")
    if len(cohort.rows) < MIN_SAMPLES:
        return cohort.skip(step, f"linkage cannot be measured in under {MIN_SAMPLES} samples")
    residuals = _Residuals(cohort, genome)
    with single_threaded_blas():
        limit = max(limit, _background(residuals, genome, neighbours.mean()))
        kept, strongest = _prune_once(residuals, genome, kept, limit)
        n_before = len(genome.order)
        while len(kept) < (1 - WORTH_REPEATING) * n_before:
            n_before = len(kept)
            kept = _prune_once(residuals, genome, kept, limit)[0]
    fails = np.zeros(len(cohort.columns), bool)
    fails[np.delete(genome.order, kept)] = True
    histogram = Histogram.of("highest r² with a neighbour", strongest, 0, 1)
    return cohort.leave_out(replace(step, threshold=limit, histogram=histogram), fails)


class _Residuals:
    """The variants in genome order, less what the leading components predict of them."""

    def __init__(self, cohort: Cohort, genome: Genome) -> None:
        self.matrix, self.columns = cohort.matrix, cohort.columns[genome.order]
        self.moments = cohort.moments
        ploidy = cohort.ploidy[cohort.rows]
        scale = binomial_scaling(cohort.moments, self.columns, ploidy).scale
        if len(ploidy) > WORTH_SAMPLING * MAX_SAMPLES:
            rows = evenly(np.arange(len(ploidy)), MAX_SAMPLES)
            self.matrix, ploidy = self.matrix.take(rows, self.columns), ploidy[rows]
            self.moments, self.columns = self.matrix.moments(), np.arange(len(self.columns))
        self.weights = sample_weights(ploidy)
        self.scaling = Scaling(self.columns, self.moments.mean[self.columns], scale)
        self.axes = self._structure(genome).astype(np.float32)

    def parts(self, variants: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return values (variants, samples), their share on each axis, and a factor for each.

        Two variants' r is (values · values′ − shares · shares′) × factor × factor′.
        """
        columns = self.columns[variants]
        values = self.matrix.centred_features(columns, self.scaling.centre[variants])
        if self.weights is not None:
            values *= self.weights.astype(np.float32)
        whole, shares = np.vecdot(values, values), values @ self.axes
        # What structure explains entirely leaves only rounding error, which must not correlate.
        squares = 1.001 * whole - np.vecdot(shares, shares)
        # Missing calls sit at the mean, which weakens r by the root of each call rate.
        squares *= self.moments.count[columns] / values.shape[1]
        return values, shares, 1 / np.sqrt(np.maximum(squares, 1e-12))

    def _structure(self, genome: Genome) -> np.ndarray:
        """Return orthonormal scores of the components that are not ordinary linkage themselves.

        These are strong all over the genome, or rest on a region longer than the window, such as
        an inversion: that is a finding, to be shown and not thinned away.
        """
        varying = np.flatnonzero(self.moments.squares[self.columns] > 0)
        if not len(thinned := evenly(varying, STRUCTURE_VARIANTS)):
            return np.empty((self.matrix.shape[0], 0))
        scaling = self.scaling.part(thinned)
        fit = pca.fit(self.matrix, scaling, self.moments, STRUCTURE_COMPONENTS, self.weights)
        fewest = WINDOW * len(thinned) / len(varying)
        chosen = [
            index
            for index, (margin, peak) in enumerate(survey(fit.basis, genome.part(thinned)))
            if margin > BEYOND_DOUBT or (peak and peak.n_variants > fewest)
        ]
        weights = 1 if self.weights is None else self.weights[:, None]
        return np.linalg.qr(fit.scores[:, chosen] * weights).Q


def _neighbours(genome: Genome, variants: np.ndarray) -> np.ndarray:
    """Return how many of the variants just before each one are in its window."""
    line = genome.contigs[variants] * (genome.positions.max() + 2 * REACH_BP)
    line += genome.positions[variants]
    return np.minimum(np.arange(len(line)) - np.searchsorted(line, line - REACH_BP), WINDOW)


def _background(residuals: _Residuals, genome: Genome, n_neighbours: float) -> float:
    """Return the r² that chance and leftover structure give to variants too far apart to link."""
    # Rare variants coincide by chance at any threshold, and losing some of them costs little.
    imbalance = np.abs(residuals.scaling.centre - 1)
    variants = evenly(np.flatnonzero(imbalance <= np.median(imbalance)), BACKGROUND_VARIANTS)
    contigs, positions = genome.contigs[variants], genome.positions[variants]
    far = contigs[:, None] != contigs
    if far.mean() < 1 / 4:
        far |= np.abs(positions[:, None] - positions) > np.ptp(positions) / 2
    if not far.any():
        return 0.0
    quantile = 1 - FALSE_SHARE / max(n_neighbours, 1)
    values, shares, factors = residuals.parts(variants)
    r = (values @ values.T - shares @ shares.T) * factors * factors[:, None]
    return min(float(np.quantile(np.square(r[far]), quantile)), 0.99)


def _prune_once(
    residuals: _Residuals, genome: Genome, variants: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Keep each variant unless a kept neighbour is linked to it. Also return each highest r²."""
    neighbours = _neighbours(genome, variants)
    lags = np.arange(WINDOW, 0, -1)

    def compare(part: slice) -> tuple[np.ndarray, np.ndarray]:
        progress.report("Pruning linked variants", part.start / len(variants))
        # Places beyond the ends are outside every window, so any variant can stand in.
        count = part.stop - part.start
        places = np.arange(part.start - WINDOW, part.stop + -count % BAND)
        values, shares, factors = residuals.parts(variants.take(places, mode="clip"))
        r = _with_window(values) - _with_window(shares)
        r *= sliding_window_view(factors[:-1], WINDOW) * factors[WINDOW:, None]
        r2 = np.square(r[:count]) * (lags <= neighbours[part, None])
        return np.packbits(r2 > limit, axis=1).view(">u8")[:, 0], r2.max(axis=1)

    keeps, strongest = [], []
    recent, word = 0, (1 << WINDOW) - 1  # bit k: was the variant k + 1 back kept?
    for links, highest in thread_map(compare, spans(len(variants), CHUNK)):
        strongest.append(highest)
        for linked in links.tolist():
            keeps.append(not linked & recent)
            recent = (recent << 1 | keeps[-1]) & word
    return variants[keeps], np.concatenate(strongest)


def _with_window(rows: np.ndarray) -> np.ndarray:
    """Return the products of each row from WINDOW on with the WINDOW rows before it."""
    around = sliding_window_view(rows, WINDOW + BAND, axis=0)[::BAND]
    products = rows[WINDOW:].reshape(len(around), BAND, rows.shape[1]) @ around
    # Within a band, each row's window starts one place later than that of the row before.
    windows = sliding_window_view(products.reshape(len(around), -1), WINDOW, axis=1)
    return windows[:, :: WINDOW + BAND + 1].reshape(-1, WINDOW)
