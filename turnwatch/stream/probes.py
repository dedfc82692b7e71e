"""A worker's `/metrics`, `/healthz` and `/readyz`."""

from __future__ import annotations

import errno
import socket
from collections.abc import Callable, Iterable
from threading import Thread
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from turnwatch.model.errors import UserError
from turnwatch.model.settings.kafka import KafkaSettings

_DEFAULT_PORTS = range(9464, 9564)


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve_probes(
    settings: KafkaSettings, registry: CollectorRegistry, why_not_ready: Callable[[], str]
) -> str:
    """Serve from a thread until the process ends, and return the address."""
    metrics = make_wsgi_app(registry)

    def application(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        match environ["PATH_INFO"]:
            case "/metrics":
                return metrics(environ, respond)  # type: ignore[no-any-return]
            case "/readyz" if reason := why_not_ready():
                status, text = "503 Service Unavailable", reason
            case "/readyz" | "/healthz":
                status, text = "200 OK", "ok"
            case _:
                status, text = "404 Not Found", "try /metrics, /healthz or /readyz"
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    host = settings.worker_host

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    ports = _DEFAULT_PORTS if settings.worker_port is None else [settings.worker_port]
    for port in ports:
        try:
            server = make_server(host, port, application, Server, _QuietHandler)
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE or port == ports[-1]:
                raise UserError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    Thread(target=server.serve_forever, args=(60,), name="probes", daemon=True).start()
    return f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}"
