"""Compares pairs of samples. The screen gives up on each as soon as it cannot be close."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from dashboard.core.compiling import njit
from dashboard.genetics.simd import count_bits, intrinsic

# Words compared between two looks at a pair. Most strangers are told by the first 1,536 markers.
STRIDE = 24
FIELD_BITS, FIELD = 16, 0xFFFF
_WORDS = ir.VectorType(ir.IntType(64), STRIDE)


@intrinsic
def _compare(_typing: Any, stages: Any, one: Any, other: Any) -> Any:
    """Return the `pair_counts` of two rows of planes, as the four fields of one number.

    As a plain loop this is too short for the compiler to vectorise, and several times slower.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def call(name: str, result: Any, words: Any) -> Any:
            kind, name = ir.FunctionType(result, [_WORDS]), f"llvm.{name}.v{STRIDE}i64"
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [words])

        def planes(row: Any) -> list[Any]:
            at = builder.gep(builder.bitcast(data, word.as_pointer()), [builder.mul(row, size)])
            starts = (builder.gep(at, [word(plane * STRIDE)]) for plane in range(3))
            return [builder.load(builder.bitcast(s, _WORDS.as_pointer()), align=8) for s in starts]

        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word, both, total = _WORDS.element, builder.and_, _WORDS(None)
        size = word(3 * STRIDE)
        (het, hom, zero), (het2, hom2, zero2) = map(planes, arguments[1:])
        opposite = both(both(hom, hom2), builder.xor(zero, zero2))
        for bits in (opposite, both(het, het2), both(hom, het2), both(het, hom2)):
            total = builder.shl(total, _WORDS([FIELD_BITS] * STRIDE))
            total = builder.add(total, call("ctpop", _WORDS, bits))
        return call("vector.reduce.add", word, total)

    return types.int64(stages, types.int64, types.int64), build


@njit(cache=True, nogil=True)
def count(planes: np.ndarray, pairs: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` as `pair_counts` says."""
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        first = second = both = opposite = homozygous = 0
        for word in range(planes.shape[2]):
            het, hom, zero = planes[i, 0, word], planes[i, 1, word], planes[i, 2, word]
            het2, hom2, zero2 = planes[j, 0, word], planes[j, 1, word], planes[j, 2, word]
            first += count_bits(het & hom2)
            second += count_bits(hom & het2)
            both += count_bits(het & het2)
            opposite += count_bits(hom & hom2 & (zero ^ zero2))
            homozygous += count_bits(hom & hom2)
        for field, n in enumerate(
            (first, second, both, opposite, first + second + both + homozygous)
        ):
            out[field, pair] = n


@njit(cache=True, nogil=True)
def screen(
    stages: np.ndarray, first: int, last: int, least: float, slack: float, found: np.ndarray
) -> int:
    """Put into `found` the pairs of samples `first` to `last` with earlier ones that may be close.

    `stages` is (stages, samples, 3, STRIDE), as in `bit_planes`, of under 32,768 markers in all.
    A pair is dropped once its kinship is under `least` by `slack` / √h. Returns their number,
    or -1 if `found` is too short.
    """
    n_found, n_samples = 0, stages.shape[1]
    for j in range(last):
        for i in range(max(first, j + 1), last):
            counts = 0
            for stage in range(len(stages)):
                counts += _compare(stages, stage * n_samples + i, stage * n_samples + j)
                only_i, only_j = counts & FIELD, counts >> FIELD_BITS & FIELD
                both, opposite = counts >> 2 * FIELD_BITS & FIELD, counts >> 3 * FIELD_BITS
                support = both + min(only_i, only_j)
                shortfall = (only_i + only_j + 4 * opposite) / 4 - (0.5 - least) * support
                if shortfall * abs(shortfall) > slack * slack * support:
                    break
            else:
                if n_found == len(found):
                    return -1
                found[n_found, 0], found[n_found, 1] = j, i
                n_found += 1
    return n_found
