"""What is shown, and how. A view is the browser's state and the address of the page.

It is made of parts, whose fields are the flat keys of the address.
"""

import json
from collections.abc import Mapping
from itertools import count
from typing import Annotated, Any, Final, Literal, Self
from urllib.parse import parse_qsl, urlencode

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    field_validator,
)

from dashboard.analysis.result import ASSIGNED, Analysis
from dashboard.analysis.selecting import Rule, TemplateMatch
from dashboard.analysis.units import ELECTRODE_UNIT
from dashboard.core.dataset import UNIT
from dashboard.core.options import OPTIONS, FitOptions, Option
from dashboard.core.selection import Axes, Axis, is_grouping
from dashboard.errors import EigenlensError
from dashboard.spikes.responses import Window
from dashboard.spikes.summaries import REFRACTORY_MS

NO_COLOUR = "(none)"
ALL_ELECTRODES: Final = "all"
MIN_BINS, MAX_BINS = 5, 300
REFITS_REMEMBERED = 12
OF_THE_TAB = ("revision", "reading", "typing")  # fields that no address holds


class SourcePart(BaseModel):
    dataset: str = ""
    recording: int = 1
    electrode: int | Literal["all"] | None = None  # the first, unless chosen
    alignment: Literal["recorded", "refined"] = "recorded"
    subset: str | None = None  # names the rows of a refit
    hidden: str | None = None  # and those that are ignored
    assign: str | None = None  # the annotation whose groups the samples are assigned to
    earlier: str = ""  # what each refit replaced, as queries between bars, the latest last


def _address_field(option: Option) -> Any:
    """A filter out of range stays, to be refused in words. Other controls take their default."""
    kind: Any = Literal[*option.choices] if option.choices else option.value_type
    low, high = option.limits if option.limits and not option.is_filter else (None, None)
    return kind | None, Field(option.default, ge=low, le=high)


FitPart: Any = create_model("FitPart", **{n: _address_field(one) for n, one in OPTIONS.items()})


def _axis_from(first: int) -> AfterValidator:
    """An address has only text, in which digits are a component's number."""

    def parsed(value: Axis) -> Axis:
        axis = int(value) if isinstance(value, str) and value.isdecimal() else value
        if isinstance(axis, int) and axis < first:
            raise ValueError("components are counted from 1")
        return axis

    return AfterValidator(parsed)


class ChartPart(BaseModel):
    chart: Literal["scatter", "scatter3d", "density", "surface", "pairs"] = "scatter"
    x: Annotated[Axis, _axis_from(1)] = 1
    y: Annotated[Axis, _axis_from(1)] = 2
    z: Annotated[Axis, _axis_from(1)] = 3
    colour: str | None = None  # the dataset's own grouping, unless chosen
    shape: str | None = None
    marks: Literal["none", "names", "ellipses", "both"] = "none"  # of the groups
    scales: Literal["equal", "stretched"] = "equal"
    bins: int | None = Field(default=None, ge=MIN_BINS, le=MAX_BINS)
    counts: Literal["linear", "log"] = "linear"


class PanelPart(BaseModel):
    # The panel in each place on the right; the first that belongs there, unless chosen.
    upper: str | None = None
    middle: str | None = None
    lower: str | None = None
    wide: str | None = None  # below the main chart
    gallery: Literal["open", "shut"] = "shut"  # beside it
    region: str | None = None  # whose own PCA is drawn; the strongest, unless chosen
    refractory_ms: float = Field(default=REFRACTORY_MS, ge=0, le=1000)
    longest_ms: float = Field(default=50, gt=0, le=100_000)
    rebuilt_from: int = Field(default=3, ge=1)
    measure: Annotated[Axis, _axis_from(0)] = 0  # drawn against time; 0 is the amplitude
    component: int = Field(default=1, ge=1)  # whose loadings are drawn
    against: str | None = None  # the group that a selection is contrasted with
    event: str | None = None  # the type that responses are aligned to; the first, unless chosen
    before_ms: float = Field(default=Window.before_ms, ge=0, le=100_000)
    after_ms: float = Field(default=Window.after_ms, gt=0, le=100_000)
    signal_s: float = Field(
        default=0, ge=0
    )  # where the shown stretch of a continuous signal starts


