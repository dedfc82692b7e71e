"""The HTTP application of `serve`."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from turnwatch.formats.records import RecordReader
from turnwatch.ledger.ledger import LedgerUnavailable
from turnwatch.model.errors import UserError
from turnwatch.model.events import Event
from turnwatch.model.outcomes import Outcome
from turnwatch.pipeline.intake import TryLater
from turnwatch.pipeline.service import Service
from turnwatch.web import events, gate, outcomes, status, traces
from turnwatch.web.access import SameSiteOnly
from turnwatch.web.review import api, pages

ROUTERS = [
    events.router,
    outcomes.router,
    traces.router,
    status.router,
    gate.router,
    api.router,
    pages.router,
    pages.public,
]
_RETRY_AFTER_SECONDS = 2


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Events are read from raw bytes, so FastAPI does not know their model."""
        document = super().openapi()
        for model in (Event, Outcome):
            schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
            document["components"]["schemas"] |= schema.pop("$defs", {}) | {model.__name__: schema}
        return document


def create_app(service: Service) -> FastAPI:
    # FastAPI's own pages for the schema load their scripts from other sites.
    app = _Application(
        title="turnwatch", version=version("turnwatch"), docs_url=None, redoc_url=None
    )
    app.state.service = service
    app.state.reader = RecordReader(service.settings)
    app.state.bytes_held = 0
    app.add_middleware(SameSiteOnly, settings=service.settings)
    app.mount("/static", StaticFiles(packages=[("turnwatch.web.review", "static")]))
    for error in (HTTPException, UserError, RequestValidationError):
        app.add_exception_handler(error, _failure)
    for router in ROUTERS:
        app.include_router(router)
    return app


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code, message, headers = error.status_code, error.detail, error.headers or {}
    elif isinstance(error, TryLater | LedgerUnavailable):
        request.app.state.service.health.deferred.inc()
        code, message, headers = 503, str(error), {"Retry-After": str(_RETRY_AFTER_SECONDS)}
    elif isinstance(error, RequestValidationError):
        causes = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
        code, message, headers = 422, "; ".join(causes), {}
        if isinstance(error.body, bytes):
            message = "send the body as JSON, with `Content-Type: application/json`"
    else:
        code, message, headers = 400, str(error), {}
    if request.scope["path"] == traces.TRACES_PATH:
        response = traces.otlp_failure(request, code, message)
    elif "text/html" in request.headers.get("accept", ""):
        response = pages.failure_page(request, code, message)
    else:
        response = JSONResponse({"detail": message}, code)
    response.headers.update(headers)
    return response
