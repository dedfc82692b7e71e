"""Loopback Slack, PagerDuty and webhook servers that enforce the documented contracts.

Outside pytest: `with SlackServer() as slack:`, then hand `slack.environment` to the product.
"""

import hmac
import json
import re
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Violation(Exception):
    """The request breaks the service's contract."""

    def __init__(self, status, body):
        self.status, self.body = status, body


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, answer, headers = self.server.service.answer(self.path, self.headers, body)
        if status == "hang":
            self.server.service.released.wait(120)
            return
        payload = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


class LoopbackService:
    """`received` holds accepted bodies, `times` their arrival, `violations` what was refused."""

    rate_limit = None  # (messages, seconds)
    retry_after = None

    def __init__(self, port=0):
        self.received, self.times, self.violations, self.attempts = [], [], [], 0
        self.failing = None  # an HTTP status or "hang", for every request until it is unset
        self.released = threading.Event()
        self._faults = deque()
        self._changed = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        return {f"TURNWATCH_{name.upper()}": value for name, value in self.settings.items()}

    def fail_next(self, *faults):
        """Answer the next requests with these HTTP statuses, or "hang"."""
        self._faults.extend(faults)

    def wait_for(self, count, timeout=30):
        with self._changed:
            arrived = self._changed.wait_for(lambda: len(self.received) >= count, timeout)
            assert arrived, f"{len(self.received)} of {count} arrived; refused: {self.violations}"
            return list(self.received)

    def answer(self, path, headers, body):
        with self._changed:
            self.attempts += 1
            fault = self._faults.popleft() if self._faults else self.failing
            if not fault and self._over_rate():
                fault = 429
                self.violations.append("rate limit")
            if fault:
                wait = fault == 429 and self.retry_after
                return fault, "unavailable", {"Retry-After": wait} if wait else {}
            try:
                message = json.loads(body)
                status, answer = self.accept(path, headers, body, message)
            except Violation as violation:
                self.violations.append(violation.body)
                return violation.status, violation.body, {}
            self.received.append(message)
            self.times.append(time.time())
            self._changed.notify_all()
            return status, answer, {}

    def _over_rate(self):
        if not self.rate_limit:
            return False
        messages, seconds = self.rate_limit
        return len(self.times) >= messages and time.time() - self.times[-messages] < seconds


class SlackServer(LoopbackService):
    """Serves `chat.postMessage` (`settings`) and an incoming webhook (`webhook_settings`)."""

    token, channel, hook = "xoxb-loopback-token", "#agents", "/services/T0/B0/loopback-secret"
    rate_limit = (3, 2)  # about one a second, with a short burst
    retry_after = 1

    @property
    def settings(self):
        api = f"{self.url}/api"
        return {"slack_token": self.token, "slack_channel": self.channel, "slack_api_url": api}

    @property
    def webhook_settings(self):
        return {"slack_webhook_url": self.url + self.hook}

    def accept(self, path, headers, body, message):
        if path == self.hook:
            if self._layout_error(message):
                raise Violation(400, "invalid_payload")
            return 200, "ok"
        if path != "/api/chat.postMessage":
            raise Violation(404, "no_service")
        if headers["Authorization"] != f"Bearer {self.token}":
            error = "invalid_auth"
        elif message.get("channel") != self.channel:
            error = "channel_not_found"
        elif message.get("thread_ts") not in [None, *(sent.get("ts") for sent in self.received)]:
            error = "thread_not_found"
        else:
            error = self._layout_error(message)
        if error:
            raise Violation(200, {"ok": False, "error": error})
        message["ts"] = f"1700000000.{len(self.received) + 1:05}0"
        return 200, {"ok": True, "channel": "C0", "ts": message["ts"]}

    @staticmethod
    def _layout_error(message):
        blocks = message.get("blocks", [])
        limits = {"header": 150, "section": 3000}
        if not (message.get("text") or blocks or message.get("attachments")):
            return "no_text"
        if any(not 0 < len(block["text"]["text"]) <= limits[block["type"]] for block in blocks):
            return "invalid_blocks"
        if len(blocks) > 50 or len(json.dumps(blocks, ensure_ascii=False)) > 13_000:
            return "msg_blocks_too_long"
        return "msg_too_long" if len(message.get("text", "")) > 4000 else None

    @property
    def pings(self):
        """The mentions that the messages would have set off."""
        return re.findall(r"<[!@][^>]*>", json.dumps(self.received))


class PagerDutyServer(LoopbackService):
    routing_key = "0123456789abcdef" * 2
    rate_limit = (120, 60)

    @property
    def settings(self):
        return {"pagerduty_routing_key": self.routing_key, "pagerduty_url": self.url}

    @property
    def triggers(self):
        return [event for event in self.received if event["event_action"] == "trigger"]

    @property
    def open_alerts(self):
        last = {event["dedup_key"]: event["event_action"] for event in self.received}
        return {key for key, action in last.items() if action != "resolve"}

    def accept(self, path, headers, body, event):
        if path != "/v2/enqueue":
            raise Violation(404, "not found")
        payload = event.get("payload", {})
        valid = {
            "routing_key": event.get("routing_key") == self.routing_key,
            "event_action": event.get("event_action") in ("trigger", "acknowledge", "resolve"),
            # Optional for PagerDuty, but without it every retry would open another alert.
            "dedup_key": 0 < len(event.get("dedup_key", "")) <= 255,
            "size": len(body) <= 512 * 1024,
            "links": all(link.get("href") for link in event.get("links", [])),
        }
        if event.get("event_action") == "trigger":
            valid |= {
                "summary": 0 < len(payload.get("summary", "")) <= 1024,
                "source": payload.get("source"),
                "severity": payload.get("severity") in ("critical", "error", "warning", "info"),
            }
        if errors := [name for name, holds in valid.items() if not holds]:
            raise Violation(400, {"status": "invalid event", "errors": errors})
        return 202, {"status": "success", "dedup_key": event["dedup_key"]}


class WebhookServer(LoopbackService):
    secret = "loopback-signing-secret"
    retry_after = 1

    @property
    def settings(self):
        return {"webhook_url": f"{self.url}/hooks/loopback-path", "webhook_secret": self.secret}

    def accept(self, path, headers, body, event):
        timestamp = headers["Turnwatch-Timestamp"]
        digest = hmac.digest(self.secret.encode(), timestamp.encode() + b"." + body, "sha256")
        if headers["Turnwatch-Signature"] != f"v1={digest.hex()}":
            raise Violation(401, "bad signature")
        if abs(time.time() - int(timestamp)) > 300 or headers["Turnwatch-Delivery"] != event["id"]:
            raise Violation(400, "stale or unnamed delivery")
        self.last_request = (headers, body)
        return 200, "ok"


@pytest.fixture
def slack():
    with SlackServer() as server:
        yield server


@pytest.fixture
def pagerduty():
    with PagerDutyServer() as server:
        yield server


@pytest.fixture
def webhook():
    with WebhookServer() as server:
        yield server
