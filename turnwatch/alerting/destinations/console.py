"""Standard output, for pages that have nowhere else to go."""

from __future__ import annotations

from turnwatch.alerting.destinations.base import RateLimit, unreachable
from turnwatch.alerting.page import Page


class Console:
    rate_limit: RateLimit | None = None

    def send(self, page: Page, thread: str) -> str:
        lines = [f"{label}: {text}" for label, text in (page.lines() | page.links).items()]
        text = "\n    ".join(map(_one_line, filter(None, [page.title, page.status, *lines])))
        try:
            print(text, end="\n\n", flush=True)
        except OSError as error:
            raise unreachable(error) from None
        return ""


def _one_line(text: str) -> str:
    """A transcript can then neither steer the terminal nor pose as another page."""
    return "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))