class ComparePart(BaseModel):
    # The recording that Compare puts on this one's axes, as "dataset:recording".
    other: str | None = Field(default=None, pattern=r"^\w+:\d+$")
    days: str | None = Field(default=None, pattern=r"^\w+:\d+(,\w+:\d+)*$")  # a series, in order
    fits: str = ""  # of recordings other than this one; see analysis/fits.py
    section: str | None = None
    colour_new: str | None = None  # as `colour`, for the samples on the reference's axes
    neuron: int | None = None  # that is followed across the days
    pair: str | None = Field(default=None, pattern=r"^-?\d+(,-?\d+){4}$")  # as in PAIR_KEY
    verdicts: str | None = None  # which pairs are listed


class View(ComparePart, PanelPart, ChartPart, FitPart, SourcePart):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    job: str | None = None  # that the page follows
    queue: str | None = Field(default=None, pattern=r"^-?\d+(,-?\d+)*$")  # electrodes to review
    drag: Literal["lasso", "select", "drawcircle", "pan"] = "lasso"
    click: Literal["cluster", "point"] = "cluster"
    selection: Rule | None = None
    selected_in: Literal["reference", "projected", "own"] = "reference"
    # The last edit that this tab has seen. An edit means the spikes as they were then.
    revision: int = 0
    reading: str | None = None  # likewise, which reading of the file it shows
    typing: str | None = None  # the id of the field for a name or a note that has the focus

    @field_validator("selection", mode="before")
    @classmethod
    def _from_address(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value

    @property
    def fit_options(self) -> FitOptions:
        return FitOptions(**{name: getattr(self, name) for name in OPTIONS})

    @property
    def axes(self) -> Axes:
        return (self.x, self.y, self.z) if self.chart == "scatter3d" else (self.x, self.y)

    @property
    def flat(self) -> bool:
        return self.chart in ("scatter", "density")

    def within(self, *analyses: Analysis) -> Self:
        """Put a component that is not in use in the place of a name that any of these lacks."""
        spare = (number for number in count(1) if number not in self.axes)
        changes = {
            field: next(spare)
            for field in "xyz"
            if not all(one.has_axis(getattr(self, field)) for one in analyses)
        }
        return self.but(**changes) if changes else self

    def colour_of(self, analysis: Analysis) -> str | None:
        """Return the annotation that gives the colours."""
        if self.colour == UNIT and ELECTRODE_UNIT in analysis.colourable:
            return ELECTRODE_UNIT
        if self.colour in analysis.colourable:
            return self.colour
        usual = ASSIGNED if analysis.assignment else analysis.dataset.group
        return None if self.colour == NO_COLOUR else usual

    def grouping(self, analysis: Analysis) -> str | None:
        """Return the annotation that says what a cluster is: the colours, where they are groups."""
        name = self.colour_of(analysis)
        return name if is_grouping(analysis.dataset, name) else analysis.dataset.group

    @classmethod
    def strictly(cls, values: Mapping[str, Any]) -> Self:
        """None stands for a field's default. A wrong name or value is an error."""
        known = cls.model_fields
        try:
            return cls(**{k: v for k, v in values.items() if v is not None or k not in known})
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
            for name in self.model_dump(exclude_defaults=True, exclude=set(OF_THE_TAB))
        }
        if self.selection:
            changed["selection"] = json.dumps(changed["selection"], separators=(",", ":"))
        return "?" + urlencode(changed, safe=":,") if changed else ""

    def but(self, **changes: Any) -> Self:
        return self.strictly(dict(self) | changes)

    def unrefitted(self, **changes: Any) -> Self:
        """Return the view of other rows, to which no refit or selection carries over."""
        rows = ("subset", "hidden", "earlier", "selection", "selected_in")
        return self.but(**dict.fromkeys(rows), **changes)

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
        return self.leniently(dict(self) | replaced | {"earlier": rest, "selection": None})

    def is_step_from(self, before: "View") -> bool:
        """Does the browser's Back button retrace this change? Tools and panels would bury it."""
        names = ["chart", "x", "y", "z", "colour", "shape", "section", "days"]
        # Sliding a template's threshold is one gesture, however many values it passes.
        if not all(isinstance(view.selection, TemplateMatch) for view in (before, self)):
            names.append("selection")
        # The page picks the first of these by itself, and Back must get past that.
        names += [name for name in ("neuron", "pair") if getattr(before, name) is not None]
        return any(getattr(before, name) != getattr(self, name) for name in names)
