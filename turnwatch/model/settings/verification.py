"""Settings for the nightly reconciliation and replay."""

from datetime import timedelta

from pydantic import Field

from turnwatch.model.configuration import Duration, Section


class VerificationSettings(Section):
    nightly_hour: int = Field(
        2, ge=0, le=23, description="The hour, in UTC, at which `serve` reconciles and replays."
    )
    reconcile_window: Duration = Field(
        timedelta(days=3), description="How far back the nightly reconciliation looks."
    )
