"""`turnwatch alerts`: check the destinations and the outbox."""

import time
from secrets import token_hex

import typer

from turnwatch.cli.options import Config

command = typer.Typer(help="Check where pages go, and what is undelivered.", no_args_is_help=True)


@command.command("test")
def send_test(config: Config = None) -> None:
    """Send a test message to each destination. Exit with 1 if one fails.

    PagerDuty gets an alert of severity info, which is resolved at once.
    """
    from turnwatch.alerting.destinations.base import DeliveryError
    from turnwatch.alerting.destinations.configured import build_destinations
    from turnwatch.alerting.notices import Notice
    from turnwatch.alerting.page import write_page
    from turnwatch.model.settings import load_settings

    settings = load_settings(config)
    destinations = build_destinations(settings)
    if len(destinations) > 1:
        del destinations["console"]
    else:
        print("No Slack, PagerDuty or webhook is set up, so pages go to the console.\n")
    delivery_id = token_hex(16)
    notice = Notice("test", time.time(), dedup_key=f"turnwatch-test-{delivery_id}")
    failed = False
    for name, destination in destinations.items():
        try:
            destination.send(write_page(delivery_id, notice, None, settings), "")
        except DeliveryError as error:
            failed = True
            print(f"{name}: failed: {error}")
        else:
            print(f"{name}: accepted")
    raise typer.Exit(int(failed))


@command.command()
def status(config: Config = None) -> None:
    """Show what waits or has failed at each destination. Exit with 1 if any has failed."""
    from turnwatch.alerting.notices import DESTINATIONS
    from turnwatch.alerting.outbox import backlog
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.settings import load_settings

    with Ledger.open(load_settings(config), create=False) as ledger, ledger.read() as connection:
        backlogs = {name: backlog(connection, name) for name in DESTINATIONS}
    for name, waiting in backlogs.items():
        error = f" ({waiting.error})" if waiting.error else ""
        print(f"{name}: {waiting.pending} waiting, {waiting.failed} failed{error}")
    if any(waiting.failed for waiting in backlogs.values()):
        print("Mend the cause, then run `turnwatch alerts retry`.")
        raise typer.Exit(1)


@command.command()
def retry(config: Config = None) -> None:
    """Queue the failed messages again, for `serve` to deliver."""
    from turnwatch.alerting.outbox import retry_failed
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.settings import load_settings

    with Ledger.open(load_settings(config), create=False) as ledger, ledger.begin() as connection:
        queued = retry_failed(connection, time.time())
    print(f"Messages queued again: {queued}")
