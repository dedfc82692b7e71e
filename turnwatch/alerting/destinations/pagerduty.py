"""PagerDuty's Events API v2."""

from __future__ import annotations

import math
from typing import Any

import pagerduty

from turnwatch.alerting.destinations.base import RateLimit, http_failure, unreachable
from turnwatch.alerting.page import Page, clip, iso_time

REGIONS = {"us": "https://events.pagerduty.com", "eu": "https://events.eu.pagerduty.com"}
_SEVERITIES = {"P1": "critical", "P2": "error", "P3": "warning"}


class _SingleAttemptClient(pagerduty.EventsApiV2Client):
    """The stock client retries a 429 for ever in memory, where the outbox cannot see it."""

    max_network_attempts = 0
    url = ""  # a plain attribute, since the stock property refuses a relay on http://

    def postprocess(self, response: Any) -> None:
        if not response.is_success:
            raise http_failure(response.status_code, response.headers.get("retry-after"))


class PagerDuty:
    rate_limit: RateLimit | None = RateLimit(110, 60.0)

    def __init__(self, routing_key: str, url: str, timeout: float) -> None:
        self._client = _SingleAttemptClient(routing_key, base_url=url)
        self._client.timeout = math.ceil(timeout)

    def send(self, page: Page, thread: str) -> str:
        notice = page.notice
        try:
            if notice.type != "incident.resolved":
                self._client.send_event("trigger", notice.dedup_key, **_trigger(page))
            if notice.type in ("incident.resolved", "test"):
                self._client.resolve(notice.dedup_key)
        except pagerduty.Error as error:
            raise unreachable(error) from None
        return ""


def _trigger(page: Page) -> dict[str, Any]:
    incident, finding = page.notice.incident, page.finding
    payload: dict[str, Any] = {
        "summary": page.title,
        "source": "turnwatch",
        "severity": _SEVERITIES[incident.severity] if incident else "info",
        "timestamp": iso_time(page.notice.at),
    }
    details = {"Status": page.status} | (page.lines() if page.evidence else page.facts)
    if finding:
        details |= {
            "agent": finding.agent,
            "action": finding.action,
            "reason": finding.reason,
            "tool": finding.tool,
            "tool_status": finding.tool_status or "",
            "finding_id": finding.id,
        }
    if incident and incident.scope == "findings":
        payload |= {"component": incident.agent, "group": incident.action, "class": incident.kind}
        # A phone call or a text message gives only the summary.
        payload["summary"] = clip(f"{page.title}. {page.facts.get('Why', '')}".strip(), 1024)
    payload["custom_details"] = {name: clip(text, 2000) for name, text in details.items() if text}
    return {
        "payload": payload,
        "client": "turnwatch",
        "links": [{"href": url, "text": label} for label, url in page.links.items()],
    }
