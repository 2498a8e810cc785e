"""Hands a job's heaviest steps to the cluster, if there is one. The algorithms do not notice."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.core.matrix import DenseMatrix, GramProduct, Matrix, Scaling
from dashboard.core.parallel import single_threaded_blas, spans
from dashboard.genetics.streaming import StreamedGenotypes
from dashboard.server import cluster
from dashboard.spikes.dataset import rows_by_electrode
from dashboard.spikes.sorting import sort_spikes

# Below this, a product is done here before a message could go out and back.
MIN_CELLS = 30_000_000
# More than one, so that the others can share what a lost worker held.
SHARDS_PER_WORKER = 2
# Handing out a task takes half as long as sorting an electrode, so a task holds several.
SORTS_PER_WORKER = 6
# Each shard passes through the server's memory once.
MAX_SHARD_BYTES = 256 << 20


def sort_electrodes(dataset: Dataset) -> np.ndarray:
    """Return what `sort_spikes` returns, from tasks of a few electrodes each."""
    helpers = cluster.current()
    if not helpers or len(electrodes := list(rows_by_electrode(dataset).values())) < 2:
        return sort_spikes(dataset)
    size = len(electrodes) // (SORTS_PER_WORKER * len(helpers.workers()))
    batches = [np.concatenate(electrodes[some]) for some in spans(len(electrodes), size)]
    # With the small ones last, the workers end together.
    batches.sort(key=len, reverse=True)
    progress.report(stage := "Sorting on the cluster")
    tasks = [helpers.client.submit(_sort, helpers.share(dataset.take(rows))) for rows in batches]
    labels = np.zeros(len(dataset), np.int32)
    for rows, found in zip(batches, helpers.results(tasks, stage), strict=True):
        labels[rows] = found
    return labels


def sharded_product(matrix: Matrix, scaling: Scaling) -> GramProduct:
    """Return the matrix's own Gram product, as the sum of those of its shards."""
    helpers, (n_rows, _), n_features = cluster.current(), matrix.shape, len(scaling.columns)
    if not helpers or n_rows * n_features < MIN_CELLS:
        return matrix.gram_product(scaling)
    workers, submit, shards = helpers.workers(), helpers.client.submit, []
    cell_bytes = matrix.values.itemsize if isinstance(matrix, DenseMatrix) else 1 / 4
    share = -(-n_features // (SHARDS_PER_WORKER * len(workers)))
    width = min(share, int(MAX_SHARD_BYTES / cell_bytes / n_rows))
    for part, worker in zip(spans(n_features, width), cycle(workers)):
        progress.report("Sharing the matrix with the cluster", part.start / n_features)
        path = helpers.share(_cut(matrix, scaling.part(part)))
        shards.append(submit(_Shard, path, workers=[worker], allow_other_workers=True))

    def product(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        path = helpers.share(vectors)
        shares = helpers.results([submit(_Shard.times, shard, path) for shard in shards])
        path.unlink()
        images, loadings = zip(*shares, strict=True)
        return np.asarray(sum(images)), np.concatenate(loadings)

    return product


def _sort(path: Path) -> np.ndarray:
    return sort_spikes(cluster.fetch(path))


def _cut(matrix: Matrix, scaling: Scaling) -> tuple[Matrix, Scaling]:
    own = replace(scaling, columns=np.arange(len(scaling.columns)))
    if isinstance(matrix, StreamedGenotypes):
        return matrix.load(scaling.columns), own
    return matrix.take(np.arange(matrix.shape[0]), scaling.columns), own


@dataclass
class _Shard:
    """Some features of the matrix, ready for products on the worker that holds this."""

    path: Path

    def __post_init__(self) -> None:
        self._matrix, self._scaling = cluster.fetch(self.path)
        self._n_bytes = self.path.stat().st_size

    @cached_property
    def _product(self) -> GramProduct:
        return self._matrix.gram_product(self._scaling)

    def times(self, vectors: Path) -> tuple[np.ndarray, np.ndarray]:
        with single_threaded_blas():
            return self._product(cluster.fetch(vectors))

    def __sizeof__(self) -> int:
        """Dask sends a task to where most of its input lies."""
        return self._n_bytes

    def __reduce__(self) -> tuple[Any, ...]:
        """Another worker opens the shared file by itself."""
        return _Shard, (self.path,)
