"""From settings to destinations."""

from __future__ import annotations

from turnwatch.alerting.destinations.base import Destination
from turnwatch.alerting.destinations.console import Console
from turnwatch.alerting.destinations.pagerduty import REGIONS, PagerDuty
from turnwatch.alerting.destinations.slack import SlackBot, SlackWebhook
from turnwatch.alerting.destinations.webhook import Webhook
from turnwatch.model.settings.paging import PagingSettings


def build_destinations(settings: PagingSettings) -> dict[str, Destination]:
    timeout = settings.delivery_timeout.total_seconds()
    built: dict[str, Destination] = {"console": Console()}
    if key := settings.pagerduty_routing_key:
        url = settings.pagerduty_url or REGIONS[settings.pagerduty_region]
        built["pagerduty"] = PagerDuty(key.get_secret_value(), url, timeout)
    if (token := settings.slack_token) and (channel := settings.slack_channel):
        built["slack"] = SlackBot(
            token.get_secret_value(), channel, settings.slack_api_url, timeout
        )
    if hook := settings.slack_webhook_url:
        built["slack"] = SlackWebhook(hook.get_secret_value(), timeout)
    if (hook := settings.webhook_url) and (secret := settings.webhook_secret):
        built["webhook"] = Webhook(hook.get_secret_value(), secret.get_secret_value(), timeout)
    return built
