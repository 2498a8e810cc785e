"""Subtracts from each electrode the noise that it shares with the others."""

from dataclasses import dataclass, replace

import numpy as np

from dashboard.spikes.detection.noise import robust_sd

MIN_OTHER_WIRES = 2
QUIETER = 0.9  # a reference is worth its risks if it leaves less than this share of the noise
# An electrode that strays so many SDs from the others has a spike, and for so long around it.
STRAY_SD, STRAY_S = 3, 0.0004
CLIPPED_SD = 4  # so that spikes hardly weigh in a fit
MAX_VOTERS = 15  # more rows do not make a better median, but a slower one


@dataclass(frozen=True)
class Reference:
    """The mean of the other electrodes, in which the median stands in for one that has a spike."""

    weights: np.ndarray  # (electrodes, wires): they give an electrode's mean, in noise SDs
    limits: np.ndarray  # how far each mean may stray
    shares: np.ndarray  # (electrodes, wires): how much of the reference each wire holds

    def subtract(self, bundles: np.ndarray, rate_hz: float) -> None:
        """Change (electrodes, wires, samples) in place."""
        bundles -= self.shares[..., None] * self.of_others(bundles, round(STRAY_S * rate_hz))

    def of_others(self, bundles: np.ndarray, reach: int) -> np.ndarray:
        means = np.einsum("ew,ews->es", self.weights, bundles)
        used = means[self.weights.any(axis=1)]
        centre = median_trace(used) if len(used) > 2 else _quieter(used[0], used[1], reach)
        strays = abs(means - centre) > self.limits[:, None]
        # The flanks of a spike would leak too.
        for _ in range(reach):
            strays[:, 1:-1] = strays[:, :-2] | strays[:, 1:-1] | strays[:, 2:]
        np.copyto(means, centre, where=strays)
        return _mean_of_others(means, self.weights)[:, None]


def median_trace(traces: np.ndarray) -> np.ndarray:
    """Of two middle values take the smaller, as half of the rows can share one spike."""
    if len(traces) > MAX_VOTERS:
        traces = traces[np.linspace(0, len(traces) - 1, MAX_VOTERS).astype(int)]
    rows = list(traces)
    # Sorting whole rows against each other is far faster than sorting each short column.
    for turn in range(len(rows)):
        for at in range(turn % 2, len(rows) - 1, 2):
            rows[at : at + 2] = np.minimum(*rows[at : at + 2]), np.maximum(*rows[at : at + 2])
    low, high = rows[(len(rows) - 1) // 2], rows[len(rows) // 2]
    return np.where(abs(low) < abs(high), low, high)


def fit_reference(bundles: np.ndarray, live: np.ndarray, sd: np.ndarray) -> Reference | None:
    """Return None if some electrode has too few wires outside it. A wire of SD 0 is not used."""
    wires = np.count_nonzero(sd, axis=1)
    if wires.sum() - wires.max() < MIN_OTHER_WIRES:
        return None
    weights = np.divide(1, sd * wires[:, None], out=np.zeros(sd.shape, np.float32), where=sd > 0)
    means = np.einsum("ew,ews->es", weights, bundles)
    limits = STRAY_SD * robust_sd(means - _mean_of_others(means, weights), live.max(axis=1))
    unfitted = Reference(weights, np.where(wires, limits, np.inf).astype(np.float32), weights)
    shared = unfitted.of_others(bundles, 1).clip(-CLIPPED_SD, CLIPPED_SD) * live
    own = bundles.clip(-CLIPPED_SD * sd[..., None], CLIPPED_SD * sd[..., None])
    shares = (own * shared).sum(axis=2) / np.maximum((shared**2).sum(axis=2), 1e-12)
    return replace(unfitted, shares=shares.astype(np.float32))


def _quieter(first: np.ndarray, second: np.ndarray, reach: int) -> np.ndarray:
    """Two electrodes have no median. Where they differ, the louder one has the spike."""
    louder = np.convolve(first**2 - second**2, np.ones(4 * reach + 1), "same") > 0
    return np.where(louder, second, first)


def _mean_of_others(means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    wires = np.count_nonzero(weights, axis=1).astype(np.float32)[:, None]
    others = means * -wires
    others -= others.sum(axis=0)
    others /= wires.sum() - wires
    return others
