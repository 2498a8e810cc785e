"""Finds the peaks that pass the threshold, and cuts a snippet around each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SNIPPET_S, BEFORE_PEAK_S = 0.0016, 0.0005
# Only the highest peak within this time of itself is a spike.
DEAD_TIME_S = 0.0005
# A spike's own earlier and later lobes lie this close to its peak, and stay under this share of it.
LOBE_S, LOBE_SHARE = 0.0025, 0.4
# Its main lobe in the other direction, which may be just as high, lies this close.
OPPOSITE_S = 0.0015
DOWN, UP, EITHER = -1, 1, 0


@dataclass(frozen=True)
class Peaks:
    """The table has a row for each peak. Heights are in noise SDs.

    Its columns are `sample`, `electrode`, `sign` and `height`; `opposite`, the height of the lobe
    in the other direction, and whether that comes `opposite_first`; `largest`, the greatest height
    among the lobes around it; and whether it `leads` them, and so stands for a whole spike.
    """

    table: pd.DataFrame
    waveforms: np.ndarray


def snippet_samples(rate_hz: float) -> np.ndarray:
    """Return the samples of a snippet, counted from its peak."""
    return np.arange(round(SNIPPET_S * rate_hz)) - round(BEFORE_PEAK_S * rate_hz)


def tops(height: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the sample of each local maximum above the threshold."""
    row, at = np.divmod(np.flatnonzero(height > threshold), height.shape[1])
    inner = (at > 0) & (at < height.shape[1] - 1)
    row, at = row[inner], at[inner]
    top = (height[row, at] > height[row, at - 1]) & (height[row, at] >= height[row, at + 1])
    return row[top], at[top]


def highest_near(height: np.ndarray, row: np.ndarray, at: np.ndarray, reach: int) -> np.ndarray:
    return _around(height, row, at, reach).max(axis=1)


def find_peaks(
    bundles: np.ndarray,
    noise_sd: np.ndarray,
    offset: int,
    chunk: slice,
    rate_hz: float,
    threshold: float,
    signs: tuple[int, ...],
) -> list[Peaks]:
    """Search (electrodes, wires, samples), which start at `offset`, in each of these directions."""
    scores = bundles / np.where(noise_sd > 0, noise_sd, np.inf)[..., None]
    heights = {DOWN: -scores.min(axis=1), UP: scores.max(axis=1)}
    size = heights[EITHER] = np.maximum(heights[DOWN], heights[UP])
    snippet = snippet_samples(rate_hz)
    first = max(chunk.start - offset, -snippet[0])
    stop = min(chunk.stop - offset, size.shape[1] - snippet[-1])
    lobes, reach = round(LOBE_S * rate_hz), round(OPPOSITE_S * rate_hz)

    def search(sign: int) -> Peaks:
        electrode, at = _spikes(heights[sign], threshold, rate_hz, sign)
        ours = (at >= first) & (at < stop)
        electrode, at = electrode[ours], at[ours]
        height, largest = heights[sign][electrode, at], highest_near(size, electrode, at, lobes)
        opposite = _around(heights[-sign], electrode, at, reach)
        is_highest = height >= highest_near(size, electrode, at, reach)
        columns = {
            "sample": at + offset,
            "electrode": electrode,
            "sign": np.full(len(at), sign),
            "height": height,
            "opposite": opposite.max(axis=1),
            "opposite_first": opposite.argmax(axis=1) < reach,
            "largest": largest,
            "leads": is_highest & (height >= LOBE_SHARE * largest),
        }
        return Peaks(pd.DataFrame(columns), bundles[electrode[:, None], :, at[:, None] + snippet])

    return [search(sign) for sign in signs]


def _spikes(
    height: np.ndarray, threshold: float, rate_hz: float, sign: int
) -> tuple[np.ndarray, np.ndarray]:
    electrode, at = tops(height, threshold)
    # Searching both ways, the opposite phases of one spike must not count twice.
    dead_time_s = SNIPPET_S - BEFORE_PEAK_S if sign == EITHER else DEAD_TIME_S
    peak = height[electrode, at]
    spike = peak >= highest_near(height, electrode, at, round(dead_time_s * rate_hz))
    spike &= peak >= LOBE_SHARE * highest_near(height, electrode, at, round(LOBE_S * rate_hz))
    return electrode[spike], at[spike]


def _around(height: np.ndarray, row: np.ndarray, at: np.ndarray, reach: int) -> np.ndarray:
    samples = np.clip(at[:, None] + np.arange(-reach, reach + 1), 0, height.shape[1] - 1)
    return height.take(samples + row[:, None] * height.shape[1])
