"""The policy lines that would have prevented a false alarm."""

from __future__ import annotations

import glob
import re
from typing import Any

import yaml

from turnwatch.model.observations import Finding

_PLAIN_WORDS = re.compile(r"[A-Za-z]+(?:['’ ][A-Za-z]+){1,7}")


def remedies(finding: Finding) -> list[dict[str, str]]:
    """Each has the case in which it is right, and its YAML."""
    options: list[tuple[str, dict[str, Any]]] = []
    scope = {"agent": glob.escape(finding.agent)}
    tool = {"tool": glob.escape(finding.tool)} if finding.tool else {}
    if finding.reason in ("lookup_only", "other_action") and tool:
        rule = scope | tool | {"actions": [finding.action]}
        options.append((f"If {finding.tool} really does this", {"tools": [rule]}))
    if finding.kind == "unverified_claim" and (phrases := _PLAIN_WORDS.findall(finding.quote)):
        by_words = scope | {"kind": finding.kind, "phrase": max(phrases, key=len)}
        options.append(("If these words are never a claim", {"silence": [by_words]}))
    alike = (
        scope | {"kind": finding.kind, "action": finding.action, "reason": finding.reason} | tool
    )
    options.append(("To silence every finding like this one, true ones too", {"silence": [alike]}))
    return [
        {"when": when, "policy": yaml.safe_dump(lines, sort_keys=False, allow_unicode=True)}
        for when, lines in options
    ]
