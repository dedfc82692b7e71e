"""Signed JSON events, for the user's own programs."""

from __future__ import annotations

import hmac
import json
import logging
import time
from typing import Any

import httpx
import msgspec

from turnwatch.alerting.destinations.base import RateLimit, http_failure, unreachable
from turnwatch.alerting.page import Page, iso_time

_FINDING_FIELDS = {
    "id",
    "kind",
    "severity",
    "agent",
    "action",
    "reason",
    "quote",
    "tool",
    "tool_status",
    "conversation_id",
    "message_index",
    "customer_id",
    "claim_id",
    "withdrawn",
}
_STATE_DETAILS = ("entities", "expected", "actual")


class Webhook:
    rate_limit: RateLimit | None = None

    def __init__(self, url: str, secret: str, timeout: float) -> None:
        # httpx logs each request's URL, which may hold a token.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        self._url = url
        self._secret = secret.encode()
        self._client = httpx.Client(timeout=timeout)

    def send(self, page: Page, thread: str) -> str:
        body = json.dumps(_event(page)).encode()
        timestamp = str(int(time.time()))
        signature = hmac.new(self._secret, f"{timestamp}.".encode() + body, "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json",
            "Turnwatch-Delivery": page.id,
            "Turnwatch-Timestamp": timestamp,
            "Turnwatch-Signature": f"v1={signature}",
        }
        try:
            response = self._client.post(self._url, content=body, headers=headers)
        except httpx.HTTPError as error:
            raise unreachable(error) from None
        if not response.is_success:
            raise http_failure(response.status_code, response.headers.get("retry-after"))
        return ""


def _event(page: Page) -> dict[str, Any]:
    notice, finding = page.notice, page.finding
    event: dict[str, Any] = {
        "version": 1,
        "id": page.id,
        "type": notice.type,
        "created_at": iso_time(notice.at),
        "title": page.title,
        "links": {label.lower(): url for label, url in page.links.items()},
    }
    if notice.incident:
        event["incident"] = msgspec.structs.asdict(notice.incident) | {
            "opened_at": iso_time(notice.incident.opened_at),
            "cause": notice.cause,
        }
    if notice.by or notice.note:
        event["review"] = {"by": notice.by, "note": notice.note}
    if finding:
        fields = finding.model_dump(mode="json", include=_FINDING_FIELDS)
        fields["timestamp"] = iso_time(finding.timestamp)
        if finding.kind == "state_mismatch":
            fields |= {name: finding.evidence.details.get(name) for name in _STATE_DETAILS}
        if page.evidence:
            fields["explanation"] = finding.explanation
            fields["calls"] = msgspec.to_builtins(finding.evidence.calls)
        event["finding"] = fields
    elif notice.finding_id:
        event["finding"] = {"id": notice.finding_id, "erased": True}
    return event
