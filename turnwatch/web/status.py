"""The routes that probes and Prometheus call. They show no transcript, and need no token."""

from __future__ import annotations

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from turnwatch.web.submission import Serving

router = APIRouter(tags=["status"])


@router.get("/healthz", responses={503: {"description": "Restart the process."}})
async def liveness(service: Serving) -> Response:
    """Whether every background duty is working."""
    return _verdict(service.faults())


@router.get("/readyz", responses={503: {"description": "Send events elsewhere."}})
async def readiness(service: Serving) -> Response:
    """Whether this process takes events now."""
    return _verdict(service.obstacles())


@router.get("/metrics", response_class=Response)
def metrics(service: Serving) -> Response:
    """Prometheus's text format."""
    return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _verdict(problems: list[str]) -> Response:
    return JSONResponse({"ok": not problems, "problems": problems}, 503 if problems else 200)
