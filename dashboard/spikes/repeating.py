"""Repeats one electrode's sort on a later day."""

from collections.abc import Sequence

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.sampling import evenly
from dashboard.spikes.sorting.electrodes import Electrode
from dashboard.spikes.templates import Template, assign

# How far a neuron's mean waveform may move between days and still be known: the sine of the angle
# between the two, and the logarithm of their ratio in size. Changes are measured in these.
MAX_SHAPE_CHANGE, MAX_SIZE_CHANGE = 0.26, 0.55
# A template whose catch is this like itself sits on a cloud, not at the edge of another's.
CENTRED = 0.4
# A further cloud joins a unit if it leaves less than this share of the change from the template.
MERGE_GAIN = 0.7
# A template needs this many spikes, and this share of the cloud that it sits on.
MIN_CATCH, MIN_CATCH_SHARE = 8, 0.1
AVERAGED_SPIKES = 2000


def repeat_sort(
    dataset: Dataset, templates: Sequence[Template], clouds: np.ndarray, adapt: bool
) -> np.ndarray:
    """Return labels. Found units keep their numbers, and new ones follow all of the templates'.

    `clouds` is a fresh sort of the day. With `adapt`, a template takes the whole of its cloud;
    without, only the spikes under its threshold.
    """
    caught = assign(dataset, templates)
    homes = _homes(dataset, templates, caught, clouds)
    if adapt:
        labels = _adapted(dataset, templates, homes, clouds, caught)
        for template in templates:
            if template.unit in homes:
                _merge_again(dataset, template, labels, clouds, caught)
    else:
        homes = {unit: at for unit, at in homes.items() if _fills(caught == unit, clouds, at)}
        labels = assign(dataset, [template for template in templates if template.unit in homes])
    highest = max((template.unit for template in templates), default=0)
    _number_the_rest(labels, clouds, set(homes.values()), highest)
    return labels


def _homes(
    dataset: Dataset, templates: Sequence[Template], caught: np.ndarray, clouds: np.ndarray
) -> dict[int, int]:
    """Return today's cloud for each template that has one."""
    homes = _paired(dataset, templates, clouds)
    # A person may have cut one cloud in two, or made a unit of what the sorter leaves out.
    for template in templates:
        catch = caught == template.unit
        if template.unit in homes or not catch.any():
            continue
        cloud = int(np.bincount(clouds[catch]).argmax())
        change = _changes(dataset, template.mean, _mean(dataset, catch)[None])[0]
        if change < CENTRED and _fills(catch, clouds, cloud):
            homes[template.unit] = cloud
    return homes


def _paired(dataset: Dataset, templates: Sequence[Template], clouds: np.ndarray) -> dict[int, int]:
    """Pair templates and clouds one to one, with the least change in all."""
    from scipy.optimize import linear_sum_assignment

    numbers = np.unique(clouds[clouds != NO_UNIT]).tolist()
    if not (templates and numbers):
        return {}
    means = np.array([_mean(dataset, clouds == number) for number in numbers])
    changes = np.array([_changes(dataset, template.mean, means) for template in templates])
    pairs = zip(*linear_sum_assignment(np.minimum(changes, 1) ** 2), strict=True)
    return {templates[row].unit: numbers[at] for row, at in pairs if changes[row, at] < 1}


def _mean(dataset: Dataset, mask: np.ndarray) -> np.ndarray:
    return dataset.matrix.take(evenly(np.flatnonzero(mask), AVERAGED_SPIKES)).moments().mean


def _changes(dataset: Dataset, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the change to each of `after` at the best lag; above 1 it is another neuron."""
    from dashboard.spikes.sorting import shifts

    electrode = Electrode(dataset, np.arange(len(dataset)))
    means = electrode.standardised(np.vstack([before, after]))
    grid = shifts.grid_for(shifts.dominant_shape(means[:1])) / 2
    copies = shifts.at_each_lag(means[:1], grid).reshape(len(grid), -1)
    others = means[1:].reshape(len(after), -1)
    size, other_sizes = (np.linalg.norm(rows, axis=1) + 1e-9 for rows in (copies, others))
    cosine = np.clip((others @ copies.T / size).max(axis=1) / other_sizes, 0, 1)
    growth = np.log(other_sizes / size[len(grid) // 2])
    return np.hypot(np.sqrt(1 - cosine**2) / MAX_SHAPE_CHANGE, growth / MAX_SIZE_CHANGE)


def _fills(catch: np.ndarray, clouds: np.ndarray, cloud: int) -> bool:
    members = clouds == cloud
    needed = 0 if cloud == NO_UNIT else MIN_CATCH_SHARE * members.sum()
    return bool((catch & members).sum() >= max(MIN_CATCH, needed))


def _adapted(
    dataset: Dataset,
    templates: Sequence[Template],
    homes: dict[int, int],
    clouds: np.ndarray,
    caught: np.ndarray,
) -> np.ndarray:
    """Give each cloud to its template, or where it has several, each spike to the nearest.

    A template that lies among the spikes in no cloud keeps its threshold.
    """
    outside = [unit for unit, cloud in homes.items() if cloud == NO_UNIT]
    labels = np.where(np.isin(caught, outside), caught, NO_UNIT).astype(np.int32)
    for cloud in set(homes.values()) - {NO_UNIT}:
        heirs = [Template(t.unit, t.mean, np.inf) for t in templates if homes.get(t.unit) == cloud]
        rows = np.flatnonzero(clouds == cloud)
        labels[rows] = heirs[0].unit if len(heirs) == 1 else assign(dataset.take(rows), heirs)
    return labels


def _merge_again(
    dataset: Dataset, template: Template, labels: np.ndarray, clouds: np.ndarray, caught: np.ndarray
) -> None:
    """A person may have merged clouds. Free ones join if the template then fits clearly better."""

    def change(mask: np.ndarray) -> float:
        return float(_changes(dataset, template.mean, _mean(dataset, mask)[None])[0])

    sizes, under = np.bincount(clouds), (caught == template.unit) & (labels == NO_UNIT)
    mostly_caught = 2 * np.bincount(clouds[under], minlength=len(sizes)) > sizes
    free = [cloud for cloud in np.flatnonzero(mostly_caught) if cloud != NO_UNIT]
    while free and (members := labels == template.unit).any():
        after, best = min((change(members | (clouds == cloud)), cloud) for cloud in free)
        if after > min(CENTRED, MERGE_GAIN * change(members)):
            return
        labels[clouds == best] = template.unit
        free.remove(best)


def _number_the_rest(labels: np.ndarray, clouds: np.ndarray, taken: set[int], highest: int) -> None:
    """Write new units into `labels`, for the clouds that the templates mostly left alone."""
    for cloud in sorted(set(np.unique(clouds).tolist()) - taken - {NO_UNIT}):
        rest = (clouds == cloud) & (labels == NO_UNIT)
        if 2 * rest.sum() > (clouds == cloud).sum():
            highest += 1
            labels[rest] = highest
