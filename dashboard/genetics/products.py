"""Feeds the packed kernels: pads their inputs and shares the variants among threads."""

from collections.abc import Callable

import numpy as np

from dashboard.core.parallel import spans, thread_map
from dashboard.genetics import kernels
from dashboard.genetics.fill import Fill
from dashboard.genetics.kernels import STRIP, TABLE_ROWS, TILE
from dashboard.genetics.simd import WIDTH

# Fixed, so that sums are rounded alike on any number of cores. It also bounds how long a sum
# stays in float32.
SHARD_VARIANTS = 256 * TILE
CACHE_LINE_BYTES = 64


class Tiles:
    """Z: these variants of the packed `rows`, where a call is worth `values[variant, code]`."""

    def __init__(
        self, rows: np.ndarray, n_samples: int, variants: np.ndarray, values: np.ndarray
    ) -> None:
        self.rows = _read_only(rows)
        self.n_samples = n_samples
        self.n_variants = len(variants)
        padding = -len(variants) % TILE
        self.variants = np.pad(np.asarray(variants, np.int64), (0, padding))
        self.values = np.pad(np.asarray(values, np.float32), ((0, padding), (0, 0)))

    def gram_product(
        self, vectors: np.ndarray, fill: Fill | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        if (width := vectors.shape[1]) > WIDTH:
            parts = [self.gram_product(vectors[:, part], fill) for part in spans(width, WIDTH)]
            return np.hstack([image for image, _ in parts]), np.hstack([part for _, part in parts])
        padded, loadings = _aligned_copy(vectors, self._n_rows), _aligned_zeros(len(self.variants))
        if fill is None:
            image = self._image(padded, loadings)
        else:
            self._image(padded, loadings, wanted=False)
            image = self._image_of_gaps(fill, padded, loadings)
            image += self._image(_aligned_zeros(0), loadings)
        return image[:, :width], loadings[: self.n_variants, :width]

    def times(self, weights: np.ndarray) -> np.ndarray:
        """Return Z · weights."""
        parts = spans(weights.shape[1], WIDTH)
        loadings = (_aligned_copy(weights[:, part], len(self.variants)) for part in parts)
        images = [self._image(_aligned_zeros(0), some) for some in loadings]
        return np.hstack(images)[:, : weights.shape[1]]

    def transposed_times(self, weights: np.ndarray) -> np.ndarray:
        """Return Zᵀ · weights."""
        found = []
        for part in spans(weights.shape[1], WIDTH):
            found.append(_aligned_zeros(len(self.variants)))
            self._image(_aligned_copy(weights[:, part], self._n_rows), found[-1], wanted=False)
        return np.hstack(found)[: self.n_variants, : weights.shape[1]]

    @property
    def _n_rows(self) -> int:
        """The samples, and the padding up to a whole strip."""
        return self.n_samples + -self.n_samples % STRIP

    def _image(self, vectors: np.ndarray, loadings: np.ndarray, wanted: bool = True) -> np.ndarray:
        def add(part: slice, image: np.ndarray) -> None:
            calls = self.rows, self.variants[part], self.values[part]
            scratch = _aligned_zeros(TABLE_ROWS), np.zeros((4, self._n_rows // 4), np.uint32)
            kernels.gram_product(*calls, vectors, loadings[part], image, *scratch)

        return self._over_shards(add, self._n_rows if wanted else 0)

    def _image_of_gaps(self, fill: Fill, vectors: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        scores = _aligned_copy(fill.scores, self._n_rows)

        def add(part: slice, image: np.ndarray) -> None:
            variants = self.variants[part]
            own = _aligned_copy(fill.loadings[part], len(variants))
            kernels.add_gaps(self.rows, variants, scores, own, vectors, loadings[part], image)

        return self._over_shards(add, self._n_rows)

    def _over_shards(self, add: Callable[[slice, np.ndarray], None], n_rows: int) -> np.ndarray:
        """Add up the images that a kernel makes of each shard of the variants."""

        def shard(part: slice) -> np.ndarray:
            add(part, image := _aligned_zeros(n_rows))
            return image

        shards = spans(len(self.variants), SHARD_VARIANTS)
        return sum(thread_map(shard, shards), np.zeros((n_rows, WIDTH)))[: self.n_samples]


def taken(rows: np.ndarray, variants: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Return the packed rows of these variants and samples."""
    fours = np.pad(samples, (0, -len(samples) % 4)).reshape(-1, 4)
    places, shifts = (fours // 4).astype(np.uint32), (fours % 4 * 2).astype(np.uint8)
    rows = _read_only(rows)
    out = np.empty((len(variants), len(fours)), np.uint8)

    def shard(part: slice) -> None:
        kernels.take_samples(rows, variants[part], places, shifts, out[part])

    list(thread_map(shard, spans(len(variants), SHARD_VARIANTS)))
    return out


def expanded(rows: np.ndarray, variants: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return float32 (variants, four to a byte), where a call is worth `values[variant, code]`."""
    out = np.empty((len(variants), 4 * rows.shape[1]), np.float32)
    bits = values.astype(np.float32).view(np.uint32)
    kernels.expand(_read_only(rows), variants.astype(np.int64), bits, out.view(np.uint64))
    return out


def _read_only(rows: np.ndarray) -> np.ndarray:
    """One array type for memory maps and fresh arrays alike, so a kernel compiles once."""
    rows = np.ascontiguousarray(rows).view()
    rows.flags.writeable = False
    return rows


def _aligned_copy(columns: np.ndarray, n_rows: int) -> np.ndarray:
    padded = _aligned_zeros(n_rows)
    padded[: len(columns), : columns.shape[1]] = columns
    return padded


def _aligned_zeros(n_rows: int) -> np.ndarray:
    """Return float32 (n_rows, WIDTH) with each row in one cache line."""
    buffer = np.zeros((n_rows + 1) * WIDTH, np.float32)
    skip = -buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[skip : skip + n_rows * WIDTH].reshape(n_rows, WIDTH)
