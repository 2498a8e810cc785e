"""Builds the Dash app."""

import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

from dash import Dash

from dashboard.core.doors import Door, through
from dashboard.errors import EigenlensError
from dashboard.server.failures import explained
from dashboard.server.jobs import JobFailed, Waiting
from dashboard.server.lab import Lab
from dashboard.settings import Settings
from dashboard.web import access, downloads, errands, resending, shell, uploads

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the assets inside the package; a checkout has them beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(settings: Settings) -> Dash:
    lab = Lab(settings)
    app = Dash(
        __name__,
        assets_folder=str(ASSETS),
        requests_pathname_prefix=settings.prefix,
        routes_pathname_prefix="/",
        index_string=_INDEX,
        title="Eigenlens",
        update_title=None,
        suppress_callback_exceptions=True,
        prevent_initial_callbacks=True,
        add_log_handler=False,
        enable_mcp=False,
        shared_storage=None,
        on_error=lambda error: shell.report_error(explained(error)),
    )
    app.server.extensions["lab"] = lab
    app.server.wsgi_app = through(Door.PAGE)(app.server.wsgi_app)
    for kind in (EigenlensError, Waiting, OSError, sqlite3.Error):
        app.server.register_error_handler(kind, partial(_refusal, lab))
    access.protect(app.server, settings)
    resending.install(app.server)
    uploads.register(app.server, lab)
    downloads.register(app.server, lab)
    errands.register(app.server, lab)
    shell.install(app, lab)
    return app


def _refusal(lab: Lab, error: Exception) -> Any:
    """Answer an upload or a download that cannot be served."""
    if isinstance(error, Waiting):
        return errands.not_ready(error.job)
    if isinstance(error, JobFailed):
        # Said once, so that the next click is another try.
        lab.jobs.forget(error.key)
        return {"error": f"The file was not made. {error}"}, 400
    if not isinstance(reason := explained(error), EigenlensError):
        raise error
    return {"error": str(reason)}, 400
