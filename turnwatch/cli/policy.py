"""`turnwatch policy`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from turnwatch.cli.options import Config
from turnwatch.cli.scanning import Format, Paths, report_rejections

command = typer.Typer(help="Draft and check a policy.", no_args_is_help=True)


@command.command()
def suggest(paths: Paths, input_format: Format = None, config: Config = None) -> None:
    """Print a commented policy, drafted from the tools in these transcripts."""
    from turnwatch.formats.files import read_files
    from turnwatch.model.policy import Policy
    from turnwatch.model.settings import load_settings
    from turnwatch.pipeline.policy_draft import ToolSurvey
    from turnwatch.pipeline.scan import scan

    settings, policy = load_settings(config, input_format=input_format), Policy()
    survey, records = ToolSurvey(policy), read_files(paths, settings, lambda _: None)
    with scan(records, settings, policy, time.time(), make_judge=lambda _: survey) as results:
        report_rejections(results.rejections())
        if results.counts.messages:
            print(survey.draft(), end="")
        if results.rejected():
            raise typer.Exit(2)


@command.command()
def check(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Validate a policy. Exits with 2, naming the place and the cause, if it is invalid."""
    from turnwatch.model.policy import load_policy

    policy = load_policy(file)
    sections = ", ".join(
        f"{name}: {len(rules)}" for name, rules in policy if rules and isinstance(rules, list)
    )
    print(f"{file} is valid ({sections or 'no rules'}). Its hash is {policy.hash}.")
    if unset := policy.unset_variables():
        print(f"`serve` will need these variables, which are not set here: {', '.join(unset)}")
