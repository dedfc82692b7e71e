"""The built-in verbs, with those that the policy adds for one agent."""

from __future__ import annotations

from turnwatch.detectors.words.stems import stem
from turnwatch.detectors.words.verbs import VERB_ACTIONS
from turnwatch.model.policy import Policy


class Lexicon:
    def __init__(self, policy: Policy, agent: str) -> None:
        rules = [rule for rule in policy.actions if rule.covers(agent)]
        self.own_verbs = {stem(verb): rule.name for rule in rules for verb in rule.verbs}
        self.phrases = {phrase: rule.name for rule in rules for phrase in rule.phrases}
        self.complaints = {phrase: rule.name for rule in rules for phrase in rule.complaints}
        self.verbs = VERB_ACTIONS | {verb: (name,) for verb, name in self.own_verbs.items()}
