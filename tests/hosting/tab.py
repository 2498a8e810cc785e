"""A tab without a browser. It keeps the page's props and sends the callbacks that Dash would.

Twenty real browsers would measure this machine's drawing, and not the server.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import cache, reduce
from http import HTTPStatus
from operator import getitem
from urllib.parse import urlsplit

import requests

from tests.hosting.serving import PATIENCE_S, TOKEN, eventually

BROWSER_CONNECTIONS = 6
ALL = ["ALL"]


class Tab:
    def __init__(self, origin):
        self.origin, self.notices, self.address = origin, [], "library"
        self._session, self._pool = requests.Session(), ThreadPoolExecutor(BROWSER_CONNECTIONS)
        self._session.trust_env = False
        self._session.headers["Authorization"] = f"Bearer {TOKEN}"
        self._frame = dict(_components(self.send("GET", "_dash-layout").json()))
        callbacks = self.send("GET", "_dash-dependencies").json()
        # Those with MATCH follow progress bars and downloads, which this tab does without.
        self._callbacks = [
            c for c in callbacks if not c["clientside_function"] and "MATCH" not in str(c)
        ]
        self.props = dict(self._frame)

    def send(self, method, path, **more):
        response = self._session.request(
            method, f"{self.origin}/{path}", timeout=PATIENCE_S, **more
        )
        if not response.ok:
            raise requests.HTTPError(response.text, response=response)
        return response

    def upload(self, *files):
        """Return the key of the job that imports these files."""
        path = f"uploads/{self.send('POST', 'uploads').json()['batch']}"
        for file in files:
            with file.open("rb") as source:
                while chunk := source.read(1 << 24):
                    place = {"name": file.name, "offset": source.tell() - len(chunk)}
                    self.send("PUT", path, params=place, data=chunk)
        return self.send("POST", path).json()["job"]

    def drop(self, *files):
        self.open(f"library?job={self.upload(*files)}")

    def open(self, address):
        """Go to an address, and wait for whatever it has to compute."""
        while self.props.get("trial-poll", {}).get("max_intervals"):
            self.set("trial-poll", n_intervals=1)
        self.glance(address)
        eventually(lambda: not self.waiting or self.glance(self.address))

    def glance(self, address):
        self.address, parts = address, urlsplit(address)
        self.props = {name: dict(props) for name, props in self._frame.items()}
        self.set("route", data={"page": parts.path, "query": f"?{parts.query}", "once": "once"})

    @property
    def waiting(self):
        return any('"part":"poll"' in name for name in self.props)

    def get(self, component, prop="children"):
        return self.props[_key(component)].get(prop)

    def click(self, component):
        self.set(component, n_clicks=(self.get(component, "n_clicks") or 0) + 1)

    def circle(self, x, y, radius):
        drawn = {"type": "circle", "x0": x, "x1": x + radius, "y0": y, "y1": y}
        self.set({"part": "gesture", "of": "scores"}, data={"drawn": drawn, "at": time.time()})

    def set(self, component, **props):
        """Change props, and return when all that follows from it has been answered."""
        updates = [(_key(component), props)]
        while updates:
            if target := dict(updates).get("go"):
                self._apply(updates)
                return self.glance(target["data"]["address"] or self.address)
            if began := dict(updates).get("base"):
                self.address = urlsplit(self.address).path + began["data"]
            changed, new = self._apply(updates)
            bodies = (self._request(callback, changed, new) for callback in self._callbacks)
            replies = self._pool.map(self._call, list(filter(None, bodies)))
            updates = [update for reply in replies for update in reply]
        return None

    def _apply(self, updates):
        changed, new = set(), {}
        for name, props in updates:
            held = self.props.setdefault(name, {})
            held |= {prop: _patched(held.get(prop), value) for prop, value in props.items()}
            self.notices += props.get("sendNotifications", [])
            changed |= {(name, prop) for prop in props}
            new |= dict(_components(props.get("children")))
        self.props |= new
        return changed, new

    def _request(self, callback, changed, new):
        causes = [
            f"{name}.{prop}"
            for one in callback["inputs"]
            for name, prop in changed
            if prop == one["property"] and (name == one["id"] or _fits(_id(name), _id(one["id"])))
        ]
        if not causes and (callback["prevent_initial_call"] or not new):
            return None
        named = [] if callback.get("no_output") else callback["output"].strip(".").split("...")
        wanted = [dict(zip(("id", "property"), one.rsplit(".", 1), strict=True)) for one in named]
        parts = wanted, callback["inputs"], callback["state"]
        outputs, inputs, state = (list(map(self._resolved, part)) for part in parts)
        appeared = any(_key(one["id"]) in new for one in _flat(inputs + outputs))
        needed = [one for one in _flat(outputs + inputs + state) if not one.get("allow_optional")]
        if not (causes or appeared) or any(_key(one["id"]) not in self.props for one in needed):
            return None
        single = named and not callback["output"].startswith("..")
        outputs = outputs[0] if single else outputs
        return {
            "output": callback["output"],
            "outputs": outputs,
            "inputs": inputs,
            "state": state,
            "changedPropIds": causes,
        }

    def _resolved(self, dependency):
        def valued(name):
            value = self.props.get(name, {}).get(dependency["property"])
            return dependency | {"id": _id(name), "value": value}

        pattern = _id(dependency["id"])
        if isinstance(pattern, str) or ALL not in pattern.values():
            return valued(_key(pattern))
        return [valued(name) for name in self.props if _fits(_id(name), pattern)]

    def _call(self, body):
        response = self.send("POST", "_dash-update-component", json=body)
        if response.status_code == HTTPStatus.ACCEPTED:
            time.sleep(0.1)
            return self._call(body)
        reply = response.json() if response.content else {}
        updates = [*reply.get("response", {}).items(), *reply.get("sideUpdate", {}).items()]
        return [(_key(_id(name)), props) for name, props in updates]


def _patched(old, new):
    if not (isinstance(new, dict) and "__dash_patch_update" in new):
        return new
    old = deepcopy(old)
    for step in new["operations"]:
        *way, key = step["location"]
        holder = reduce(getitem, way, old)
        if step["operation"] == "Delete":
            del holder[key]
        elif step["operation"] == "Add":
            holder[key] += step["params"]["value"]
        elif isinstance(holder, list):
            holder[key : key + 1] = [step["params"]["value"]]
        else:
            holder[key] = step["params"]["value"]
    return old


def _components(tree):
    """Yield the key and props of each component that has an id."""
    if isinstance(tree, list):
        for item in tree:
            yield from _components(item)
    elif isinstance(tree, dict) and "namespace" in tree:
        if "id" in (props := tree["props"]):
            yield _key(props["id"]), props
        yield from _components(props.get("children"))


def _key(component):
    return (
        component
        if isinstance(component, str)
        else json.dumps(component, sort_keys=True, separators=(",", ":"))
    )


@cache
def _id(key):
    return json.loads(key) if key.startswith("{") else key


def _fits(component, pattern):
    same_keys = type(component) is type(pattern) is dict and component.keys() == pattern.keys()
    return same_keys and all(value in (ALL, component[name]) for name, value in pattern.items())


def _flat(groups):
    return [one for group in groups for one in (group if isinstance(group, list) else [group])]
