"""Tells assets/errands.js how far a job is that a request waits for, and lets it cancel that."""

from http import HTTPStatus

from flask import Flask, Response, current_app, jsonify, request

from dashboard.server.jobs import Job
from dashboard.server.lab import Lab


def register(server: Flask, lab: Lab) -> None:
    @server.post("/jobs/<key>/cancel")
    def cancel_job(key: str) -> Response:
        lab.jobs.cancel(key)
        return Response(status=HTTPStatus.NO_CONTENT)


def is_patient() -> bool:
    return request.headers.get("Prefer") == "respond-async"


def progress_of(job: Job, address: str | None = None) -> Response:
    """Return the answer that has the page ask again; at another address, if one is given."""
    stage, fraction = current_app.extensions["lab"].jobs.progress(job)
    answer = jsonify(job=job.key, title=job.title, stage=stage, fraction=fraction, address=address)
    answer.status_code = HTTPStatus.ACCEPTED
    return answer


def not_ready(job: Job, address: str | None = None) -> Response:
    """The page waits. For anyone else it is an error, which is not to be saved as the file."""
    if is_patient():
        return progress_of(job, address)
    answer = jsonify(error="This is still being computed. Try again in a moment.")
    answer.status_code = HTTPStatus.CONFLICT
    return answer
