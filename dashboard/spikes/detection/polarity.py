"""Chooses, among one electrode's downward and upward peaks, those that time its spikes."""

import numpy as np
import pandas as pd

from dashboard.spikes.detection.peaks import DOWN, UP

MAX_VOTE = 4  # thresholds, so that an artefact does not decide
# A neuron's heights scatter by one noise SD, and by this share of themselves.
GAIN_SD = 0.08
CELL, BLURS_CELLS = 0.5, (2, 4)  # a cell is this share of that scatter
ALIKE = 0.8  # the least share that one of two alike lobes has of the other
MAX_HEIGHT_SD = 300
# Equal lobes count as downward, as most spikes are, so that a tie does not hang on the noise.
UPWARD_RATIO = 1.03
# Crossings of the noise pass the threshold by less than this on average, and hardly ever by that.
FAINT_MEAN_SD, CLEAR_SD = 1.0, 2.0
CHANCE_SDS = 3


def by_electrode(peaks: pd.DataFrame, threshold: float) -> np.ndarray:
    """Keep the peaks of the one direction in which the larger ones point."""
    return peaks["sign"].to_numpy() == _dominant(peaks, threshold)


def by_neuron(peaks: pd.DataFrame, threshold: float) -> np.ndarray:
    """Keep the peaks that point the way of the nearest whole spike. They come in order of time."""
    spikes = peaks[peaks["leads"]]
    if spikes.empty:
        return by_electrode(peaks, threshold)
    ways = _ways(spikes, threshold, _dominant(peaks, threshold))
    return (
        peaks["sign"].to_numpy()
        == ways[nearest(spikes["sample"].to_numpy(), peaks["sample"].to_numpy())]
    )


def nearest(rising: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, targets)


def _dominant(peaks: pd.DataFrame, threshold: float) -> int:
    sign, height, largest = (peaks[name].to_numpy() for name in ("sign", "height", "largest"))
    votes = np.minimum(height - threshold, MAX_VOTE * threshold)
    return UP if (sign * votes)[height >= largest].sum() > 0 else DOWN


def _ways(spikes: pd.DataFrame, threshold: float, dominant: int) -> np.ndarray:
    """Noise decides which of two equal lobes is higher, so alike spikes choose together."""
    sign, height, opposite = (spikes[name].to_numpy() for name in ("sign", "height", "opposite"))
    down, up = np.where(sign == DOWN, [height, opposite], [opposite, height])
    up_first = spikes["opposite_first"].to_numpy() == (sign == DOWN)
    near, wide = (_cloud_means(down, up, up_first, blur) for blur in BLURS_CELLS)
    # Where either lobe would do, going with the neighbours cuts no cloud and holds over days.
    mean_down, mean_up = np.where(near.min(axis=0) > ALIKE * near.max(axis=0), wide, near)
    ways = np.where(mean_up > UPWARD_RATIO * mean_down, UP, DOWN)
    # Noise crosses both ways. One way is enough to show the threshold, and distant neurons.
    faint = np.maximum(mean_down, mean_up) < threshold + FAINT_MEAN_SD
    surplus = sign[faint].sum()
    ways[faint] = np.sign(surplus) if surplus**2 > CHANCE_SDS**2 * faint.sum() else dominant
    # A clear spike is not lost for want of the lobe that its cloud chose.
    return np.where((opposite <= threshold) & (height > threshold + CLEAR_SD), sign, ways)


def _cloud_means(down: np.ndarray, up: np.ndarray, up_first: np.ndarray, blur: int) -> np.ndarray:
    """Return (2, spikes): the mean heights of both lobes in each spike's cloud."""
    cloud = _clouds(down, up, up_first, blur)
    return np.array([(np.bincount(cloud, lobe) / np.bincount(cloud))[cloud] for lobe in (down, up)])


def _clouds(down: np.ndarray, up: np.ndarray, up_first: np.ndarray, blur: int) -> np.ndarray:
    """Number the hills in the density of the lobes' heights, and return each spike's hill."""
    from scipy.ndimage import gaussian_filter

    evened = np.arcsinh(GAIN_SD * np.clip([down, up], 0, MAX_HEIGHT_SD)) / GAIN_SD
    # With an empty border, no step uphill leaves the grid.
    places = (evened / CELL).astype(int) + 1
    side = places.max() + 2
    cells = np.ravel_multi_index((up_first.astype(int), *places), (2, side, side))
    counts = np.bincount(cells, minlength=2 * side**2).reshape(2, side, side).astype(float)
    density = gaussian_filter(counts, (0, blur, blur), mode="constant").ravel()
    steps = np.array([0, -1, 1])
    steps = (side * steps[:, None] + steps).ravel()
    cells, start = np.unique(cells, return_inverse=True)
    while (uphill := steps[density[cells[:, None] + steps].argmax(axis=1)]).any():
        cells = cells + uphill
    return np.unique(cells, return_inverse=True)[1][start]
