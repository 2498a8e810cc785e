"""The sorter's inner loops, laid out so that the innermost ones are vectorised.

Electrodes are sorted on threads, which many small NumPy calls would keep waiting for each other.
Plain loops stand where NumPy calls would do here, since they compile several times faster.
"""

import numpy as np

# Kernels multiply with SciPy's BLAS, whose threads can be limited only once it is loaded.
import scipy.linalg  # noqa: F401

from dashboard.core.compiling import njit

# Degrees of freedom of the Student t distributions of residuals and of lags.
RESIDUAL_DEGREES, LAG_DEGREES = 10, 4
CACHED_PRODUCTS = 1 << 17  # so many stay in the processor's cache, which also bounds the memory


@njit(cache=True, nogil=True, fastmath=True)
def delay(waveforms: np.ndarray, delays: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Return each of (spikes, channels, samples) at a row of `delays`; one row can serve all.

    `taps` (phases, 6) interpolate, and have a row for each fraction of a sample.
    """
    (spikes, channels, samples), copies = waveforms.shape, delays.shape[1]
    out = np.empty((spikes * copies, channels, samples), np.float32)
    margin = samples + 3
    padded = np.empty(samples + 2 * margin, np.float32)
    for spike in range(spikes):
        for copy in range(copies):
            lag = delays[min(spike, len(delays) - 1), copy]
            whole, phase = divmod(round(-lag * len(taps)), len(taps))
            whole = min(max(whole, -samples), samples)
            a, b, c = taps[phase, 0], taps[phase, 1], taps[phase, 2]
            d, e, f = taps[phase, 3], taps[phase, 4], taps[phase, 5]
            inside, x = padded[margin:], padded[margin + whole - 2 :]
            for channel in range(channels):
                source, y = waveforms[spike, channel], out[spike * copies + copy, channel]
                for t in range(samples):
                    inside[t] = source[t]
                for t in range(abs(whole) + 3):
                    padded[margin - 1 - t], inside[samples + t] = source[0], source[samples - 1]
                for t in range(samples):
                    early = a * x[t] + b * x[t + 1] + c * x[t + 2]
                    y[t] = early + d * x[t + 3] + e * x[t + 4] + f * x[t + 5]
    return out


@njit(cache=True)
def middle(values: np.ndarray) -> float:
    """Return the upper median by Hoare's selection, which reorders the values."""
    low, high, wanted = 0, len(values) - 1, len(values) // 2
    while low < high:
        pivot, left, right = values[wanted], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while pivot < values[right]:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = left if right < wanted else low, right if wanted < left else high
    return float(values[wanted])


@njit(cache=True, nogil=True, fastmath=True)
def _mean(rows: np.ndarray, among: np.ndarray) -> np.ndarray:
    mean, count = np.zeros(rows.shape[1], np.float32), 0
    for row in range(len(rows)):
        if among[row]:
            count += 1
            for at in range(len(mean)):
                mean[at] += rows[row, at]
    for at in range(len(mean)):
        mean[at] /= count
    return mean


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _dot(one: np.ndarray, row: int, other: np.ndarray, other_row: int) -> np.float32:
    total = np.float32(0)
    for at in range(one.shape[1]):
        total += one[row, at] * other[other_row, at]
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _centred(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the rows less their mean, their squared lengths then, and the median of those."""
    mean = _mean(rows, np.ones(len(rows), np.bool_))
    centred, lengths = np.empty(rows.shape, np.float32), np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        for at in range(len(mean)):
            centred[row, at] = rows[row, at] - mean[at]
    for row in range(len(rows)):
        lengths[row] = _dot(centred, row, centred, row)
    return centred, lengths, middle(lengths.copy())


@njit(cache=True, nogil=True, fastmath=True)
def scatter(
    rows: np.ndarray, cap: float, side: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centred rows, their weights, and their weighted products.

    A row counts no more than one at `cap` times the median squared distance. The way to the mask
    `side`, unless that is empty, counts as if every row lay along it.
    """
    (count, width), (centred, lengths, usual) = rows.shape, _centred(rows)
    weighted, weights = np.empty(rows.shape, np.float32), np.empty(count, np.float32)
    for row in range(count):
        weights[row] = weight = np.float32(min(1, cap * (usual + 1e-6) / (lengths[row] + 1e-6)))
        for at in range(width):
            weighted[row, at] = centred[row, at] * weight
    products = centred.T @ weighted
    if len(side):
        n_side = 0
        for row in range(count):
            n_side += side[row]
        # The rows are centred, so the mean of one side gives that of the other.
        mean, pull = _mean(centred, side), count * (count / (count - n_side)) ** 2
        for one in range(width):
            for other in range(width):
                products[one, other] += pull * mean[one] * mean[other]
    return centred, weights, products


@njit(cache=True, nogil=True, fastmath=True)
def _aligned(waveforms: np.ndarray, lags: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Return (spikes, features), with each spike's lag undone."""
    delays = np.empty((len(waveforms), 1), np.float32)
    for spike in range(len(waveforms)):
        delays[spike, 0] = -lags[spike]
    return delay(waveforms, delays, taps).reshape(len(waveforms), -1)


@njit(cache=True, nogil=True, fastmath=True)
def core(
    waveforms: np.ndarray, lags: np.ndarray, whitener: np.ndarray, taps: np.ndarray
) -> tuple[np.ndarray, float, float, float, float]:
    """Return the mean of the aligned spikes that are not far out, and its whitened energy.

    Then come three medians of all spikes: how far their gain is from 1 and their lag from the
    usual one, and their squared residual.
    """
    count, lags, usual_lag = len(waveforms), lags.copy(), middle(lags.copy())
    for row in range(count):
        lags[row] -= usual_lag
    aligned = _aligned(waveforms, lags, taps)
    white = aligned @ whitener
    _, lengths, usual = _centred(white)
    is_near = np.empty(count, np.bool_)
    for row in range(count):
        is_near[row] = lengths[row] <= 2 * usual
    centre = _mean(white, is_near)[None]
    energy = max(_dot(centre, 0, centre, 0), 1e-6)
    deviations, residuals = np.empty(count, np.float32), np.empty(count, np.float32)
    for row in range(count):
        gain = _dot(white, row, centre, 0) / energy
        deviations[row], lags[row] = abs(gain - 1), abs(lags[row])
        residuals[row] = _dot(white, row, white, row) - energy * gain**2
    return _mean(aligned, is_near), energy, middle(deviations), middle(lags), middle(residuals)


@njit(cache=True)
def bank(
    means: np.ndarray, freedom: np.ndarray, lags: np.ndarray, whitener: np.ndarray, taps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each whitened mean at each lag, and terms (3, means, lags), given SDs of gain and lag.

    They are the energy, how much a change of size may take off a squared distance, and −2 log
    prior of the lag, up to a constant for each mean.
    """
    copies = delay(means, lags.reshape(1, -1), taps).reshape(-1, len(whitener)) @ whitener
    terms = np.empty((3, len(freedom), len(lags)), np.float32)
    for mean in range(len(freedom)):
        gain_variance, lag_sd = freedom[mean, 0] ** 2, max(freedom[mean, 1], lags[1] - lags[0])
        for at in range(len(lags)):
            row = mean * len(lags) + at
            terms[0, mean, at] = energy = _dot(copies, row, copies, row)
            terms[1, mean, at] = gain_variance / (1 + gain_variance * energy)
            surprise = np.log1p((lags[at] / lag_sd) ** 2 / LAG_DEGREES)
            terms[2, mean, at] = (LAG_DEGREES + 1) * surprise
    return copies, terms


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def best_lags(
    products: np.ndarray, white: np.ndarray, terms: np.ndarray, grid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best lags and the squared distances there, both (means, spikes).

    `products` of a bank and the `white` spikes are overwritten. `terms` are from `bank`.
    """
    (_, means, lags), spikes = terms.shape, len(white)
    found, lowest = np.empty((means, spikes), np.float32), np.empty((means, spikes), np.float32)
    energies, place = np.empty(spikes, np.float32), np.empty(spikes, np.int32)
    for spike in range(spikes):
        energies[spike] = _dot(white, spike, white, spike)
    zero, two, grid_step = np.float32(0), np.float32(2), grid[1] - grid[0]
    for mean in range(means):
        costs, least = products[mean * lags : (mean + 1) * lags], lowest[mean]
        for spike in range(spikes):
            least[spike], place[spike] = 1e30, 0
        for lag in range(lags):
            row, own, loose = costs[lag], terms[0, mean, lag], terms[1, mean, lag]
            fixed, here = terms[2, mean, lag] - own, np.int32(lag)
            for spike in range(spikes):
                excess = row[spike] - own
                row[spike] = cost = fixed - excess * (two + excess * loose)
                # Arithmetic, since a choice would become a masked store, which is slow.
                place[spike] = max(place[spike], np.int32(here * np.int32(cost < least[spike])))
                least[spike] = min(cost, least[spike])
        # A parabola through the lowest three points reaches between the lags.
        for spike in range(spikes):
            at, step, cost = place[spike], zero, least[spike]
            if 0 < at < lags - 1:
                before, after = costs[at - 1, spike] - cost, costs[at + 1, spike] - cost
                step = (before - after) / max(two * (before + after), np.float32(1e-12))
                cost += (after - before) * step / np.float32(4)
            found[mean, spike] = grid[at] + step * grid_step
            least[spike] = max(cost + energies[spike], zero)
    return found, lowest


@njit(cache=True, nogil=True, fastmath=True)
def features(
    waveforms: np.ndarray,
    freedom: np.ndarray,
    grid: np.ndarray,
    whitener: np.ndarray,
    taps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Align spikes to their mean. Returns them whitened, with the lag last; and the lags."""
    (count, channels, samples), kept = waveforms.shape, whitener.shape[1]
    flat = waveforms.reshape(count, -1)
    mean = _mean(flat, np.ones(count, np.bool_)).reshape(1, channels, samples)
    (copies, terms), white = bank(mean, freedom, grid, whitener, taps), flat @ whitener
    lags = best_lags(copies @ white.T, white, terms, grid)[0][0]
    white, found = (
        _aligned(waveforms, lags, taps) @ whitener,
        np.empty((count, kept + 1), np.float32),
    )
    for row in range(count):
        for at in range(kept):
            found[row, at] = white[row, at]
        found[row, kept] = lags[row] / (grid[1] - grid[0])
    return found, lags


@njit(cache=True, nogil=True, fastmath=True)
def fit(
    white: np.ndarray,
    copies: np.ndarray,
    terms: np.ndarray,
    grid: np.ndarray,
    spreads: np.ndarray,
    handicaps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each spike's likeliest mean, with its lag and its distance over that one's spread."""
    count, step = len(white), max(CACHED_PRODUCTS // len(copies), 1)
    index = np.empty(count, np.int64)
    lag, misfit = np.empty(count, np.float32), np.empty(count, np.float32)
    for start in range(0, count, step):
        some = white[start : start + step]
        lags, distances = best_lags(copies @ some.T, some, terms, grid)
        for at, mean in enumerate(_likeliest(distances, spreads, handicaps)):
            index[start + at], lag[start + at] = mean, lags[mean, at]
            misfit[start + at] = distances[mean, at] / spreads[mean]
    return index, lag, misfit


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _likeliest(distances: np.ndarray, spreads: np.ndarray, handicaps: np.ndarray) -> np.ndarray:
    means, spikes = distances.shape
    index, least = np.zeros(spikes, np.int64), np.empty(spikes, np.float32)
    for spike in range(spikes):
        least[spike] = 1e30
    for mean in range(means):
        row, spread, handicap = distances[mean], spreads[mean], handicaps[mean]
        for spike in range(spikes):
            cost = (np.float32(RESIDUAL_DEGREES) + row[spike] / spread) * handicap
            index[spike] = max(index[spike], mean * (cost < least[spike]))
            least[spike] = min(cost, least[spike])
    return index


@njit(cache=True, nogil=True, fastmath=True)
def best_pairs(
    first: np.ndarray, second: np.ndarray, interplay: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row, minimise first[row, i] + second[row, j] + interplay[i, j].

    Returns i, j and the minimum.
    """
    chosen = np.empty((2, len(first)), np.int64)
    lowest = np.empty(len(first), np.float32)
    for row in range(len(first)):
        best, chosen[0, row], chosen[1, row] = np.float32(1e30), 0, 0
        for i in range(first.shape[1]):
            # Counting is vectorised, where a search is not; most candidates end here.
            room, better = best - first[row, i], np.int32(0)
            for j in range(second.shape[1]):
                better += np.int32(second[row, j] + interplay[i, j] < room)
            if better:
                for j in range(second.shape[1]):
                    cost = first[row, i] + second[row, j] + interplay[i, j]
                    if cost < best:
                        best, chosen[0, row], chosen[1, row] = cost, i, j
        lowest[row] = best
    return chosen[0], chosen[1], lowest


@njit(cache=True, nogil=True, fastmath=True)
def best_path(scores: np.ndarray, step_cost: float, jump_cost: float) -> np.ndarray:
    """Return a state for each row of `scores` (rows, states), by Viterbi's method.

    Going to a neighbouring state has the first cost, and going to any other the second.
    """
    rows, states = scores.shape
    totals = np.full((rows + 1, states + 2), -1e30)
    tops = np.zeros(rows + 1)
    for state in range(states):
        totals[0, state + 1] = 0
    for row in range(rows):
        before, now, top = totals[row], totals[row + 1], -1e30
        for at in range(1, states + 1):
            stepped = max(before[at - 1], before[at + 1]) - step_cost
            now[at] = max(before[at], stepped, tops[row] - jump_cost) + scores[row, at - 1]
            top = max(top, now[at])
        tops[row + 1] = top
    path, at = np.empty(rows, np.int64), int(totals[rows].argmax())
    for row in range(rows - 1, -1, -1):
        path[row], before = at - 1, totals[row]
        beside = at - 1 if before[at - 1] > before[at + 1] else at + 1
        if tops[row] - jump_cost > max(before[at], before[beside] - step_cost):
            at = int(before.argmax())
        elif before[beside] - step_cost > before[at]:
            at = beside
    return path
