"""The rows of each unit, or of each electrode."""

import numpy as np
import pandas as pd

from dashboard.core.dataset import ELECTRODE, UNIT, Dataset


def rows_by_label(labels: np.ndarray) -> dict[int, np.ndarray]:
    """Return the rows of each label that occurs; labels and rows both ascend."""
    codes, present = pd.factorize(labels, sort=True)
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(present))), kind="stable")
    return dict(zip(present.tolist(), np.split(order, np.bincount(codes).cumsum()), strict=False))


def electrode_numbers(dataset: Dataset) -> np.ndarray:
    """Return each spike's electrode, which is 1 where the file names none."""
    if ELECTRODE in dataset.annotations:
        return dataset.annotations[ELECTRODE].to_numpy(np.int64)
    return np.ones(len(dataset), np.int64)


def rows_by_electrode(dataset: Dataset) -> dict[int, np.ndarray]:
    return rows_by_label(electrode_numbers(dataset))


def labels_of(dataset: Dataset) -> np.ndarray:
    if UNIT in dataset.annotations:
        return dataset.annotations[UNIT].to_numpy(np.int32)
    return np.zeros(len(dataset), np.int32)
