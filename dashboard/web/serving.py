"""Runs the server and prints the link."""

import errno
import gc
import logging
import signal
import socket
import sys
import webbrowser
from urllib.parse import urlencode

import waitress
from dash import Dash

from dashboard.errors import EigenlensError
from dashboard.server import cluster, heap
from dashboard.server.jobs import SEATS, compile_kernels
from dashboard.server.lab import Lab
from dashboard.settings import DEFAULT_PORT, Settings
from dashboard.store.token import access_token
from dashboard.web.uploads import MAX_REQUEST_BYTES

THREADS = 8
# A browser keeps six open. Waitress can watch at most 512 on Windows.
CONNECTIONS = 400
PORTS_TRIED = 50


def serve(app: Dash, open_browser: bool = True) -> None:
    lab = app.server.extensions["lab"]
    _require_reachable(lab)
    listener = _listen(lab.settings)
    lab.storage.tidy()
    heap.share_among_threads()
    # Searching the libraries' lasting objects for garbage would halt a gesture now and then.
    gc.freeze()
    server = waitress.create_server(
        app.server,
        sockets=[listener],
        threads=THREADS + SEATS,
        connection_limit=CONNECTIONS,
        # This strips the prefix if the proxy has not.
        url_prefix=lab.settings.prefix.rstrip("/"),
        max_request_body_size=MAX_REQUEST_BYTES,
        # Chunks stay in memory, so that no data passes through the shared temporary folder.
        inbuf_overflow=MAX_REQUEST_BYTES,
        recv_bytes=1 << 20,
    )
    # A page opens many requests at once, which is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    address = link(lab.settings, port := listener.getsockname()[1])
    print(f"Eigenlens is at {address}", flush=True)
    if lab.settings.url:
        print(f"It listens for the proxy on {lab.settings.host}, port {port}")
    print(f"Data is kept in {lab.settings.workspace}", flush=True)
    lab.jobs.warm_up()
    lab.jobs.chore(compile_kernels)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Without a terminal this is a service or a script, and nobody is there to look.
    if open_browser and sys.stdin and sys.stdin.isatty():
        webbrowser.open(address)
    try:
        server.run()
    finally:
        lab.close()


def link(settings: Settings, port: int) -> str:
    host = socket.gethostname() if settings.host in ("0.0.0.0", "::") else settings.host
    host = f"[{host}]" if ":" in host else host
    page = settings.url or f"http://{host}:{port}"
    return f"{page.rstrip('/')}/?{urlencode({'token': access_token(settings)})}"


def _require_reachable(lab: Lab) -> None:
    for root in lab.storage.roots.roots:
        if not root.is_dir() or not lab.storage.roots.admits(root):
            raise EigenlensError(
                f"{root} cannot be a data root. Name a folder outside the workspace."
            )
    if lab.settings.scheduler:
        cluster.connect(lab.settings.scheduler).close()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    first = DEFAULT_PORT if settings.port is None else settings.port
    for port in range(first, first + (PORTS_TRIED if settings.port is None else 1)):
        try:
            return socket.create_server((settings.host, port), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise EigenlensError(
                    f"Cannot listen on {settings.host}:{port}: {error}."
                ) from error
    raise EigenlensError(f"Port {first} is in use. Choose another with --port.")
