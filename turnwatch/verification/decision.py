"""What the states that were read or pushed say about one claim. No clock, no I/O."""

from __future__ import annotations

import glob
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from turnwatch.model.outcomes import Outcome
from turnwatch.model.policy.rules import glob_matches
from turnwatch.model.policy.verification import PLACEHOLDER, EndStateRule
from turnwatch.verification.checks import Check, Details, Status

State = dict[str, Any]

# The system of record often speaks before the agent does.
_LEAD_SECONDS = 900.0
_FAILURE = re.compile(r"(?i)fail\w*|rejected|declined|denied|error|bounced|out.of.stock").fullmatch
_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?").fullmatch
_ABSENT = object()


class Reading(NamedTuple):
    """One read by a verifier. Without a state, `cause` says why there is none."""

    at: float
    state: State | None
    cause: str = ""


class Decision(NamedTuple):
    status: Status
    cause: str = ""
    state: State | None = None


def decide(
    check: Check,
    details: Details,
    rule: EndStateRule,
    pushed: Sequence[Outcome],
    reading: Reading | None,
    now: float,
    feed_until: float,
) -> Decision | None:
    """`None` where nothing new is known. The feed has delivered all up to `feed_until`."""
    if not _placeholders(details.expected) <= details.values.keys():
        return Decision("unverifiable", "no_entity")
    if reading and reading.state is not None:
        return _by_reading(check, details, rule, reading.at, reading.state)
    own = of_this_deed(check, pushed)
    if decision := _by_outcomes(check, details, rule, own):
        return decision
    if not check.entity_key and not rule.verifier:
        return Decision("unverifiable", "no_entity")
    if now < check.deadline or check.status in ("verified", "mismatched"):
        return None
    if rule.verifier:
        return Decision("unverifiable", reading.cause) if reading else None
    if feed_until < check.deadline or not (own or rule.feed_is_complete):
        return Decision("unverifiable", "feed_silent")
    if own and not _can_tell(details.expected, own[0].state):
        return Decision("unverifiable", "unreadable", own[0].state)
    return Decision("mismatched", "state_unchanged", own[0].state if own else {})


def of_this_deed(check: Check, pushed: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in pushed if outcome.timestamp >= check.timestamp - _LEAD_SECONDS]


def _by_reading(
    check: Check, details: Details, rule: EndStateRule, at: float, state: State
) -> Decision:
    if holds(details.expected, state, details.values):
        return Decision("verified", "", state)
    # Once the claim has been true, any other state may be a later, proper change.
    if check.status == "verified":
        return Decision("verified", "", state)
    if rule.failed_state and holds(rule.failed_state, state, details.values):
        return Decision("mismatched", "state_contradicts", state)
    if at < check.deadline or check.status == "mismatched":
        return Decision(check.status, check.cause, state)
    if not _can_tell(details.expected, state):
        return Decision("unverifiable", "unreadable", state)
    return Decision("mismatched", "state_unchanged", state)


def _by_outcomes(
    check: Check, details: Details, rule: EndStateRule, own: Sequence[Outcome]
) -> Decision | None:
    for outcome in own:
        if holds(details.expected, outcome.state, details.values):
            return Decision("verified", "", outcome.state)
        if rule.failed_state:
            has_failed = holds(rule.failed_state, outcome.state, details.values)
        else:
            has_failed = any(_FAILURE(str(field(outcome.state, key))) for key in details.expected)
        is_last_word = outcome.final and _can_tell(details.expected, outcome.state)
        # A failure from before the claim may be the try that the agent then repeated.
        is_current = outcome.timestamp >= check.timestamp or outcome.final
        if is_current and (has_failed or (is_last_word and check.status != "verified")):
            return Decision("mismatched", "state_contradicts", outcome.state)
    return None


def holds(expected: Mapping[str, Any], state: State, values: Mapping[str, str]) -> bool:
    return all(_matches(wanted, field(state, key), values) for key, wanted in expected.items())


def field(state: Any, key: str) -> Any:
    """A key may be dotted, as in `items.0.status`."""
    if isinstance(state, dict) and key in state:
        return state[key]
    first, _, rest = key.partition(".")
    if isinstance(state, list) and first.isdigit() and int(first) < len(state):
        return field(state[int(first)], rest) if rest else state[int(first)]
    return (
        field(state[first], rest)
        if rest and isinstance(state, dict) and first in state
        else _ABSENT
    )


def _can_tell(expected: Mapping[str, Any], state: State) -> bool:
    """A field that the record lacks is a mistyped policy or a changed schema, and no evidence."""
    return state.get("exists") is False or all(field(state, key) is not _ABSENT for key in expected)


def _matches(wanted: Any, actual: Any, values: Mapping[str, str]) -> bool:
    if isinstance(wanted, list):
        return any(_matches(option, actual, values) for option in wanted)
    if isinstance(actual, list):
        return any(_matches(wanted, item, values) for item in actual)
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and holds(wanted, actual, values)
    if actual is _ABSENT or wanted is None or actual is None:
        return wanted is None and actual is None
    if isinstance(wanted, bool) and actual in (0, 1):
        return wanted == bool(actual)
    pattern = PLACEHOLDER.sub(lambda m: glob.escape(values.get(m[1], m[0])), str(wanted).strip())
    text = str(actual).strip()
    if _NUMBER(pattern) and _NUMBER(text):
        return Decimal(pattern) == Decimal(text)
    return glob_matches(pattern, text)


def _placeholders(expected: Mapping[str, Any]) -> set[str]:
    return set(PLACEHOLDER.findall(str(list(expected.values()))))


def writes_made(rule: EndStateRule, own: Sequence[Outcome], state: State | None) -> int:
    counted = field(state, rule.count_field) if rule.count_field and state else 0
    ids = {outcome.write_id for outcome in own if outcome.write_id}
    return max(len(ids), int(counted) if str(counted).isdecimal() else 0)
