"""Genotypes at two bits a call, in the layout of a PLINK .bed file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from dashboard.core.matrix import (
    ALL,
    BLOCK_CELLS,
    Elementwise,
    GramProduct,
    Index,
    Matrix,
    Moments,
    Scaling,
    Term,
    added,
    as_places,
)
from dashboard.core.parallel import spans
from dashboard.genetics.fill import Fill

if TYPE_CHECKING:
    from dashboard.genetics.products import Tiles

# A matrix of up to this many calls is solved sooner than the kernels compile.
COMPILED_CELLS = 3e7
# Variants whose tables of values are held at a time.
TABLE_VARIANTS = 1 << 16
# The two-bit codes, named by the copies of the counted allele.
TWO, MISSING, ONE, ZERO = 0, 1, 2, 3
COUNT_OF_CODE = np.array([2, np.nan, 1, 0])
CODE_OF_COUNT = np.array([ZERO, ONE, TWO], np.uint8)

_CODES_OF_BYTE = ((np.arange(256)[:, None] >> np.arange(0, 8, 2)) & 3).astype(np.uint8)
_COUNTS_OF_BYTE = COUNT_OF_CODE[_CODES_OF_BYTE]
_LOW_BITS = np.uint64(0x5555555555555555)


def pack(codes: np.ndarray) -> np.ndarray:
    """Turn uint8 codes (variants, samples) into bytes (variants, ⌈samples / 4⌉)."""
    padded = np.zeros((len(codes), -(-codes.shape[1] // 4) * 4), np.uint8)
    padded[:, : codes.shape[1]] = codes
    return padded[:, 0::4] | padded[:, 1::4] << 2 | padded[:, 2::4] << 4 | padded[:, 3::4] << 6


def unpack(rows: np.ndarray, n_samples: int) -> np.ndarray:
    """Turn bytes (variants, ⌈samples / 4⌉) into uint8 codes (variants, samples)."""
    return _CODES_OF_BYTE.view(np.uint32)[:, 0].take(rows).view(np.uint8)[:, :n_samples]


def _value_of_code(centre: np.ndarray, scale: np.ndarray | int, apply: Elementwise) -> np.ndarray:
    """Return float32 (variants, codes): f(z) of each call, with 0 for NaN."""
    values = np.empty((len(centre), len(COUNT_OF_CODE)), np.float32)
    for count, code in enumerate(CODE_OF_COUNT):
        values[:, code] = apply((count - centre) / scale)
    (of_gap,) = apply(np.array([np.nan]))
    values[:, MISSING] = 0 if np.isnan(of_gap) else of_gap
    return values


@dataclass(frozen=True)
class PackedGenotypes(Matrix):
    """A row of bytes per variant, four samples to a byte, the first in the lowest bits.

    The bits after the last sample may hold anything. `rows` may be a memory map.
    """

    rows: np.ndarray
    n_samples: int
    compiled: bool = False  # use the kernels whatever the size, as for part of a large matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_samples, len(self.rows)

    @property
    def is_fast(self) -> bool:
        return self.compiled or self.n_samples * len(self.rows) > COMPILED_CELLS

    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        samples = np.arange(self.n_samples)[rows]
        if len(samples) == self.n_samples and isinstance(rows, slice):
            counts = _COUNTS_OF_BYTE.take(self.rows[columns], axis=0)
            return counts.reshape(len(counts), -1)[:, : self.n_samples].T
        first, last = samples.min() // 4, samples.max() // 4
        held = self.rows[columns, first : last + 1]
        codes = unpack(held, 4 * held.shape[1])[:, samples - 4 * first]
        return COUNT_OF_CODE.take(codes).T

    def take(self, rows: np.ndarray, columns: Index = ALL) -> "PackedGenotypes":
        variants = as_places(columns, len(self.rows))
        if self.is_fast:
            from dashboard.genetics.products import taken

            return PackedGenotypes(taken(self.rows, variants, rows), len(rows), compiled=True)
        return PackedGenotypes(pack(self.codes(variants).take(rows, axis=1)), len(rows))

    def codes(self, variants: Index) -> np.ndarray:
        """Return uint8 (variants, samples)."""
        return unpack(self.rows[variants], self.n_samples)

    def moments(self) -> Moments:
        def of_part(variants: slice) -> Moments:
            missing, ones, zeros = self._tally(variants)
            count = self.n_samples - missing
            twos = count - ones - zeros
            mean = (total := ones + 2 * twos) / np.maximum(count, 1)
            return Moments(count, mean, ones + 4 * twos - total * mean)

        n_bytes = BLOCK_CELLS * (16 if self.is_fast else 1)
        step = min(n_bytes // self.rows.shape[1], TABLE_VARIANTS)
        return Moments.gathered(of_part, len(self.rows), step)

    def centred_features(self, columns: np.ndarray, centre: np.ndarray) -> np.ndarray:
        if not self.is_fast:
            return super().centred_features(columns, centre)
        from dashboard.genetics.products import expanded

        values = _value_of_code(centre, 1, np.positive)
        return expanded(self.rows, columns, values)[:, : self.n_samples]

    def gram_product(self, scaling: Scaling, fill: Fill | None = None) -> GramProduct:
        return partial(self._tiles(scaling, [np.positive]).gram_product, fill=fill)

    def row_sums(self, scaling: Scaling, terms: Sequence[Term]) -> list[np.ndarray]:
        if not self.is_fast:
            return super().row_sums(scaling, terms)
        functions, weights = zip(*terms, strict=True)
        return added(
            self._tiles(scaling.part(part), functions).times([some[part] for some in weights])
            for part in spans(len(scaling.columns), TABLE_VARIANTS)
        )

    def column_sums(self, scaling: Scaling, terms: Sequence[Term]) -> list[np.ndarray]:
        if not self.is_fast:
            return super().column_sums(scaling, terms)
        functions, weights = zip(*terms, strict=True)
        return self._tiles(scaling, functions).transposed_times(weights)

    def _tiles(self, scaling: Scaling, functions: Sequence[Elementwise]) -> "Tiles":
        # Imported here so that small files never wait for the compiler.
        from dashboard.genetics.products import Tiles

        values = [_value_of_code(scaling.centre, scaling.scale, apply) for apply in functions]
        return Tiles(self.rows, self.n_samples, scaling.columns, values)

    def _tally(self, variants: slice) -> np.ndarray:
        """Count the codes MISSING, ONE and ZERO of each variant, 32 calls at a time."""
        held = self.rows[variants]
        if self.is_fast:
            from dashboard.genetics.products import tallied

            return tallied(held, self.n_samples)
        padded = np.zeros((len(held), -(-held.shape[1] // 8) * 8), np.uint8)
        padded[:, : held.shape[1]] = held
        padded[:, held.shape[1] - 1] &= 0xFF >> 2 * (-self.n_samples % 4)
        words = padded.view(np.uint64)
        low = words & _LOW_BITS
        both = low & (words >> np.uint64(1))
        n_set, n_low, n_both = (
            np.bitwise_count(bits).sum(axis=1, dtype=np.int64) for bits in (words, low, both)
        )
        return np.array([n_low - n_both, n_set - n_low - n_both, n_both])
