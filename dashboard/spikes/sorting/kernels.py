"""The sorter's inner loops, laid out so that the innermost ones are vectorised.

Plain loops stand where NumPy calls would do, since they compile several times faster.
"""

import numpy as np

from dashboard.core.compiling import njit

BINS = 64  # of the histogram in which two bumps are looked for
STRAY_SHARE = 0.01  # of the values, such as overlapping spikes, may lie anywhere
# A valley counts from this share of the lower peak, so that a flat stretch never has one.
VALLEY_DEPTH = 0.85
FEWEST = 5


@njit(cache=True, nogil=True, fastmath=True)
def delay(waveforms: np.ndarray, delays: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Interpolate with `taps` (phases, 6), which has a row for each fraction of a sample."""
    spikes, channels, samples = waveforms.shape
    out = np.empty((spikes, channels, samples), np.float32)
    margin = samples + 3
    padded = np.empty(samples + 2 * margin, np.float32)
    for spike in range(spikes):
        whole, phase = divmod(round(-delays[spike] * len(taps)), len(taps))
        whole = min(max(whole, -samples), samples)
        a, b, c = taps[phase, 0], taps[phase, 1], taps[phase, 2]
        d, e, f = taps[phase, 3], taps[phase, 4], taps[phase, 5]
        inside, x = padded[margin:], padded[margin + whole - 2 :]
        for channel in range(channels):
            source, y = waveforms[spike, channel], out[spike, channel]
            for t in range(samples):
                inside[t] = source[t]
            for t in range(abs(whole) + 3):
                padded[margin - 1 - t], inside[samples + t] = source[0], source[samples - 1]
            for t in range(samples):
                early = a * x[t] + b * x[t + 1] + c * x[t + 2]
                y[t] = early + d * x[t + 3] + e * x[t + 4] + f * x[t + 5]
    return out


@njit(cache=True, nogil=True, fastmath=True)
def best_lags(
    products: np.ndarray, energy: np.ndarray, give: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best lag's place on the grid and its cost, both (means, spikes).

    `products` of means and spikes is (means, lags, spikes) and is overwritten; the others are
    (means, lags). The cost is the squared distance less the spike's own energy, and `give` says
    how much a change of size may take off it.
    """
    means, lags, spikes = products.shape
    places, lowest = np.empty((means, spikes), np.float32), np.empty((means, spikes), np.float32)
    for mean in range(means):
        costs, place, least = products[mean], places[mean], lowest[mean]
        for lag in range(lags):
            row, own, loose = costs[lag], energy[mean, lag], give[mean, lag]
            fixed, here = penalty[mean, lag] - own, np.float32(lag)
            for spike in range(spikes):
                excess = row[spike] - own
                row[spike] = fixed - excess * (np.float32(2) + excess * loose)
            for spike in range(spikes):
                better = (lag == 0) | (row[spike] < least[spike])
                place[spike] = here if better else place[spike]
                least[spike] = row[spike] if better else least[spike]
        # A parabola through the lowest three points reaches between the lags.
        for spike in range(spikes):
            at = int(place[spike])
            if 0 < at < lags - 1:
                before, after = costs[at - 1, spike], costs[at + 1, spike]
                step = (before - after) / max(2 * (before + after - 2 * least[spike]), 1e-12)
                place[spike] += step
                least[spike] += (after - before) * step / 4
    return places, lowest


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


@njit(cache=True, nogil=True)
def two_bumps(values: np.ndarray) -> tuple[float, float, float, float]:
    """Fit two normal bumps of one width to the histogram of one projection of the spikes.

    Returns the border between them, the log-likelihood gained over one bump, their distance
    in widths, and the depth of the valley between them in standard errors.
    """
    counts, start, step = _histogram(values)
    single = _fit_bumps(counts, len(counts))[0]
    likelihood, low, high, width, odds = _fit_bumps(counts, _best_cut(counts))
    gap = max(high - low, 1e-6)
    border = (low + high) / 2 + width**2 * np.log(odds) / gap
    valley = max(_valley(counts, low, high, width / 2), _valley(counts, low, high, gap / 4))
    return start + step * (border + 0.5), likelihood - single, gap / width, valley


@njit(cache=True, nogil=True)
def _histogram(values: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Return counts, the first edge and the bin width. The few extreme values set no range."""
    lowest, highest = np.zeros(FEWEST), np.zeros(FEWEST)
    for at in range(FEWEST):
        lowest[at] = highest[at] = np.inf
    for value in values:
        _keep_least(lowest, value)
        _keep_least(highest, -value)
    span = max(-highest[-1] - lowest[-1], 1e-3)
    start, step = lowest[-1] - span / 6, span * 4 / 3 / BINS
    counts = np.zeros(BINS)
    for value in values:
        place = (value - start) / step
        if 0 <= place < BINS:
            counts[int(place)] += 1
    return counts, start, step


@njit(cache=True, nogil=True, inline="always")
def _keep_least(least: np.ndarray, value: float) -> None:
    if value < least[-1]:
        for at in range(len(least)):
            least[at], value = min(least[at], value), max(least[at], value)


@njit(cache=True, nogil=True)
def _best_cut(counts: np.ndarray) -> int:
    """Return the likeliest hard cut, which unlike two-means can cut off a small bump."""
    n = total = squares = 0.0
    for at in range(BINS):
        n, total, squares = n + counts[at], total + counts[at] * at, squares + counts[at] * at * at
    best, cut, below, below_total = -np.inf, BINS // 2, 0.0, 0.0
    for at in range(BINS - 1):
        below, below_total = below + counts[at], below_total + counts[at] * at
        above = n - below
        if min(below, above) < max(FEWEST, STRAY_SHARE * n):
            continue
        within = squares - below_total**2 / below - (total - below_total) ** 2 / above
        # At full weight, the shares would draw the cut to a tail whenever the bumps overlap.
        score = 0.75 * (below * np.log(below / n) + above * np.log(above / n))
        score -= n * np.log(within / n + 1 / 12) / 2
        if score > best:
            best, cut = score, at + 1
    return cut


@njit(cache=True, nogil=True)
def _fit_bumps(counts: np.ndarray, cut: int) -> tuple[float, float, float, float, float]:
    """Run expectation-maximisation from this cut; with none below BINS there is one bump.

    Returns the log-likelihood, both centres, the width, and the odds of the lower bump.
    """
    lower, upper = np.zeros(BINS), np.zeros(BINS)
    for at in range(BINS):
        (lower if at < cut else upper)[at] = counts[at]
    likelihood = -np.inf
    for _ in range(25):
        n_low = n_high = 1e-9
        low = high = squares = 0.0
        for at in range(BINS):
            n_low, n_high = n_low + lower[at], n_high + upper[at]
            low, high = low + lower[at] * at, high + upper[at] * at
            squares += (lower[at] + upper[at]) * at * at
        low, high, n = low / n_low, high / n_high, n_low + n_high
        width = np.sqrt(max((squares - n_low * low**2 - n_high * high**2) / n, 0.25))
        height = (1 - STRAY_SHARE) / (n * width * np.sqrt(2 * np.pi))
        before, likelihood = likelihood, 0.0
        for at in range(BINS):
            if counts[at]:
                a = n_low * height * np.exp(-0.5 * ((at - low) / width) ** 2)
                b = n_high * height * np.exp(-0.5 * ((at - high) / width) ** 2) if cut < BINS else 0
                density = a + b + STRAY_SHARE / BINS
                lower[at], upper[at] = counts[at] * a / density, counts[at] * b / density
                likelihood += counts[at] * np.log(density)
        if likelihood - before < 0.05:
            break
    return likelihood, low, high, width, n_low / n_high


@njit(cache=True, nogil=True)
def _valley(counts: np.ndarray, low: float, high: float, reach: float) -> float:
    near, highest_below, bins = np.zeros(BINS), np.zeros(BINS + 1), round(reach)
    for at in range(BINS):
        for other in range(max(at - bins, 0), min(at + bins + 1, BINS)):
            near[at] += counts[other]
        highest_below[at + 1] = max(highest_below[at], near[at])
    deepest, highest_above = -np.inf, near[-1]
    for at in range(BINS - 2, 0, -1):
        if low - 1 < at <= high:
            peak = min(highest_below[at], highest_above)
            deepest = max(deepest, (VALLEY_DEPTH * peak - near[at]) / np.sqrt(peak + near[at] + 1))
        highest_above = max(highest_above, near[at])
    return deepest
