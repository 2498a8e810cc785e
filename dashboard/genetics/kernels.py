"""Products with a packed genotype matrix that is never expanded.

A byte holds one sample's calls at four variants, so its share of a product with sixteen
vectors is one row of a 256-row table. Standardising and missing calls sit in the table and cost
nothing. Four tables at a time, a tile of sixteen variants, keep the sums in registers.
"""

import numpy as np
from numba import uint64

from dashboard.core.compiling import njit
from dashboard.genetics.simd import WIDTH, by_code, fill, fill_from, load, store

TILE = 16
# Rows from one table to the next. At 256, the common bytes of all four would share cache sets.
PITCH = 277
TABLE_ROWS = 4 * PITCH + 32 + 4 * TILE
# Samples whose bytes are read as one word. Read singly, each would wait for the store before it.
STRIP = 8
# Samples with gaps that are multiplied at a time, so that their rows stay in the nearest cache.
GAP_ROWS = 128


@njit(nogil=True)
def _transpose(rows: np.ndarray, variants: np.ndarray, first: int, words: np.ndarray) -> None:
    """Turn bytes of four samples into bytes of four variants: a 4 × 4 transpose of bit pairs."""
    for group in range(4):
        at = first + 4 * group
        a, b = rows[variants[at]], rows[variants[at + 1]]
        c, d = rows[variants[at + 2]], rows[variants[at + 3]]
        out = words[group]
        for i in range(len(a)):
            x = np.uint32(a[i] | b[i] << 8 | c[i] << 16 | d[i] << 24)
            swap = np.uint32((x ^ x >> 6) & 0x00CC00CC)
            x = np.uint32(x ^ swap ^ swap << 6)
            swap = np.uint32((x ^ x >> 12) & 0x0000F0F0)
            out[i] = x ^ swap ^ swap << 12


@njit(nogil=True, inline="always")
def _table_rows(a: int, b: int, c: int, d: int, slot: int) -> tuple[int, int, int, int]:
    """Return the row in each table for one sample of a strip."""
    i, j, k, m = a >> 8 * slot, b >> 8 * slot, c >> 8 * slot, d >> 8 * slot
    return i & 255, PITCH + (j & 255), 2 * PITCH + (k & 255), 3 * PITCH + (m & 255)


@njit(nogil=True)
def _sum_by_byte(strips: np.ndarray, vectors: np.ndarray, tables: np.ndarray) -> None:
    for row in range(4 * PITCH):
        store(tables, row, fill(0))
    for strip in range(strips.shape[1]):
        a, b, c, d = strips[0, strip], strips[1, strip], strips[2, strip], strips[3, strip]
        for slot in range(STRIP):
            vector = load(vectors, STRIP * strip + slot)
            i, j, k, m = _table_rows(a, b, c, d, slot)
            p, q, r, s = load(tables, i), load(tables, j), load(tables, k), load(tables, m)
            store(tables, i, p + vector)
            store(tables, j, q + vector)
            store(tables, k, r + vector)
            store(tables, m, s + vector)


@njit(nogil=True)
def _set_worth(values: np.ndarray, first: int, lanes: np.ndarray, worth: np.ndarray) -> None:
    """Give each variant of a tile four rows: what each code is worth in each lane."""
    for slot in range(TILE):
        for code in range(4):
            row = fill(0)
            for term in range(len(lanes)):
                row = row + load(lanes, term) * fill(values[term, first + slot, code])
            store(worth, 4 * slot + code, row)


