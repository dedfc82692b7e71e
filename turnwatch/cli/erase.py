"""`turnwatch erase`."""

from __future__ import annotations

import time
from typing import Annotated

import typer

from turnwatch.cli.options import Config, DataDir


def command(
    customer_id: Annotated[
        str, typer.Argument(help="As the events give it, or its [id:...] token.")
    ],
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Erase one customer's conversations from the ledger, for good. `serve` may be running."""
    from turnwatch.ledger.erasure import erase_customer
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.settings import load_settings

    with Ledger.open(load_settings(config, data_dir=data_dir), create=False) as ledger:
        erased = erase_customer(ledger, customer_id, time.time())
    if erased.conversations:
        print(f"Erased conversations: {erased.conversations}, rows: {erased.rows}.")
    else:
        print("The ledger holds nothing under this customer id; check its spelling.")
        print("If its key was replaced, pass the [id:...] token that the customer's findings show.")
    print("Their events up to now will not be recorded if they arrive again.")
