"""`turnwatch scan`."""

import json
import os
import sys
import time
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnwatch.cli.options import Config, PolicyFile
from turnwatch.cli.scanning import (
    Format,
    Paths,
    printing,
    progress_bar,
    rare_collection,
    report_rejections,
)

if TYPE_CHECKING:
    from turnwatch.pipeline.scan_results import ScanResults

# A process with less to read than this would spend most of its time starting.
_BYTES_A_JOB = 8 * 2**20
# One process reads the files for all, and cannot feed many more.
_MAX_DEFAULT_JOBS = 8


class Output(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    SUMMARY_JSON = "summary-json"


class Threshold(StrEnum):
    P1 = "P1"
    P2 = "P2"
    P3 = "P3"


def command(
    paths: Paths,
    policy: PolicyFile = None,
    input_format: Format = None,
    outcomes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What the system of record says happened.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report.")
    ] = None,
    output: Annotated[
        Output, typer.Option(help="Findings for people, findings as JSON Lines, or counts as JSON.")
    ] = Output.TEXT,
    fail_on: Annotated[
        Threshold | None,
        typer.Option(case_sensitive=False, help="Exit with 1 on a finding this severe or more."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, max=64, help="Processes that judge. Default: by input size and free cores."
        ),
    ] = None,
    config: Config = None,
) -> None:
    """Judge transcript files, and print what is wrong. Nobody is paged.

    Exits with 0 when all input was read, 1 when --fail-on is met, and 2 on bad input.
    """
    with rare_collection(), ExitStack() as stack:
        from turnwatch.formats.files import read_files, total_bytes
        from turnwatch.model.policy import load_policy
        from turnwatch.model.settings import load_settings
        from turnwatch.pipeline.scan import scan

        settings = load_settings(config, policy=policy, input_format=input_format)
        rules = load_policy(settings.policy)
        size = total_bytes(paths)
        with progress_bar(size) as advance:
            records = read_files(paths, settings, advance)
            results = stack.enter_context(
                scan(records, settings, rules, time.time(), jobs=jobs or _default_jobs(size))
            )
        if outcomes:
            from turnwatch.pipeline.scan_outcomes import verify_scan

            results.checks = verify_scan(results, outcomes, rules)
        if html:
            from turnwatch.web.review.report import write_report

            write_report(html, results)
        _report(results, output)
        if results.rejected():
            raise typer.Exit(2)
        if fail_on and any(severity <= fail_on for severity in results.tally("finding")):
            raise typer.Exit(1)


def _default_jobs(size: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(cores, _MAX_DEFAULT_JOBS, (size or 0) // _BYTES_A_JOB))


def _report(results: "ScanResults", output: Output) -> None:
    from turnwatch.cli.finding_text import describe_finding
    from turnwatch.cli.scan_summary import describe_summary, summarise

    summary = summarise(results)
    with printing():
        if output is Output.JSONL:
            sys.stdout.buffer.writelines(f"{line}\n".encode() for line in results.lines())
        elif output is Output.TEXT:
            for finding, place in results.findings():
                typer.echo(describe_finding(finding, place) + "\n")
        else:
            typer.echo(json.dumps(summary))
    with printing():
        report_rejections(results.rejections())
        # Where nothing could be read, a summary would say that nothing is wrong.
        if output is not Output.SUMMARY_JSON and results.counts.messages:
            typer.echo(describe_summary(summary), err=output is Output.JSONL)
