"""What `scan` and `explain` share: their input, their progress bar and their way of printing."""

from __future__ import annotations

import gc
import io
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnwatch.cli.terminal import printable

if TYPE_CHECKING:
    from turnwatch.formats.files import Rejection

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Files or folders of transcripts; - for stdin."),
]
Format = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="Read only this format, such as anthropic."),
]

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


@contextmanager
def rare_collection() -> Iterator[None]:
    """Judging makes many objects and few cycles, so the collector's usual pace only costs time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def progress_bar(total: int | None) -> Iterator[Callable[[int], None]]:
    """Give a function that counts bytes. The bar shows only in a terminal, and on long work."""
    if not sys.stderr.isatty():
        yield lambda size: None
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    # No refresh thread: the scan may fork.
    bar = Progress(
        *Progress.get_default_columns(),
        DownloadColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    task = bar.add_task("Scanning", total=total)
    next_refresh = time.monotonic() + _QUIET_SECONDS

    def advance(size: int) -> None:
        nonlocal next_refresh
        bar.advance(task, size)
        if time.monotonic() >= next_refresh:
            next_refresh = time.monotonic() + _REFRESH_SECONDS
            bar.start()
            bar.refresh()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


@contextmanager
def printing() -> Iterator[None]:
    """A reader that leaves early, as `head` does, is no error and changes no exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def report_rejections(rejections: Iterable[Rejection]) -> None:
    for place, cause in rejections:
        typer.echo(printable(f"{place}: {cause}"), err=True)
