"""A template made from a selection, before the user has settled its threshold."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.spikes import templates
from dashboard.spikes.dataset import rows_by_label
from dashboard.spikes.editing import Sort
from dashboard.spikes.templates import Template


@dataclass(frozen=True)
class Proposal:
    unit: int
    mean: np.ndarray
    errors: np.ndarray
    suggested: float
    rest: Sort  # the sort without the units that this one replaces
    nearest: np.ndarray  # where this template is nearer than that of the spike's present unit

    def members(self, threshold: float) -> np.ndarray:
        return self.nearest & (self.errors < threshold)

    def applied(self, threshold: float, before: Sort) -> Sort:
        labels = np.where(self.members(threshold), self.unit, self.rest.labels)
        template = Template(self.unit, self.mean, threshold)
        return before.relabelled(labels).described(self.unit, template=template)


def propose(dataset: Dataset, sort: Sort, mask: np.ndarray) -> Proposal:
    """A unit that lies mostly in the selection is sorted anew, and keeps its number."""
    mean = dataset.matrix.take(np.flatnonzero(mask)).moments().mean
    errors = templates.squared_errors(dataset, mean)
    replaced = sort.mostly_within(mask)
    rest = _without(dataset, sort, replaced)
    nearest = errors < _own_errors(dataset, rest)
    unit = replaced[0] if replaced else sort.next_unit
    threshold = templates.suggested_threshold(errors, mask)
    if np.array_equal(mask, sort.labels == unit):
        # Unlike the core of a cloud, a whole unit also says which spikes do not belong.
        of_units = templates.templates_of(dataset, sort.labels)
        threshold = next(template.threshold for template in of_units if template.unit == unit)
    return Proposal(unit, mean, errors, threshold, rest, nearest)


def _without(dataset: Dataset, sort: Sort, units: list[int]) -> Sort:
    """Free these units' spikes; any that another template accepts go to it."""
    freed = np.flatnonzero(np.isin(sort.labels, units))
    others = [u.template for number, u in sort.units.items() if u.template and number not in units]
    labels = sort.labels.copy()
    labels[freed] = templates.assign(dataset.take(freed), others)
    return sort.relabelled(labels)


def _own_errors(dataset: Dataset, sort: Sort) -> np.ndarray:
    """Return each spike's error from its unit. What was marked as noise is never taken back."""
    errors = np.full(len(dataset), np.inf)
    for number, rows in rows_by_label(sort.labels).items():
        if number in sort.noise_units:
            errors[rows] = -np.inf
        elif number != NO_UNIT:
            members, template = dataset.take(rows), sort.units[number].template
            mean = template.mean if template else members.matrix.moments().mean
            errors[rows] = templates.squared_errors(members, mean)
    return errors
