"""The base of every policy rule."""

from __future__ import annotations

from fnmatch import fnmatchcase

from turnwatch.model.configuration import Section


def glob_matches(pattern: str, value: str) -> bool:
    """Letter case is ignored, so that a capital in an address cannot slip past a rule."""
    return pattern == "*" or fnmatchcase(value.lower(), pattern.lower())


class AgentRule(Section):
    agent: str = "*"

    def covers(self, agent: str) -> bool:
        return glob_matches(self.agent, agent)
