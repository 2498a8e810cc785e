"""Template sorting: a spike joins the mean waveform that it lies nearest to, if near enough."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.matrix import BLOCK_CELLS, Matrix
from dashboard.core.parallel import spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import rows_by_label
from dashboard.spikes.ranks import quantiles

# Tukey's fence for outliers, in interquartile ranges. It is set on the logarithm of the errors,
# which is nearly symmetric, and a little wide, since overlapping spikes lengthen the tail.
FENCE = 2.0
# Errors of large spikes come from size and jitter, and are so skewed that the fence would let other
# neurons in. This multiple of the 95th percentile still admits 99% of exponential errors.
BEYOND_MOST = 1.55
# Fewer errors than this say little about their spread.
FEW_MEMBERS = 5
JUDGED_SPIKES = 5000  # of each unit; more change neither its mean nor its threshold


@dataclass(frozen=True)
class Template:
    unit: int
    mean: np.ndarray  # one value per feature
    threshold: float  # a mean squared error


def squared_errors(dataset: Dataset, mean: np.ndarray) -> np.ndarray:
    """Return each row's mean squared error over the samples it has; infinite if it has none."""
    return _errors_from(dataset.matrix, mean)


def _errors_from(matrix: Matrix, mean: np.ndarray) -> np.ndarray:
    return _by_block(matrix, [mean], lambda errors: errors[0])


def suggested_threshold(errors: np.ndarray, member_mask: np.ndarray) -> float:
    """Return a threshold that admits the rows that made the template, except their outliers."""
    known = np.isfinite(errors)
    own = errors[member_mask & known]
    if not len(own):
        raise EigenlensError("A template needs at least one spike. Select some spikes first.")
    if len(own) < FEW_MEMBERS:
        # A mean of so few is noisy itself, so the nearest other spikes show what error to expect.
        own = np.sort(errors[known])[: 4 * FEW_MEMBERS]
    if not (own := own[own > 0]).size:
        return float(np.finfo(np.float32).tiny)
    lower, upper, far = quantiles(own, 0.25, 0.75, 0.95)
    return float(np.nextafter(min(upper * (upper / lower) ** FENCE, BEYOND_MOST * far), np.inf))


def assign(dataset: Dataset, templates: Sequence[Template]) -> np.ndarray:
    """Return each row's nearest template among those whose threshold it is under, or 0."""
    return _nearest(dataset.matrix, templates)


def _nearest(matrix: Matrix, templates: Sequence[Template]) -> np.ndarray:
    if not templates:
        return np.full(matrix.shape[0], NO_UNIT, np.int32)
    units = np.array([template.unit for template in templates], np.int32)
    thresholds = np.array([[template.threshold] for template in templates])

    def nearest(errors: np.ndarray) -> np.ndarray:
        under = errors < thresholds
        return np.where(
            under.any(axis=0), units[np.where(under, errors, np.inf).argmin(0)], NO_UNIT
        )

    return _by_block(matrix, [template.mean for template in templates], nearest)


def templates_of(dataset: Dataset, labels: np.ndarray) -> tuple[Template, ...]:
    """Return a template for each unit of one electrode, in order of number.

    A threshold admits its unit's spikes, but stops where more spikes in no unit would come in.
    """
    judged = {unit: evenly(rows, JUDGED_SPIKES) for unit, rows in rows_by_label(labels).items()}
    weights = {unit: (labels == unit).sum() / len(rows) for unit, rows in judged.items()}
    outsiders = dataset.matrix.take(judged.pop(NO_UNIT, np.arange(0)))
    wide, own_errors = [], []
    for unit, rows in judged.items():
        members = dataset.matrix.take(rows)
        mean = members.moments().mean
        own_errors.append(errors := _errors_from(members, mean))
        wide.append(Template(unit, mean, suggested_threshold(errors, errors >= 0)))
    joins = _nearest(outsiders, wide)

    def narrowed(template: Template, own: np.ndarray) -> Template:
        other = _errors_from(outsiders, template.mean)[joins == template.unit]
        limit = _best_limit(own, other, weights.get(NO_UNIT, 0) / weights[template.unit])
        return replace(template, threshold=min(template.threshold, limit))

    return tuple(map(narrowed, wide, own_errors))


def _best_limit(own: np.ndarray, other: np.ndarray, other_weight: float) -> float:
    """Return the highest limit with the best hits / (hits + misses + false spikes)."""
    limits = np.append(np.sort(other), np.inf)
    hits = np.searchsorted(np.sort(own), limits)
    accuracy = hits / (len(own) + other_weight * np.arange(len(limits)))
    return float(limits[::-1][accuracy[::-1].argmax()])


def _by_block(
    matrix: Matrix, means: Sequence[np.ndarray], summarise: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Join what `summarise` makes of each block's errors, which are (means, rows)."""
    n_rows, width = matrix.shape
    for mean in means:
        if len(mean) != width:
            raise EigenlensError(
                f"The template has {len(mean)} samples and these spikes have {width}. "
                "Use a template from a recording with the same snippet length and channels."
            )

    def summary(rows: slice) -> np.ndarray:
        block = matrix.block(rows)
        return summarise(np.array([_errors(block - mean) for mean in means]))

    parts = spans(n_rows, BLOCK_CELLS // (2 * width)) or [slice(0)]
    return np.concatenate(list(thread_map(summary, parts)))


def _errors(differences: np.ndarray) -> np.ndarray:
    errors = np.einsum("ij,ij->i", differences, differences) / differences.shape[1]
    if (gaps := np.isnan(errors)).any():
        errors[gaps] = np.ma.masked_invalid(differences[gaps] ** 2).mean(axis=1).filled(np.inf)
    return errors
