"""What is shown, and how. A view is the browser's state and the address of the page."""

import json
from collections.abc import Mapping
from typing import Any, Final, Literal, Self
from urllib.parse import parse_qsl, urlencode

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from dashboard.analysis.spike_rules import Rule, TemplateMatch
from dashboard.core.options import GENOTYPE_OPTIONS, MAX_COMPONENTS, FitOptions
from dashboard.errors import EigenlensError
from dashboard.spikes.summaries import REFRACTORY_MS

NO_COLOUR = "(none)"
ALL_ELECTRODES: Final = "all"
MIN_BINS, MAX_BINS = 5, 300
FIT_FIELDS = ("components", "scale", "filters", *GENOTYPE_OPTIONS)
REFITS_REMEMBERED = 12


class View(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    job: str | None = None  # the import that the library page follows
    dataset: str = ""
    recording: int = 1
    electrode: int | Literal["all"] | None = None  # the first, unless chosen
    components: int = Field(default=10, ge=1, le=MAX_COMPONENTS)
    scale: Literal["binomial", "standard", "none"] | None = None
    filters: Literal["default", "none"] = "default"
    chromosomes: str | None = None
    exclude: str | None = None
    drop_sex_contigs: bool | None = None
    drop_failed: bool | None = None
    variant_call_rate: float | None = None
    sample_call_rate: float | None = None
    maf: float | None = None
    prune_r2: float | None = None
    kinship: float | None = None
    outlier_sd: float | None = None
    alignment: Literal["recorded", "refined"] = "recorded"
    subset: str | None = None  # names the rows of a refit
    earlier: str = ""  # what each refit replaced, as queries between bars, the latest last
    # The recording that Compare puts on this one's axes, as "dataset:recording".
    other: str | None = Field(default=None, pattern=r"^\w+:\d+$")
    days: str | None = Field(default=None, pattern=r"^\w+:\d+(,\w+:\d+)*$")  # a series, in order
    section: str | None = None  # of the Compare page
    neuron: int | None = None  # that is followed across the days
    pair: str | None = Field(
        default=None, pattern=r"^-?\d+(,-?\d+){4}$"
    )  # of units, as in PAIR_KEY
    verdicts: str | None = None  # which pairs are listed

    chart: Literal["scatter", "scatter3d", "density", "surface", "pairs"] = "scatter"
    x: int = Field(default=1, ge=1)
    y: int = Field(default=2, ge=1)
    z: int = Field(default=3, ge=1)
    colour: str | None = None  # the dataset's own grouping, unless chosen
    shape: str | None = None
    marks: Literal["none", "names", "ellipses", "both"] = "none"  # of the groups
    scales: Literal["equal", "stretched"] = "equal"
    bins: int | None = Field(default=None, ge=MIN_BINS, le=MAX_BINS)
    counts: Literal["linear", "log"] = "linear"
    drag: Literal["lasso", "select", "drawcircle", "pan"] = "lasso"
    click: Literal["cluster", "point"] = "cluster"
    refractory_ms: float = Field(default=REFRACTORY_MS, ge=0, le=1000)
    longest_ms: float = Field(default=50, gt=0, le=100_000)
    rebuilt_from: int = Field(default=3, ge=1)
    measure: int = Field(default=0, ge=0)  # drawn against time: the amplitude, or a component
    component: int = Field(default=1, ge=1)  # whose loadings are drawn
    against: str | None = None  # the group that a selection is contrasted with
    # The panel in each place on the right; the first that belongs there, unless chosen.
    upper: str | None = None
    middle: str | None = None
    lower: str | None = None
    queue: str | None = Field(
        default=None, pattern=r"^-?\d+(,-?\d+)*$"
    )  # electrodes, in order of need

    selection: Rule | None = None
    selected_in: Literal["reference", "projected", "own"] = "reference"
    # The last edit that this tab has seen. An edit made on an older one is refused.
    revision: int = 0
    reading: str | None = None  # likewise, which reading of the file it shows

    @field_validator("selection", mode="before")
    @classmethod
    def _from_address(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value

    @property
    def fit_options(self) -> FitOptions:
        return FitOptions(**{name: getattr(self, name) for name in FIT_FIELDS})

    @property
    def axes(self) -> tuple[int, int] | tuple[int, int, int]:
        return (self.x, self.y, self.z) if self.chart == "scatter3d" else (self.x, self.y)

    @property
    def flat(self) -> bool:
        return self.chart in ("scatter", "density")

    @classmethod
    def strictly(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            raise EigenlensError(f"{first['loc'][0]}: {first['msg']}.") from error

    @classmethod
    def leniently(cls, values: Mapping[str, Any]) -> Self:
        """Take the default for an empty or half-typed field, or a mangled part of an address."""
        given = {name: value for name, value in values.items() if value not in ("", None)}
        try:
            return cls(**given)
        except ValidationError as error:
            bad = {problem["loc"][0] for problem in error.errors()}
            return cls(**{name: value for name, value in given.items() if name not in bad})

    @classmethod
    def from_query(cls, query: str) -> Self:
        return cls.leniently(dict(parse_qsl(query.lstrip("?"))))

    def query(self) -> str:
        values = self.model_dump(mode="json")
        changed = {
            name: values[name]
            for name in self.model_dump(exclude_defaults=True, exclude={"revision", "reading"})
        }
        if self.selection:
            changed["selection"] = json.dumps(changed["selection"], separators=(",", ":"))
        return "?" + urlencode(changed, safe=":,") if changed else ""

    def but(self, **changes: Any) -> Self:
        return self.leniently(dict(self) | changes)

    def refitted(self, **changes: Any) -> Self:
        """Return the view of another fit, which `before_refit` leads back from."""
        replaced = {name: getattr(self, name) for name in changes}
        step = urlencode({name: "" if old is None else old for name, old in replaced.items()})
        steps = [*filter(None, self.earlier.split("|")), step][-REFITS_REMEMBERED:]
        # An outline drawn on one set of axes means nothing on another.
        return self.but(**changes, earlier="|".join(steps), selection=None)

    def before_refit(self) -> Self:
        rest, _, step = self.earlier.rpartition("|")
        replaced = dict(parse_qsl(step, keep_blank_values=True))
        return self.but(**replaced | {"earlier": rest, "selection": None})


# What is looked at. The other fields are tools and settings, which would bury these steps.
_STEPS = ("chart", "x", "y", "z", "colour", "shape", "selection", "section", "days")
# The page picks the first of these by itself, and Back must get past that.
_PICKED = ("neuron", "pair")


def is_step(before: View, after: View) -> bool:
    # Sliding a template's threshold is one gesture, however many values it passes.
    if all(isinstance(view.selection, TemplateMatch) for view in (before, after)):
        after = after.but(selection=before.selection)
    names = [*_STEPS, *(name for name in _PICKED if getattr(before, name) is not None)]
    return any(getattr(before, name) != getattr(after, name) for name in names)
