"""One turn of painting the workbench, as the parts that follow the view see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dash import set_props

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.web.sending import fingerprint, plain


def has_units(analysis: Analysis) -> bool:
    """Does the workbench have the table of units, and the buttons that edit them?"""
    return bool(analysis.dataset.snippets and analysis.is_editable)


@dataclass(frozen=True)
class Turn:
    analysis: Analysis
    view: View
    before: View | None  # the view that was last painted
    sent: dict[str, str]  # a fingerprint of each prop that the browser is known to have
    is_whole: bool  # every part is painted, whatever the view was before

    @property
    def has_units(self) -> bool:
        return has_units(self.analysis)

    def show(self, target: Any, **props: Any) -> None:
        """Set those props that differ. This is for props that only the server changes."""
        name = target if isinstance(target, str) else ".".join(map(str, target.values()))
        for prop, value in props.items():
            key, mark = f"{name}.{prop}", fingerprint(value)
            if self.sent.get(key) != mark:
                self.sent[key] = mark
                set_props(target, {prop: plain(value)})

    def forgetting(self, name: str) -> "Turn":
        """Take it that the browser has none of the parts of this name."""
        for key in [key for key in self.sent if name in key.split(".")]:
            del self.sent[key]
        return self

    def concerns(self, fields: Sequence[str]) -> bool:
        """What is selected can change with any edit, so `selection` stands for the revision too."""
        names = ({*fields, "revision"} if "selection" in fields else {*fields}) - {"base"}
        return self.is_whole or any(getattr(self.view, n) != getattr(self.before, n) for n in names)


@dataclass(frozen=True)
class Follower:
    fields: tuple[str, ...]
    paint: Callable[[Turn], None]


def follows(*fields: str) -> Callable[[Callable[[Turn], None]], Follower]:
    """Make a function paint its part whenever these fields of the view change."""
    return lambda paint: Follower(fields, paint)
