"""Finds spikes in a continuous signal. docs/detection-method.md describes the method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core.parallel import on_threads, spans
from dashboard.spikes.detection.filtering import bridge_gaps
from dashboard.spikes.detection.noise import MAD_PER_SD
from dashboard.spikes.detection.peaks import DOWN, EITHER, UP, Peaks, find_peaks
from dashboard.spikes.detection.polarity import by_electrode, by_neuron
from dashboard.spikes.detection.wiring import Wiring, find_wiring

__all__ = ["MAD_PER_SD", "Detection", "bridge_gaps", "detect_spikes", "find_wiring"]

MIN_RATE_HZ = 5000.0
DEFAULT_THRESHOLD = 4.5  # noise SDs
CHUNK_CELLS = 1 << 21
DOMINANT = "dominant"
SIGNS = {"negative": DOWN, "positive": UP, "both": EITHER}


@dataclass(frozen=True)
class Detection:
    """Spikes in order of time."""

    waveforms: np.ndarray  # filtered; (spikes, samples, wires of one electrode)
    peak_samples: np.ndarray
    electrode: np.ndarray  # a row of the wiring
    signs: np.ndarray  # the direction in which each was sought


def detect_spikes(
    signal: np.ndarray,
    rate_hz: float,
    wiring: Wiring,
    *,
    polarity: str | None = None,
    threshold: float = DEFAULT_THRESHOLD,
) -> Detection:
    """Detect spikes in `signal` (samples, channels), which may be a memory map.

    With no `polarity`, each neuron is timed at its larger lobe. With DOMINANT, each electrode
    takes one direction.
    """
    signs = (SIGNS[polarity],) if polarity in SIGNS else (DOWN, UP)

    def search(chunk: slice) -> list[Peaks]:
        bundles, offset = wiring.traces(signal, chunk, rate_hz)
        return find_peaks(bundles, wiring.noise_sd, offset, chunk, rate_hz, threshold, signs)

    chunks = spans(len(signal), CHUNK_CELLS // signal.shape[1])
    found = [peaks for both in on_threads("Detecting spikes", search, chunks) for peaks in both]
    table = pd.concat([peaks.table for peaks in found], ignore_index=True)
    table = table.sort_values(["sample", "electrode"])
    keep = np.ones(len(table), bool)
    if len(signs) > 1:
        choose = by_electrode if polarity == DOMINANT else by_neuron
        for _, own in table.groupby("electrode"):
            keep[own.index] = choose(own, threshold)
    table = table[keep[table.index]]
    # Only what is kept is copied, as the snippets may fill much of the memory.
    parts = np.split(keep, np.cumsum([len(peaks.table) for peaks in found]))
    kept = np.concatenate(
        [peaks.waveforms[part] for peaks, part in zip(found, parts, strict=False)]
    )
    columns = (table[name].to_numpy() for name in ("sample", "electrode", "sign"))
    return Detection(kept[np.cumsum(keep)[table.index] - 1], *columns)