@njit(nogil=True, inline="always")
def _weigh(
    table: np.ndarray, worth: np.ndarray, loadings: np.ndarray, first: int, halves: np.ndarray
) -> None:
    """From the sums by byte in `table`, get four variants' loadings.

    Going through the two half bytes takes 32 multiplications where 256 bytes would take 1,024.
    """
    for i in range(16):
        low, high = fill(0), fill(0)
        for j in range(16):
            low = low + load(table, 16 * j + i)
            high = high + load(table, 16 * i + j)
        store(halves, i, low)
        store(halves, 16 + i, high)
    for half in range(2):
        variant = first + 2 * half
        one, two = fill(0), fill(0)
        for i in range(16):
            one = one + load(halves, 16 * half + i) * load(worth, 8 * half + (i & 3))
            two = two + load(halves, 16 * half + i) * load(worth, 8 * half + 4 + (i >> 2))
        store(loadings, variant, one)
        store(loadings, variant + 1, two)


@njit(nogil=True, inline="always")
def _tabulate(
    table: np.ndarray, worth: np.ndarray, loadings: np.ndarray, first: int, halves: np.ndarray
) -> None:
    for half in range(2):
        variant = first + 2 * half
        one, two = load(loadings, variant), load(loadings, variant + 1)
        for i in range(16):
            pair = one * load(worth, 8 * half + (i & 3)) + two * load(
                worth, 8 * half + 4 + (i >> 2)
            )
            store(halves, 16 * half + i, pair)
    for j in range(16):
        high = load(halves, 16 + j)
        for i in range(16):
            store(table, 16 * j + i, load(halves, i) + high)


@njit(nogil=True)
def _add_by_byte(strips: np.ndarray, tables: np.ndarray, image: np.ndarray) -> None:
    for strip in range(strips.shape[1]):
        a, b, c, d = strips[0, strip], strips[1, strip], strips[2, strip], strips[3, strip]
        for slot in range(STRIP):
            sample = STRIP * strip + slot
            i, j, k, m = _table_rows(a, b, c, d, slot)
            share = (load(tables, i) + load(tables, j)) + (load(tables, k) + load(tables, m))
            store(image, sample, load(image, sample) + share)


@njit(cache=True, nogil=True)
def gram_product(
    rows: np.ndarray,
    variants: np.ndarray,
    values: np.ndarray,
    lanes: np.ndarray,
    vectors: np.ndarray,
    loadings: np.ndarray,
    image: np.ndarray,
    tables: np.ndarray,
    words: np.ndarray,
) -> None:
    """Set `loadings` to Zᵀ·vectors and add Z·loadings to `image`, in one pass over the calls.

    Z has the `variants` of `rows`, a multiple of TILE. In the columns where `lanes[term]` is 1, a
    call is worth `values[term, variant, code]`, so that one pass can serve several terms.
    `vectors` and `image` have a multiple of STRIP rows. `tables` and `words` are scratch space.
    Where `vectors` has no rows, `loadings` are taken as they are given. Where `image` has none,
    only `loadings` are computed.
    """
    strips, halves, worth = words.view(np.int64), tables[4 * PITCH :], tables[4 * PITCH + 32 :]
    for first in range(0, len(variants), TILE):
        _transpose(rows, variants, first, words)
        _set_worth(values, first, lanes, worth)
        if len(vectors):
            _sum_by_byte(strips, vectors, tables)
        for group in range(4):
            table, own, variant = tables[PITCH * group :], worth[16 * group :], first + 4 * group
            if len(vectors):
                _weigh(table, own, loadings, variant, halves)
            if len(image):
                _tabulate(table, own, loadings, variant, halves)
        if len(image):
            _add_by_byte(strips, tables, image)


@njit(nogil=True)
def _find_gaps(words: np.ndarray, codes: np.ndarray, samples: np.ndarray) -> int:
    """Put each sample's calls in a tile into `codes`. List and count the samples with a gap.

    The list is padded to a multiple of four, with the place of a last code that holds no gap.
    """
    a, b, c, d = words.view(np.uint8)
    for i in range(len(a)):
        codes[i] = a[i] | b[i] << 8 | c[i] << 16 | d[i] << 24
    count = uint64(0)
    for i in range(len(a)):
        samples[count] = i
        count += uint64(codes[i] & ~(codes[i] >> 1) & 0x55555555 != 0)
    while count % uint64(4):
        samples[count] = len(a)
        count += uint64(1)
    return np.int64(count)


