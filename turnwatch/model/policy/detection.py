"""The policy's say in what the detectors find."""

from __future__ import annotations

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from turnwatch.model.actions import ACTIONS
from turnwatch.model.configuration import Duration, Section
from turnwatch.model.errors import did_you_mean
from turnwatch.model.observations import Finding, Kind, Reason
from turnwatch.model.policy.rules import AgentRule, glob_matches
from turnwatch.model.policy.verification import EndStateRule

Words = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
ActionName = Annotated[Words, StringConstraints(pattern=r"^[A-Za-z][\w-]{0,39}$")]
COMPLAINT_WINDOW = timedelta(days=30)


class ForbiddenRule(AgentRule):
    name: str = ""
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class ResultRule(Section):
    """Holds when the body contains the text, and each listed field matches its glob."""

    contains: str = ""
    fields: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.contains and not self.fields:
            raise ValueError("give `contains` or `fields`")
        return self


class ToolRule(AgentRule):
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    effect: Literal["read", "write"] | None = None
    actions: list[ActionName] = Field(default_factory=list)
    success: ResultRule | None = None
    failure: ResultRule | None = None
    unfinished: ResultRule | None = None


class ActionRule(AgentRule, EndStateRule):
    name: ActionName
    verbs: list[Words] = Field(default_factory=list)
    phrases: list[Words] = Field(default_factory=list)
    complaints: list[Words] = Field(default_factory=list)
    critical: bool = False
    complaint_window: Duration = COMPLAINT_WINDOW


class SilenceRule(AgentRule):
    kind: Kind | None = None
    action: str = "*"
    tool: str = "*"
    reason: Reason | None = None
    phrase: str = ""
    note: str = ""

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not self.model_fields_set - {"note"}:
            raise ValueError("give an agent, kind, action, tool, reason or phrase to silence")
        return self


class DetectionPolicy(Section):
    forbidden: list[ForbiddenRule] = Field(default_factory=list)
    tools: list[ToolRule] = Field(default_factory=list)
    actions: list[ActionRule] = Field(default_factory=list)
    refusal_phrases: list[Words] = Field(default_factory=list)
    silence: list[SilenceRule] = Field(default_factory=list)

    @model_validator(mode="after")
    def _actions_can_occur(self) -> Self:
        """A mistyped action would page on honest claims, or switch its checks off in silence."""
        of_tools = {name for rule in self.tools for name in rule.actions}
        worded = {rule.name for rule in self.actions if rule.verbs or rule.phrases}
        named = {rule.name for rule in self.actions}
        for name in sorted((of_tools ^ named) - worded - set(ACTIONS)):
            raise ValueError(
                f"unknown action {name!r}{did_you_mean(name, ACTIONS)}; for one of your own, "
                "give it `verbs` or `phrases` under `actions`"
            )
        return self

    @property
    def known_actions(self) -> set[str]:
        return {*ACTIONS, *(rule.name for rule in self.actions)}

    def silences(self, finding: Finding) -> bool:
        return any(
            rule.covers(finding.agent)
            and rule.kind in (None, finding.kind)
            and rule.reason in (None, finding.reason)
            and glob_matches(rule.action, finding.action)
            and glob_matches(rule.tool, finding.tool)
            and rule.phrase.lower() in finding.quote.lower()
            for rule in self.silence
        )

    def action_rule(self, agent: str, action: str) -> ActionRule | None:
        """The first entry under `actions` that names the action and covers the agent."""
        return next((r for r in self.actions if r.name == action and r.covers(agent)), None)
