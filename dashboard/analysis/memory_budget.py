"""Estimates the memory of a fit before it starts, and keeps it within the budget."""

from dataclasses import replace

import pyarrow as pa

from dashboard.core import memory, pca
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.lanczos import BLOCK, MAX_STEPS
from dashboard.core.matrix import DenseMatrix
from dashboard.core.memory import MB
from dashboard.core.options import FitOptions
from dashboard.core.parallel import core_count
from dashboard.genetics import residuals
from dashboard.genetics.packed import PackedGenotypes
from dashboard.genetics.streaming import StreamedGenotypes

# Measured upper bounds: the interpreter with its libraries, each thread's blocks, and what is
# kept about each row and feature.
PROCESS_BYTES, THREAD_BYTES = 290 * MB, 30 * MB
ROW_BYTES, SAMPLE_BYTES_PER_THREAD, FEATURE_BYTES = 40, 700, 350
# Without a budget, packed genotypes stay within this multiple of their size, plus the allowance.
PACKED_MULTIPLE, ALLOWANCE = 2.5, 500 * MB
# Streaming smaller ones would save next to nothing.
WORTH_STREAMING = 100 * MB


def within_budget(dataset: Dataset, options: FitOptions) -> Dataset:
    """Return the dataset, to be read in blocks if need be; or refuse to fit it."""
    pa.default_memory_pool().release_unused()  # what reading left behind
    matrix, working = dataset.matrix, _working_bytes(dataset, options.components)
    n_rows, n_features = matrix.shape
    what = f"PCA of {n_rows:,} {dataset.kind.observations} × {n_features:,} {dataset.kind.features}"
    remedy = "use a smaller file or fewer components"
    if isinstance(matrix, DenseMatrix):
        memory.require(working + _copies(dataset, options) * matrix.values.nbytes, what, remedy)
    elif isinstance(matrix, PackedGenotypes):
        size, limit = matrix.rows.nbytes, memory.budget()
        held = size if memory.mapping_of(matrix.rows) is None else 0
        memory.require(working + held, what, remedy)
        if size > WORTH_STREAMING:
            limit = min(limit, PACKED_MULTIPLE * size + ALLOWANCE)
        if working + _copies(dataset, options) * size > limit:
            return replace(dataset, matrix=StreamedGenotypes.of(matrix))
    return dataset


def _copies(dataset: Dataset, options: FitOptions) -> float:
    """How many times over the matrix can be in memory: as read, the kept rows, those that prune."""
    genotypes = dataset.kind is Kind.GENOTYPES
    filtered = genotypes and options.filters == "default"
    drops = (
        filtered or options.rows or options.ignored or options.sample_call_rate or options.kinship
    )
    samples = filtered or options.prune_r2
    share = min(residuals.MAX_SAMPLES / len(dataset), 1 / residuals.WORTH_SAMPLING)
    return 1 + bool(drops or options.outlier_sd) + bool(samples) * share


def _working_bytes(dataset: Dataset, count: int) -> float:
    """Everything but the matrix."""
    (n_rows, n_features), threads = dataset.matrix.shape, core_count()
    side, per_row = min(n_rows, n_features), ROW_BYTES + 16 * count
    if dataset.kind is Kind.GENOTYPES:
        # Projected samples have a matrix of components × components each, with its inverse.
        per_row += SAMPLE_BYTES_PER_THREAD * threads + 32 * count**2
    if pca.is_iterative(dataset.matrix, n_features):
        solver = 4 * BLOCK * (MAX_STEPS + count // BLOCK) * n_rows
    else:
        solver = 8 * side**2 * (2 * threads + 4)
    features = n_features * (FEATURE_BYTES + 20 * count)
    return PROCESS_BYTES + threads * THREAD_BYTES + n_rows * per_row + features + solver
