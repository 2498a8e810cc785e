"""Counts, picks and expands packed calls, a word of 32 at a time."""

import numpy as np
from numba import uint64

from dashboard.core.compiling import njit
from dashboard.genetics.simd import WIDTH, by_code, count_bits, fill, store, word_at

WORD_CALLS = 32
LOW_BITS = np.uint64(0x5555555555555555)
# Moves by 1, 2, 4, 8 and 16 places add up to any distance within a word.
MOVES = 5


@njit(nogil=True, inline="always")
def _word(row: np.ndarray, first: int) -> int:
    """Return eight bytes from `first` on, with zeros for those beyond the row."""
    if first + 8 <= len(row):
        return word_at(row, first)
    if len(row) >= 8:
        return word_at(row, len(row) - 8) >> uint64(8 * (first + 8 - len(row)))
    word = uint64(0)
    for byte in range(first, len(row)):
        word |= uint64(row[byte]) << uint64(8 * (byte - first))
    return word


@njit(nogil=True, inline="always")
def _bits_set(word: int) -> tuple[int, int, int]:
    """Count the calls whose low bit is set, whose high bit is, and that have both."""
    low, high = word & LOW_BITS, word >> uint64(1) & LOW_BITS
    return count_bits(low), count_bits(high), count_bits(low & high)


@njit(cache=True, nogil=True)
def tally(rows: np.ndarray, n_samples: int, out: np.ndarray) -> None:
    """Put into `out`, (3, variants), how often the codes 1, 2 and 3 occur in each row."""
    last = (n_samples - 1) // WORD_CALLS
    in_use = ~uint64(0) >> uint64(2 * (-n_samples % WORD_CALLS))
    for variant in range(len(rows)):
        row = rows[variant]
        n_low, n_high, n_both = _bits_set(_word(row, 8 * last) & in_use)
        for index in range(last):
            low, high, both = _bits_set(word_at(row, 8 * index))
            n_low, n_high, n_both = n_low + low, n_high + high, n_both + both
        out[0, variant], out[1, variant], out[2, variant] = n_low - n_both, n_high - n_both, n_both


@njit(cache=True, nogil=True)
def take_samples(
    rows: np.ndarray,
    variants: np.ndarray,
    firsts: np.ndarray,
    masks: np.ndarray,
    lengths: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill a row of `out` with some of each variant's calls, piece after piece.

    A piece is the word from a byte in `firsts`, of which `masks[0]` keeps `lengths` bits. The other
    masks say which of those take each move, to close up (Hacker's Delight, section 7-4).
    """
    pieces, joined = np.empty(len(firsts), np.uint64), np.empty(len(firsts) + 1, np.uint64)
    joined_bytes = joined.view(np.uint8)
    for index in range(len(variants)):
        row, target = rows[variants[index]], out[index]
        for piece in range(len(pieces)):
            pieces[piece] = _word(row, firsts[piece])
        for piece in range(len(pieces)):
            word = pieces[piece] & masks[0, piece]
            for move in range(MOVES):
                moving = word & masks[1 + move, piece]
                word = word ^ moving | moving >> uint64(2 << move)
            pieces[piece] = word
        _join(pieces, lengths, joined)
        for byte in range(len(target)):
            target[byte] = joined_bytes[byte]


@njit(nogil=True, inline="always")
def _join(pieces: np.ndarray, lengths: np.ndarray, joined: np.ndarray) -> None:
    """Put strings of up to 64 bits end to end."""
    word, used, n_full = uint64(0), 0, uint64(0)
    for piece in range(len(pieces)):
        word |= pieces[piece] << uint64(used)
        if used + lengths[piece] >= 64:
            joined[n_full] = word
            n_full += uint64(1)
            # In two steps, as a shift by 64 is undefined.
            word = pieces[piece] >> uint64(1) >> uint64(63 - used)
        used = (used + lengths[piece]) & 63
    joined[n_full] = word


@njit(cache=True, nogil=True)
def expand(rows: np.ndarray, variants: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Fill a row of `out` with each variant's calls, where a call is `values[variant, code]`.

    The rows of `out` are a multiple of WIDTH long.
    """
    for index in range(len(variants)):
        row, own, target = rows[variants[index]], values[index], out[index]
        a, b, c, d = fill(own[0]), fill(own[1]), fill(own[2]), fill(own[3])
        for part in range(len(target) // WIDTH):
            store(target, part, by_code(_word(row, part * WIDTH // 4), a, b, c, d))
