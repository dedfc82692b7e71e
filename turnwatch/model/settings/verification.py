"""Settings for checks against the system of record."""

from turnwatch.model.configuration import Section


class VerificationSettings(Section):
    pass
