"""Who may send, who may read, and keeping other sites in the same browser out."""

from __future__ import annotations

import hmac
import time
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnwatch.model.errors import UserError
from turnwatch.model.settings import Settings

SESSION_COOKIE = "turnwatch_session"
SESSION_SECONDS = 7 * 86_400
_SAFE_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def has_tokens(settings: Settings) -> bool:
    return bool(settings.ingest_token or settings.review_token)


def check_exposure(settings: Settings) -> None:
    """Raise `UserError` for settings that would let the wrong people send or read."""
    if not has_tokens(settings) and not is_loopback(settings.host):
        raise UserError(
            f"serve will not listen on {settings.host or 'every address'} without a token. Set "
            "TURNWATCH_INGEST_TOKEN for senders and TURNWATCH_REVIEW_TOKEN for readers, each to "
            "its own `openssl rand -hex 24`"
        )
    if settings.ingest_token and settings.ingest_token == settings.review_token:
        raise UserError("ingest_token and review_token must differ, or senders could read")


async def may_send(request: Request, bearer: _Bearer) -> None:
    """A dependency of every route that takes input from agents."""
    _require(request.app.state.service.settings, "ingest_token", bearer)


async def may_review(request: Request, bearer: _Bearer) -> None:
    """A dependency of every route that shows or changes what the ledger holds."""
    settings = request.app.state.service.settings
    token, session = settings.review_token, request.cookies.get(SESSION_COOKIE, "")
    expiry = session.partition(".")[0][:12]
    is_live = expiry.isascii() and expiry.isdecimal() and int(expiry) > time.time()
    if not (token and is_live and is_token(SecretStr(_session(token, expiry)), session)):
        _require(settings, "review_token", bearer)


def new_session(token: SecretStr) -> str:
    """A cookie's value. It does not reveal the token, and ends when the token changes."""
    return _session(token, str(int(time.time()) + SESSION_SECONDS))


def _session(token: SecretStr, expiry: str) -> str:
    signature = hmac.new(token.get_secret_value().encode(), f"session {expiry}".encode(), "sha256")
    return f"{expiry}.{signature.hexdigest()}"


def is_token(token: SecretStr, offered: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), token.get_secret_value().encode())


def _require(settings: Settings, name: str, bearer: HTTPAuthorizationCredentials | None) -> None:
    if not has_tokens(settings):
        return
    token: SecretStr | None = getattr(settings, name)
    if token is None:
        raise HTTPException(403, f"this is closed until {name} is set, since the other token is")
    if not is_token(token, bearer.credentials if bearer else ""):
        challenge = {"WWW-Authenticate": "Bearer"}
        raise HTTPException(401, f"send the {name} as `Authorization: Bearer TOKEN`", challenge)


class SameSiteOnly:
    """Refuses what another site makes a browser send, also through a name rebound to loopback."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._any_host = has_tokens(settings)
        self._public_host = urlsplit(str(settings.public_url or "")).netloc

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_SAFE_HEADERS]
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope.get("method", ""))
        app = JSONResponse({"detail": refusal}, 403) if refusal else self._app
        await app(scope, receive, send_safely)

    def _refusal(self, headers: Headers, method: str) -> str:
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self._any_host and not is_loopback(name):
            return "without a token, serve answers only to localhost and loopback addresses"
        origin = headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] not in (
            host,
            self._public_host or host,
        )
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        # A link in a page or a Slack message may lead here, but nothing else may.
        follows_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        if foreign or (from_elsewhere and not follows_link):
            return "requests from another site are refused"
        return ""
