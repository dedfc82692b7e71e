"""Warns of outcomes whose action no claim can have. They are kept, since a reload may add it."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import lru_cache

from turnwatch.model.errors import did_you_mean
from turnwatch.model.outcomes import Outcome
from turnwatch.model.policy import Policy

logger = logging.getLogger(__name__)

_LISTED = 10


def describe_unknown_actions(pushed: Iterable[Outcome], policy: Policy) -> list[str]:
    known = policy.known_actions
    return [
        f"outcomes of the unknown action {action!r}{did_you_mean(action, known)} match no claim"
        for action in sorted({outcome.action for outcome in pushed} - known)[:_LISTED]
    ]


def log_unknown_actions(pushed: Iterable[Outcome], policy: Policy) -> None:
    for warning in describe_unknown_actions(pushed, policy):
        _log_once(warning)


@lru_cache(maxsize=100)
def _log_once(warning: str) -> None:
    logger.warning("%s", warning)
