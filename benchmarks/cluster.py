"""Times a sort and a large PCA on two Dask workers against one, each pinned to a core of its own.

Each job runs as in the server: it connects, shares its input, and does its other steps itself.
The scheduler and the job have no cores of their own, so with one worker they find a free one.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.genotypes import SIMULATOR, Bench
from benchmarks.support.processes import run
from dashboard.analysis import fitting
from dashboard.core.dataset import Dataset
from dashboard.core.options import FitOptions
from dashboard.core.pca import spreading
from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import read
from dashboard.server import cluster, sharding
from tests.hosting.local_dask import LocalDask

TARGET, TURNS = 1.6, 3
Jobs = dict[str, Callable[[], object]]


def opened(path: Path) -> Dataset:
    return read([path], ReadOptions()).recordings[0]


def jobs_in(folder: Path, scratch: Path) -> Jobs:
    if not (day := folder / "array96" / "day1.npz").exists():
        run(
            [
                sys.executable,
                SIMULATOR.with_name("simulate_spikes.py"),
                day.parent,
                "--electrodes=96",
            ]
        )
    spikes, cohort = opened(day), opened(Bench(folder, scratch).prepared("big.bed"))
    return {
        "Sorting 96 electrodes": lambda: sharding.sort_electrodes(spikes),
        "PCA of 20,000 × 100,000": lambda: fitting.fit(cohort, FitOptions(filters="none")),
    }


def pin_workers(dask: LocalDask) -> None:
    for worker, core in zip(dask.workers, sorted(os.sched_getaffinity(0)), strict=False):
        for thread in worker.threads():
            psutil.Process(thread.id).cpu_affinity([core])


def seconds(job: Callable[[], object], address: str, scratch: Path) -> float:
    with tempfile.TemporaryDirectory(dir=scratch) as shards:
        start = time.perf_counter()
        with cluster.at_hand(address, Path(shards)), spreading(sharding.sharded_product):
            job()
        return time.perf_counter() - start


def best_times(jobs: Jobs, dask: LocalDask, n_workers: int, scratch: Path) -> list[float]:
    """A new worker's first turn includes its imports, and so is not the best."""
    dask.replenish(n_workers)
    pin_workers(dask)
    return [min(seconds(job, dask.address, scratch) for _ in range(TURNS)) for job in jobs.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "pca-inputs"))
    (folder := parser.parse_args().folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name, closing(LocalDask(scratch := Path(name))) as dask:
        jobs = jobs_in(folder, scratch)
        times = [best_times(jobs, dask, n_workers, scratch) for n_workers in (1, 2)]
    print("| Job | One worker | Two workers | Ratio | Target |\n" + "|---" * 5 + "|")
    for title, one, two in zip(jobs, *times, strict=True):
        print(f"| {title} | {one:.2f} s | {two:.2f} s | {one / two:.2f} | {TARGET} |")


if __name__ == "__main__":
    main()
