"""The browser holds the view: the address that a page began with, plus what its controls say."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import parse_qsl

from dash import ALL, Dash, Input, Output, State, ctx, dcc, set_props
from dash.exceptions import PreventUpdate
from flask import g

from dashboard.analysis.request import cache_key
from dashboard.analysis.selecting import Rule
from dashboard.analysis.view import View
from dashboard.server.jobs import Job
from dashboard.web import typed

# Stores. The first three belong to the shell, and the others to each page.
ROUTE, GO, NOTICES = "route", "go", "notices"
BASE, SELECTION, REVISION, ZOOM, ADDRESS = "base", "selection", "revision", "zoom", "address"


def control(field: str) -> dict[str, str]:
    """Return the id of the control whose value is this field of the view."""
    return {"view": field}


def part(name: str, of: Any) -> dict[str, Any]:
    return {"part": name, "of": of}


def on_view(
    app: Dash, outputs: Any, fields: Sequence[str] = (), inputs: Sequence[Input | State] = ()
) -> Callable[[Callable[..., Any]], Any]:
    """Register `function(view, *inputs)` to run when these fields or inputs change.

    With the field `base`, it also runs when its outputs appear. `selection` changes with every
    edit of a sort too.
    """
    kept = {"base": [BASE], "revision": [REVISION], "selection": [SELECTION, REVISION]}
    triggers = [Input(store, "data") for field in fields for store in kept.get(field, ())]
    triggers += [Input(control(f), "value", allow_optional=True) for f in fields if f not in kept]

    def register(function: Callable[..., Any]) -> Any:
        def with_view(given: list[Any], _triggers: Any, state: list[Any]) -> Any:
            return function(view_of(state), *given)

        grouped = {"given": list(inputs), "_triggers": triggers, "state": view_states()}
        later = "base" not in fields
        return app.callback(output=outputs, inputs=grouped, prevent_initial_call=later)(with_view)

    return register


def view_states(optional: bool = False) -> list[State]:
    kept = [State(name, "data", allow_optional=optional) for name in (BASE, SELECTION, REVISION)]
    return [*kept, State({"view": ALL}, "id"), State({"view": ALL}, "value")]


def view_of(state: Sequence[Any]) -> View | None:
    """Return the view in the values of `view_states`, if the page has one."""
    base, selection, revision, ids, values = state
    if base is None:
        return None
    began = dict(parse_qsl(base[1:]))
    controls = _of_controls(ids, values, began)
    return View.leniently(began | controls | selection | {"revision": revision})


def _of_controls(
    ids: list[dict[str, str]], values: list[Any], began: dict[str, str]
) -> dict[str, Any]:
    """A number that is refused leaves its field as the page began."""
    controls = {name["view"]: value for name, value in zip(ids, values, strict=True)}
    return controls | {
        name: typed.number(control(name), controls[name], numeral, began.get(name))
        for name, numeral in typed.OF_VIEW.items()
        if name in controls
    }


def on_press(
    app: Dash, *sources: Any, outputs: Any = (), states: Any = (), with_view: bool = True
) -> Callable[[Callable[..., Any]], Any]:
    """Register `function(view, *states)` to run when a button is pressed, or another Input fires.

    Dash also calls when buttons merely appear. `ctx.triggered_id` tells which one was pressed.
    """
    inputs = [one if isinstance(one, Input) else Input(one, "n_clicks") for one in sources]

    def register(function: Callable[..., Any]) -> Any:
        def if_pressed(*given: Any) -> Any:
            if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"]:
                raise PreventUpdate
            view = given[:1] if with_view else ()
            return function(*view, *given[len(view) + len(inputs) :])

        if with_view:
            return on_view(app, outputs, (), [*inputs, *states])(if_pressed)
        return app.callback(output=outputs, inputs=[*inputs, *states])(if_pressed)

    return register


def opens(app: Dash, button: str, dialog: str) -> None:
    on_press(app, button, outputs=Output(dialog, "opened"), with_view=False)(lambda: True)


def stores(view: View, address: str = ADDRESS) -> list[dcc.Store]:
    kept = [dcc.Store(name, data=data) for name, data in _stored(view).items()]
    return [*kept, dcc.Store(ZOOM), dcc.Store(address)]


def _stored(view: View) -> dict[str, Any]:
    selection = view.model_dump(mode="json", include={"selection", "selected_in"})
    return {BASE: view.query(), SELECTION: selection, REVISION: view.revision}


def select(view: View, rule: Rule | None, side: str = "reference") -> None:
    _change(view, SELECTION, selection=rule, selected_in=side)


def revise(view: View, revision: int) -> None:
    _change(view, REVISION, revision=revision)


def as_changed(view: View) -> View:
    """Return the view that the browser will have after this callback."""
    return view.but(**g.get("changes", {}))


def _change(view: View, store: str, **fields: Any) -> None:
    g.changes = g.get("changes", {}) | fields
    set_props(store, {"data": _stored(view.but(**fields))[store]})


def go(address: str | None = None, replace: bool = False, resume: bool = False) -> None:
    """Show another address, or lay this one out again.

    With `resume`, a dataset that this tab has explored opens as it was left, refits and all.
    """
    target = {"address": address, "replace": replace, "resume": resume}
    set_props(GO, {"data": target | {"once": secrets.token_hex(4)}})


def follow(job: Job, page: str, view: View) -> None:
    """Show a job's progress on a page, and that page's view once it has ended."""
    go(page + view.but(job=job.key).query(), replace=page != "library")


def notify(*messages: str, problem: bool = False, lasting: bool = False) -> None:
    look: dict[str, Any] = {"autoClose": 15_000 if problem or lasting else 5000}
    look |= {"color": "red"} if problem else {}
    look |= {"closeButtonProps": {"aria-label": "Close"}}
    # A notice that is showing already is not stacked on itself.
    shown = [{"action": "show", "id": cache_key(m), "message": m, **look} for m in messages]
    # Props that are set twice in one callback keep only the later value.
    g.notices = [*g.get("notices", []), *shown]
    set_props(NOTICES, {"sendNotifications": g.notices})
