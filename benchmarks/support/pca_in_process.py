"""The measurements of PCA that are made within one warm process."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np

import dashboard
from benchmarks.support.processes import Cost
from dashboard.analysis import fitting
from dashboard.analysis.row_sets import encode_rows
from dashboard.core.options import FitOptions
from dashboard.genetics.simulate import Populations
from dashboard.spikes.simulate import simulate_day
from dashboard.store.cache import DiskCache
from tests.genetics.panels import Panmictic

# Samples, variants and how many such populations; the last shape is solved by iteration.
PANMICTIC = ((40, 5000, 100), (200, 10_000, 100), (1600, 20_000, 20))


def cost(work: Callable[[], object]) -> Cost:
    """Return the best time of five, and the most that the work allocates."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Cost(min(times), peak / 1e6)


def refit(bed: Path, chosen_ids: Path) -> Cost:
    """Do as the page's worker does for the left half of the picture, and list those samples."""
    whole = dashboard.pca(bed)
    chosen = whole.coordinates[:, 0] < np.median(whole.coordinates[:, 0])
    lines = np.array(bed.with_suffix(".fam").read_text().splitlines())
    chosen_ids.write_text("\n".join(lines[chosen]))
    with tempfile.TemporaryDirectory() as folder:
        cache = DiskCache(Path(folder), 1 << 30)

        def work() -> None:
            outcome = fitting.fit(whole.dataset, FitOptions(rows=encode_rows(chosen)))
            cache.put("refit", fitting.signed_like(outcome, whole.outcome))

        return cost(work)


def spikes() -> tuple[Cost, Cost]:
    """Return our cost, and that of scikit-learn's solver for tall data, its fastest here."""
    from sklearn.decomposition import PCA

    waveforms = simulate_day(1, 1_000_000)[0].astype(np.int16)
    peer = PCA(10, svd_solver="covariance_eigh")
    return cost(lambda: dashboard.pca(waveforms)), cost(lambda: peer.fit_transform(waveforms))


def accuracy(scratch: Path) -> str:
    """Compare with a float64 eigendecomposition, on structure just above the noise."""
    fst = tuple(np.linspace(0.00105, 0.001, 6))
    bed = Populations(1500, 30_000, fst, admixed=0, seed=2).write_plink(scratch / "weak")
    ours = dashboard.pca(bed, filters="none")
    counts = ours.dataset.matrix.block()
    frequency = np.nanmean(counts, axis=0) / 2
    z = np.nan_to_num((counts - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency)))
    values, vectors = (part[..., :-11:-1] for part in np.linalg.eigh(z @ z.T / (len(z) - 1)))
    r = np.abs((vectors * ours.coordinates).sum(axis=0)) / np.linalg.norm(ours.coordinates, axis=0)
    errors, above = np.abs(ours.variance["variance"] / values - 1), ours.outcome.verdict.above_noise
    return (
        f"Weak, close structure, 1,500 × 30,000: {above.sum()} of 5 components found, "
        f"{values[4] / values[5] - 1:.0%} above the noise. Against the exact solution, "
        f"|r| ≥ {r[above].min():.7f} (target 0.9999), variances within {errors[above].max():.0e} "
        f"(1e-05), those in the noise within {errors[~above].max():.2%} (1%)."
    )


def false_alarms(scratch: Path) -> str:
    found = []
    for samples, variants, count in PANMICTIC:
        beds = (Panmictic(samples, variants, n).write_plink(scratch / "p") for n in range(count))
        fits = map(dashboard.pca, beds)
        alarms = np.sum([(f.outcome.verdict.structured, len(f.regions) > 0) for f in fits], axis=0)
        found.append(f"{alarms[0]} and {alarms[1]} of {count} at {samples:,} × {variants:,}")
    what = "Panmictic populations reported as structured, and with a region (target 5% each)"
    return f"{what}: {'; '.join(found)}."
