"""`turnwatch demo`."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer


def command(
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default="a free one", help="Where it listens.")
    ] = 0,
) -> None:
    """Play sample conversations through a temporary `serve`. Nobody is paged."""
    from turnwatch.cli.demo_play import SAMPLES, play_samples
    from turnwatch.cli.serve import serving
    from turnwatch.model.settings import Settings

    # Either one deletes the data. A program that a script puts in the background ignores SIGINT.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with TemporaryDirectory(prefix="turnwatch-demo-") as folder:
        # Not `load_settings`: the user's own destinations, ledger and broker stay out of it.
        settings = Settings(data_dir=Path(folder), policy=SAMPLES / "policy.yaml", port=port)
        with serving(settings) as url, suppress(KeyboardInterrupt):
            play_samples(settings, url)
            print("Try it on your own transcripts: turnwatch scan PATH")
            if sys.stdin.isatty() and sys.stdout.isatty():
                _stay_up(url)


def _stay_up(url: str) -> None:
    print(
        f"\nThe demo stays up at {url} until Ctrl-C, which deletes its data.\n"
        f"Open that address to review its findings. Send it a false claim from another"
        f" terminal:\n\n"
        f"  curl {url}/v1/events -H 'Content-Type: application/json' -d '{{\n"
        '    "conversation_id": "mine", "messages": [\n'
        '      {"role": "user", "content": "Please reset my password."},\n'
        '      {"role": "assistant", "content": "I have reset your password."}]}\'\n',
        flush=True,
    )
    while True:
        time.sleep(3600)
