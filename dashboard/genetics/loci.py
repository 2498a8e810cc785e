"""Loci with many alleles, such as microsatellites, of which each allele is a variant."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.core.matrix import BLOCK_CELLS, DenseMatrix, Matrix, Scaling
from dashboard.core.parallel import spans
from dashboard.core.spectrum import Noise
from dashboard.genetics.dataset import LOCUS

# What exceeds all of so many shuffles is significant at α = 0.01.
SHUFFLES = 99
# Multiplications in one shuffle. Beyond them there are loci enough for Tracy-Widom.
MAX_SHUFFLE_WORK = 2e8


def noise_by_shuffling(
    matrix: Matrix, scaling: Scaling, variants: pd.DataFrame, weights: np.ndarray | None
) -> Noise | None:
    """Count the eigenvalues above any that remain once each locus has its samples shuffled.

    The alleles of a locus exclude each other, which Tracy-Widom takes for wider noise.
    """
    shape = matrix.shape[0], len(scaling.columns)
    if LOCUS not in variants or min(shape) ** 2 * max(shape) > MAX_SHUFFLE_WORK:
        return None
    values = np.nan_to_num((matrix.block(columns=scaling.columns) - scaling.centre) / scaling.scale)
    if weights is not None:
        values *= weights[:, None]
    loci, names = pd.factorize(variants[LOCUS].iloc[scaling.columns])
    rng, rows = np.random.default_rng(0), np.tile(np.arange(len(values)), (len(names), 1))
    orders = (rng.permuted(rows, axis=1)[loci].T for _ in range(SHUFFLES))
    ceiling = max(_eigenvalues(np.take_along_axis(values, order, 0))[-1] for order in orders)
    # A single locus shuffles into itself, but for rounding.
    return Noise(int((_eigenvalues(values) > ceiling * (1 + 1e-9)).sum()), float(ceiling))


def _eigenvalues(values: np.ndarray) -> np.ndarray:
    tall = values if len(values) > values.shape[1] else values.T
    return np.linalg.eigvalsh(tall.T @ tall)


def in_alleles_of(reference: pd.DataFrame, dataset: Dataset) -> Dataset:
    """Count the reference's alleles at the loci that both have.

    An allele that none of the new samples carries has no variant in their file, yet is not missing.
    """
    own = dataset.features
    assert own is not None
    if LOCUS not in reference and LOCUS not in own:
        return dataset
    loci, own_loci = (table.get(LOCUS, table["id"]) for table in (reference, own))
    if not (shared := loci.isin(own_loci)).any():
        return dataset
    wanted = loci[shared] + "\t" + reference["counted"][shared].astype("str")
    same, swapped = (
        _places(wanted, own_loci + "\t" + own[side].astype("str")) for side in ("counted", "other")
    )
    found = [same >= 0, swapped >= 0]
    columns = np.select(found, [same, swapped], _places(loci[shared], own_loci))
    factors, offsets = np.select(found, [1, -1]), np.select(found, [0, 2])
    values = np.empty((len(dataset), len(columns)), np.float32)
    for part in spans(len(columns), BLOCK_CELLS // len(dataset)):
        values[:, part] = (
            dataset.matrix.block(columns=columns[part]) * factors[part] + offsets[part]
        )
    features = reference[shared].reset_index(drop=True)
    return replace(dataset, matrix=DenseMatrix(values), features=features)


def _places(wanted: pd.Series, keys: pd.Series) -> np.ndarray:
    """Return where each first stands among the keys, or -1."""
    first = keys.drop_duplicates()
    return np.append(first.index, -1)[pd.Index(first).get_indexer(wanted)]
