"""Products with a packed genotype matrix that is never expanded.

A byte holds one sample's calls at four variants, so its share of a product with sixteen
vectors is one row of a 256-row table. Standardising and missing calls sit in the table and cost
nothing. Four tables at a time, a tile of sixteen variants, keep the sums in registers.
"""

import numpy as np
from numba import uint64

from dashboard.core.compiling import njit
from dashboard.genetics.simd import fill, load, store, total

TILE = 16
# Rows from one table to the next. At 256, the common bytes of all four would share cache sets.
PITCH = 277
TABLE_ROWS = 4 * PITCH + 32
# Samples whose bytes are read as one word. Read singly, each would wait for the store before it.
STRIP = 8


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
def _weigh(
    table: np.ndarray, values: np.ndarray, loadings: np.ndarray, first: int, halves: np.ndarray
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
            one = one + load(halves, 16 * half + i) * fill(values[variant, i & 3])
            two = two + load(halves, 16 * half + i) * fill(values[variant + 1, i >> 2])
        store(loadings, variant, one)
        store(loadings, variant + 1, two)


@njit(nogil=True)
def _tabulate(
    table: np.ndarray, values: np.ndarray, loadings: np.ndarray, first: int, halves: np.ndarray
) -> None:
    for half in range(2):
        variant = first + 2 * half
        one, two = load(loadings, variant), load(loadings, variant + 1)
        for i in range(16):
            pair = one * fill(values[variant, i & 3]) + two * fill(values[variant + 1, i >> 2])
            store(halves, 16 * half + i, pair)
    for byte in range(256):
        store(table, byte, load(halves, byte & 15) + load(halves, 16 + (byte >> 4)))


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
    vectors: np.ndarray,
    loadings: np.ndarray,
    image: np.ndarray,
    tables: np.ndarray,
    words: np.ndarray,
) -> None:
    """Set `loadings` to Zᵀ·vectors and add Z·loadings to `image`, in one pass over the calls.

    Z has the `variants` of `rows`, a multiple of TILE, and `values[variant, code]` for a call.
    `vectors` and `image` have a multiple of STRIP rows. `tables` and `words` are scratch space.
    Where `vectors` has no rows, `loadings` are taken as they are given. Where `image` has none,
    only `loadings` are computed.
    """
    strips, halves = words.view(np.int64), tables[4 * PITCH :]
    for first in range(0, len(variants), TILE):
        _transpose(rows, variants, first, words)
        if len(vectors):
            _sum_by_byte(strips, vectors, tables)
        for group in range(4):
            table, variant = tables[PITCH * group :], first + 4 * group
            if len(vectors):
                _weigh(table, values, loadings, variant, halves)
            if len(image):
                _tabulate(table, values, loadings, variant, halves)
        if len(image):
            _add_by_byte(strips, tables, image)


@njit(cache=True, nogil=True)
def add_gaps(
    rows: np.ndarray,
    variants: np.ndarray,
    fill_scores: np.ndarray,
    fill_loadings: np.ndarray,
    vectors: np.ndarray,
    loadings: np.ndarray,
    image: np.ndarray,
) -> None:
    """Add Fᵀ·vectors to `loadings`, and then F·loadings to `image`.
    F is `fill_scores` · `fill_loadings`ᵀ where a call is missing, and 0 elsewhere. The time
    follows the number of gaps. `fill_scores` has a row, of zeros, for each bit pair of padding.
    """
    samples, fills = np.empty(len(image) + 1, np.uint32), np.empty(len(image), np.float32)
    for index in range(len(variants)):
        row, n_gaps = rows[variants[index]], uint64(0)
        for byte in range(len(row)):
            gaps = row[byte] & ~(row[byte] >> 1) & 0x55
            for slot in range(4):
                samples[n_gaps] = 4 * byte + slot
                n_gaps += uint64(gaps >> 2 * slot & 1)
        own, loading = load(fill_loadings, index), load(loadings, index)
        for gap in range(n_gaps):
            fills[gap] = total(load(fill_scores, samples[gap]) * own)
            loading = loading + fill(fills[gap]) * load(vectors, samples[gap])
        store(loadings, index, loading)
        for gap in range(n_gaps):
            store(image, samples[gap], load(image, samples[gap]) + fill(fills[gap]) * loading)


@njit(cache=True, nogil=True)
def take_samples(
    rows: np.ndarray, variants: np.ndarray, places: np.ndarray, shifts: np.ndarray, out: np.ndarray
) -> None:
    """Fill each byte of `out` with the four calls at these bytes and bits of a variant's row."""
    for index in range(len(variants)):
        row, target = rows[variants[index]], out[index]
        for byte in range(len(target)):
            packed = 0
            for slot in range(4):
                packed |= (row[places[byte, slot]] >> shifts[byte, slot] & 3) << 2 * slot
            target[byte] = packed


@njit(cache=True, nogil=True)
def expand(rows: np.ndarray, variants: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Fill a row of `out` with each variant's calls, where a call is `values[variant, code]`.

    Values are the bits of a float32, and `out` takes two of them at a time.
    """
    pairs = np.empty(16, np.uint64)
    for index in range(len(variants)):
        row, target = rows[variants[index]], out[index]
        for half in range(16):
            pairs[half] = np.int64(values[index, half & 3]) | values[index, half >> 2] << 32
        for byte in range(len(row)):
            target[2 * byte], target[2 * byte + 1] = pairs[row[byte] & 15], pairs[row[byte] >> 4]
