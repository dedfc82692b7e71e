"""The policy's say in who is paged."""

from __future__ import annotations

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from turnwatch.model.configuration import Duration, Section
from turnwatch.model.observations import Finding, Kind, Reason, Severity
from turnwatch.model.policy.rules import AgentRule, glob_matches

Target = Literal["pagerduty", "slack", "webhook"]
Mode = Literal["page", "notify", "shadow"]
_DEFAULT_TARGETS: dict[Severity, list[Target]] = {
    "P1": ["pagerduty", "slack", "webhook"],
    "P2": ["slack", "webhook"],
    "P3": [],
}


def _listed(value: object) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value])]


_Lower = BeforeValidator(lambda value: [item.lower() for item in _listed(value)])
_Upper = BeforeValidator(lambda value: [item.upper() for item in _listed(value)])


class Route(AgentRule):
    severity: Annotated[list[Severity], _Upper] = Field(default_factory=list)
    kind: Annotated[list[Kind], _Lower] = Field(default_factory=list)
    reason: Annotated[list[Reason], _Lower] = Field(default_factory=list)
    action: str = "*"
    to: Annotated[list[Target], _Lower]

    def selects(self, finding: Finding) -> bool:
        return (
            (not self.severity or finding.severity in self.severity)
            and (not self.kind or finding.kind in self.kind)
            and (not self.reason or finding.reason in self.reason)
            and self.covers(finding.agent)
            and glob_matches(self.action, finding.action)
        )


class AgentMode(AgentRule):
    mode: Mode


class PagingPolicy(Section):
    routes: list[Route] = Field(default_factory=list)
    agents: list[AgentMode] = Field(default_factory=list)
    weak_pages_a_day: int = Field(8, ge=0)

    hold_on_p1: Duration | None = Field(None, gt=timedelta(0), le=timedelta(days=7))

    def mode(self, agent: str) -> Mode:
        return next((rule.mode for rule in self.agents if rule.covers(agent)), "page")

    def targets(self, finding: Finding) -> frozenset[str]:
        """Where a finding should go, whether or not those destinations are set up."""
        mode = self.mode(finding.agent)
        routed = next(
            (route.to for route in self.routes if route.selects(finding)),
            _DEFAULT_TARGETS[finding.severity],
        )
        if mode == "shadow" or not routed:
            return frozenset()
        return frozenset(["slack"] if mode == "notify" else routed)
