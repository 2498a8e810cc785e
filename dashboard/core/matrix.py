"""The small interface behind which a matrix is dense or packed, and its dense form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from dashboard.core.parallel import single_threaded_blas, spans, thread_map

Index = slice | np.ndarray
ALL = slice(None)
# A float64 block of this many cells stays within the processor's cache.
BLOCK_CELLS = 1 << 19
# And one of this many within each core's own, which pays where a block is passed over repeatedly.
NEAR_CELLS = 1 << 17
BLOCKS_PER_SHARD = 4
# Genotypes have centres up to this, which float32 holds to within a ten-millionth.
FLOAT32_CENTRE = 2

# Given Q (observations, width), returns ZZᵀQ and ZᵀQ for a standardised matrix Z.
GramProduct = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
# A function from standardised values to new ones. It takes and may give NaN for a missing one.
Elementwise = Callable[[np.ndarray], np.ndarray]
# With weights (features, width).
Term = tuple[Elementwise, np.ndarray]


@dataclass(frozen=True)
class Moments:
    """Per feature, over the values that are present."""

    count: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # sum of squared deviations from the mean; exactly 0 if constant

    @classmethod
    def gathered(cls, of_part: Callable[[slice], "Moments"], length: int, step: int) -> "Moments":
        """Measure `step` features at a time, on all cores."""
        whole = cls(np.empty(length, np.int32), np.empty(length), np.empty(length))

        def fill(part: slice) -> None:
            for name, values in vars(of_part(part)).items():
                getattr(whole, name)[part] = values

        list(thread_map(fill, spans(length, step)))
        return whole


@dataclass(frozen=True)
class Scaling:
    """Which features are used, and z = (x − centre) / scale for each. Missing values give 0."""

    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def as_stored(cls, columns: np.ndarray) -> "Scaling":
        return cls(columns, np.broadcast_to(0.0, len(columns)), np.broadcast_to(1.0, len(columns)))

    def part(self, index: Index) -> "Scaling":
        return Scaling(self.columns[index], self.centre[index], self.scale[index])


class Matrix(ABC):
    """Observations × features."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    def is_fast(self) -> bool:
        """Is it large, with float32 products that cost far less than expanding it to float64?"""
        return False

    @property
    def may_have_gaps(self) -> bool:
        return True

    @abstractmethod
    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        """Return a fresh float64 copy of these cells, with NaN where a value is missing."""

    @abstractmethod
    def moments(self) -> Moments: ...

    def take(self, rows: np.ndarray, columns: Index = ALL) -> "Matrix":
        """Return a matrix of these observations and features."""
        return DenseMatrix(self.block(rows, columns))

    def standardised(self, scaling: Scaling, rows: Index = ALL) -> np.ndarray:
        values = self.block(rows, as_slice(scaling.columns))
        values -= scaling.centre
        if (scaling.scale != 1).any():
            values /= scaling.scale
        return _gaps_zeroed(values) if self.may_have_gaps else values

    def centred_features(self, columns: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """Return float32 (features, observations), with 0 where a value is missing."""
        scaling = Scaling(columns, centre, np.ones(len(columns)))
        return self.standardised(scaling).T.astype(np.float32, "C")

    def row_sums(self, scaling: Scaling, terms: Sequence[Term]) -> list[np.ndarray]:
        """Return f(Z) · weights for each term, over one feature or more. NaN from f counts as 0."""

        def share(part: slice) -> list[np.ndarray]:
            values = self._with_gaps(scaling.part(part))
            return [_times(_applied(apply, values), weights[part]) for apply, weights in terms]

        with single_threaded_blas():
            return added(thread_map(share, self._near_parts(scaling)))

    def column_sums(self, scaling: Scaling, terms: Sequence[Term]) -> list[np.ndarray]:
        """Return f(Z)ᵀ · weights for each term, whose weights are (observations, width)."""

        def share(part: slice) -> list[np.ndarray]:
            values = self._with_gaps(scaling.part(part))
            return [_times(_applied(apply, values).T, weights) for apply, weights in terms]

        with single_threaded_blas():
            return stacked(thread_map(share, self._near_parts(scaling)))

    def _with_gaps(self, scaling: Scaling) -> np.ndarray:
        values = self.block(columns=as_slice(scaling.columns))
        values -= scaling.centre
        values /= scaling.scale
        return values

    def _near_parts(self, scaling: Scaling) -> list[slice]:
        return spans(len(scaling.columns), max(16, NEAR_CELLS // self.shape[0]))

    def gram_product(self, scaling: Scaling) -> GramProduct:
        """Return the product that iterative PCA repeats."""
        return self._product_in_blocks(scaling, lambda part: self.standardised(part).T, 1)

    def _product_in_blocks(
        self, scaling: Scaling, features: Callable[[Scaling], np.ndarray], scale: np.ndarray | int
    ) -> GramProduct:
        """`features` gives (features, observations), which are still to be divided by `scale`."""
        n_features = len(scaling.columns)
        scales = np.broadcast_to(scale, n_features)[:, None]
        step = max(32, BLOCK_CELLS // self.shape[0])

        def product(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            loadings = np.empty((n_features, vectors.shape[1]))
            as_type = cache(vectors.astype)

            def shard(parts: list[slice]) -> np.ndarray:
                # BLAS is a third faster where the few vectors are the rows.
                image = np.zeros(vectors.T.shape)
                for part in parts:
                    values = features(scaling.part(part))
                    loadings[part] = (as_type(values.dtype).T @ values.T).T / scales[part]
                    image += (loadings[part] / scales[part]).astype(values.dtype).T @ values
                return image.T

            parts = spans(n_features, step)
            shards = [parts[some] for some in spans(len(parts), BLOCKS_PER_SHARD)]
            return np.asarray(sum(thread_map(shard, shards))), loadings

        return product


@dataclass(frozen=True)
class Overlay(Matrix):
    """Another matrix whose values are changed as they are read. The moments stay that one's."""

    matrix: Matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def is_fast(self) -> bool:
        return self.matrix.is_fast

    def moments(self) -> Moments:
        return self.matrix.moments()


@dataclass(frozen=True)
class DenseMatrix(Matrix):
    """Any real dtype, kept as it was read. Floats mark a missing value with NaN."""

    values: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def may_have_gaps(self) -> bool:
        return self.values.dtype.kind == "f"

    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        return np.array(self._cells(rows, columns), np.float64)

    def take(self, rows: np.ndarray, columns: Index = ALL) -> "DenseMatrix":
        if not self._by_feature:
            return DenseMatrix(self._cells(rows, columns))
        features = np.arange(self.shape[1])[columns]
        out = np.empty((len(features), len(rows)), self.values.dtype)

        def fill(part: slice) -> None:
            out[part] = self.values.T[as_slice(features[part])].take(rows, axis=1)

        list(thread_map(fill, spans(len(features), BLOCK_CELLS // self.shape[0])))
        return DenseMatrix(out.T)

    def moments(self) -> Moments:
        if self._by_feature and self.shape[0] <= BLOCK_CELLS:
            return Moments.gathered(
                lambda part: Moments(*_moments_of(self.values[:, part])),
                self.shape[1],
                NEAR_CELLS // max(self.shape[0], 1),
            )
        parts = spans(self.shape[0], max(16, BLOCK_CELLS // max(self.shape[1], 1)))
        found = thread_map(lambda rows: _moments_of(self.values[rows]), parts)
        return Moments(*reduce(_pooled, found, np.zeros((3, self.shape[1]))))

    def centred_features(self, columns: np.ndarray, centre: np.ndarray) -> np.ndarray:
        if not np.can_cast(self.values.dtype, np.float32):
            return super().centred_features(columns, centre)
        held = self.values.T[as_slice(columns)]
        return _gaps_zeroed(held - centre.astype(np.float32)[:, None])

    def gram_product(self, scaling: Scaling) -> GramProduct:
        """Values that fit float32 are multiplied in it, unless it would blur their centres."""
        blurred = np.abs(scaling.centre).max() > FLOAT32_CENTRE
        if blurred or not np.can_cast(self.values.dtype, np.float32):
            return super().gram_product(scaling)
        return self._product_in_blocks(
            scaling, lambda part: self.centred_features(part.columns, part.centre), scaling.scale
        )

    def _cells(self, rows: Index, columns: Index) -> np.ndarray:
        if isinstance(rows, slice):
            return self.values[rows, columns]
        if not isinstance(columns, slice):
            return self.values[np.ix_(rows, columns)]
        # Whole rows are taken several times sooner than they are indexed.
        if (held := self.values[:, columns]).flags.c_contiguous and np.asarray(rows).dtype == int:
            return held.take(rows, axis=0)
        return held[rows]

    @property
    def _by_feature(self) -> bool:
        """Does each feature lie together in memory, as in most files of genotypes?"""
        return self.values.strides[0] < self.values.strides[1]


def as_slice(columns: np.ndarray) -> Index:
    """Return a run of consecutive columns as a slice, which NumPy copies much faster."""
    if len(columns) and (np.diff(columns) == 1).all():
        return slice(int(columns[0]), int(columns[-1]) + 1)
    return columns


def as_places(index: Index, length: int) -> np.ndarray:
    """Return the places that a slice or an array of places stands for."""
    return np.arange(*index.indices(length)) if isinstance(index, slice) else index


def added(shares: Iterable[list[np.ndarray]]) -> list[np.ndarray]:
    """Add up one or more lists of arrays, place by place."""
    return reduce(lambda totals, share: list(map(np.add, totals, share)), shares)


def stacked(shares: Iterable[list[np.ndarray]]) -> list[np.ndarray]:
    """Put one or more lists of arrays end to end, place by place."""
    return [np.concatenate(parts) for parts in zip(*shares, strict=True)]


def _applied(apply: Elementwise, values: np.ndarray) -> np.ndarray:
    return _gaps_zeroed(np.asarray(apply(values), values.dtype))


def _times(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Multiply in the precision of the values. The blocks' products add up in float64."""
    return np.asarray(values @ weights.astype(values.dtype, copy=False), float)


def _moments_of(held: np.ndarray) -> np.ndarray:
    """Return the count, mean and squared deviations of each column.

    Summing about a value that occurs avoids cancellation, and keeps constants exact.
    """
    values = held.astype(np.float64)
    count = np.full(held.shape[1], len(held))
    origin = np.zeros(held.shape[1])
    if held.dtype.kind == "f" and np.isnan(held).any():
        count -= np.count_nonzero(np.isnan(held), axis=0)
        origin = np.nan_to_num(np.fmax.reduce(values, axis=0))
        _gaps_zeroed(np.subtract(values, origin, out=values))
    elif not np.can_cast(held.dtype, np.int16):  # sums of such small integers are exact anyway
        origin = values[:1].sum(axis=0)
        values -= origin
    total, squares = np.einsum("ij->j", values), np.einsum("ij,ij->j", values, values)
    offset = total / np.maximum(count, 1)
    return np.array([count, origin + offset, np.maximum(squares - offset * total, 0)])


def _pooled(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Join the `_moments_of` of two sets of rows (Chan, Golub and LeVeque)."""
    count, gap = one[0] + other[0], other[1] - one[1]
    share = other[0] / np.maximum(count, 1)
    return np.array([count, one[1] + gap * share, one[2] + other[2] + gap**2 * one[0] * share])


def _gaps_zeroed(values: np.ndarray) -> np.ndarray:
    """Put 0 for NaN, in place. Masked assignment is several times slower where gaps are common."""
    if (present := values == values).all():
        return values
    bits = values.view(f"i{values.itemsize}")
    bits *= present
    return values
