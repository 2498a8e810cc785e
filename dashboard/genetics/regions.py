"""Scans the genome for regions that tell another story than the rest, such as inversions.

Each window of variants has a first axis of its own. Linkage makes a few neighbours share one. A
region is a run of windows that share one far more strongly than linkage makes them elsewhere.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core import progress
from dashboard.core.ledger import FEATURES, Step
from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.genetics.peaks import Genome
from dashboard.genetics.residuals import WINDOW, Residuals

STEP = Step("drop_regions", "Regions of their own", FEATURES, "in a region with its own structure")
# Rare variants follow a few samples. Thinning dense data weakens only ordinary linkage.
MIN_FREQUENCY, MAX_VARIANTS = 0.05, 200_000
MIN_WINDOWS, MIN_WINDOW_VARIANTS = 12, 8
# Two windows are in one run if their axes have this r², and at most one window lies between them.
SHARED_R2 = 0.5
# The strengths of ordinary runs have a tail that is taken to be exponential. A region lies this
# many times as far out as that tail reaches in one of so many genomes.
TAIL_MARGIN, GENOMES = 1.5, 100
# Where there is no linkage the tail is short, so a region also needs the worth of this many
# variants in perfect linkage, and this many times the strength of the usual window.
MIN_STRENGTH, MIN_MULTIPLE = 15, 4
# Fewer samples than this are relatives that share a segment, or a fault of their own.
MIN_CARRIERS = 4
# A region encloses the variants whose r² lies over this share of the way from chance to its own.
EDGE_SHARE, EDGE_WINDOWS = 0.25, 2
MIN_VARIANTS = MIN_WINDOWS * WINDOW
PLACE = ["chromosome", "start", "end"]


@dataclass(frozen=True)
class Scan:
    track: pd.DataFrame  # PLACE, `strength` and `limit` of each run of windows
    regions: pd.DataFrame  # PLACE and `strength`
    axes: np.ndarray  # (scanned samples, regions)


def scan(residuals: Residuals) -> Scan | None:
    """Return None if there are too few windows to tell an unusual one."""
    genome = residuals.genome
    common = np.flatnonzero(np.abs(residuals.scaling.centre - 1) <= 1 - 2 * MIN_FREQUENCY)
    variants = evenly(common, MAX_VARIANTS)
    if len(windows := _windows(genome, variants)) < MIN_WINDOWS:
        return None
    progress.report("Scanning for regions")
    axes, strengths = residuals.window_axes(windows)
    contigs = genome.contigs[windows[:, 0]]
    starts = _run_starts(axes, contigs)
    ends = np.append(starts[1:], len(windows))
    # What the first axis holds of unlinked variants, by Marchenko and Pastur.
    chance = (1 + np.sqrt(WINDOW / (axes.shape[1] - residuals.axes.shape[1]))) ** 2
    of_runs = np.add.reduceat(np.maximum(strengths - chance, 0), starts)
    limit = max(_tail_reach(of_runs), MIN_STRENGTH, MIN_MULTIPLE * np.median(strengths - chance))
    track = _places(genome, windows[starts, 0], windows[ends - 1, -1])
    track = track.assign(strength=of_runs.astype(float), limit=float(limit))
    found = _Found(residuals, variants)
    for run in np.argsort(-of_runs)[: np.count_nonzero(of_runs > limit)]:
        seed = starts[run] + strengths[starts[run] : ends[run]].argmax()
        found.add(windows[starts[run], 0], windows[ends[run] - 1, -1], axes[seed], of_runs[run])
    return found.as_scan(track)


def inside(variants: pd.DataFrame, regions: pd.DataFrame) -> np.ndarray:
    mask = np.zeros(len(variants), bool)
    for contig, start, end in regions[PLACE].itertuples(index=False):
        mask |= (
            variants["chromosome"].eq(contig) & variants["position"].between(start, end)
        ).to_numpy()
    return mask


def region_names(regions: pd.DataFrame) -> list[str]:
    """Name each as the option `exclude` takes it."""
    return ["{}:{}-{}".format(*place) for place in regions[PLACE].itertuples(index=False)]


def _windows(genome: Genome, variants: np.ndarray) -> np.ndarray:
    """Return (windows, WINDOW), each within a contig, whose last overlaps the one before."""
    windows = [np.empty((0, WINDOW), np.intp)]
    for own in np.split(variants, np.flatnonzero(np.diff(genome.contigs[variants])) + 1):
        if len(own) >= WINDOW:
            firsts = np.arange(0, len(own) - MIN_WINDOW_VARIANTS + 1, WINDOW)
            windows.append(own[np.minimum(firsts, len(own) - WINDOW)[:, None] + np.arange(WINDOW)])
    return np.concatenate(windows)


def _run_starts(axes: np.ndarray, contigs: np.ndarray) -> np.ndarray:
    def shared(lag: int) -> np.ndarray:
        alike = np.vecdot(axes[lag:], axes[:-lag]) ** 2 > SHARED_R2
        return alike & (contigs[lag:] == contigs[:-lag])

    joined, across = shared(1), shared(2)
    joined[1:] |= across
    joined[:-1] |= across
    return np.flatnonzero(np.append(True, ~joined))


def _tail_reach(strengths: np.ndarray) -> float:
    """The tail starts at the upper quartile. Its median stands firm against the regions in it."""
    start, middle = np.quantile(strengths, [0.75, 0.875], method="lower")
    halvings = np.log2(GENOMES * len(strengths) / 4)
    return float(TAIL_MARGIN * (start + (middle - start) * halvings))


def _places(genome: Genome, firsts: np.ndarray, lasts: np.ndarray) -> pd.DataFrame:
    names = pd.array(genome.names, "str").take(genome.contigs[firsts])
    ends = names, *genome.positions[[firsts, lasts]].astype(np.int64)
    return pd.DataFrame(dict(zip(PLACE, ends, strict=True)))


class _Found:
    """The regions so far, the strongest first."""

    def __init__(self, residuals: Residuals, variants: np.ndarray) -> None:
        self.residuals, self.variants = residuals, variants
        self.spans: list[list[int]] = []  # the first and the last variant of each
        self.axes: list[np.ndarray] = []
        self.strengths: list[float] = []

    def add(self, first: int, last: int, axis: np.ndarray, strength: float) -> None:
        """Enter a run, unless it rests on a few samples. It may be a part of an earlier region."""
        own = self.variants[(self.variants >= first) & (self.variants <= last)]
        values = self.residuals.of_unit_length(evenly(own, 20 * WINDOW))
        axis = (values @ axis) @ values
        axis /= np.linalg.norm(axis)
        if 1 / np.sum(axis**4) < MIN_CARRIERS:
            return
        first, last = self._ends(own, axis, float(np.mean((values @ axis) ** 2)))
        contigs = self.residuals.genome.contigs
        for number, span in enumerate(self.spans):
            gap = max(first, span[0]) - min(last, span[1])
            same_story = (axis @ self.axes[number]) ** 2 > SHARED_R2 and gap < span[1] - span[0]
            if contigs[first] == contigs[span[0]] and (gap <= 0 or same_story):
                span[:] = min(first, span[0]), max(last, span[1])
                self.strengths[number] += strength
                return
        self.spans.append([first, last])
        self.axes.append(axis)
        self.strengths.append(strength)

    def as_scan(self, track: pd.DataFrame) -> Scan:
        firsts, lasts = np.array(self.spans, np.intp).reshape(-1, 2).T
        regions = _places(self.residuals.genome, firsts, lasts)
        regions = regions.assign(strength=np.array(self.strengths, float))
        order = np.argsort(firsts)
        axes = np.reshape(self.axes, (len(order), len(self.residuals.axes))).T
        return Scan(track, regions.iloc[order].reset_index(drop=True), axes)

    def _ends(self, own: np.ndarray, axis: np.ndarray, typical_r2: float) -> tuple[int, int]:
        genome, reach = self.residuals.genome, EDGE_WINDOWS * WINDOW
        first, last = np.searchsorted(self.variants, own[[0, -1]])
        near = self.variants[max(first - reach, 0) : last + reach + 1]
        near = near[genome.contigs[near] == genome.contigs[own[0]]]
        parts = (self.residuals.of_unit_length(near[part]) for part in spans(len(near), 4096))
        r2, chance = np.concatenate([values @ axis for values in parts]) ** 2, 1 / len(axis)
        first, last = genome.part(near).best_stretch(
            r2 - chance - EDGE_SHARE * (typical_r2 - chance)
        )
        return int(near[first]), int(near[last])
