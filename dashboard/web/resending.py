"""Lets assets/connection.js send a callback again, without anything being done twice.

Each request has an id, and its answer is kept for a while. Each answer has a mark of how far this
run of the server has come. A request that is sent again names the mark from before its first try,
which tells whether it could have been answered and forgotten.
"""

import re
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import Any

from dash.exceptions import PreventUpdate
from flask import Flask, Response, g, request

from dashboard.server.jobs import Waiting
from dashboard.web import errands

ID, MARK = "Eigenlens-Request", "Eigenlens-Mark"
# A browser would log each answer that is an error, and neither of these is one.
ASK_AGAIN, FATE_UNKNOWN = HTTPStatus.ACCEPTED, HTTPStatus.RESET_CONTENT
MOST_KEPT, MOST_BYTES = 2000, 64 << 20
# Callbacks with these causes change nothing that is saved.
_POLL = re.compile(r'look\.data|.*\.n_intervals|.*"part":"sketch"}\.data')
_LAYOUT = "route.data"


@dataclass
class Receipt:
    number: int
    status: int = ASK_AGAIN  # until it is answered
    body: bytes = b""


class Receipts:
    def __init__(self) -> None:
        self._run = secrets.token_hex(8)
        self._kept: OrderedDict[str, Receipt] = OrderedDict()
        self._issued = self._forgotten = 0  # the latest number of each
        self._lock = threading.Lock()

    @property
    def mark(self) -> str:
        return f"{self._run}:{self._issued}"

    def claim(self, request_id: str, since: str | None) -> Receipt | None:
        """Return None if the request is to be carried out, and otherwise its answer."""
        with self._lock:
            if receipt := self._kept.get(request_id):
                return receipt
            if since is not None and not self._remembers(since):
                return Receipt(0, FATE_UNKNOWN)
            self._issued += 1
            self._kept[request_id] = Receipt(self._issued)
        return None

    def settle(self, request_id: str, status: int, body: bytes) -> None:
        with self._lock:
            if status == ASK_AGAIN:
                self._kept.pop(request_id, None)
            elif receipt := self._kept.get(request_id):
                self._kept[request_id] = Receipt(receipt.number, status, body)
            held = sum(len(receipt.body) for receipt in self._kept.values())
            while len(self._kept) > MOST_KEPT or held > MOST_BYTES:
                oldest = self._kept.popitem(last=False)[1]
                self._forgotten, held = oldest.number, held - len(oldest.body)

    def _remembers(self, mark: str) -> bool:
        since = re.fullmatch(rf"{self._run}:([0-9]{{1,18}})", mark)
        return since is not None and int(since[1]) >= self._forgotten


def install(server: Flask) -> None:
    receipts = Receipts()

    @server.before_request
    def answer_from_receipt() -> Response | None:
        if not (request_id := request.headers.get(ID)):
            return None
        causes = (request.get_json(silent=True) or {}).get("changedPropIds")
        if causes and all(map(_POLL.fullmatch, causes)):
            return None
        since = None if causes == [_LAYOUT] else request.headers.get(MARK)
        if receipt := receipts.claim(request_id, since):
            return Response(receipt.body, receipt.status, mimetype="application/json")
        g.claimed = request_id
        return None

    @server.after_request
    def keep_answer(response: Response) -> Response:
        if job := g.get("awaited"):
            response = errands.progress_of(job)
        if request_id := g.get("claimed"):
            receipts.settle(request_id, response.status_code, response.get_data())
        response.headers[MARK] = receipts.mark
        return response


def when_ready(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Have the browser ask again until the jobs that this callback needs have ended."""

    @wraps(callback)
    def patient(*arguments: Any) -> Any:
        try:
            return callback(*arguments)
        except Waiting as waiting:
            g.awaited = waiting.job
            raise PreventUpdate from waiting

    return patient
