"""Two recordings side by side: one on its axes, and the other on those and on its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dashboard.analysis import fitting, projecting, selecting
from dashboard.analysis.parts import choose, electrodes
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.named import score_charts
from dashboard.core import selection
from dashboard.core.dataset import Kind
from dashboard.core.projection import signed_like
from dashboard.core.selection import Circle, Point, Polygon
from dashboard.core.subspaces import CarryOver, carry_over
from dashboard.core.wording import percent
from dashboard.errors import EigenlensError
from dashboard.server import series, tasks
from dashboard.server.jobs import JobFailed
from dashboard.server.lab import Lab
from dashboard.server.storage import Request, open_storage
from dashboard.settings import Settings
from dashboard.store.cache import cache_key

SIDES = ("reference", "projected", "own")
AXES = "axes"  # the section of the Compare page that shows them
# By the variance that borrowed axes hold, as a share of what a day's own hold.
CARRYING = ((0.9, "well"), (0.7, "in part"), (0, "poorly"))


@dataclass(frozen=True)
class Comparison:
    names: tuple[str, str]
    reference: Analysis
    projected: Analysis
    own: Analysis | None  # a single sample has no axes of its own

    def side(self, name: str) -> Analysis | None:
        return getattr(self, name)

    def ranges(self, view: View) -> score_charts.Ranges:
        """Return one frame that holds all sides, so that they are drawn to the same scale."""
        spans = np.array(
            [score_charts.whole_ranges(a, view.axes) for a in map(self.side, SIDES) if a]
        )
        return tuple(
            zip(spans[..., 0].min(axis=0).tolist(), spans[..., 1].max(axis=0).tolist(), strict=True)
        )

    def masks(self, view: View) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Return the selected rows of both recordings.

        The one that was not touched gets what lies at the same place on the shared axes.
        """
        mask = selecting.selected(self.side(view.selected_in) or self.projected, view.selection)
        if mask is None:
            return None, None
        if view.selected_in == "reference":
            return mask, _counterpart(self.reference, mask, self.projected, view)
        return _counterpart(self.projected, mask, self.reference, view), mask

    def rows(self, view: View) -> list[tuple[Analysis, np.ndarray]]:
        """Return each recording with its selected rows; all of them where nothing is selected."""
        return [
            (side, np.arange(len(side.dataset)) if mask is None else np.flatnonzero(mask))
            for side, mask in zip((self.reference, self.projected), self.masks(view), strict=True)
        ]

    def describe(self, view: View) -> str:
        if view.selection is None:
            return "Click a cluster in any view, or drag around it."
        counts = [
            f"{len(rows):,} of {len(side.dataset):,} in {name}"
            for name, (side, rows) in zip(self.names, self.rows(view), strict=True)
        ]
        touched, other = counts if view.selected_in == "reference" else counts[::-1]
        return f"{touched} selected; {other} lie at the same place on the shared axes."

    @property
    def notes(self) -> list[str]:
        """What was done to the other recording, and how well the axes carry over."""
        first, second = self.names
        changes = [f"{second}: {' '.join(self.projected.notes)}"] * bool(self.projected.notes)
        centring = f"{second} is centred on the mean of {first}, so a shift between them shows."
        return [*changes, *self._carry_over(), centring]

    def _carry_over(self) -> Iterator[str]:
        # Scores of genotypes are corrected for shrinkage, so their variance is no share of any.
        if self.own is None or self.own.dataset.kind is Kind.GENOTYPES:
            return
        (first, second), mine, theirs = self.names, self.own.dataset, self.reference.dataset
        two, three = (
            carry_over(self.projected.outcome.projection, self.own.outcome.projection, count)
            for count in (2, 3)
        )
        how = next(words for least, words in CARRYING if two.ratio >= least)
        yield (
            f"The axes carry over {how}: the first {two.count} of {first} hold {percent(two.held)} "
            f"of the variance of {second}, against {percent(two.own)} on its own."
        )
        if mine.features is None or mine.features.equals(theirs.features):
            yield (
                f"The angles between the two planes are {_degrees(two)}; between the spaces of "
                f"{three.count} axes, {_degrees(three)}. 0° is a direction that both hold."
            )


def _degrees(found: CarryOver) -> str:
    return ", ".join(f"{angle:.0f}°" for angle in found.angles_deg)


def requests(lab: Lab, view: View) -> tuple[Request, Request]:
    """Return the reference's fit, and the other recording's on the same electrode."""
    first, other = lab.request(view), series.of(lab, view).other
    there = {"dataset": other.entry.id, "recording": other.recording}
    second = lab.request(view.but(**there, electrode=None, subset=None))
    if len(held := electrodes(choose(lab.contents(second.entry), second.recording))) > 1:
        if first.electrode not in (None, *held):
            raise EigenlensError(f"{other.name} has no spike on electrode {first.electrode}.")
        second = replace(second, electrode=first.electrode)
    return first, second


def compare(lab: Lab, view: View) -> Comparison:
    days, (first, second) = series.of(lab, view), requests(lab, view)
    reference, onto = lab.analysis(first), replace(second, onto=first)
    as_read = lab.analysis(onto)
    projected = lab.remembered((as_read, "in line"), lambda: _in_line(as_read))
    # New samples are placed on a panel far more often than they are fitted themselves.
    wanted = reference.dataset.kind is not Kind.GENOTYPES or view.section == AXES
    own = _own(lab, onto, projected, projected is not as_read) if wanted else None
    return Comparison((days.reference.name, days.other.name), reference, projected, own)


def fit_in_line(settings: Settings, request: Request, key: str) -> None:
    """Fit a day's own axes after bringing it into line, so that they compare with the other's."""
    storage = open_storage(settings)
    tasks.analyse(settings, request)
    dataset, _ = projecting.in_line(
        tasks.part(storage, request), storage.cache.get(request.key).model
    )
    storage.cache.put(key, fitting.fit(dataset, request.options))


def _in_line(projected: Analysis) -> Analysis:
    dataset, _ = projecting.in_line(projected.dataset, projected.outcome.model)
    return projected if dataset is projected.dataset else Analysis(dataset, projected.outcome)


def _own(lab: Lab, onto: Request, projected: Analysis, changed: bool) -> Analysis | None:
    def flipped() -> Analysis:
        if changed:
            key = cache_key("own axes", onto.key, onto.options)
            outcome = lab.computed(key, f"PCA of {onto.entry.name}", fit_in_line, onto, key)
        else:
            outcome = lab.analysis(replace(onto, onto=None)).outcome
        projection = signed_like(outcome.projection, projected.outcome.projection)
        return Analysis(projected.dataset, replace(outcome, projection=projection))

    try:
        return lab.remembered((projected, "own axes"), flipped)
    except JobFailed:
        raise
    except EigenlensError:
        return None


def _counterpart(
    source: Analysis, mask: np.ndarray, target: Analysis, view: View
) -> np.ndarray | None:
    rule = view.selection
    if isinstance(rule, Circle | Polygon) and view.selected_in != "own":
        return selecting.selected(target, rule)
    if not mask.any() or isinstance(rule, Point):
        rule = None
    else:
        axes = getattr(rule, "axes", view.axes)
        centre = tuple(
            float(np.median(v[mask])) for v in selection.columns(source.coordinates, axes)
        )
        name = selecting.grouping(target, view)
        rule = selection.cluster_at(target.dataset, target.coordinates, axes, centre, name)
    return selecting.selected(target, rule) if rule else np.zeros(len(target.dataset), bool)
