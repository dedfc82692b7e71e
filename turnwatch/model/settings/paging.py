"""Settings for the destinations of pages."""

from __future__ import annotations

from datetime import timedelta
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from turnwatch.model.configuration import Duration, Section

_NEEDS = {
    "slack_token": "slack_channel",
    "slack_channel": "slack_token",
    "webhook_url": "webhook_secret",
}


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and text.isprintable() and " " not in text


def _address(text: str) -> str:
    if not is_web_address(text.strip()):
        raise ValueError("expected an address that starts with https:// or http://")
    return text.strip()


def _credential(secret: SecretStr) -> SecretStr:
    # A secret that was read from a file usually ends in a newline.
    text = secret.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("expected printable ASCII characters")
    return SecretStr(text)


def _routing_key(secret: SecretStr) -> SecretStr:
    if len(secret) != 32:
        raise ValueError("expected the 32-character key of an Events API v2 integration")
    return secret


BaseUrl = Annotated[str, AfterValidator(lambda text: _address(text).rstrip("/"))]
Credential = Annotated[SecretStr, AfterValidator(_credential)]
SecretUrl = Annotated[
    Credential, AfterValidator(lambda secret: SecretStr(_address(secret.get_secret_value())))
]


class PagingSettings(Section):
    public_url: BaseUrl | None = Field(
        None, description="Where people reach `serve`; the start of every link in a page."
    )
    slack_token: Credential | None = Field(
        None, description="A Slack bot token with `chat:write`. Updates go in threads."
    )
    slack_channel: str | None = Field(None, description="The channel that the bot posts in.")
    slack_webhook_url: SecretUrl | None = Field(
        None, description="A Slack incoming webhook, in place of a bot token."
    )
    slack_api_url: BaseUrl = Field("https://slack.com/api", description="Slack's Web API.")
    pagerduty_routing_key: Annotated[Credential, AfterValidator(_routing_key)] | None = Field(
        None, description="The key of a PagerDuty Events API v2 integration."
    )
    pagerduty_region: Literal["us", "eu"] = Field("us", description="PagerDuty's service region.")
    pagerduty_url: BaseUrl | None = Field(
        None, description="The Events API's address without a path, in place of the region's."
    )
    webhook_url: SecretUrl | None = Field(None, description="Where signed JSON events are posted.")
    webhook_secret: Credential | None = Field(None, description="The key that signs them.")
    page_evidence: bool = Field(
        False, description="Put masked tool arguments and results in pages, PagerDuty's too."
    )
    delivery_timeout: Duration = Field(
        timedelta(seconds=10),
        gt=timedelta(0),
        description="How long a destination may take to answer before the message is retried.",
    )
    digest_after: Duration = Field(
        timedelta(hours=1), description="Findings in events older than this go into one digest."
    )

    @model_validator(mode="after")
    def _destinations_are_whole(self) -> Self:
        for given, needed in _NEEDS.items():
            if getattr(self, given) and not getattr(self, needed):
                raise ValueError(f"{given} is set, so set {needed} too")
        if self.slack_token and self.slack_webhook_url:
            raise ValueError("set slack_token or slack_webhook_url, not both")
        return self

    @property
    def destinations(self) -> frozenset[str]:
        """The names of the destinations that are set up. The console always is."""
        given = {
            "pagerduty": self.pagerduty_routing_key,
            "slack": self.slack_token or self.slack_webhook_url,
            "webhook": self.webhook_url,
            "console": True,
        }
        return frozenset(name for name, value in given.items() if value)
