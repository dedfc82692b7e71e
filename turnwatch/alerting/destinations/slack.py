"""Slack, through a bot token (with threads) or an incoming webhook."""

from __future__ import annotations

import html
import logging
import math
import re
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib.parse import quote

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError

from turnwatch.alerting.destinations.base import (
    DeliveryError,
    RateLimit,
    Refused,
    TryLater,
    http_failure,
    unreachable,
)
from turnwatch.alerting.page import Page, clip

_PASSING_ERRORS = {
    "fatal_error",
    "internal_error",
    "rate_limited",
    "ratelimited",
    "request_timeout",
    "service_unavailable",
}
_ERROR_CODE = re.compile(r"[a-z_]{1,60}")
_LONGEST_LINE = 750
_LONGEST_LINK = 2000
_RATE_LIMIT = RateLimit(1, 1.0)
# At debug level the SDK logs whole requests, and they quote transcripts.
_SILENT = logging.Logger("slack", logging.CRITICAL)


class SlackBot:
    rate_limit: RateLimit | None = _RATE_LIMIT

    def __init__(self, token: str, channel: str, api_url: str, timeout: float) -> None:
        self._channel = channel
        self._client = WebClient(
            token, f"{api_url}/", math.ceil(timeout), retry_handlers=[], logger=_SILENT
        )

    def send(self, page: Page, thread: str) -> str:
        is_reply = page.notice.type in ("incident.updated", "incident.resolved") and thread
        try:
            response = self._client.chat_postMessage(
                channel=self._channel, thread_ts=thread if is_reply else None, **_message(page)
            )
        except SlackApiError as error:
            answer = error.response
            if isinstance(answer, dict):  # the SDK's form for a body that is not JSON
                raise _failure(answer["status"], answer["headers"], "") from None
            raise _failure(answer.status_code, answer.headers, answer.get("error", "")) from None
        except (OSError, HTTPException) as error:
            raise unreachable(error) from None
        return "" if is_reply else str(response.get("ts", ""))


class SlackWebhook:
    rate_limit: RateLimit | None = _RATE_LIMIT

    def __init__(self, url: str, timeout: float) -> None:
        self._client = WebhookClient(url, math.ceil(timeout), retry_handlers=[], logger=_SILENT)

    def send(self, page: Page, thread: str) -> str:
        try:
            response = self._client.send(**_message(page))
        except (OSError, HTTPException) as error:
            raise unreachable(error) from None
        if response.status_code != 200:
            raise _failure(response.status_code, response.headers, response.body)
        if response.body.strip() != "ok":
            raise Refused("the address answered, but not as a Slack webhook does")
        return ""


def _failure(status: int, headers: Mapping[str, str], error: str) -> DeliveryError:
    code = error if _ERROR_CODE.fullmatch(error) else ""
    if status != 200:
        wait = next((text for name, text in headers.items() if name.lower() == "retry-after"), None)
        return http_failure(status, wait, code)
    if code and code not in _PASSING_ERRORS:
        return Refused(code)
    return TryLater(code or "an answer that is not Slack's")


def _message(page: Page) -> dict[str, Any]:
    """Anything that an event can influence is `plain_text`, so it can neither ping nor link."""
    blocks = [{"type": "header", "text": _plain(page.title, 150)}]
    texts = [page.status, *(f"{label}: {text}" for label, text in page.lines().items())]
    blocks += [{"type": "section", "text": _plain(text, _LONGEST_LINE)} for text in texts if text]
    marked_up = [f"<{_link_target(url)}|{label}>" for label, url in page.links.items()]
    if links := "  ·  ".join(link for link in marked_up if len(link) <= _LONGEST_LINK):
        blocks.append(
            {"type": "section", "text": {"type": "mrkdwn", "text": links, "verbatim": True}}
        )
    # The fallback is what a phone's notification shows.
    fallback = f"{page.title}: “{page.said}”" if page.said else page.title
    return {
        "text": _escape(fallback, 300),
        "blocks": blocks,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _plain(text: str, limit: int) -> dict[str, Any]:
    return {"type": "plain_text", "text": _escape(text, limit), "emoji": False}


def _escape(text: str, limit: int) -> str:
    return re.sub(r"&[a-z]*…$", "…", clip(html.escape(text, quote=False), limit))


def _link_target(url: str) -> str:
    return html.escape(quote(url, safe="%/:?#[]@!$&'()*+,;="), quote=False)