@njit(nogil=True, inline="always")
def _four_products(
    left: np.ndarray, starts: tuple, step: int, right: np.ndarray, depth: int
) -> tuple:
    """Multiply `right` by four rows of `left`, whose values lie `step` apart from these starts."""
    p = q = r = s = fill(0)
    for k in range(depth):
        vector = load(right, k)
        p = p + fill_from(left, starts[0] + step * k) * vector
        q = q + fill_from(left, starts[1] + step * k) * vector
        r = r + fill_from(left, starts[2] + step * k) * vector
        s = s + fill_from(left, starts[3] + step * k) * vector
    return p, q, r, s


@njit(nogil=True)
def _fill_gaps(
    samples: np.ndarray, codes: np.ndarray, scores: np.ndarray, own: np.ndarray, fills: np.ndarray
) -> None:
    """Set a row of `fills` to each sample's fills in a tile, and to 0 where it has a call."""
    zero, depth = fill(0), len(own)
    for at in range(0, len(samples), 4):
        four = samples[at], samples[at + 1], samples[at + 2], samples[at + 3]
        starts = depth * four[0], depth * four[1], depth * four[2], depth * four[3]
        guesses = _four_products(scores, starts, 1, own, depth)
        for i in range(4):
            store(fills, at + i, by_code(codes[four[i]], zero, guesses[i], zero, zero))


@njit(nogil=True)
def _weigh_gaps(
    samples: np.ndarray,
    fills: np.ndarray,
    vectors: np.ndarray,
    near: np.ndarray,
    loadings: np.ndarray,
) -> None:
    for at in range(len(samples)):
        store(near, at, load(vectors, samples[at]))
    for slot in range(0, TILE, 4):
        sums = _four_products(
            fills, (slot, slot + 1, slot + 2, slot + 3), WIDTH, near, len(samples)
        )
        for i in range(4):
            store(loadings, slot + i, load(loadings, slot + i) + sums[i])


@njit(nogil=True)
def _spread_gaps(
    samples: np.ndarray, fills: np.ndarray, loadings: np.ndarray, image: np.ndarray
) -> None:
    for at in range(0, len(samples), 4):
        starts = WIDTH * at, WIDTH * (at + 1), WIDTH * (at + 2), WIDTH * (at + 3)
        sums = _four_products(fills, starts, 1, loadings, TILE)
        for i in range(4):
            store(image, samples[at + i], load(image, samples[at + i]) + sums[i])


@njit(cache=True, nogil=True)
def add_gaps(
    rows: np.ndarray,
    variants: np.ndarray,
    fill_scores: np.ndarray,
    fill_loadings: np.ndarray,
    vectors: np.ndarray,
    loadings: np.ndarray,
    image: np.ndarray,
    scratch: np.ndarray,
    words: np.ndarray,
) -> None:
    """Add Fᵀ·vectors to `loadings`, and then F·loadings to `image`.

    F is `fill_scores` · `fill_loadings` where a call is missing, and 0 elsewhere. The loadings are
    (tiles, components, TILE). A sample with any gap in a tile is multiplied as a whole, which costs
    less than finding each gap. What has a row for each sample needs a spare one of zeros.
    """
    codes, samples = np.zeros(len(image), np.uint32), np.empty(len(image), np.uint32)
    near, fills = scratch[:GAP_ROWS], scratch[GAP_ROWS:]
    for tile in range(len(variants) // TILE):
        _transpose(rows, variants, TILE * tile, words)
        found, own = samples[: _find_gaps(words, codes, samples)], loadings[TILE * tile :]
        for at in range(0, len(found), GAP_ROWS):
            some = found[at : at + GAP_ROWS]
            _fill_gaps(some, codes, fill_scores, fill_loadings[tile], fills[at:])
            _weigh_gaps(some, fills[at:], vectors, near, own)
        _spread_gaps(found, fills, own, image)
