"""The inner loops of the search for a cut between two clouds, written as those in `kernels`."""

import numpy as np

from dashboard.core.compiling import njit

BINS = 64  # of the histogram in which two bumps are looked for
STRAY_SHARE = 0.01  # of the values, such as overlapping spikes, may lie anywhere
# A valley counts from this share of the lower peak, so that a flat stretch never has one.
VALLEY_DEPTH = 0.85
FEWEST = 5
MIN_SPIKES = 8  # on each side of a cut
PROMISING = 2.0  # in log-likelihood; a cut below it is not worth refining
REFINEMENTS = 8


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def refined(
    values: np.ndarray, weights: np.ndarray, upper: np.ndarray, trends: int
) -> tuple[np.ndarray, float, float, float]:
    """Alternate between Fisher's discriminant and a new cut. The last rows are the trends.

    Returns a mask of the upper side, and what `_two_bumps` measures of it.
    """
    (rows, spikes), upper = values.shape, upper.copy()
    values, scatter = _scatter(values, weights)
    evidence = separation = valley = 0.0
    for _ in range(REFINEMENTS):
        count = changed = 0
        for spike in range(spikes):
            count += upper[spike]
        if min(count, spikes - count) < MIN_SPIKES:
            break
        direction = _discriminant(values, weights, scatter, upper, trends)
        along = np.zeros(spikes, np.float32)
        for row in range(rows):
            share = np.float32(direction[row])
            for spike in range(spikes):
                along[spike] += share * values[row, spike]
        border, evidence, separation, valley = _two_bumps(along)
        for spike in range(spikes):
            changed += upper[spike] != (along[spike] > border)
            upper[spike] = along[spike] > border
        if evidence < PROMISING or changed <= spikes // 200:
            break
    return upper, evidence, separation, valley


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _scatter(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centred rows and their weighted products."""
    rows, spikes = values.shape
    centred, scatter = np.empty((rows, spikes), np.float32), np.zeros((rows, rows))
    for row in range(rows):
        total = mass = np.float32(0)
        for spike in range(spikes):
            total, mass = total + weights[spike] * values[row, spike], mass + weights[spike]
        for spike in range(spikes):
            centred[row, spike] = values[row, spike] - total / mass
        for other in range(row + 1):
            total = np.float32(0)
            for spike in range(spikes):
                total += weights[spike] * centred[row, spike] * centred[other, spike]
            scatter[row, other] = scatter[other, row] = total
        # The ridge keeps constant rows harmless.
        scatter[row, row] = (scatter[row, row] + 0.5) * (1 + 1e-4)
    return centred, scatter


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _discriminant(
    values: np.ndarray, weights: np.ndarray, scatter: np.ndarray, upper: np.ndarray, trends: int
) -> np.ndarray:
    """Return the unit direction that parts the sides, less what the trends explain within each."""
    rows, spikes = values.shape
    pulls, gap, within = np.empty(spikes, np.float32), np.zeros(rows), scatter.copy()
    mass = rest = 0.0
    for spike in range(spikes):
        pulls[spike] = pull = weights[spike] * np.float32(upper[spike])
        mass, rest = mass + pull, rest + (weights[spike] - pull)
    for row in range(rows):
        total = np.float32(0)
        for spike in range(spikes):
            total += pulls[spike] * values[row, spike]
        gap[row] = total
    if trends:
        for row in range(rows):
            for other in range(rows):
                within[row, other] -= gap[row] * gap[other] * (1 / mass + 1 / max(rest, 1e-9))
    direction, explained = _solved(within, gap, rows), _solved(within, gap, trends)
    length = 0.0
    for row in range(rows):
        direction[row] -= explained[row]
        length += direction[row] ** 2
    for row in range(rows):
        direction[row] /= np.sqrt(length) + 1e-30
    return direction


@njit(cache=True, nogil=True, error_model="numpy")
def _solved(positive: np.ndarray, vector: np.ndarray, count: int) -> np.ndarray:
    """Solve the last `count` equations for as many unknowns, by elimination; the others are 0."""
    matrix, vector, size = positive.copy(), vector.copy(), len(vector)
    for pivot in range(size - count, size):
        for row in range(size - count, size):
            factor = matrix[row, pivot] / matrix[pivot, pivot] if row != pivot else 0.0
            vector[row] -= factor * vector[pivot]
            for column in range(pivot, size):
                matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(size):
        vector[row] = vector[row] / matrix[row, row] if row >= size - count else 0.0
    return vector


@njit(cache=True, nogil=True)
def first_cuts(scores: np.ndarray) -> np.ndarray:
    """Return the border on each row of scores, and the evidence for it, as (2, rows)."""
    found = np.empty((2, len(scores)))
    for row in range(len(scores)):
        found[0, row], found[1, row], _, _ = _two_bumps(scores[row])
    return found


@njit(cache=True, nogil=True)
def _two_bumps(values: np.ndarray) -> tuple[float, float, float, float]:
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
