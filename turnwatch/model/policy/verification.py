"""The policy's say in how claims are checked against the system of record."""

from turnwatch.model.configuration import Section


class EndStateRule(Section):
    """The keys of an entry under `actions` that concern its end state."""


class VerificationPolicy(Section):
    pass
