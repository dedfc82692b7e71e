"""What the dispatcher asks of a destination."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from turnwatch.alerting.page import Page


class DeliveryError(Exception):
    """Its text is stored and logged, so it holds no secret and no part of the message."""


class Refused(DeliveryError):
    """Sending it again is useless until someone mends the settings."""


class TryLater(DeliveryError):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class RateLimit(NamedTuple):
    messages: int
    seconds: float


class Destination(Protocol):
    rate_limit: RateLimit | None

    def send(self, page: Page, thread: str) -> str:
        """Block for one attempt, and raise `DeliveryError` unless the page was accepted.

        Return the id of the thread that the page started, or "". The incident's later pages get
        it back as `thread`.
        """


def http_failure(status: int, retry_after: str | None, cause: str = "") -> DeliveryError:
    text = f"HTTP {status} {cause}".strip()
    if status in (408, 429) or status >= 500:
        return TryLater(text, float(retry_after) if retry_after and retry_after.isdecimal() else 0)
    return Refused(text)


def unreachable(error: BaseException) -> TryLater:
    """Name only the type of the root cause: a library's own text may quote the secret URL."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return TryLater(f"no answer ({type(error).__name__})")
