"""Applies the policy's rules to a call and its result."""

from __future__ import annotations

from typing import Any

from turnwatch.detectors.calls.results import parse_document
from turnwatch.detectors.memory import Deed
from turnwatch.model.messages import Status
from turnwatch.model.policy import Policy
from turnwatch.model.policy.detection import ForbiddenRule, ResultRule, ToolRule
from turnwatch.model.policy.rules import glob_matches


def matches(expected: Any, actual: Any) -> bool:
    """Globs match scalars, a list matches on any item, and keys may be nested or dotted."""
    if isinstance(expected, list):
        return any(matches(option, actual) for option in expected)
    if isinstance(actual, list):
        return any(matches(expected, item) for item in actual)
    if not isinstance(expected, dict):
        return not isinstance(actual, dict) and glob_matches(_spelled(expected), _spelled(actual))
    if isinstance(actual, str):
        actual = parse_document(actual)
    if not isinstance(actual, dict):
        return not expected
    return all(_field_matches(str(key), wanted, actual) for key, wanted in expected.items())


def _field_matches(key: str, wanted: Any, fields: dict[str, Any]) -> bool:
    if key in fields:
        return matches(wanted, fields[key])
    first, _, rest = key.partition(".")
    return bool(rest) and first in fields and matches({rest: wanted}, fields[first])


def _spelled(value: Any) -> str:
    return "null" if value is None else str(value).strip()


def applies(rule: ForbiddenRule | ToolRule, agent: str, tool: str, arguments: Any) -> bool:
    # An MCP client puts its server's name in front of the tool's own.
    named = glob_matches(rule.tool, tool) or glob_matches(rule.tool, tool.rpartition("__")[2])
    return named and rule.covers(agent) and matches(rule.arguments, arguments)


def tool_rule(policy: Policy, agent: str, tool: str, arguments: Any) -> ToolRule | None:
    return next((rule for rule in policy.tools if applies(rule, agent, tool, arguments)), None)


def forbidding_rule(policy: Policy, agent: str, tool: str, arguments: Any) -> str:
    broken = (rule for rule in policy.forbidden if applies(rule, agent, tool, arguments))
    return next((rule.name or rule.tool for rule in broken), "")


def declared_deed(rule: ToolRule, guessed: Deed) -> Deed:
    if rule.effect == "read":
        return Deed(False, nouns=guessed.nouns, declared=True)
    if rule.actions:
        return Deed(True, tuple(rule.actions), guessed.verbs, guessed.nouns, declared=True)
    if rule.effect == "write":
        return Deed(True, guessed.actions, guessed.verbs, guessed.nouns, not guessed.actions)
    return guessed


def declared_status(rule: ToolRule, body: str) -> Status | None:
    """Once the policy says what success looks like, anything else is a failure."""
    if rule.failure and _holds(rule.failure, body):
        return "failed"
    if rule.unfinished and _holds(rule.unfinished, body):
        return "unfinished"
    if rule.success:
        return "succeeded" if _holds(rule.success, body) else "failed"
    return None


def _holds(rule: ResultRule, body: str) -> bool:
    return rule.contains.lower() in body.lower() and matches(rule.fields, body)
