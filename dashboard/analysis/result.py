"""A dataset with its scores: what a page shows and what the API returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dashboard.analysis import axes
from dashboard.analysis.edits import NAMED, Edits, Labelling
from dashboard.analysis.notes import Note, Topic
from dashboard.analysis.parts import part_title
from dashboard.analysis.request import Request
from dashboard.analysis.units import unit_codes
from dashboard.analysis.verdicts import Verdict
from dashboard.core.basis import Projection
from dashboard.core.caching import while_alive
from dashboard.core.dataset import NO_UNIT, Dataset, Kind
from dashboard.core.density import Range, extents
from dashboard.core.doors import mention
from dashboard.core.flags import Flag, annotation_flags, summarised
from dashboard.core.ledger import ROWS, Ledger
from dashboard.core.matrix import ALL
from dashboard.core.model import Model
from dashboard.core.sampling import evenly
from dashboard.core.selection import Axis
from dashboard.errors import EigenlensError
from dashboard.genetics.matching import VariantMatches
from dashboard.genetics.measures import SampleMeasures
from dashboard.genetics.region_report import RegionReport
from dashboard.genetics.regions import region_names
from dashboard.genetics.relatives import Relatives
from dashboard.genetics.sexes import Sexes
from dashboard.spikes.dataset import rows_by_label
from dashboard.spikes.editing import Sort
from dashboard.spikes.summaries import MeanWaveform, mean_waveform

# The annotation that says why a row was projected, in a fit that left some out.
IN_FIT = "in_fit"
ASSIGNED = "assigned_group"
# Annotations that were made from the components, and so cannot explain them.
_DERIVED = [IN_FIT, ASSIGNED, NAMED]
FLAG_ROWS = 50_000
Ranges = tuple[Range, ...]


@dataclass(frozen=True)
class Outcome:
    """What a fit or a projection computed. It is cached; the dataset is cached apart."""

    model: Model
    projection: Projection
    notes: tuple[Note, ...]
    # Of a fit:
    ledger: Ledger | None = None
    verdict: Verdict | None = None
    flags: tuple[Flag, ...] = ()  # but for those of annotations, which can be joined later
    ignored: np.ndarray | None = None  # a mask of the rows that no table or chart has
    # Of genotypes:
    samples: SampleMeasures | None = None
    sexes: Sexes | None = None
    # Of a fit to genotypes:
    relatives: Relatives | None = None
    regions: RegionReport | None = None
    # Of a projection of genotypes:
    matches: VariantMatches | None = None
    n_calls: np.ndarray | None = None  # that each sample was placed by

    def take(self, rows: np.ndarray) -> "Outcome":
        """Return what charts need of these rows. The ledger and the relatives stay those of all."""
        flags = (
            replace(one, rows=tuple(np.searchsorted(rows, one.rows).tolist())) for one in self.flags
        )
        by_row = {name: getattr(self, name) for name in _BY_ROW}
        taken = {name: one.take(rows) for name, one in by_row.items() if one is not None}
        return replace(self, flags=tuple(flags), **taken)


_BY_ROW = ("projection", "ignored", "samples", "sexes", "regions", "n_calls")


@dataclass(frozen=True)
class Assignment:
    """Who each sample is, by the groups of an annotation of the reference."""

    column: str
    table: pd.DataFrame  # as `Analysis.ancestry`, but with every row
    confusion: pd.DataFrame  # (labels, the groups that their members get), with "no group" last
    n_components: int
    too_small: tuple[str, ...] = ()  # groups that could not be learnt

    @property
    def names(self) -> list[str]:
        return list(self.confusion.index)

    @property
    def share_columns(self) -> list[str]:
        return [f"share_{name}" for name in self.names]

    def take(self, rows: np.ndarray) -> "Assignment":
        return replace(self, table=self.table.iloc[rows].reset_index(drop=True))


@dataclass(frozen=True)
class Stored:
    """What a result folder has in the place of the data."""

    shapes: Mapping[int, MeanWaveform]
    record: Mapping[str, Any] = field(default_factory=dict)  # methods, findings, inputs, versions
    files: Mapping[str, Path] = field(default_factory=dict)  # its tables, by their name in a report
    measures: np.ndarray | None = None  # as `Analysis.measures`; the first release kept none


@dataclass(frozen=True, eq=False)
class Analysis:
    dataset: Dataset
    outcome: Outcome
    name: str = ""  # of the file, and of the recording in it
    electrode: int | None = None  # if one was chosen
    # With the ledger, these are the record of what was done.
    request: Request | None = None
    as_read: Dataset | None = None  # before edits, and before it was brought into line
    edits: Edits = field(default_factory=dict)
    reference: "Analysis | None" = None  # whose axes these are
    stored: Stored | None = None
    part_of: "Analysis | None" = None  # where this has only the rows that charts show
    rows: np.ndarray | slice = field(default_factory=lambda: ALL)  # their places in that
    assignment: Assignment | None = None
    unassignable: str = ""  # why there is no assignment, where one was asked for
    # All that are drawn side by side with one look, among them the one that this is a copy of.
    side_by_side: tuple["Analysis", ...] = ()

    def __post_init__(self) -> None:
        if self.outcome.ledger and not (self.part_of or self.outcome.projection.fitted.all()):
            reasons = self.outcome.ledger.reasons(ROWS).add_categories("fitted").fillna("fitted")
            reasons = reasons.reorder_categories(["fitted", *reasons.categories[:-1]])
            annotations = self.dataset.annotations.assign(**{IN_FIT: reasons})
            object.__setattr__(self, "dataset", replace(self.dataset, annotations=annotations))

    @property
    def title(self) -> str:
        return part_title(self.name, self.electrode)

    @property
    def whole(self) -> "Analysis":
        return self.part_of or self

    @property
    def has_scores(self) -> np.ndarray:
        return np.isfinite(self.coordinates[:, 0])

    def in_whole(self, mask: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(self.whole.dataset), bool)
        whole[self.rows] = mask
        return whole

    @property
    def is_editable(self) -> bool:
        """Spikes of several electrodes have no one sort."""
        return len(self.edits) == 1

    @property
    def labelling(self) -> Labelling:
        if not self.is_editable:
            raise EigenlensError("Units belong to one electrode. Choose one in the sidebar.")
        return next(iter(self.edits.values()))

    @property
    def sort(self) -> Sort:
        """Its labels cover the whole analysis, and give noise a number."""
        return self.labelling.sort

    @cached_property
    def colourable(self) -> pd.DataFrame:
        """The annotations, with what a fit measured of each sample."""
        annotations, samples = self.dataset.annotations, self.outcome.samples
        if samples is None:
            return annotations
        measures = {"missingness": 1 - samples.call_rate, "heterozygosity": samples.heterozygosity}
        if (sexes := self.outcome.sexes) and sexes.codes is not None:
            measures["inferred_sex"] = sexes.column
        return annotations.assign(**{k: v for k, v in measures.items() if k not in annotations})

    @while_alive(32)
    def named_axes(self) -> dict[str, axes.Quantity]:
        """Return what can be an axis besides the components."""
        annotations = self.colourable
        if self.stored:
            # A folder has the names of `scores`, and a command those of the page.
            renamed = {own: kept for own, kept in self._renamed.items() if kept in annotations}
            annotations = annotations.assign(**{k: annotations[v] for k, v in renamed.items()})
        return axes.named(self.dataset, annotations, self._wires)

    def has_axis(self, axis: Axis) -> bool:
        """A component beyond the last counts, and is drawn as flat."""
        return isinstance(axis, int) or axis in self.named_axes()

    def axis_labels(self, fewest_components: int = 0) -> dict[Axis, str]:
        numbers = range(1, max(len(self.names), fewest_components) + 1)
        return {axis: self.quantity(axis).label for axis in (*numbers, *self.named_axes())}

    def quantity(self, axis: Axis) -> axes.Quantity:
        if isinstance(axis, int):
            found = axes.component(self.outcome.projection, axis)
            is_absent = self.dataset.kind is Kind.SCORES and axis > len(self.names)
            return replace(found, title=f"{found.label} (not given)") if is_absent else found
        return self.named_axes().get(axis) or axes.absent(axis, len(self.dataset))

    @while_alive(12)
    def along(self, axis: Axis) -> np.ndarray:
        """Return each row's place on an axis; NaN where it has none."""
        values = np.asarray(self.quantity(axis).values(), float)
        return np.where(np.isinf(values), np.nan, values) if isinstance(axis, str) else values

    def share_a_unit(self, chosen: tuple[Axis, ...]) -> bool:
        units = {self.quantity(axis).unit for axis in chosen}
        return len(units) == 1 and None not in units

    @while_alive(32)
    def ranges(self, chosen: tuple[Axis, ...]) -> Ranges:
        return extents([self.along(axis) for axis in chosen])

    @property
    def measures(self) -> np.ndarray | None:
        """The peak, trough, energy and width of spikes, as (wires, 4, spikes)."""
        if not (self.dataset.snippets and (wires := self._wires)):
            return None
        return np.array([wires(wire) for wire in range(self.dataset.snippets.channels)])

    @property
    def _wires(self) -> axes.Wires | None:
        if self.stored:
            return None if self.stored.measures is None else self.stored.measures.__getitem__
        return axes.wires_of(self.whole.dataset, self.rows) if self.dataset.snippets else None

    @property
    def _renamed(self) -> dict[str, str]:
        """What tables call an annotation that has the name of one of their own columns."""
        return {name: f"{name}_annotation" for name in ("id", *self.names, "fitted")}

    @cached_property
    def shapes(self) -> Mapping[int, MeanWaveform]:
        """Each unit's mean waveform by its code; without units, that of all spikes as NO_UNIT."""
        if self.stored:
            return self.stored.shapes
        groups = rows_by_label(unit_codes(self.dataset)) if self.dataset.snippets else {}
        units = {code: rows for code, rows in groups.items() if code != NO_UNIT} or groups
        return {code: mean_waveform(self.dataset, rows) for code, rows in units.items()}

    @property
    def coordinates(self) -> np.ndarray:
        """The scores as an array, (observations, components)."""
        return self.outcome.projection.scores

    @property
    def names(self) -> list[str]:
        return [f"PC{number + 1}" for number in range(self.coordinates.shape[1])]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(note.text for note in self.outcome.notes)

    def notes_on(self, *topics: Topic) -> list[str]:
        return [note.text for note in self.outcome.notes if note.topic in topics]

    @property
    def scores(self) -> pd.DataFrame:
        """`id`, `PC1`, …, `fitted`, then the annotations and measures, in file order."""
        table = pd.DataFrame(self.coordinates, columns=self.names, copy=False)
        table.insert(0, "id", self.dataset.ids)
        table["fitted"] = self.outcome.projection.fitted
        return self._listed(table.join(self.colourable.rename(columns=self._renamed)))

    @property
    def ancestry(self) -> pd.DataFrame:
        """`id`, `group`, `probability`, a share of each group, and how well the reference fits."""
        return self._listed(self.assigned.table)

    @property
    def confusion(self) -> pd.DataFrame:
        """The members of each group, by the group that they get when they are left out."""
        return self.assigned.confusion

    @property
    def assigned(self) -> Assignment:
        if self.assignment is None:
            unasked = f"No samples were assigned. Give {mention('assign')} a column."
            raise EigenlensError(self.unassignable or unasked)
        return self.assignment

    @property
    def region_report(self) -> RegionReport:
        if self.outcome.regions is None:
            raise EigenlensError("Regions are found in a fit of genotypes that have positions.")
        return self.outcome.regions

    @property
    def regions(self) -> pd.DataFrame:
        """The regions of the genome that have a structure of their own."""
        return self.region_report.table

    @property
    def karyotypes(self) -> pd.DataFrame:
        """`region`, `id`, the scores of that region's own PCA, and any `karyotype`."""
        names, found = region_names(self.regions), self.region_report
        ids = self.dataset.ids.to_frame("id")
        tables = [self._listed(ids.join(found.pca(number).table)) for number in range(len(names))]
        if not names:
            return pd.DataFrame(columns=["region", "id", "PC1", "PC2", "karyotype"])
        whole = pd.concat(tables, keys=names, names=["region"])
        return whole.reset_index(0).reset_index(drop=True)

    def _listed(self, table: pd.DataFrame) -> pd.DataFrame:
        ignored = self.outcome.ignored
        return table[~ignored] if ignored is not None and ignored.any() else table

    @property
    def variance(self) -> pd.DataFrame:
        """Each component's variance, and its fraction of the whole variance.

        Scores that were computed elsewhere have their eigenvalues, and NaN for what is not known.
        """
        projection = self.outcome.projection
        return pd.DataFrame(
            {
                "component": np.arange(1, len(self.names) + 1),
                "variance": projection.variances,
                "fraction": projection.fractions,
            }
        )

    @property
    def loadings(self) -> pd.DataFrame:
        """One row per kept feature, indexed by its place in the file, counted from 0."""
        model = self.outcome.model
        if model.kind is Kind.SCORES:
            raise EigenlensError("Scores that were computed elsewhere come without loadings.")
        table = pd.DataFrame(model.basis.components, columns=self.names)
        if (features := model.features) is not None:
            # Categories save memory in a fit, but a caller expects to work with text.
            texts = dict.fromkeys(features.select_dtypes("category"), "str")
            table = features.astype(texts).join(table)
        return table.set_axis(model.basis.scaling.columns)

    @property
    def verdict(self) -> str:
        """Whether PCA suits the data, in words; empty for a projection."""
        return self.outcome.verdict.text if self.outcome.verdict else ""

    @property
    def findings(self) -> list[str]:
        """The verdict and the warnings, for those who see no scree plot."""
        warnings = [flag.text for flag in summarised(self.flags) if flag.warning]
        return [self.verdict, *warnings] if self.verdict else []

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        """Why each component above noise may be there."""
        verdict = self.outcome.verdict
        if verdict is None:
            return ()
        rows = evenly(np.flatnonzero(self.outcome.projection.fitted), FLAG_ROWS)
        scores = self.coordinates[rows, : verdict.above_noise.sum()]
        flags = [
            *self.outcome.flags,
            *annotation_flags(
                scores, self.dataset.annotations.drop(columns=_DERIVED, errors="ignore").iloc[rows]
            ),
        ]
        return tuple(sorted(flags, key=lambda flag: flag.component))

    @property
    def significance(self) -> pd.DataFrame:
        """Whether each component is above noise; for genotypes, Patterson's statistic too."""
        table = self.variance[["component"]]
        if self.outcome.verdict:
            table = table.assign(above_noise=self.outcome.verdict.above_noise)
        if (
            self.outcome.samples
            and self.outcome.verdict
            and (spectrum := self.outcome.model.basis.spectrum)
        ):
            table = table.assign(tracy_widom=spectrum.statistics(len(table)))
        return table

    @property
    def errors(self) -> pd.DataFrame:
        """`id` and the standard error of each score, for the projected samples."""
        projection = self.outcome.projection
        table = pd.DataFrame(projection.errors, columns=self.names)
        table.insert(0, "id", self.dataset.ids.iloc[: len(table)])
        if self.outcome.n_calls is not None:
            table["calls"] = self.outcome.n_calls
        return table[(self.has_scores & ~projection.fitted)[: len(table)]]

    def __repr__(self) -> str:
        rows = f"{len(self.dataset):,} {self.dataset.kind.observations}"
        return f"<Analysis of {rows} on {len(self.names)} components>"
