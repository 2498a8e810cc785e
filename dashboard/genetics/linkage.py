"""Prunes variants for linkage, and not for the correlation that structure gives them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dashboard.core import progress
from dashboard.core.ledger import FEATURES, Histogram, Step
from dashboard.core.options import OPTIONS
from dashboard.core.parallel import spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.genetics.cohort import Cohort
from dashboard.genetics.peaks import Genome
from dashboard.genetics.residuals import MIN_SAMPLES, Residuals

STEP = Step("prune_r2", OPTIONS["prune_r2"].title, FEATURES, "linked to a kept variant")
# A variant is compared with this many before it, one for each bit of a word, within this reach.
WINDOW, REACH_BP = 64, 1_000_000
BACKGROUND_VARIANTS = 512
# The threshold rises above the background until about this share of unlinked variants go.
FALSE_SHARE = 0.02
# Survivors become neighbours, so pruning repeats while a round takes more than this share.
WORTH_REPEATING = 0.2
# Variants expanded at a time, and those among them that meet their windows in one product.
CHUNK, BAND = 16 * WINDOW, WINDOW // 2


def prune(cohort: Cohort, genome: Callable[[], Genome], residuals: Callable[[], Residuals]) -> None:
    """`genome` may still hold variants that have since been left out."""
    if not (limit := cohort.setting(STEP)):
        return None
    step = replace(STEP, threshold=limit)
    marked = np.zeros(len(cohort.variants), bool)
    marked[cohort.columns] = True
    kept = np.flatnonzero(marked[genome().columns])
    if len(kept) < 2:
        return cohort.skip(step, "the variants have no positions")
    if not (neighbours := _neighbours(genome(), kept)).any():
        return cohort.skip(step, f"no two variants lie within {REACH_BP / 1e6:g} Mb")
    if len(cohort.rows) < MIN_SAMPLES:
        return cohort.skip(step, f"linkage cannot be measured in under {MIN_SAMPLES} samples")
    if cohort.options.prune_r2 is None:
        limit = max(limit, _background(residuals(), kept, neighbours.mean()))
    marked[:], histogram = False, None
    while True:
        linked, strongest = _prune_once(residuals(), kept, neighbours, limit)
        histogram = histogram or Histogram.of("highest r² with a neighbour", strongest, 0, 1)
        marked[genome().columns[kept[linked]]] = True
        if linked.mean() <= WORTH_REPEATING:
            break
        kept = kept[~linked]
        neighbours = _neighbours(genome(), kept)
    step = replace(step, threshold=limit, histogram=histogram)
    return cohort.leave_out(step, marked[cohort.columns])


def _neighbours(genome: Genome, variants: np.ndarray) -> np.ndarray:
    """Return how many of the variants just before each one are in its window."""
    stride = genome.positions.max() + 2 * REACH_BP

    def count(part: slice) -> np.ndarray:
        own = variants[max(part.start - WINDOW, 0) : part.stop]
        line = genome.contigs[own] * stride + genome.positions[own]
        counts = np.arange(len(line)) - np.searchsorted(line, line - REACH_BP)
        return np.minimum(counts[part.start - part.stop :], WINDOW).astype(np.uint8)

    return np.concatenate(list(thread_map(count, spans(len(variants), 16 * CHUNK))))


def _background(residuals: Residuals, variants: np.ndarray, n_neighbours: float) -> float:
    """Return the r² that chance and leftover structure give to variants too far apart to link."""
    # Rare variants coincide by chance at any threshold, and losing some of them costs little.
    variants = evenly(variants, 256 * BACKGROUND_VARIANTS)
    genome, imbalance = residuals.genome, np.abs(residuals.scaling.centre[variants] - 1)
    variants = evenly(variants[imbalance <= np.median(imbalance)], BACKGROUND_VARIANTS)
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
    residuals: Residuals, variants: np.ndarray, neighbours: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return which variants are linked to a neighbour that stays, and each one's highest r²."""
    lags = np.arange(WINDOW, 0, -1)

    def compare(part: slice) -> None:
        progress.report("Pruning linked variants", part.start / len(variants))
        # Places beyond the ends are outside every window, so any variant can stand in.
        count = part.stop - part.start
        places = np.arange(part.start - WINDOW, part.stop + -count % BAND)
        values, shares, factors = residuals.parts(variants.take(places, mode="clip"))
        r = _with_window(values) - _with_window(shares)
        r *= sliding_window_view(factors[:-1], WINDOW) * factors[WINDOW:, None]
        r2 = np.square(r[:count]) * (lags <= neighbours[part, None])
        links[part], strongest[part] = np.packbits(r2 > limit).view(">u8"), r2.max(axis=1)

    links, strongest = np.empty(len(variants), np.uint64), np.empty(len(variants), np.float32)
    list(thread_map(compare, spans(len(variants), CHUNK)))
    return _left_out(links), strongest


def _left_out(links: np.ndarray) -> np.ndarray:
    """Go through the variants in turn. Bit k of `links` ties one to the variant k + 1 before it."""
    places, word = np.flatnonzero(links), (1 << WINDOW) - 1
    steps = np.minimum(np.diff(places, append=len(links)), WINDOW + 1)
    left_out, gone = np.zeros(len(links), bool), 0
    for part in spans(len(places), 64 * CHUNK):
        verdicts = []
        for link, step in zip(links[places[part]].tolist(), steps[part].tolist(), strict=True):
            verdicts.append(goes := link & gone != link)
            gone = (gone << 1 | goes) << step - 1 & word
        left_out[places[part]] = verdicts
    return left_out


def _with_window(rows: np.ndarray) -> np.ndarray:
    """Return the products of each row from WINDOW on with the WINDOW rows before it."""
    around = sliding_window_view(rows, WINDOW + BAND, axis=0)[::BAND]
    products = rows[WINDOW:].reshape(len(around), BAND, rows.shape[1]) @ around
    # Within a band, each row's window starts one place later than that of the row before.
    windows = sliding_window_view(products.reshape(len(around), -1), WINDOW, axis=1)
    return windows[:, :: WINDOW + BAND + 1].reshape(-1, WINDOW)
