"""Finds what differs from what a browser has, so that nothing else need be sent."""

import hashlib
from typing import Any

import orjson

Change = tuple[Any, dict[str, Any]]  # a component's id, and props for it
_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


def plain(value: Any) -> Any:
    """Return components and figures as the browser gets them. Dash is far slower at this."""
    return orjson.loads(_encoded(value))


def fingerprint(value: Any) -> str:
    return hashlib.sha256(_encoded(value)).hexdigest()[:12]


def changes(old: Any, new: Any) -> list[Change] | None:
    """Return what turns one plain layout into another, or None if it has to be replaced.

    Only a component with an id can be changed. It takes any other with it, among its children.
    """
    if old == new:
        return []
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        each = list(map(changes, old, new))
        return None if None in each else [change for some in each for change in some or ()]
    if not (_identity(old) and _identity(old) == _identity(new)):
        return None
    was, now = old["props"], new["props"]
    props = {name: now.get(name) for name in was | now if was.get(name) != now.get(name)}
    within = changes(was.get("children"), now.get("children"))
    if within is not None:
        props.pop("children", None)
    if not props:
        return within
    return [(now["id"], props), *(within or ())] if "id" in now else None


def _identity(node: Any) -> tuple[Any, ...] | None:
    if not (isinstance(node, dict) and "namespace" in node):
        return None
    return node["namespace"], node["type"], node["props"].get("id")


def _encoded(value: Any) -> bytes:
    return orjson.dumps(value, _simpler, _OPTIONS)


def _simpler(value: Any) -> Any:
    return value.to_plotly_json() if hasattr(value, "to_plotly_json") else value.tolist()
