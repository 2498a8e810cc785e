"""Compiles the package's kernels before anybody waits for them.

numba keeps what it compiles on disk, so later processes only load it. Each input here is the
smallest that reaches the kernels by the way that real data takes, and so with the same types.
"""

import tempfile
from pathlib import Path

import numpy as np

from dashboard.genetics import king, products
from dashboard.genetics.fill import Fill
from dashboard.genetics.packed import PackedGenotypes
from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import read
from dashboard.spikes import simulate
from dashboard.spikes.correlograms import correlograms
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.sorting import sort_spikes

VCF_SAMPLES, SPIKES = 2000, 1500


def compile_ahead() -> None:
    """Fill numba's disk cache, first with what a first picture needs."""
    for exercise in (_products, _vcf, _relatives, _plexon, _spikes):
        exercise()


def _products() -> None:
    calls, variants = PackedGenotypes(np.zeros((4, 1), np.uint8), 4), np.arange(4)
    values = np.ones((4, 4))
    products.Tiles(calls.rows, 4, variants, [values]).gram_product(values, Fill(values, values))
    products.tallied(calls.rows, 4)
    products.expanded(calls.rows, variants, values.astype(np.float32))
    products.taken(calls.rows, variants, np.arange(4))


def _relatives() -> None:
    from dashboard.genetics.kinship_kernel import STRIDE, screen

    king.pair_counts(np.zeros((2, 3, 1), np.uint64), king.all_pairs(2), compiled=True)
    screen(np.zeros((1, 2, 3, STRIDE), np.uint64), 0, 2, 0.1, 1.0, np.empty((1, 2), np.int64))


def _vcf() -> None:
    from dashboard.readers.genotypes.vcf_records import COMPILE_FROM_BYTES

    header = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"
    header += "".join(f" S{number}" for number in range(VCF_SAMPLES))
    record = "1 1 . A G . . . DS:DP" + " 0.5:9" * VCF_SAMPLES
    lines = ["##fileformat=VCFv4.2", header, *[record] * (2 * COMPILE_FROM_BYTES // len(record))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "calls.vcf")
        path.write_text("\n".join([*lines, ""]).replace(" ", "\t"), "utf-8")
        read([path], ReadOptions())


def _plexon() -> None:
    from dashboard.readers.snippets.plexon_kernels import walk_blocks

    # Read-only, as a memory map is.
    walk_blocks(np.frombuffer(bytes(2), "<u2"), np.empty(0, np.int64))


def _spikes() -> None:
    from dashboard.spikes.sorting.kernels import best_path

    # Only a drifting electrode needs this one.
    best_path(np.zeros((1, 1), np.float32), 1.0, 1.0)
    waveforms, times_s, neurons = simulate.simulate_day(1, SPIKES)
    dataset = waveform_dataset(waveforms, times_s=times_s, sampling_rate_hz=simulate.RATE_HZ)
    correlograms(dataset, neurons, [1, 2])
    sort_spikes(dataset)
