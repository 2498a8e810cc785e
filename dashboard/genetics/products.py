"""Feeds the packed kernels: pads their inputs and shares the variants among threads."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dashboard.core.parallel import spans, thread_map
from dashboard.genetics import bit_kernels, kernels
from dashboard.genetics.bit_kernels import MOVES, WORD_CALLS
from dashboard.genetics.fill import Fill
from dashboard.genetics.kernels import GAP_ROWS, STRIP, TABLE_ROWS, TILE
from dashboard.genetics.simd import WIDTH

# Fixed, so that sums are rounded alike on any number of cores. It also bounds how long a sum
# stays in float32.
SHARD_VARIANTS = 256 * TILE
# Shards come in multiples of this, and of equal size, so that no core waits for the last.
SHARD_MULTIPLE, LEAST_SHARD_BYTES = 4, 1 << 17
CACHE_LINE_BYTES = 64


class Tiles:
    """Z: these variants of the packed `rows`, where a call is worth `values[term][variant, code]`.

    A Gram product takes one term. The sums take weights for each term.
    """

    def __init__(
        self, rows: np.ndarray, n_samples: int, variants: np.ndarray, values: Sequence[np.ndarray]
    ) -> None:
        self.rows = _read_only(rows)
        self.n_samples = n_samples
        self.n_variants = len(variants)
        self.variants = _padded(variants, len(variants) + -len(variants) % TILE, np.int64)
        self.shards = _shards(len(self.variants), rows.shape[1])
        self.values = {
            part.start: np.array([_padded(v[part], part.stop - part.start) for v in values])
            for part in self.shards
        }
        # The samples, the padding up to a whole strip, and the spare row of `add_gaps`.
        self._n_rows = n_samples + -n_samples % STRIP + 1

    def gram_product(
        self, vectors: np.ndarray, fill: Fill | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        if (width := vectors.shape[1]) > WIDTH:
            parts = [self.gram_product(vectors[:, part], fill) for part in spans(width, WIDTH)]
            return np.hstack([image for image, _ in parts]), np.hstack([part for _, part in parts])
        ((padded, lanes),) = _in_lanes([vectors], self._n_rows)
        loadings = _aligned_zeros(len(self.variants))
        if fill is None:
            image = self._image(lanes, padded, loadings)
        else:
            self._image(lanes, padded, loadings, wanted=False)
            image = self._image_of_gaps(fill, padded, loadings)
            image += self._image(lanes, _aligned_zeros(0), loadings)
        return image[:, :width], loadings[: self.n_variants, :width]

    def times(self, weights: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return Z · weights for each term."""
        groups = _in_lanes(weights, len(self.variants))
        images = [self._image(lanes, _aligned_zeros(0), some) for some, lanes in groups]
        return _by_term(np.hstack(images), weights)

    def transposed_times(self, weights: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return Zᵀ · weights for each term."""
        found = []
        for some, lanes in _in_lanes(weights, self._n_rows):
            found.append(_aligned_zeros(len(self.variants)))
            self._image(lanes, some, found[-1], wanted=False)
        return _by_term(np.hstack(found)[: self.n_variants], weights)

    def _image(
        self, lanes: np.ndarray, vectors: np.ndarray, loadings: np.ndarray, wanted: bool = True
    ) -> np.ndarray:
        def add(part: slice, image: np.ndarray) -> None:
            calls = self.rows, self.variants[part], self.values[part.start], lanes
            kernels.gram_product(*calls, vectors, loadings[part], image, *self._scratch(TABLE_ROWS))

        return self._over_shards(add, self._n_rows if wanted else 0)

    def _image_of_gaps(self, fill: Fill, vectors: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        scores = _padded(fill.scores, self._n_rows)

        def add(part: slice, image: np.ndarray) -> None:
            variants = self.variants[part]
            own = _padded(fill.loadings[part], len(variants)).reshape(-1, TILE, scores.shape[1])
            calls = self.rows, variants, scores, own.transpose(0, 2, 1).copy()
            scratch = self._scratch(GAP_ROWS + self._n_rows)
            kernels.add_gaps(*calls, vectors, loadings[part], image, *scratch)

        return self._over_shards(add, self._n_rows)

    def _scratch(self, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        return _aligned_zeros(n_rows), np.zeros((4, self._n_rows // 4), np.uint32)

    def _over_shards(self, add: Callable[[slice, np.ndarray], None], n_rows: int) -> np.ndarray:
        """Add up the images that a kernel makes of each shard of the variants."""

        def shard(part: slice) -> np.ndarray:
            add(part, image := _aligned_zeros(n_rows))
            return image

        total = np.zeros((n_rows, WIDTH))
        for image in thread_map(shard, self.shards):
            total += image
        return total[: self.n_samples]


def tallied(rows: np.ndarray, n_samples: int) -> np.ndarray:
    """Return how often the codes 1, 2 and 3 occur in each row, as (3, variants)."""
    out = np.empty((3, len(rows)), np.int32)
    bit_kernels.tally(_read_only(rows), n_samples, out)
    return out


def taken(rows: np.ndarray, variants: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Return the packed rows of these variants and samples."""
    rows, variants, pieces = _read_only(rows), variants.astype(np.int64), _pieces(samples)
    out = np.empty((len(variants), -(-len(samples) // 4)), np.uint8)

    def shard(part: slice) -> None:
        bit_kernels.take_samples(rows, variants[part], *pieces, out[part])

    list(thread_map(shard, spans(len(variants), SHARD_VARIANTS)))
    return out


def expanded(rows: np.ndarray, variants: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return float32 (variants, padded samples), where a call is worth `values[variant, code]`."""
    out = np.empty((len(variants), -(-4 * rows.shape[1] // WIDTH) * WIDTH), np.float32)
    bit_kernels.expand(_read_only(rows), variants.astype(np.int64), values, out)
    return out


def _pieces(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the samples into rising runs within one word, as `take_samples` wants them."""
    words, slots = np.divmod(samples.astype(np.int64), WORD_CALLS)
    starts = np.flatnonzero((np.diff(words, prepend=-1) != 0) | (np.diff(slots, prepend=0) <= 0))
    sizes = np.diff(starts, append=len(samples))
    distances = slots - (np.arange(len(samples)) - starts.repeat(sizes))
    bits = [3 << 2 * slots]
    for step in 1 << np.arange(MOVES):
        bits.append(np.where(distances & step, 3 << 2 * (slots - distances % step), 0))
    return 8 * words[starts], np.bitwise_or.reduceat(bits, starts, 1).view(np.uint64), 2 * sizes


def _shards(n_variants: int, row_bytes: int) -> list[slice]:
    wanted = -(-n_variants // (SHARD_VARIANTS * SHARD_MULTIPLE)) * SHARD_MULTIPLE
    size = max(-(-n_variants // max(wanted, 1)), LEAST_SHARD_BYTES // row_bytes)
    return spans(n_variants, min(size + -size % TILE, SHARD_VARIANTS))


def _in_lanes(
    weights: Sequence[np.ndarray], n_rows: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the columns of all terms, WIDTH at a time, and which lanes each term has there."""
    edges = np.cumsum([0, *(some.shape[1] for some in weights)])
    for first in range(0, edges[-1], WIDTH):
        columns, lanes = _aligned_zeros(n_rows), _aligned_zeros(len(weights))
        for term, some in enumerate(weights):
            own = slice(*(edges[term : term + 2] - first).clip(0, WIDTH))
            skipped = max(first - edges[term], 0)
            columns[: len(some), own] = some[:, skipped : skipped + own.stop - own.start]
            lanes[term, own] = 1
        yield columns, lanes


def _by_term(columns: np.ndarray, weights: Sequence[np.ndarray]) -> list[np.ndarray]:
    return np.hsplit(columns, np.cumsum([some.shape[1] for some in weights]))[:-1]


def _read_only(rows: np.ndarray) -> np.ndarray:
    """One array type for memory maps and fresh arrays alike, so a kernel compiles once."""
    rows = np.ascontiguousarray(rows).view()
    rows.flags.writeable = False
    return rows


def _padded(array: np.ndarray, n_rows: int, dtype: type = np.float32) -> np.ndarray:
    padded: np.ndarray = np.zeros((n_rows, *array.shape[1:]), dtype)
    padded[: len(array)] = array
    return padded


def _aligned_zeros(n_rows: int) -> np.ndarray:
    """Return float32 (n_rows, WIDTH) with each row in one cache line."""
    buffer = np.zeros((n_rows + 1) * WIDTH, np.float32)
    skip = -buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[skip : skip + n_rows * WIDTH].reshape(n_rows, WIDTH)
