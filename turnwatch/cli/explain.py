"""`turnwatch explain`."""

import time
from contextlib import ExitStack
from typing import Annotated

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
from turnwatch.model.errors import UserError

_IDS_SHOWN = 5


def command(
    paths: Paths,
    conversation: Annotated[
        str | None,
        typer.Option("--conversation", "-c", metavar="ID", help="Which one, if there are several."),
    ] = None,
    policy: PolicyFile = None,
    input_format: Format = None,
    full: Annotated[
        bool, typer.Option("--full", help="Do not shorten long texts and results.")
    ] = False,
    config: Config = None,
) -> None:
    """Show one conversation with its claims, their receipts and the reason for each verdict."""
    with rare_collection(), ExitStack() as stack:
        from turnwatch.cli.transcript_text import TranscriptText
        from turnwatch.formats.files import read_files, total_bytes
        from turnwatch.model.policy import load_policy
        from turnwatch.model.settings import load_settings
        from turnwatch.pipeline.scan import scan
        from turnwatch.pipeline.scan_transcript import TranscriptJudge

        settings = load_settings(config, policy=policy, input_format=input_format)
        rules = load_policy(settings.policy)
        judge = TranscriptJudge(rules, conversation)
        with progress_bar(total_bytes(paths)) as advance:
            records = read_files(paths, settings, advance)
            results = stack.enter_context(
                scan(records, settings, rules, time.time(), make_judge=lambda _: judge)
            )
        report_rejections(results.rejections())
        if not judge.first_ids:
            raise typer.Exit(2)
        if not judge.messages or (not conversation and len(judge.first_ids) > 1):
            raise UserError(_ask_for_id(conversation, judge.first_ids))
        findings = [finding for finding, _ in results.findings(judge.conversation_id)]
        with printing():
            for line in TranscriptText(judge, findings, full=full).lines():
                typer.echo(line)
        if results.rejected():
            raise typer.Exit(2)


def _ask_for_id(wanted: str | None, ids: list[str]) -> str:
    problem = (
        f"there is no conversation {wanted!r}" if wanted else "there are several conversations"
    )
    known = ", ".join(ids[:_IDS_SHOWN]) + (", ..." if len(ids) > _IDS_SHOWN else "")
    return f"{problem} in the input; name one with --conversation ({known})"
